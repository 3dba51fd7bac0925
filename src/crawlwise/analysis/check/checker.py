"""Works out what each crawler will do with a file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

from crawlwise.analysis.check.access import Access, Samples, samples
from crawlwise.analysis.check.answer import Answer, Row
from crawlwise.analysis.check.extent import Extent
from crawlwise.analysis.check.notices import notices, url_warnings
from crawlwise.analysis.check.preferences import Preference, preferences
from crawlwise.analysis.check.subjects import Subject, subjects_of, usual_subjects
from crawlwise.analysis.check.summary import Summary
from crawlwise.arguments import several
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.crawler import Crawler
from crawlwise.crawlers.delay import Delay, DelayStatus
from crawlwise.crawlers.evidence import Doubts
from crawlwise.errors import InputError
from crawlwise.robots.dialects import DIALECTS
from crawlwise.robots.file import RobotsFile, require_parsed
from crawlwise.robots.matcher import Matcher
from crawlwise.robots.records import OTHER_FIELDS, Key, Record
from crawlwise.robots.rules import Rules
from crawlwise.robots.spelling import on_the_wire, path_of
from crawlwise.robots.verdict import Reason
from crawlwise.text import grouped

_FEW_URLS = 200
_BATCH = 2000
_LONGEST_SAMPLE = 4096
_PLAIN_START = re.compile(r"/(?!/)[A-Za-z0-9_/-]*").match
_PLAIN_RULE = re.compile(r"(?!//)[/*][A-Za-z0-9_/*?=&.$-]*").fullmatch
_WORDS = re.compile(r"[A-Za-z0-9]+").findall


@dataclass(frozen=True)
class Report:
    rows: tuple[Row, ...]
    """URLs that get the same answers share one tuple of them."""
    warnings: tuple[str, ...]
    fields: tuple[Record, ...]
    """The known fields other than User-agent, Allow, Disallow and Crawl-delay."""
    preferences: tuple[Preference, ...]
    robots: RobotsFile
    subjects: tuple[Subject, ...]
    """The crawlers and purposes that were asked for. Empty for the whole catalogue."""
    page: Report | None = None
    """The report on the page whose address was given in place of the site's."""

    @cached_property
    def summary(self) -> Summary:
        return Summary(self.robots, self.rows, self.subjects)

    def results(self) -> Iterator[dict[str, object]]:
        return (answer.to_json(url) for url, answers in self.rows for answer in answers)

    def details(self) -> dict[str, object]:
        fields = [{"line": n, "field": str(key), "value": value} for n, key, value in self.fields]
        sitemaps = [value for _, key, value in self.fields if key is Key.SITEMAP]
        page = self.page and {
            "url": self.page.rows[0].url,
            "results": list(self.page.results()),
            **self.page._short_answer(),
        }
        return {
            "warnings": list(self.warnings),
            "sitemaps": sitemaps,
            "fields": fields,
            **self._short_answer(),
            "page": page,
        }

    def _short_answer(self) -> dict[str, object]:
        return {
            "summary": self.summary.to_json(),
            "preferences": [each.to_json() for each in self.preferences],
        }

    def to_json(self) -> dict[str, object]:
        return {"results": list(self.results()), **self.details()}


