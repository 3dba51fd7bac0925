"""What a probe has shown about one crawler."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from crawlwise.crawlers.crawler import Crawler
from crawlwise.crawlers.facts import Fact, Grade
from crawlwise.crawlers.loading import dialect_facts
from crawlwise.crawlers.topics import TITLES
from crawlwise.dates import iso
from crawlwise.robots.dialects import RFC_9309
from crawlwise.text import listing, plural


class State(StrEnum):
    DECIDED = "decided"
    UNDECIDED = "undecided"
    NO_ANSWER_FITS = "no-answer-fits"
    DOES_NOT_APPLY = "does-not-apply"


@dataclass(frozen=True, slots=True)
class Request:
    """The first counted request for one page."""

    path: str
    time: float
    verified: bool

    def to_json(self) -> dict[str, object]:
        return {"path": self.path, "time": iso(self.time), "verified": self.verified}


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a crawler did with the pages of one test."""

    test: str
    about: str
    """What the rules say about the pages, to follow the words "pages that"."""
    fetched: tuple[Request, ...]
    skipped: tuple[str, ...]
    """The pages that it left out although it took the open controls on both sides."""
    rules: tuple[str, ...]
    """The test's lines in robots.txt, for the page that `departure` names if there is one."""
    departure: str | None
    """What it did with one of the pages, if RFC 9309 says otherwise."""

    @property
    def words(self) -> str:
        counts = (("fetched", len(self.fetched)), ("skipped", len(self.skipped)))
        did = " and ".join(f"{verb} {count}" for verb, count in counts if count)
        return f"It {did or 'has not reached any'} of the pages that {self.about}."

    def to_json(self) -> dict[str, object]:
        return {
            "test": self.test,
            "text": self.words,
            "fetched": [each.to_json() for each in self.fetched],
            "skipped": list(self.skipped),
            "rules": list(self.rules),
            "departure": self.departure,
        }


@dataclass(frozen=True, slots=True)
class TopicResult:
    topic: str
    state: State
    answer: str | None = None
    why: str = ""
    """Why there is no answer."""
    outcomes: tuple[Outcome, ...] = ()

    def to_json(self) -> dict[str, object]:
        return {
            "topic": self.topic,
            "state": str(self.state),
            "answer": self.answer,
            "why": self.why or None,
            "tests": [each.to_json() for each in self.outcomes],
        }


@dataclass(frozen=True, slots=True)
class Contradiction:
    observed: str
    expected: Fact

    @property
    def words(self) -> str:
        fact = self.expected
        return (
            f"{TITLES[fact.topic]}: the catalogue says '{fact.value}' ({fact.grade}), but the "
            f"probe shows '{self.observed}'."
        )

    def to_json(self) -> dict[str, object]:
        return {
            "topic": self.expected.topic,
            "observed": self.observed,
            "catalogue": self.expected.value,
            "grade": str(self.expected.grade),
            "text": self.words,
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class CrawlerResult:
    name: str
    token: str | None
    obeys: str | None = None
    """One of "yes", "no" and None, which means undecided."""
    doubt: str | None = None
    """Why a "no" could be wrong."""
    waiting_for: str | None = None
    """What must happen before more can be decided, to follow the words "waiting for"."""
    remark: str | None = None
    """Why nothing can be decided, if waiting will not help."""
    closed: Outcome | None = None
    """What it did with the closed controls."""
    topics: tuple[TopicResult, ...] = ()
    pages: int = 0
    """How many of the probe's pages it requested, whether or not that counts as evidence."""
    hits: int = 0
    """The requests for pages that count as evidence."""
    unverified_hits: int = 0
    is_verifiable: bool = False
    """Whether its operator publishes a way to tell its requests from fake ones."""
    fake_hits: int = 0
    """The requests under its name from addresses that are not its own. They are not in `hits`."""
    period: tuple[float, float] | None = None
    """The times of the first and the last of `hits`."""
    crawler: Crawler | None = field(default=None, repr=False, compare=False)

    @property
    def facts(self) -> Mapping[str, str]:
        """The answer to each topic that is decided."""
        return {each.topic: each.answer for each in self.topics if each.answer}

    @property
    def may_be_fake(self) -> bool:
        """Whether its addresses could have been verified, but some were not."""
        return self.is_verifiable and bool(self.unverified_hits)

    @property
    def contradictions(self) -> tuple[Contradiction, ...]:
        """Where the catalogue has a source for another answer. An assumption is no claim."""
        observed = {
            **({"obeys": self.obeys} if self.obeys and not self.doubt else {}),
            **self.facts,
        }
        expected = map(self.crawler.fact, observed) if self.crawler else ()
        return tuple(
            Contradiction(observed[fact.topic], fact)
            for fact in expected
            if fact.known
            and fact.grade is not Grade.ASSUMED
            and fact.value not in (observed[fact.topic], "sometimes")
        )

    @property
    def departures(self) -> tuple[str, ...]:
        """The topics on which it does not do what RFC 9309 says."""
        return ("obeys",) * (self.obeys == "no") + tuple(
            each.topic
            for each in self.topics
            if each.state is State.NO_ANSWER_FITS
            or each.answer not in (None, standard_answer(each.topic))
        )

    @property
    def summary(self) -> str:
        if self.obeys == "no":
            verb = "may not obey" if self.doubt else "does not obey"
            return f"{self.name} {verb} robots.txt: it fetched a page that is closed to it."
        if self.obeys is None:
            return f"Nothing is decided for {self.name}."
        undecided = sum(each.state is State.UNDECIDED for each in self.topics)
        rest = f" {plural(undecided, 'topic')} {'is' if undecided == 1 else 'are'} undecided."
        if self.departures:
            titles = listing([topic_words(topic) for topic in self.departures])
            verdict = f"obeys, but departs from RFC 9309 on {titles}"
        elif undecided:
            verdict = "obeys, and agrees with RFC 9309 so far" if self.facts else "obeys"
        else:
            verdict = "obeys, and agrees with RFC 9309 in every test"
        return f"{self.name} {verdict}.{rest * bool(undecided)}"

    def to_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "summary": self.summary,
            "catalogued": self.crawler is not None,
            "obeys": self.obeys,
            "facts": dict(self.facts),
            "doubt": self.doubt,
            "waiting_for": self.waiting_for,
            "remark": self.remark,
            "contradictions": [each.to_json() for each in self.contradictions],
            "departures": list(self.departures),
            "closed_control": self.closed.to_json() if self.closed else None,
            "topics": [each.to_json() for each in self.topics],
            "pages": self.pages,
            "hits": self.hits,
            "unverified_hits": self.unverified_hits,
            "fake_hits": self.fake_hits,
            "first_request": iso(self.period[0]) if self.period else None,
            "last_request": iso(self.period[1]) if self.period else None,
        }


def standard_answer(topic: str) -> str:
    return str(dialect_facts(RFC_9309.name)[topic].value)


def topic_words(topic: str) -> str:
    """A topic's title for the middle of a sentence."""
    return TITLES[topic] if topic == "allow" else TITLES[topic].lower()
