"""An audit's report for the terminal, and as CSV."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.cells import cell_len

from crawlwise.audit.report import Breach, CrawlerReport, PaceVerdict, Report
from crawlwise.cli.output import print_csv
from crawlwise.cli.views.style import say
from crawlwise.net.verify.results import AddressStatus
from crawlwise.text import format_seconds, format_size, plural, printable, shorten

T = TypeVar("T")

_SHOWN = 15
_RULES_SHOWN = 3
_ADDRESS_STATUSES = tuple(map(str, AddressStatus))
_COLUMNS = (
    "name", "operator", "purpose", "obeys", "hits", "bytes", "first_visit", "last_visit",
    "robots_fetches", "disallowed_hits", "rfc_only_hits", "too_fast_hits",
)  # fmt: skip


def print_table(report: Report) -> None:
    """Print CSV with a row for each crawler, then a row for each disguised crawler."""
    header = ("kind", *_COLUMNS, *_ADDRESS_STATUSES, "delay_verdicts", "confidence", "evidence")
    rows: list[dict[str, object]] = [
        {
            "kind": "crawler",
            **{column: getattr(crawler, column) for column in _COLUMNS},
            **crawler.addresses,
            "delay_verdicts": " ".join(sorted({pace.verdict for pace in crawler.pace})),
        }
        for crawler in report.crawlers
    ]
    rows += (
        {
            "kind": "disguised",
            "name": each.user_agent,
            "hits": each.hits,
            "confidence": each.confidence,
            "evidence": "; ".join(each.evidence),
        }
        for each in report.disguised
    )
    print_csv(header, ([row.get(column) for column in header] for row in rows))


class Summary:
    def __init__(self, report: Report, server: str | None, show_all: bool) -> None:
        self._report = report
        self._server = server
        self._show_all = show_all

    def print(self) -> None:
        report = self._report
        when = f", {report.first_request} to {report.last_request}" if report.lines.read else ""
        say(f"{plural(report.lines.read, 'request')}{when}")
        say(f"{report.crawler_hits:,} of them by {plural(len(report.crawlers), 'bot')}")
        self._crawlers()
        self._disallow()
        self._pace()
        self._disguised()
        self._advice()
        if self._show_all:
            self._traffic()

    def _crawlers(self) -> None:
        def row(each: CrawlerReport) -> list[str]:
            counts = (each.robots_fetches, *(each.addresses[key] for key in _ADDRESS_STATUSES))
            return [
                each.name,
                f"{each.hits:,}",
                format_size(each.bytes),
                *(f"{n:,}" for n in counts),
            ]

        header = ["", "Hits", "Bytes", "robots.txt", *map(str.title, _ADDRESS_STATUSES)]
        rows = [row(each) for each in self._report.crawlers]
        self._table("Crawlers", header, rows, numbers=range(1, len(header)))

    def _disallow(self) -> None:
        crawlers = self._report.crawlers
        violators = sorted((c for c in crawlers if c.disallowed_hits), key=_most_disallowed)
        if self._report.robots and not violators:
            _heading("Disallow")
            say("No crawler broke a rule, going by how each one reads robots.txt.")
        for crawler in self._section("Disallow", violators):
            unverified = crawler.disallow.unverified_hits
            hits = plural(crawler.disallowed_hits, "hit") + f", {unverified:,} unverified" * bool(
                unverified
            )
            say(f"{crawler.name} ({crawler.promise}): {hits}")
            self._breaches(crawler.disallow.rules)
        misread = [crawler for crawler in crawlers if crawler.disallow.rfc_only]
        for crawler in self._section(
            "Problems in robots.txt: disallowed only by RFC 9309", misread
        ):
            say(f"{crawler.name}: {plural(crawler.rfc_only_hits, 'hit')}")
            self._breaches(crawler.disallow.rfc_only)

    def _breaches(self, breaches: Sequence[Breach]) -> None:
        for each in self._limited(breaches, _RULES_SHOWN, indent=2):
            file = f"{each.file} " if len(self._report.robots) > 1 else ""
            where = f"{file}line {each.line}, " if each.line else file
            example = shorten(each.examples[0].path, 60)
            say(f"{where}{each.rule}: {each.hits:,}, such as {example}", indent=2)

    def _pace(self) -> None:
        paces = [
            (crawler.name, pace)
            for crawler in self._report.crawlers
            for pace in crawler.pace
            if pace.verdict is not PaceVerdict.NOT_ASKED
        ]
        paces.sort(key=lambda each: list(PaceVerdict).index(each[1].verdict))
        several = len({pace.host for _, pace in paces}) > 1
        rows = [
            [
                f"{name} on {pace.host}" if several and pace.host else name,
                *map(
                    format_seconds,
                    (pace.asked_seconds, pace.promised_seconds, pace.median_gap_seconds),
                ),
                f"{pace.too_fast_hits:,}",
                pace.verdict.words,
            ]
            for name, pace in paces
        ]
        header = ["", "Asked", "Promised", "Median", "Too fast", ""]
        self._table("Crawl-delay", header, rows, numbers=range(1, 5))

    def _disguised(self) -> None:
        for each in self._section("Disguised as browsers", self._report.disguised):
            say(shorten(each.user_agent, 200))
            others = f" and {each.distinct_addresses - 1:,} more" * (each.distinct_addresses > 1)
            where = f"from {each.top_addresses[0].value}{others}"
            say(f"{each.confidence} confidence, {plural(each.hits, 'hit')} {where}", indent=2)
            for evidence in each.evidence:
                say(f"- {evidence}", indent=2)

    def _advice(self) -> None:
        advice = self._report.advice
        for each in self._section("What to do", advice):
            helps = "robots.txt can help" if each.robots_txt_helps else "robots.txt cannot help"
            say(f"{shorten(each.who, 40)} ({each.problem}): {helps}")
            say(each.text, indent=2)
            if snippet := self._server and getattr(each, self._server):
                print(textwrap.indent(snippet, "    "))
        if not self._server and any(each.nginx for each in advice):
            print("\nFor the server's configuration, add --snippets nginx or --snippets apache.")

    def _traffic(self) -> None:
        for each in self._section("Each crawler's traffic", self._report.crawlers):
            statuses = ", ".join(f"{status} ({hits:,})" for status, hits in each.statuses.items())
            say(f"{each.name}: {each.first_visit} to {each.last_visit}")
            say(f"Statuses: {statuses}", indent=2)
            for path in each.top_paths:
                print(f"  {path.hits:>9,}  {shorten(printable(path.value), 200)}")

    def _table(self, title: str, header: list[str], rows: list[list[str]], numbers: range) -> None:
        """Print a table padded by hand, because fitting it to the terminal cuts off numbers."""
        cells = [[shorten(printable(cell), 40) for cell in row] for row in [header, *rows]]
        shown = cells if self._show_all else cells[: _SHOWN + 1]
        widths = [max(map(cell_len, column)) for column in zip(*shown, strict=True)]

        def padded(row: list[str]) -> str:
            fills = (
                " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
            )
            pairs = enumerate(zip(row, fills, strict=True))
            return "  ".join(f + c if n in numbers else c + f for n, (c, f) in pairs).rstrip()

        if rows:
            _heading(title)
            print(padded(cells[0]))
            for row in self._limited(cells[1:], _SHOWN):
                print(padded(row))

    def _section(self, title: str, items: Sequence[T]) -> Iterator[T]:
        if items:
            _heading(title)
        return self._limited(items, _SHOWN)

    def _limited(self, items: Sequence[T], most: int, indent: int = 0) -> Iterator[T]:
        yield from items if self._show_all else items[:most]
        if len(items) > most and not self._show_all:
            say(f"and {len(items) - most:,} more (--all shows them)", indent=indent)


def _heading(title: str) -> None:
    say()
    say(title, bold=True)


def _most_disallowed(crawler: CrawlerReport) -> tuple[bool, int]:
    return crawler.obeys != "yes", -crawler.disallowed_hits
