"""Finds the facts that a verdict relies on, which show how certain the verdict is.

A verdict relies on a fact if a different answer to that fact's topic would change the verdict. So a
plain `Disallow: /a` relies only on the operator's promise to obey robots.txt. A rule with a
wildcard also relies on what is known about the crawler's support for wildcards.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from crawlwise.crawlers.crawler import Crawler
from crawlwise.crawlers.facts import UNKNOWN, Fact
from crawlwise.crawlers.topics import ANSWERS, alternatives
from crawlwise.robots.dialects import RFC_9309
from crawlwise.robots.file import RobotsFile
from crawlwise.robots.rules import Rules
from crawlwise.robots.status import status_key


class Doubts:
    """How a crawler reads a file, and how it would read it if a fact about it were different."""

    def __init__(self, robots: RobotsFile, crawler: Crawler) -> None:
        self.rules = crawler.read(robots)
        self.standard = robots.rules_for_chain(crawler.tokens, RFC_9309)
        self.readings: list[tuple[Fact, Rules]] = []
        self._always = [crawler.fact("obeys")]
        if crawler.obeys == "no":
            return
        if robots.status != 200:
            self._always.append(status_fact(crawler, robots.status))
        self.readings = [
            (fact, rules)
            for fact, rules in _other_readings(robots, crawler)
            if rules.matcher is not self.rules.matcher
        ]

    def departs(self, question: Callable[[Rules], object]) -> bool:
        """Whether the answer to `question` would be different under RFC 9309."""
        return question(self.rules) != question(self.standard)

    def relied_on(self, question: Callable[[Rules], object]) -> tuple[Fact, ...]:
        """The facts on which the crawler's answer to `question` depends."""
        answer = question(self.rules)
        facts = {fact.topic: fact for fact in self._always}
        for fact, rules in self.readings:
            if fact.topic not in facts and question(rules) != answer:
                facts[fact.topic] = fact
        return tuple(facts.values())


def status_fact(crawler: Crawler, status: int) -> Fact:
    """The fact about how the crawler handles this status.

    The result is "unknown" if the crawler's `status` fact covers only other statuses.
    """
    fact = crawler.fact("status")
    key = status_key(fact.value, status) if fact.known else None
    return fact if key and fact.value[key] != UNKNOWN else Fact("status")


def _other_readings(robots: RobotsFile, crawler: Crawler) -> Iterator[tuple[Fact, Rules]]:
    if fact := crawler.facts.get("tokens"):
        for step in ((), *((token,) for token in fact.details.get("perhaps", ()))):
            yield fact, robots.rules_for_chain((crawler.tokens[0], *step, "*"), crawler.dialect)
    for topic in ANSWERS:
        for dialect in alternatives(crawler.dialect, topic):
            yield crawler.fact(topic), robots.rules_for_chain(crawler.tokens, dialect)
