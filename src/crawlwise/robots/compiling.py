"""Allow and Disallow records to rules, and the orders of precedence among rules."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from crawlwise.robots.records import BareRecord, Key
from crawlwise.robots.spelling import Spelling
from crawlwise.robots.verdict import Rule

Precedence = Callable[[Rule], int]
"""A sort key: the lowest wins, and among equals the earlier line."""


def longest(rule: Rule) -> int:
    """RFC 9309, 2.2.2: the longest pattern, and Allow in a tie."""
    return -2 * len(rule.pattern) - rule.allow


def longest_without_marks(rule: Rule) -> int:
    """Yandex does not count `*` or a final `$`."""
    return -2 * (len(rule.pattern.removesuffix("$")) - rule.pattern.count("*")) - rule.allow


def first(rule: Rule) -> int:
    return 0


def allowed_index_htm(pattern: str, allow: bool) -> str | None:
    """Google: allowing `/d/index.htm`, with any ending, allows `/d/`."""
    folder, slash, page = pattern.rpartition("/")
    return f"{folder}/$" if allow and slash and page.startswith("index.htm") else None


def allowed_index_html(pattern: str, allow: bool) -> str | None:
    """Protego: only for that exact name."""
    return allowed_index_htm(pattern, allow) if pattern.endswith("/index.html") else None


def any_index_page(pattern: str, allow: bool) -> str | None:
    """crawler-commons: for Disallow too."""
    is_index = pattern.endswith(("index.htm", "index.html"))
    return pattern.partition("index.htm")[0] + "$" if is_index else None


class Matching(NamedTuple):
    """The choices of a dialect that turn one list of records into one set of verdicts."""

    spelling: Spelling
    precedence: Precedence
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
    """What one line comes to: usually one rule, sometimes none or several."""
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
    for reading in spelling.readings(value):
        if wildcards:
            body = reading.removesuffix("$")
            patterns.append("*".join(map(spelling.literal, body.split("*"))) + reading[len(body) :])
        else:
            patterns.append(spelling.literal(reading).replace("*", "%2A").replace("$", "%24"))
    return patterns
