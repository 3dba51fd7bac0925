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
        if wanted.crawler.obeys == "no":
            why = answer.group_reason
        elif answer.verdict is not None:
            why = answer.verdict.why
        else:
            why = f"the site is {answer.access}".replace("-", " ")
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


def unmet_in(report: Report, allowed: bool) -> list[Unmet]:
    """The answers of a report that are not `allowed`, crawler by crawler."""
    urls = [url for url, _ in report.rows]
    return [
        Unmet(Expectation(answer.crawler, url, allowed), answer)
        for answers in zip(*(answers for _, answers in report.rows), strict=True)
        for url, answer in zip(urls, answers, strict=True)
        if answer.allowed is not allowed
    ]


def unmet(robots: RobotsFile, expectations: Sequence[Expectation]) -> list[Unmet]:
    """Judge the rows of a table. Each has a URL."""
    failures = []
    for crawler, own in grouped(expectations, lambda each: each.crawler).items():
        rows = dict(check(robots, [each.url for each in own if each.url], [crawler]).rows)
        answers = ((each, rows[each.url][0]) for each in own)
        failures += [Unmet(each, got) for each, got in answers if got.allowed is not each.allowed]
    return failures
