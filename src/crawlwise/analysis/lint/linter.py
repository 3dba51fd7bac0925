"""Runs the rules, and folds each rule's problems into one finding."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import crawlwise.analysis.lint.rules  # noqa: F401
from crawlwise.analysis.lint.findings import Finding, Problem, Severity
from crawlwise.analysis.lint.linted_file import LintedFile
from crawlwise.analysis.lint.registry import REGISTERED, LintRule
from crawlwise.analysis.lint.safety import is_safe
from crawlwise.errors import UnknownNameError
from crawlwise.robots.editing import replace_lines, require_text
from crawlwise.robots.file import RobotsFile, parse

_PROVE_UP_TO = 8192
_COMMENT = re.compile(r"#\s*crawlwise:\s*(ignore-file|ignore)\b(?:\s*[\[:= ]([\w\s,-]*))?", re.I)


def all_rules() -> list[LintRule]:
    return [REGISTERED[code] for code in sorted(REGISTERED)]


def codes_of(names: Iterable[str]) -> set[str]:
    """Rules by code, by the start of a code (`RB5`) or by name; commas separate too."""
    codes: set[str] = set()
    for name in (part.strip() for each in names for part in each.split(",") if part.strip()):
        if not (found := _matching(name)):
            known = [word for rule in all_rules() for word in (rule.code, rule.name)]
            raise UnknownNameError.among(
                "lint rule", name, known, "`crawlwise lint --rules` lists them."
            )
        codes |= found
    return codes


def _matching(name: str) -> set[str]:
    return {
        r.code
        for r in REGISTERED.values()
        if r.code.startswith(name.upper()) or r.name == name.lower()
    }


def lint(
    robots: RobotsFile, *, select: Iterable[str] = (), ignore: Iterable[str] = ()
) -> list[Finding]:
    """The findings in order of line. Each cause gives one, however many lines repeat it."""
    wanted = (codes_of(select) or set(REGISTERED)) - codes_of(ignore)
    robots = require_text(robots)
    file = LintedFile(robots)
    muted = _muted(robots.lines)
    findings = []
    for rule in all_rules():
        if rule.code > max(wanted, default=""):
            break  # the rules before a wanted one run all the same: they explain lines
        problems = list(rule.check(file))
        file.take_note(problems, rule.scope)
        problems = [
            p
            for p in problems
            if rule.code not in muted.get(max(p.line, 1), set()) | muted.get(0, set())
        ]
        if problems and rule.code in wanted:
            findings.append(_proved(_fold(rule, problems, file), robots))
    return sorted(findings, key=lambda finding: (finding.line, finding.code))


def _muted(lines: Sequence[str]) -> dict[int, set[str]]:
    """Codes by line, with 0 for the whole file. A comment alone on its line covers the next."""
    muted: dict[int, set[str]] = {}
    for number, text in enumerate(lines, 1):
        if "#" in text and (found := _COMMENT.search(text)):
            names = re.findall(r"[\w-]{3,}", found[2] or "")
            codes = (
                {code for name in names for code in _matching(name)} if names else set(REGISTERED)
            )
            line = (
                0 if found[1].lower() == "ignore-file" else number + text.lstrip().startswith("#")
            )
            muted.setdefault(line, set()).update(codes)
    return muted


def _fold(rule: LintRule, problems: list[Problem], file: LintedFile) -> Finding:
    order = list(Severity)
    problems.sort(key=lambda each: (order.index(each.severity or rule.severity), each.line))
    first = problems[0]
    names = (file.readers_of(p.line) if p.crawlers is None else p.crawlers for p in problems)
    distinct = {id(some): some for some in list(names)}.values()
    return Finding(
        code=rule.code,
        name=rule.name,
        severity=first.severity or rule.severity,
        line=max(first.line, 1),
        column=max(first.column, 1),
        message=first.message,
        cure=first.cure,
        crawlers=tuple(dict.fromkeys(name for some in distinct for name in some)),
        url=first.url,
        lines=tuple(sorted({max(each.line, 1) for each in problems})),
        fixes=tuple(each.fix for each in problems if each.fix),
    )


def _proved(finding: Finding, robots: RobotsFile) -> Finding:
    """Take back a claim of safety that fails. In a large file that waits until it is applied."""
    if finding.fixable != "safe" or len(robots.data) > _PROVE_UP_TO:
        return finding
    edits = {line: text for fix in finding.fixes for line, text in fix.edits.items()}
    mended = parse(replace_lines(robots.data, edits, any(fix.recodes for fix in finding.fixes)))
    return finding if is_safe(robots, mended) else finding.as_unsafe()
