"""Rules, and the verdicts that they lead to."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Rule(NamedTuple):
    """An Allow or Disallow line, as one dialect understands it."""

    line: int
    """Counted from 1. A rule that the reader adds itself has 0, and is never in a verdict."""
    allow: bool
    value: str
    """The path as written."""
    pattern: str
    """The path in the dialect's spelling, used for matching. `*` and a final `$` are special."""

    @property
    def text(self) -> str:
        key = "Allow" if self.allow and self.value else "Disallow"
        return f"{key}: {self.value}".rstrip(" ")


class Reason(StrEnum):
    RULE = "rule"
    NO_RULE = "no-rule"
    NO_GROUP = "no-group"
    ROBOTS_TXT = "robots-txt"
    STATUS_OPEN = "status-open"
    STATUS_CLOSED = "status-closed"
    TRY_LATER = "try-later"
    TOO_LARGE = "too-large"
    DELAY_TOO_LONG = "delay-too-long"


REASON_WORDS = {
    Reason.NO_RULE: "no rule matches",
    Reason.NO_GROUP: "no group addresses it",
    Reason.ROBOTS_TXT: "robots.txt itself is always allowed",
    Reason.STATUS_OPEN: "robots.txt could not be fetched, so it assumes there are no rules",
    Reason.STATUS_CLOSED: "robots.txt was refused, which it treats as a ban",
    Reason.TRY_LATER: "robots.txt could not be fetched, so it does not crawl for now",
    Reason.TOO_LARGE: "the file is over its size limit, so it ignores the whole file",
    Reason.DELAY_TOO_LONG: "the Crawl-delay is over its limit, which it treats as a ban",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """Whether a URL may be fetched, and why. It is true when the URL is allowed."""

    allowed: bool
    reason: Reason
    dialect: str
    rule: Rule | None = None
    """The rule that decided, if a line of the file did."""

    def __bool__(self) -> bool:
        return self.allowed

    @property
    def line(self) -> int | None:
        return self.rule.line if self.rule else None

    @property
    def why(self) -> str:
        return (
            f"line {self.rule.line}, {self.rule.text}" if self.rule else REASON_WORDS[self.reason]
        )

    def to_json(self) -> dict[str, object]:
        return {
            "allowed": self.allowed,
            "reason": str(self.reason),
            "line": self.line,
            "rule": self.rule.text if self.rule else None,
        }