def check(
    robots: RobotsFile,
    urls: str | Iterable[str] = (),
    crawlers: catalogue.Selection = (),
    *,
    page: str | None = None,
) -> Report:
    """Judge each of `urls` for each of `crawlers`.

    Without `urls`, it judges the whole site. Without `crawlers`, it uses the whole catalogue.
    `page` is one more URL, whose answers are kept apart in the report's `page`.
    """
    require_parsed(robots)
    urls, crawlers = several(urls), several(crawlers)
    subjects = subjects_of(crawlers)
    chosen = tuple(dict.fromkeys(each for some, _ in subjects for each in some))
    if crawlers and not chosen:
        raise InputError("No crawler in the catalogue has that purpose.")
    chosen = chosen or catalogue.crawlers()
    if urls:
        judge = _Judge(_narrowed(robots, urls), chosen)
        rows = tuple(judge.rows(urls))
    else:
        rows = (Row(None, _summaries(robots, chosen)),)
    records = robots.records() if robots.has_text else []
    fields = tuple(record for record in records if record.key in OTHER_FIELDS and record.value)
    warnings = (*robots.warnings, *url_warnings(robots, urls), *notices(robots, chosen))
    stated = preferences(robots, fields, urls, chosen if crawlers else ())
    of_page = check(robots, page, crawlers) if page else None
    return Report(rows, warnings, fields, stated, robots, subjects, of_page)


def _delay(crawler: Crawler, robots: RobotsFile) -> Delay:
    """The crawler's delay. If its dialect takes this delay as a ban, then it skips the site."""
    delay = crawler.delay(robots)
    banned = crawler.read(robots).overruled is Reason.DELAY_TOO_LONG
    if banned and delay.status is DelayStatus.UNKNOWN:
        return replace(delay, status=DelayStatus.LEAVES)
    return delay


class _Judge:
    """Judges URLs without repeating work.

    Crawlers that read the file in the same way share one matcher, which is asked once for each URL.
    URLs with the same outcome share one tuple of answers.
    """

    def __init__(self, robots: RobotsFile, crawlers: Sequence[Crawler]) -> None:
        everyone = [_Reader(each, Doubts(robots, each), _delay(each, robots)) for each in crawlers]
        self._crawlers = crawlers
        self._alike = grouped(everyone, lambda each: tuple(r.matcher for r in each.readings))
        self._own = dict.fromkeys(each.doubts.rules.matcher for each in everyone)
        self._all = {rules.matcher: rules for each in everyone for rules in each.readings}
        self._known: dict[object, tuple[Answer, ...]] = {}
        self._parts: dict[object, dict[Crawler, Answer]] = {}

    def rows(self, urls: Sequence[str]) -> Iterator[Row]:
        for start in range(0, len(urls), _BATCH):
            batch = urls[start : start + _BATCH]
            verdicts = [rules.allows_many(batch) for rules in self._all.values()]
            winners = [list(map(matcher.rule_for, batch)) for matcher in self._own]
            for url, outcome in zip(batch, zip(*verdicts, *winners, strict=True), strict=True):
                answers = self._known.get(outcome)
                if answers is None:
                    answers = self._known[outcome] = self._answers(url, outcome)
                yield Row(url, answers)

    def _answers(self, url: str, outcome: tuple[Any, ...]) -> tuple[Answer, ...]:
        allowed = dict(zip(self._all, outcome, strict=False))
        winners = dict(zip(self._own, outcome[len(allowed) :], strict=True))
        found: dict[Crawler, Answer] = {}
        for matchers, readers in self._alike.items():
            part = (matchers, winners[matchers[0]], *map(allowed.__getitem__, matchers))
            if part not in self._parts:
                self._parts[part] = {r.crawler: r.answer(url, allowed) for r in readers}
            found |= self._parts[part]
        return tuple(map(found.__getitem__, self._crawlers))


class _Reader(NamedTuple):
    crawler: Crawler
    doubts: Doubts
    delay: Delay

    @property
    def readings(self) -> tuple[Rules, ...]:
        """All the rules that its answer and the grade depend on. Its own are first."""
        doubts = self.doubts
        return (doubts.rules, doubts.standard, *(other for _, other in doubts.readings))

    def answer(self, url: str, allowed: dict[Matcher, bool]) -> Answer:
        return Answer(
            crawler=self.crawler,
            rules=self.doubts.rules,
            delay=self.delay,
            facts=self.doubts.relied_on(lambda rules: allowed[rules.matcher]),
            departs=self.doubts.departs(lambda rules: allowed[rules.matcher]),
            verdict=self.doubts.rules.explain(url),
        )


