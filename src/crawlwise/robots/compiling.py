"""Turns Allow and Disallow records into rules, and defines which rule wins when several match."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from crawlwise.robots.records import BareRecord, Key
from crawlwise.robots.spelling import Spelling, marks_encoded
from crawlwise.robots.verdict import Rule

Precedence = Callable[[Rule], int]
"""A sort key for rules. The lowest key wins. If two keys are equal, the earlier line wins."""


def longest(rule: Rule) -> int:
    """The longest pattern wins, and Allow wins a tie (RFC 9309, 2.2.2)."""
    return -2 * len(rule.pattern) - rule.allow


def longest_without_marks(rule: Rule) -> int:
    """Like `longest`, but for Yandex, which does not count `*` or a final `$` in the length."""
    return -2 * (len(rule.pattern.removesuffix("$")) - rule.pattern.count("*")) - rule.allow


def first(rule: Rule) -> int:
    """All rules get the same key, so the first matching line wins."""
    return 0


def allowed_index_htm(pattern: str, allow: bool) -> str | None:
    """For Google, an Allow of `/d/index.htm` with any ending also allows the URL `/d/`."""
    folder, slash, page = pattern.rpartition("/")
    return f"{folder}/$" if allow and slash and page.startswith("index.htm") else None


def allowed_index_html(pattern: str, allow: bool) -> str | None:
    """Protego does the same as Google, but only if the name is exactly `index.html`."""
    return allowed_index_htm(pattern, allow) if pattern.endswith("/index.html") else None


def any_index_page(pattern: str, allow: bool) -> str | None:
    """For crawler-commons, an Allow or a Disallow of an index page also covers its folder's URL."""
    is_index = pattern.endswith(("index.htm", "index.html"))
    return pattern.partition("index.htm")[0] + "$" if is_index else None


class Matching(NamedTuple):
    """The choices of a dialect that decide which verdicts a given list of rule records leads to."""

    spelling: Spelling
    precedence: Precedence
    by_matched_text: bool
    reads_allow: bool
    wildcards: bool
    backtracks: bool
    empty_disallow: str | None
    empty_allow: str | None
    folder_of_index: Callable[[str, bool], str | None] | None
    exempts_robots_txt: bool


ROBOTS_TXT = Rule(0, True, "/robots.txt", "/robots.txt$")
CLOSED = Rule(0, False, "*", "*")


def literal_prefix(pattern: str) -> str:
    start, star, _ = pattern.partition("*")
    return start if star else start.removesuffix("$")


def rules_of(record: BareRecord, matching: Matching) -> list[Rule]:
    """The rules that one line stands for: usually one, but sometimes none or several."""
    line, key, value = record
    allow = key is Key.ALLOW
    if allow and not matching.reads_allow:
        return []
    if not value:
        opened = matching.empty_allow if allow else matching.empty_disallow
        return [] if opened is None else [Rule(line, True, value, opened)]
    patterns = spell_patterns(value, matching.spelling, matching.wildcards)
    if folder_of := matching.folder_of_index:
        patterns += [folder for pattern in patterns if (folder := folder_of(pattern, allow))]
    return [Rule(line, allow, value, pattern) for pattern in patterns]


def spell_patterns(value: str, spelling: Spelling, wildcards: bool) -> list[str]:
    """The patterns that a rule's value stands for."""
    if spelling.plain_pattern(value) and (wildcards or "*" not in value):
        return [value]
    patterns = []
    for reading in spelling.readings(value if wildcards else marks_encoded(value)):
        if wildcards and ("*" in reading or "$" in reading):
            body = reading.removesuffix("$")
            patterns.append("*".join(map(spelling.literal, body.split("*"))) + reading[len(body) :])
        else:
            patterns.append(spelling.literal(reading))
    return patterns
