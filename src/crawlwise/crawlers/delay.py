"""What a crawler does with the delay that a file asks for."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from crawlwise.crawlers.facts import Fact
from crawlwise.text import plural


class DelayStatus(StrEnum):
    NONE = "none"
    """The file does not ask this crawler for a delay."""
    OBEYS = "obeys"
    CAPS = "caps"
    IGNORES = "ignores"
    LEAVES = "leaves"
    """The delay is over the crawler's limit, so it skips the site."""
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Delay:
    status: DelayStatus = DelayStatus.NONE
    seconds: float | None = None
    """How long the crawler will wait, if that is known."""
    asked: float | None = None
    line: int | None = None
    fact: Fact | None = None

    @property
    def words(self) -> str:
        """What the crawler does, in a few words, such as "caps it at 20 s"."""
        if self.status is DelayStatus.OBEYS:
            return f"waits {self.seconds:g} s"
        if self.status is DelayStatus.CAPS:
            return f"caps it at {self.seconds:g} s"
        return _WORDS[self.status]

    def to_json(self) -> dict[str, object]:
        return {
            "delay_status": str(self.status),
            "delay_seconds": self.seconds,
            "delay_asked": self.asked,
            "delay_line": self.line,
            "delay_evidence": str(self.fact.grade) if self.fact else None,
        }


_WORDS = {
    DelayStatus.NONE: "no delay asked",
    DelayStatus.IGNORES: "ignores it",
    DelayStatus.LEAVES: "skips the site",
    DelayStatus.UNKNOWN: "not known",
}


def response(fact: Fact, asked: float, line: int | None) -> Delay:
    """What a crawler does when asked to wait `asked` seconds.

    `fact` is the crawler's `delay` or `request-rate` fact.
    """
    status, limit = DelayStatus(fact.value), fact.details.get("limit")
    seconds = None
    if status is DelayStatus.CAPS and limit is None:
        status = DelayStatus.UNKNOWN
    elif limit is not None and asked > limit:
        seconds = float(limit) if status is DelayStatus.CAPS else None
    elif fact.details.get("whole") and asked % 1:
        status, fact = (
            DelayStatus.UNKNOWN,
            Fact(fact.topic, note="It documents whole seconds only."),
        )
    elif status not in (DelayStatus.IGNORES, DelayStatus.UNKNOWN):
        status, seconds = DelayStatus.OBEYS, float(max(asked, fact.details.get("floor", 0)))
    return Delay(status, seconds, asked, line, fact)


def pages_a_day(seconds: float) -> str:
    if seconds < 0.001:
        return "no limit"
    pages = int(86_400 // seconds) if seconds >= 1 else round(86_400 / seconds)
    return f"at most {plural(pages, 'page')} a day" if pages else "less than one page a day"