def site_sentence(robots: RobotsFile) -> str:
    """The sentence of `check(robots)`. It is quicker, because it does not grade the answers."""
    crawlers = [each for subject in usual_subjects() for each in subject.crawlers]
    readings, found, extents = _whole_site(robots, crawlers)
    answers = (
        Answer(
            crawler=crawler,
            rules=rules,
            delay=Delay(),
            facts=(),
            departs=False,
            access=found[rules.matcher].access,
            extent=extents[rules.matcher],
        )
        for crawler, rules in readings.items()
    )
    return Summary(robots, [Row(None, tuple(answers))], ()).sentence


def _whole_site(
    robots: RobotsFile, crawlers: Sequence[Crawler]
) -> tuple[dict[Crawler, Rules], dict[Matcher, Samples], dict[Matcher, Extent]]:
    readings = {each: each.read(robots) for each in crawlers}
    distinct = {rules.matcher: rules for rules in readings.values()}
    found = {matcher: samples(rules) for matcher, rules in distinct.items()}
    return readings, found, {matcher: Extent(rules) for matcher, rules in distinct.items()}


def _summaries(robots: RobotsFile, crawlers: Sequence[Crawler]) -> tuple[Answer, ...]:
    readings, found, extents = _whole_site(robots, crawlers)
    sampled = {url for each in found.values() for url in (each.allowed, each.blocked) if url}
    urls = sorted(url for url in sampled if len(url) <= _LONGEST_SAMPLE)[:_FEW_URLS]
    narrow = _narrowed(robots, urls)
    questions = {
        # "Partly closed" depends on only two URLs. "Open" and "closed" depend on all of them.
        own: _verdicts_on(
            [
                url
                for url in urls
                if url in (own.allowed, own.blocked) or own.access != Access.PARTLY_CLOSED
            ]
        )
        for own in set(found.values())
    }
    answers = []
    for crawler, rules in readings.items():
        own = found[rules.matcher]
        doubts, question = Doubts(narrow, crawler), questions[own]
        answers.append(
            Answer(
                crawler=crawler,
                rules=rules,
                delay=_delay(crawler, robots),
                facts=doubts.relied_on(question),
                departs=doubts.departs(question),
                access=own.access,
                extent=extents[rules.matcher],
            )
        )
    return tuple(answers)


def _verdicts_on(urls: Sequence[str]) -> Callable[[Rules], list[bool]]:
    """A function that gives a reader's verdicts on `urls`. It asks each matcher only once."""
    known: dict[Matcher, list[bool]] = {}

    def verdicts(rules: Rules) -> list[bool]:
        if rules.matcher not in known:
            known[rules.matcher] = rules.allows_many(urls)
        return known[rules.matcher]

    return verdicts


def _narrowed(robots: RobotsFile, urls: Sequence[str]) -> RobotsFile:
    """The file without the rules that no reader could match to `urls`.

    This saves time, because grading the answers compiles the file in about a hundred ways.
    """
    return robots.narrowed(_might_match(urls)) if len(urls) <= _FEW_URLS else robots


def _might_match(urls: Sequence[str]) -> Callable[[str], bool]:
    spellings = {dialect.spelling for dialect in DIALECTS.values()}
    paths = {spelling.target(url) for url in urls for spelling in spellings}
    paths |= {on_the_wire(path_of(url)) for url in urls}
    starts = {path[:size] for path in paths for size in range(min(len(path), 100) + 1)}
    text = "\n".join(paths)

    @cache
    def matters(value: str) -> bool:
        if "index.htm" in value or "%" in value:
            return True
        start = _PLAIN_START(value)
        if start and start[0][:100] not in starts:
            return False
        # No reader changes letters or digits, so each word of a plain rule must be in the path.
        return not _PLAIN_RULE(value) or all(word in text for word in _WORDS(value))

    return matters
