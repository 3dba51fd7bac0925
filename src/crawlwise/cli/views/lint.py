"""Prints lint findings and patches, for a terminal, as JSON or as GitHub annotations."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from crawlwise.analysis.lint import Finding, Severity, all_rules
from crawlwise.cli.output import print_json
from crawlwise.cli.views.style import say
from crawlwise.robots.file import RobotsFile
from crawlwise.text import listing, plural, printable, shorten

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "cyan"}
_FLAGS = {"safe": " (--fix)", "unsafe": " (--unsafe-fixes)", None: ""}


@dataclass(frozen=True, slots=True)
class Linted:
    name: str
    robots: RobotsFile
    findings: Sequence[Finding]
    patch: str = ""


Results = Sequence[Linted]


def print_results(results: Results, output: str, preview: bool) -> None:
    if output == "json":
        findings = [{"source": r.name, **each.to_json()} for r in results for each in r.findings]
        patches = {result.name: result.patch for result in results if result.patch}
        print_json({"findings": findings, "patches": patches})
    elif preview:
        show_patches(result.patch for result in results)
    elif output == "github":
        annotate(results)
    else:
        show(results)


def show(results: Results) -> None:
    for result in results:
        for finding in result.findings:
            place = f"{result.name}:{finding.line}:{finding.column}:"
            say(
                f"{place} {finding.severity} {finding.code} {finding.name}",
                colour=_COLOURS[finding.severity],
                bold=True,
            )
            if text := result.robots.lines[finding.line - 1].strip():
                say(shorten(text, 72), indent=2, label="|")
            say(finding.message, indent=2)
            if more := [str(line) for line in finding.lines if line != finding.line]:
                say(f"Also on line{'s' * (len(more) > 1)} {listing(more, 6)}.", indent=2)
            say(finding.cure + _FLAGS[finding.fixable], indent=2, label="Cure:")
            say()
    counts = Counter(finding.severity for result in results for finding in result.findings)
    words = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
    found = [plural(counts[severity], word) for severity, word in words.items() if counts[severity]]
    say(f"{listing(found) or 'No findings'}.")


def annotate(results: Results) -> None:
    """Print GitHub workflow commands. `%` must be escaped, and in a property also `:` and `,`."""
    for result in results:
        name = _escaped(result.name).replace(":", "%3A").replace(",", "%2C")
        for each in result.findings:
            level = "notice" if each.severity is Severity.INFO else each.severity
            place = f"file={name},line={each.line},col={each.column},title={each.code} {each.name}"
            print(f"::{level} {place}::{_escaped(f'{each.message} {each.cure}')}")


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")


def show_patches(patches: Iterable[str]) -> None:
    """Print the patches. A file or a pipe also gets the carriage returns, so the patch applies."""
    for line in "".join(patches).split("\n")[:-1]:
        end = "\r" * (line.endswith("\r") and not sys.stdout.isatty())
        print("\t".join(map(printable, line.removesuffix("\r").split("\t"))) + end)


def show_rules() -> None:
    for rule in all_rules():
        say(rule.explanation.partition("\n")[0], label=f"{rule.code} {rule.name}", width=31)
