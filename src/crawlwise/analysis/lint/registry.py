"""The registry of lint rules.

A rule is a function that takes a file and returns problems. Its docstring becomes its page in the
manual, and the first line is its summary in the list of rules.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from crawlwise.analysis.lint.findings import Problem, Severity
from crawlwise.analysis.lint.linted_file import LintedFile, Scope

Check = Callable[[LintedFile], Iterable[Problem]]


@dataclass(frozen=True, slots=True)
class LintRule:
    code: str
    name: str
    severity: Severity
    """The highest severity that the rule usually gives."""
    example: str | bytes
    """A file that causes this finding. The docs show it and a test runs it."""
    scope: Scope
    check: Check

    @property
    def explanation(self) -> str:
        return inspect.getdoc(self.check) or ""


REGISTERED: dict[str, LintRule] = {}


def lint_rule(
    code: str, severity: Severity, example: str | bytes, scope: Scope = Scope.REMARK
) -> Callable[[Check], Check]:
    """The function's name, with hyphens, is the rule's name. Codes and names never change."""

    def register(check: Check) -> Check:
        REGISTERED[code] = LintRule(
            code, check.__name__.replace("_", "-"), severity, example, scope, check
        )
        return check

    return register
