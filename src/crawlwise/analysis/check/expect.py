"""Holding a file to what its owner expects of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from crawlwise.analysis.check.answer import Answer
from crawlwise.analysis.check.checker import Report, check
from crawlwise.crawlers.crawler import Crawler
from crawlwise.robots.file import RobotsFile
from crawlwise.text import grouped


@dataclass(frozen=True, slots=True)
class Expectation:
    crawler: Crawler
    url: str | None
    """None for the whole site."""
    allowed: bool


@dataclass(frozen=True, slots=True)
class Unmet:
    expectation: Expectation
    answer: Answer

    @property
    def message(self) -> str:
        wanted, answer = self.expectation, self.answer
        why = answer.why or f"the site is {answer.access}".replace("-", " ")
        word = "allowed" if wanted.allowed else "blocked"
        return f"{wanted.crawler.name} should be {word} at {wanted.url or 'every URL'}: {why}"

    def to_json(self) -> dict[str, object]:
        wanted = self.expectation
        return {
            "crawler": wanted.crawler.name,
            "url": wanted.url,
            "expected": "allowed" if wanted.allowed else "blocked",
            "message": self.message,
        }


@dataclass(frozen=True, slots=True)
class Checked:
    """A report, and which of `count` expectations were not met."""

    report: Report
    unmet: tuple[Unmet, ...]
    count: int


def check_expectations(
    robots: RobotsFile,
    urls: Sequence[str] = (),
    crawlers: Sequence[Crawler] = (),
    *,
    allowed: bool | None = None,
    table: Sequence[Expectation] = (),
) -> Checked:
    """As `check`. Every answer is expected to be `allowed`, and each row of `table` to hold.

    If there is only a table, the report covers the table's URLs and crawlers.
    """
    if table and not urls and allowed is None:
        urls = tuple(dict.fromkeys(each.url for each in table if each.url))
        crawlers = crawlers or tuple(dict.fromkeys(each.crawler for each in table))
    report = check(robots, urls, crawlers)
    unmet, count = _unmet_in_table(robots, table), len(table)
    if allowed is not None:
        unmet += _unmet_in_report(report, allowed)
        count += sum(len(row.answers) for row in report.rows)
    return Checked(report, tuple(unmet), count)


def _unmet_in_report(report: Report, allowed: bool) -> list[Unmet]:
    """The answers of a report that are not `allowed`, crawler by crawler."""
    urls = [url for url, _ in report.rows]
    return [
        Unmet(Expectation(answer.crawler, url, allowed), answer)
        for answers in zip(*(answers for _, answers in report.rows), strict=True)
        for url, answer in zip(urls, answers, strict=True)
        if answer.allowed is not allowed
    ]


def _unmet_in_table(robots: RobotsFile, expectations: Sequence[Expectation]) -> list[Unmet]:
    """Judge the rows of a table. Each has a URL."""
    failures = []
    for crawler, own in grouped(expectations, lambda each: each.crawler).items():
        rows = dict(check(robots, [each.url for each in own if each.url], [crawler]).rows)
        answers = ((each, rows[each.url][0]) for each in own)
        failures += [Unmet(each, got) for each, got in answers if got.allowed is not each.allowed]
    return failures
