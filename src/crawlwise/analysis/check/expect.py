"""Checks that a file does what its owner expects."""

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
    """A report, and the expectations that were not met. `count` is how many were checked."""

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
    """Run `check`, and compare its answers with what is expected.

    If `allowed` is given, every answer must equal it. Each row of `table` must also be true. If
    there is only a table, the report covers the table's URLs and crawlers.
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
    """The answers that differ from `allowed`, ordered by crawler."""
    urls = [url for url, _ in report.rows]
    return [
        Unmet(Expectation(answer.crawler, url, allowed), answer)
        for answers in zip(*(answers for _, answers in report.rows), strict=True)
        for url, answer in zip(urls, answers, strict=True)
        if answer.allowed is not allowed
    ]


def _unmet_in_table(robots: RobotsFile, expectations: Sequence[Expectation]) -> list[Unmet]:
    """The rows of a table that are not true. Every row must have a URL."""
    failures = []
    for crawler, own in grouped(expectations, lambda each: each.crawler).items():
        rows = dict(check(robots, [each.url for each in own if each.url], [crawler]).rows)
        answers = ((each, rows[each.url][0]) for each in own)
        failures += [Unmet(each, got) for each, got in answers if got.allowed is not each.allowed]
    return failures
