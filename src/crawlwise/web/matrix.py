"""Lays out a `check` report as a table of crawlers and URLs.

Crawlers are grouped by purpose, and those that differ from most come first.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from crawlwise.analysis.check.answer import Answer
from crawlwise.analysis.check.checker import Report
from crawlwise.crawlers.facts import Fact
from crawlwise.text import grouped, shorten
from crawlwise.web.compatibility import fact_json, heading

_OUTCOMES = {True: "allowed", False: "blocked", None: "partly"}


@dataclass(frozen=True, slots=True)
class _Row:
    answers: Sequence[Answer]
    differs: Sequence[bool]
    """For each URL, whether this crawler obeys robots.txt but differs from most crawlers."""

    @property
    def fold_key(self) -> object:
        """Rows with the same key look the same, so the page can fold them into one."""
        cells = tuple((_outcome(answer), answer.line) for answer in self.answers)
        return cells, self.answers[0].delay.words


class _Facts:
    """Many cells use the same facts, so each fact is sent once and cells give its number."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}
        self.cited: list[Fact] = []

    def number(self, fact: Fact) -> int:
        if id(fact) not in self._numbers:
            self._numbers[id(fact)] = len(self.cited)
            self.cited.append(fact)
        return self._numbers[id(fact)]


def matrix_json(report: Report) -> dict[str, object]:
    counts_by_url = [Counter(map(_outcome, answers)) for _, answers in report.rows]
    usual = [max(_OUTCOMES.values(), key=counts.__getitem__) for counts in counts_by_url]
    rows = [
        _Row(
            answers,
            [_outcome(a) not in (u, "ignores") for a, u in zip(answers, usual, strict=True)],
        )
        for answers in zip(*(answers for _, answers in report.rows), strict=True)
    ]
    by_purpose = grouped(rows, lambda row: heading(row.answers[0].crawler))
    facts = _Facts()
    groups = [
        {"heading": name, "sets": [[_row_json(row, facts) for row in s] for s in _folded(some)]}
        for name, some in sorted(by_purpose.items(), key=lambda item: _all_agree(item[1]))
    ]
    return {
        "columns": [
            {"url": url, "counts": dict(counts)}
            for (url, _), counts in zip(report.rows, counts_by_url, strict=True)
        ],
        "groups": groups,
        "facts": [fact_json(fact) for fact in facts.cited],
        "warnings": list(report.warnings),
    }


def _all_agree(rows: Sequence[_Row]) -> bool:
    return not any(any(row.differs) for row in rows)


def _folded(rows: Sequence[_Row]) -> list[list[_Row]]:
    return sorted(grouped(rows, lambda row: row.fold_key).values(), key=_all_agree)


def _row_json(row: _Row, facts: _Facts) -> dict[str, object]:
    crawler, delay = row.answers[0].crawler, row.answers[0].delay
    return {
        "crawler": crawler.name,
        "operator": crawler.operator,
        "delay": {
            "status": str(delay.status),
            "words": delay.words,
            "asked": delay.asked,
            "line": delay.line,
            "facts": [facts.number(delay.fact)] if delay.fact else [],
        },
        "cells": [
            {
                "outcome": _outcome(answer),
                "differs": differs,
                "line": answer.line,
                "why": shorten(answer.why or f"the site is {answer.access} to it", 300),
                "group_reason": answer.group_reason,
                "notes": answer.notes,
                "evidence": str(answer.evidence),
                "facts": [facts.number(fact) for fact in answer.facts],
            }
            for answer, differs in zip(row.answers, row.differs, strict=True)
        ],
    }


def _outcome(answer: Answer) -> str:
    return "ignores" if answer.crawler.obeys == "no" else _OUTCOMES[answer.allowed]
