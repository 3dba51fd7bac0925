"""`crawlwise check`."""

from __future__ import annotations

from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import typer

from crawlwise.analysis.check import expect
from crawlwise.analysis.check.checker import Report, check
from crawlwise.cli import options
from crawlwise.cli.output import (
    Exit,
    TableFormat,
    TableFormatOption,
    note,
    print_csv,
    print_json_rows,
    warn,
)
from crawlwise.cli.views.check import show
from crawlwise.crawlers import catalogue
from crawlwise.errors import InputError
from crawlwise.sources.robots import TIMEOUT, load_robots, url_warnings
from crawlwise.text import plural

_COLUMNS = (
    "url", "crawler", "allowed", "line", "evidence", "delay_status", "delay_seconds",
    "access", "rule", "group", "group_reason", "obeys",
)  # fmt: skip


class Expected(StrEnum):
    ALLOWED = "allowed"
    BLOCKED = "blocked"


def command(
    source: options.SourceArgument,
    urls: Annotated[
        list[str] | None, typer.Argument(metavar="URL", help="Full URLs or paths.")
    ] = None,
    crawler: options.CrawlerOption = None,
    agent: options.AgentOption = None,
    dialect: options.DialectOption = None,
    url_file: options.UrlsOption = None,
    expected: Annotated[
        Expected | None,
        typer.Option(
            "--expect",
            case_sensitive=False,
            help="Exit with 1 unless this holds for the crawlers named.",
        ),
    ] = None,
    expect_file: Annotated[
        str | None, typer.Option(metavar="FILE", help="Rows of crawler, URL and verdict to hold.")
    ] = None,
    status: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=599,
            help="Suppose that robots.txt got this status; 0 is no answer.",
        ),
    ] = None,
    unfold: options.AllOption = False,
    timeout: options.TimeoutOption = TIMEOUT,
    output: TableFormatOption = TableFormat.TEXT,
) -> None:
    """Show what each crawler will do with a robots.txt, and why.

    With no URL, it sums up the whole site for each crawler.

    \b
    Examples:
      crawlwise check robots.txt /shop/cart
      crawlwise check example.com --crawler ai-training --expect blocked
      crawlwise check robots.txt --status 503
    """
    options.one_stdin(source, url_file, expect_file)
    chosen = catalogue.choose(crawler or (), agent, dialect)
    if expected and not chosen:
        raise InputError("--expect needs --crawler or --agent, to say of whom it is expected.")
    if status is not None and 0 < status < 200:
        raise InputError(f"--status {status} is not a final HTTP status. Give 200 to 599, or 0.")
    listed, warnings = options.listed_urls(url_file)
    wanted = []
    if expect_file:
        from crawlwise.sources.expectations import read_expectations

        wanted = read_expectations(expect_file)
    asked = tuple(dict.fromkeys((*(urls or ()), *listed)))
    loaded = load_robots(source, status=status, timeout=timeout)

    if wanted and not (asked or expected):
        asked = tuple(dict.fromkeys(each.url for each in wanted if each.url))
        chosen = chosen or tuple(dict.fromkeys(each.crawler for each in wanted))
    report = check(loaded.robots, asked, chosen)
    warnings += (*loaded.warnings, *url_warnings(loaded, asked), *report.warnings)
    report = replace(report, warnings=warnings)
    failures, count = expect.unmet(loaded.robots, wanted), len(wanted)
    if expected:
        failures += expect.unmet_in(report, expected is Expected.ALLOWED)
        count += len(report.rows) * len(chosen)

    _print(report, failures, output, unfold)
    if count:
        _conclude(failures, count)


def _print(report: Report, failures: list[expect.Unmet], output: TableFormat, unfold: bool) -> None:
    for warning in report.warnings:
        warn(warning)
    if output is TableFormat.JSON:
        rest = {**report.details(), "unmet": [each.to_json() for each in failures]}
        print_json_rows("results", report.results(), rest)
    elif output is TableFormat.CSV:
        print_csv(_COLUMNS, ([row[column] for column in _COLUMNS] for row in report.results()))
    else:
        show(report, unfold)


def _conclude(failures: list[expect.Unmet], count: int) -> None:
    for failure in failures[:50]:
        note(f"unmet: {failure.message}")
    note(f"{count - len(failures):,} of {plural(count, 'expectation')} met.")
    if failures:
        raise typer.Exit(Exit.FINDINGS)
