"""Says what an `Enforcer` would do: who is refused where, who is slowed and who is left alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from crawlwise.analysis.check.access import Access, samples
from crawlwise.analysis.check.extent import Extent
from crawlwise.analysis.equivalence.examples import examples
from crawlwise.analysis.equivalence.overlaps import (
    Budget,
    BudgetSpentError,
    most_general,
    overlaps,
    shapes,
)
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.crawler import Crawler, Purpose
from crawlwise.enforce.enforcer import Enforcer
from crawlwise.enforce.subjects import Subject
from crawlwise.robots.rules import Rules
from crawlwise.robots.verdict import Rule
from crawlwise.text import grouped

_STEPS = 100_000


@dataclass(frozen=True, slots=True)
class Closure:
    """Where a crawler is refused. Crawlers with the same rules have equal closures."""

    access: Access
    rules: tuple[Rule, ...] = ()
    """The Disallow rules that are enforced, in the order of the file."""
    exceptions: tuple[Rule, ...] = ()
    """The Allow rules that open something, apart from `Allow: /`."""
    widest: tuple[Rule, ...] = ()
    """`rules`, without those that lie within another. `check` counts paths in the same way."""


@dataclass(frozen=True, slots=True)
class Held:
    crawler: Crawler
    closure: Closure
    delay: float | None
    asked: float | None

    @property
    def is_search_engine(self) -> bool:
        return self.crawler.purpose is Purpose.SEARCH

    @property
    def is_refused(self) -> bool:
        return self.closure.access is not Access.OPEN

    @property
    def is_slowed(self) -> bool:
        """A crawler that is refused everywhere never has to wait."""
        return bool(self.delay) and self.closure.access is not Access.CLOSED

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.crawler.name,
            "purpose": str(self.crawler.purpose),
            "access": str(self.closure.access),
            "lines": [rule.line for rule in self.closure.rules],
            "delay_seconds": self.delay,
            "asked_seconds": self.asked,
        }


@dataclass(frozen=True, slots=True)
class Summary:
    held: tuple[Held, ...]
    not_covered: tuple[Crawler, ...]
    """The crawlers in the catalogue that the file restricts, but whose requests all pass."""

    @property
    def engines_shut_out(self) -> list[Crawler]:
        closed = (each for each in self.held if each.closure.access is Access.CLOSED)
        return [each.crawler for each in closed if each.is_search_engine]

    def to_json(self) -> dict[str, Any]:
        return {
            "crawlers": [each.to_json() for each in self.held],
            "not_covered": [each.name for each in self.not_covered],
        }


def summarize(enforcer: Enforcer) -> Summary:
    """What `enforcer` does with each crawler. The best known crawlers come first."""
    found: dict[Crawler, Held] = {}
    subjects = (each for each in enforcer.subjects if not is_exempt(enforcer, each.crawler))
    for alike in grouped(subjects, lambda s: tuple(r.matcher for r in s.readings)).values():
        closure = closure_of(alike[0])
        found |= {s.crawler: Held(s.crawler, closure, s.delay, s.asked) for s in alike}
    free = (each for each in catalogue.crawlers() if each not in found and not each.retired)
    return Summary(
        tuple(found[each] for each in catalogue.best_known_first(found)),
        tuple(c for c in free if not c.control_only and _restricts(c.read(enforcer.robots))),
    )


def is_exempt(enforcer: Enforcer, crawler: Crawler) -> bool:
    """Whether an exempt text is in every header that the crawler is known to send."""
    return all(
        any(text.lower() in header.lower() for text in enforcer.exempt_agents)
        for header in crawler.headers.values() or [crawler.name]
    )


def closure_of(subject: Subject) -> Closure:
    accesses = {samples(each).access for each in subject.readings}
    if Access.OPEN in accesses:
        return Closure(Access.OPEN)
    deciding = {
        rule.line: rule
        for reading in subject.readings
        for rule in reading.matcher.rules
        if rule.line and _decides(rule, reading, subject)
    }
    rules = [deciding[line] for line in sorted(deciding)]
    disallows = tuple(rule for rule in rules if not rule.allow)
    own, *others = subject.readings
    if not disallows and not all(_may_share_a_forbidden_url(own, other) for other in others):
        return Closure(Access.OPEN)
    counted = {line for each in subject.readings for line in Extent(each).lines}
    return Closure(
        Access.CLOSED if accesses == {Access.CLOSED} else Access.PARTLY_CLOSED,
        disallows,
        tuple(rule for rule in rules if rule.allow and rule.value.strip("/*")),
        tuple(rule for rule in disallows if rule.line in counted) or disallows,
    )


def _decides(rule: Rule, reading: Rules, subject: Subject) -> bool:
    """Whether the server does what the rule says, for a typical URL that it matches."""
    # The first example of `Disallow: /` is the home page, which is often the one exception.
    urls = (
        url
        for shape in shapes(rule.pattern)
        for url in islice(_examples(most_general(shape), reading), 1 if rule.allow else None)
    )
    return any(any(each.allows(url) for each in subject.readings) == rule.allow for url in urls)


def _may_share_a_forbidden_url(one: Rules, other: Rules) -> bool:
    """Two readings can each forbid something, and yet have no forbidden URL in common."""
    lefts, rights = (
        [shape for rule in each.matcher.rules if not rule.allow for shape in shapes(rule.pattern)]
        for each in (one, other)
    )
    budget = Budget(_STEPS)
    try:
        for left, right in product(lefts, rights):
            budget.spend()
            urls = (url for path in overlaps(left, right, budget) for url in _examples(path, one))
            if any(not (one.allows(url) or other.allows(url)) for url in urls):
                return True
    except BudgetSpentError:
        return True
    return False


def _examples(path: str, rules: Rules) -> Iterator[str]:
    return examples(path, rules.dialect.spelling)


def _restricts(rules: Rules) -> bool:
    return bool(rules.crawl_delay) or any(not rule.allow for rule in rules.matcher.rules)
