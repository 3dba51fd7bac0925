"""How each client in a shard reads each version of robots.txt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from crawlwise.audit.history import Span, Version, spans
from crawlwise.crawlers.crawler import Crawler
from crawlwise.crawlers.delay import DelayStatus
from crawlwise.crawlers.facts import Grade
from crawlwise.crawlers.identity import Identity
from crawlwise.robots.dialects import RFC_9309
from crawlwise.robots.file import RobotsFile
from crawlwise.robots.names import STAR
from crawlwise.robots.rules import Rules

DEFAULT_GRACE = 24 * 3600  # RFC 9309, 2.4


@dataclass(frozen=True, slots=True)
class Reading:
    """One version, to one client."""

    own: Rules
    standard: Rules
    asked: float | None
    status: str
    promised: float | None
    general: float | None

    @property
    def held_to(self) -> float | None:
        """The delay that it must keep: the one it promises, or if that is not known, as asked."""
        return self.asked if self.status == "unknown" else self.promised


@dataclass(frozen=True, slots=True)
class Period:
    """A span of one client's visits, with the reading in force and those it may have cached."""

    crawler: int
    span: Span
    current: Reading
    cached: tuple[Reading | None, ...]

    def delay(self, which: str) -> float:
        """The shortest of one kind of delay among the files that the client may be holding."""
        return min((getattr(each, which, None) or 0.0) for each in (self.current, *self.cached))


def periods(
    number: int, identity: Identity | None, versions: Sequence[Version], first: float, last: float
) -> list[Period]:
    """The periods from `first` to `last` for a crawler, or without `identity` for a browser."""
    crawler = identity.crawler if identity else None
    tokens = (identity.name, identity.token) if identity and identity.token else ()
    cache = crawler.cache_seconds if crawler else None

    def read(index: int) -> Reading:
        robots = versions[index].robots
        return _catalogued(crawler, robots) if crawler else _other(tokens, robots)

    return [
        Period(
            number,
            span,
            read(span.version),
            tuple(n if n is None else read(n) for n in span.cached),
        )
        for span in spans(versions, DEFAULT_GRACE if cache is None else cache, first, last)
    ]


def _catalogued(crawler: Crawler, robots: RobotsFile) -> Reading:
    delay = crawler.delay(robots)
    if delay.fact and delay.fact.grade is Grade.ASSUMED:  # an assumption is nobody's promise
        delay = replace(delay, status=DelayStatus.UNKNOWN, seconds=None)
    standard = robots.rules_for_chain((crawler.tokens[0], STAR), RFC_9309)
    general = robots.rules_for_chain((STAR,), RFC_9309).crawl_delay
    return Reading(
        crawler.read(robots), standard, delay.asked, str(delay.status), delay.seconds, general
    )


def _other(tokens: tuple[str, ...], robots: RobotsFile) -> Reading:
    rules = robots.rules_for_chain((*tokens, STAR), RFC_9309)
    general = robots.rules_for_chain((STAR,), RFC_9309).crawl_delay
    status = "unknown" if rules.crawl_delay else "none"
    return Reading(rules, rules, rules.crawl_delay, status, None, general)
