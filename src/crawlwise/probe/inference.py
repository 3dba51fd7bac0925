"""Decides what a visit shows, by ruling out the candidate readings that disagree with it.

A topic is decided only if all the candidates that are left give it the same answer.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from crawlwise.probe.evidence import Evidence
from crawlwise.probe.layout import CLOSED, TESTS, TOPICS, Layout, Test
from crawlwise.probe.readings import MATCHED_TEXT, Reading, Readings
from crawlwise.probe.record import Probe
from crawlwise.probe.results import CrawlerResult, Outcome, Request, State, TopicResult
from crawlwise.probe.visits import Copy, Hit, Visit
from crawlwise.robots.names import STAR
from crawlwise.text import grouped

_WAITING = "undecided"
_NEVER_ASKED = (
    "These logs have no request of its own for robots.txt, so it may hold a copy from before them."
)
_NOT_SURE = (
    "The log does not prove that the machine which fetched the page had received the planted "
    "robots.txt. Check that this file is online."
)


def judge(probe: Probe, visits: Iterable[Visit], readings: Readings) -> list[CrawlerResult]:
    return [_Judge(probe.layout, visit, readings).result() for visit in visits]


def gravest_first(results: Iterable[CrawlerResult]) -> tuple[CrawlerResult, ...]:
    def order(each: CrawlerResult) -> tuple[object, ...]:
        return not each.contradictions, each.obeys != "no", -len(each.facts), -each.pages, each.name

    return tuple(sorted(results, key=order))


class _Judge:
    def __init__(self, layout: Layout, visit: Visit, readings: Readings) -> None:
        self._layout, self._visit = layout, visit
        client = visit.client
        tokens = client.crawler.tokens if client.crawler else (client.token or STAR, STAR)
        self._candidates, self._standard = readings.of(tokens), readings.standard(tokens)
        self._never_asked = visit.copy is Copy.NONE
        self._hits = visit.uncounted if self._never_asked else visit.counted
        self._first = {hit.path: hit for hit in reversed(self._hits)}
        self._evidence = Evidence(layout, self._first, {hit.path for hit in visit.uncounted})

    def result(self) -> CrawlerResult:
        visit, client, hits = self._visit, self._visit.client, self._hits
        result = CrawlerResult(
            name=client.name,
            token=client.token,
            crawler=client.crawler,
            pages=len({hit.path for hit in (*visit.counted, *visit.uncounted)}),
        )
        took_closed = not self._first.keys().isdisjoint(self._layout.pages_of(CLOSED))
        if not took_closed and (self._never_asked or not hits):
            return self._before_the_tests(result)
        result = replace(
            result,
            hits=len(hits),
            unverified_hits=sum(not hit.verified for hit in hits),
            period=(hits[0].time, hits[-1].time),
            closed=self._outcome(CLOSED),
        )
        return self._after_closed_control(result) if took_closed else self._by_elimination(result)

    def _before_the_tests(self, result: CrawlerResult) -> CrawlerResult:
        if not any(self._layout.folder in each.open for each in self._candidates):
            return replace(result, remark="The site's own rules keep it out of the probe's folder.")
        if self._visit.copy in (Copy.NONE, Copy.OTHER):
            again = ", and then to come back to the probe" * bool(result.pages)
            return replace(result, waiting_for=f"it to fetch the planted robots.txt{again}")
        verb = "come back to" if result.pages else "follow a link to"
        return replace(result, waiting_for=f"it to {verb} {self._layout.folder}")

    def _after_closed_control(self, result: CrawlerResult) -> CrawlerResult:
        if any(self._evidence.fetched <= each.open for each in self._candidates):
            return replace(
                result,
                remark="It fetched the closed control, but in some dialects the planted file "
                "does not close that page to it.",
            )
        if self._visit.is_sure:
            return replace(result, obeys="no")
        doubt = _NEVER_ASKED if self._never_asked else _NOT_SURE
        if self._visit.client.obeys == "yes":  # A doubtful case does not outweigh a promise.
            remark = f"It fetched the closed control. {doubt}"
            return replace(result, remark=remark, waiting_for="a later visit")
        return replace(result, obeys="no", doubt=doubt)

    def _by_elimination(self, result: CrawlerResult) -> CrawlerResult:
        evidence, layout = self._evidence, self._layout
        tested = {link.path for link in layout.links if link.test}
        fitting = [each for each in self._candidates if evidence.fetched - tested <= each.open]
        if not fitting:
            remark = (
                "It fetched pages that the site's own rules close to it in every known reading."
            )
            return replace(result, remark=remark)
        total = len(layout.links) - len(tested)
        more = (
            f"it to follow more of the links on {layout.folder} "
            f"(it took {evidence.controls} of the {total} open controls)"
        )
        # Until it has clearly left the closed control alone, it may simply fetch everything.
        if not evidence.refutes(CLOSED, layout.paths):
            return replace(result, waiting_for=more)
        refuted = {
            pages: {test.topic for test in TESTS if evidence.refutes(test, pages)}
            for pages in {each.open for each in fitting}
        }
        fitting = [each for each in fitting if CLOSED.topic not in refuted[each.open]]
        if not fitting:
            remark = "It left the closed control alone, though its group does not have that rule."
            return replace(result, remark=remark)
        unfit = _unexplained([refuted[each.open] for each in fitting])
        left = [each for each in fitting if refuted[each.open] <= unfit]
        topics = tuple(self._topic(topic, left, unfit) for topic in TOPICS)
        is_waiting = any(each.why == _WAITING for each in topics)
        return replace(result, obeys="yes", topics=topics, waiting_for=more if is_waiting else None)

    def _topic(self, topic: str, left: Sequence[Reading], unfit: Collection[str]) -> TopicResult:
        outcomes = tuple(self._outcome(test) for test in TESTS if test.topic == topic)
        by_answer = grouped(left, lambda each: each.answers.get(topic))
        state, answer, why = State.UNDECIDED, None, _WAITING
        if topic in unfit:
            state, why = State.NO_ANSWER_FITS, "no known answer fits"
        elif list(by_answer) == [MATCHED_TEXT]:
            state = State.NO_ANSWER_FITS
            why = "no known answer fits; the longest matched text wins, as in today's urllib"
        elif list(by_answer) == [None]:
            state, why = State.DOES_NOT_APPLY, "does not matter, because it ignores Allow"
        elif len(by_answer) == 1:
            state, answer, why = State.DECIDED, next(iter(by_answer)), ""
        elif unfit:
            why = "undecided; it depends on a topic that no known answer fits"
        elif _look_alike(by_answer):
            why = "undecided; the site's own rules hide this test"
        return TopicResult(topic, state, answer, why, outcomes)

    def _outcome(self, test: Test) -> Outcome:
        pages = self._layout.pages_of(test)
        hits: Iterable[Hit] = filter(None, map(self._first.get, pages))
        fetched = tuple(Request(hit.path, hit.time, hit.verified) for hit in hits)
        skipped = tuple(page for page in pages if page in self._evidence.skipped)
        page, departure = pages[0], None
        allowed = frozenset(filter(self._standard.allows, pages))
        if forbidden := [each.path for each in fetched if each.path not in allowed]:
            page, departure = forbidden[0], f"It fetched {forbidden[0]}, which RFC 9309 forbids."
        elif self._evidence.refutes(test, allowed):
            page = next(each for each in skipped if each in allowed)
            departure = f"It skipped {page}, which RFC 9309 allows."
        rules = self._layout.rules_at(test, page)
        return Outcome(test.name, test.about, fetched, skipped, rules, departure)


def _unexplained(refuted: Sequence[set[str]]) -> set[str]:
    """The topics that no known answer fits. Each item has the topics that refute one candidate.

    They are the fewest topics whose tests must be ignored for a candidate to be left. If there are
    several such choices, none of their topics is trusted.
    """
    fewest = min(map(len, refuted))
    return set().union(*(topics for topics in refuted if len(topics) == fewest))


def _look_alike(by_answer: Mapping[str | None, Sequence[Reading]]) -> bool:
    """Whether no further fetch could rule out one of these answers."""
    pages = ({each.open for each in readings} for readings in by_answer.values())
    return all(one == other for one, other in combinations(pages, 2))
