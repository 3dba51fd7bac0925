"""Finding the mistakes in a robots.txt, and fixing them."""

from crawlwise.analysis.lint.findings import Finding, Severity
from crawlwise.analysis.lint.fixing import Fixed, fix
from crawlwise.analysis.lint.linter import all_rules, lint

__all__ = ["Finding", "Fixed", "Severity", "all_rules", "fix", "lint"]
