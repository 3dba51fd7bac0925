"""Turns the departures with one cause into problems, each with a line and a severity."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator

from crawlwise.analysis.equivalence.compare import Witness
from crawlwise.analysis.lint.findings import Fix, Problem, Severity
from crawlwise.analysis.lint.linted_file import LintedFile, is_major
from crawlwise.analysis.lint.portability_fixes import blank_lines
from crawlwise.analysis.portability import Cause, Departure, best_example, describe
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.facts import Grade
from crawlwise.robots.names import AgentLine
from crawlwise.robots.spelling import needless_escapes_decoded
from crawlwise.robots.verdict import Rule
from crawlwise.text import grouped

Locate = Callable[[LintedFile, Departure], int | None]
Cure = Callable[[LintedFile, int, Departure], str]
MakeFix = Callable[[LintedFile, int], Fix | None]


def _deciding_line(file: LintedFile, found: Departure) -> int | None:
    return found.witness.before.line or found.witness.after.line


def readers_line(file: LintedFile, found: Departure) -> int | None:
    """The line that decided for the reader, or else the one that decided under RFC 9309."""
    return found.witness.after.line or found.witness.before.line


def problems_of(
    file: LintedFile,
    cause: Cause,
    because: str,
    cure: str | Cure,
    *,
    locate: Locate = _deciding_line,
    make_fix: MakeFix | None = None,
    fix_reach: Callable[[LintedFile, int], Hashable] = lambda file, line: file.group_at.get(line),
    may_warn: Callable[[Departure], bool] = lambda _: True,
) -> Iterator[Problem]:
    """The problems with this cause. Lines that have the same `fix_reach` share one fix.

    A line that RFC 9309 does not read as part of a group gets no fix.
    """
    departures = [
        each
        for each in file.portability.departures.get(cause, [])
        if not {each.witness.before.line, each.witness.after.line} & file.mistakes
    ]
    fixes: dict[Hashable, Fix | None] = {}
    for line, here in grouped(departures, lambda each: locate(file, each)).items():
        if line is None or line in file.mistakes:
            continue
        serious = [each for each in here if _deserves_warning(each) and may_warn(each)]
        # A reader that only fails to backtrack needs an odd example, such as /page.pdf.pdf.
        plain = [e for e in here if cause is Cause.WILDCARD and not e.rules.dialect.wildcards]
        alike = best_example(serious or [e for e in plain if e.token is None] or here)
        alike += [
            each for each in here if each.witness.url == alike[0].witness.url and each not in alike
        ]
        reach = fix_reach(file, line)
        if make_fix and reach is not None and reach not in fixes:
            fixes[reach] = make_fix(file, line)
        yield Problem(
            line,
            f"{because}: {describe(alike)}.{_made_up(alike[0].witness)}",
            cure if isinstance(cure, str) else cure(file, line, alike[0]),
            severity=Severity.WARNING if serious else Severity.INFO,
            crawlers=list(dict.fromkeys(e.crawler.name for e in here if e.token is None))
            or [e.token or "" for e in here[:1]],
            url=alike[0].witness.url,
            fix=fixes.get(reach),
        )


def _made_up(witness: Witness) -> str:
    """A sentence that says that the URL is invented, unless the file has that very path."""
    written = [verdict.rule.value for verdict in (witness.before, witness.after) if verdict.rule]
    return "" if witness.url in ("/", *written) else " That URL is a made-up example."


def _deserves_warning(found: Departure) -> bool:
    has_evidence = found.crawler.fact(found.topic).grade.weakness <= Grade.OBSERVED.weakness
    return found.token is None and is_major(found.crawler) and has_evidence


def first_blank(file: LintedFile, found: Departure) -> int | None:
    groups = (
        group
        for _, group in found.standard.agent_lines
        if group.agents[0].line not in file.mistakes
    )
    return next((line for group in groups for line in blank_lines(file, group)), None)


def second_group(file: LintedFile, found: Departure) -> int | None:
    read = found.rules.group_lines
    return next(
        (line for line in found.standard.group_lines if line not in read), None
    ) or _deciding_line(file, found)


def field_between(file: LintedFile, found: Departure) -> int | None:
    lines = (
        r.line
        for agent, g in found.standard.agent_lines
        for r in g.others
        if agent.line < r.line < g.agents[-1].line
    )
    between = list(lines)
    return between[0] if between and file.mistakes.isdisjoint(between) else None


def oddly_spelled_line(file: LintedFile, found: Departure) -> int | None:
    """Of the two rules that decide, the one that has an escape, a blank or a query."""
    rules = _suspects(found)
    odd = (rule for marks in (" \t%", "?&;:") for rule in rules if set(marks) & set(rule.value))
    return next((rule.line for rule in (*odd, *rules)), None)


def query_line(file: LintedFile, found: Departure) -> int | None:
    rules = _suspects(found)[::-1]
    with_query = (rule for rule in rules if "?" in rule.value)
    return next((rule.line for rule in (*with_query, *rules)), None)


def _suspects(found: Departure) -> list[Rule]:
    """The deciding rules whose spelling may be the cause, with that of RFC 9309 first.

    If the reader misses a group, only its own rule counts. Another finding reports that group.
    """
    standard, own = found.witness.before.rule, found.witness.after.rule
    is_read = set(found.standard.group_lines) <= set(found.rules.group_lines)
    return [rule for rule in (standard if is_read else None, own) if rule]


def empty_rule_line(file: LintedFile, found: Departure) -> int | None:
    rules = (record for _, group in found.standard.agent_lines for record in group.rules)
    rule = found.witness.after.rule
    if rule and not rule.value:
        return rule.line
    return next((record.line for record in rules if not record.value), None)


def has_space_or_needless_escape(found: Departure) -> bool:
    """Whether the rule that decides under RFC 9309 has a space or a needless escape."""
    rule = found.witness.before.rule
    return rule is not None and (
        " " in rule.value or needless_escapes_decoded(rule.value) != rule.value
    )


def other_name(file: LintedFile, found: Departure) -> int | None:
    standard = found.standard.agent_lines
    if found.token and standard and all(_starts_known_name(found.token, a) for a in standard):
        return None
    sides = sorted((found.rules, found.standard), key=lambda rules: rules.token == "*")
    differing = set(found.rules.group_lines) ^ set(found.standard.group_lines)
    return next((line for rules in sides for line in rules.group_lines if line in differing), None)


def _starts_known_name(token: str, line: AgentLine) -> bool:
    """Whether `token` is only the first word of a crawler's name, as `Kangaroo Bot` has one."""
    name = line.record.value
    return token.lower() != name.lower() and catalogue.find(name) is not None
