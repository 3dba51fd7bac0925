"""Crawl-delay, Request-rate and Visit-time: their values, and whose they are."""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

from crawlwise.robots.groups import Group
from crawlwise.robots.names import AgentLine, groups_of
from crawlwise.robots.records import Key, Record

Scope = Callable[[Sequence[AgentLine], Key], list[Record]]

PER_CRAWLER = frozenset(
    {Key.CRAWL_DELAY, Key.REQUEST_RATE, Key.VISIT_TIME, Key.CONTENT_SIGNAL, Key.CONTENT_USAGE}
)
"""Fields that speak to the names above them, though they are not rules."""

_SECONDS = re.compile(
    r"\+?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)\s*(?:s|secs?|seconds?)?", re.I | re.A
)
_WINDOW = r"([01]?\d|2[0-3]):?([0-5]\d)\s*[-\s]\s*([01]?\d|2[0-4]):?([0-5]\d)"
_RATE = re.compile(r"(\d{1,9})\s*/\s*(\d{1,9})?([smhd]?)(?:\s+(.+))?", re.I | re.A)
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}


class AskedDelay(NamedTuple):
    seconds: float
    line: int


class VisitTime(NamedTuple):
    """A window of the day in UTC, as `HH:MM`."""

    start: str
    end: str


class RequestRate(NamedTuple):
    requests: int
    seconds: int
    window: VisitTime | None = None

    @property
    def gap(self) -> float:
        return self.seconds / self.requests


def as_meant(value: str) -> float | None:
    """Takes `1,5` and `10s` too."""
    match = _SECONDS.fullmatch(value)
    return decimal(match[1].replace(",", ".")) if match else None


def decimal(value: str) -> float | None:
    try:
        seconds = float(value)
    except ValueError:
        return None
    return abs(seconds) if math.isfinite(seconds) and seconds >= 0 else None


def whole_number(value: str) -> float | None:
    return decimal(value) if value.isdecimal() else None


def plain(seconds: float) -> str:
    """The spelling that most readers take."""
    return f"{Decimal(repr(seconds)):f}".removesuffix(".0")


def longest(delays: Sequence[AskedDelay]) -> AskedDelay:
    return max(delays, key=lambda delay: delay.seconds)


def shortest(delays: Sequence[AskedDelay]) -> AskedDelay:
    return min(delays)


def last(delays: Sequence[AskedDelay]) -> AskedDelay:
    return delays[-1]


def visit_time(value: str) -> VisitTime | None:
    match = re.fullmatch(_WINDOW, " ".join(value.split()), re.A)
    if match is None:
        return None
    return VisitTime(f"{match[1]:0>2}:{match[2]}", f"{match[3]:0>2}:{match[4]}")


def request_rate(value: str) -> RequestRate | None:
    """`1/5`, `10/1m` or `100/1h 0600-0845`."""
    match = _RATE.fullmatch(" ".join(value.split()))
    if match is None or not (match[2] or match[3]):
        return None
    requests, seconds = int(match[1]), int(match[2] or 1) * _UNITS[match[3].lower()]
    window = visit_time(match[4] or "")
    return RequestRate(requests, seconds, window) if requests and seconds else None


def whole_group(agent_lines: Sequence[AgentLine], key: Key) -> list[Record]:
    groups = groups_of(agent_lines)
    return [record for group in groups for record in group.others if record.key is key]


def below_the_name(agent_lines: Sequence[AgentLine], key: Key) -> list[Record]:
    """The lines of the group that come after the crawler's name."""
    first = {group: agent.line for agent, group in reversed(agent_lines)}
    return sorted(
        record
        for group, line in first.items()
        for record in group.others
        if record.key is key and record.line >= line
    )


def own_paragraph(agent_lines: Sequence[AgentLine], key: Key) -> list[Record]:
    """The lines under the run of names that has the crawler's, as the site's author sees it.

    RFC 9309 makes one group of `User-agent: a`, `Crawl-delay: 5`, `User-agent: b`, but says
    nothing of Crawl-delay, and nobody who writes this means 5 for b.
    """
    paragraphs = {_paragraph(agent.line, group): None for agent, group in agent_lines}
    return [
        record
        for group, start, stop in paragraphs
        for record in group.others[start:stop]
        if record.key is key
    ]


def _paragraph(line: int, group: Group) -> tuple[Group, int, int]:
    """The group, and the span of its `others` from the first setting after `line` to a name."""
    agents, others = group.agents, group.others
    later = range(bisect_left(others, (line,)), len(others))
    start = next((at for at in later if others[at].key in PER_CRAWLER), len(others))
    if start == len(others) or others[start] > agents[-1]:
        return group, start, len(others)
    next_name = agents[bisect_left(agents, others[start])]
    return group, start, bisect_left(others, next_name)
