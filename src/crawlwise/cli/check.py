"""`crawlwise check`: what each crawler will do with a robots.txt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import typer

from crawlwise.analysis.check.checker import Report
from crawlwise.analysis.check.expect import Unmet, check_expectations
from crawlwise.cli import options
from crawlwise.cli.flags import with_flags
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
from crawlwise.sources.robots import TIMEOUT, load_robots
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
            help="Exit with 1 unless the named crawlers all get this verdict.",
        ),
    ] = None,
    expect_file: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A file of expectations: a crawler, a URL and a verdict on each row.",
        ),
    ] = None,
    encoding: options.EncodingOption = None,
    status: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=599,
            help="Assume that robots.txt was served with this HTTP status; 0 means no answer.",
        ),
    ] = None,
    show_all: options.AllOption = False,
    timeout: options.TimeoutOption = TIMEOUT,
    output: TableFormatOption = TableFormat.TEXT,
) -> None:
    """Show what each crawler will do with a robots.txt, and why.

    With no URL, it gives a summary of the whole site for each crawler.

    \b
    Examples:
      crawlwise check robots.txt /shop/cart
      crawlwise check example.com --crawler ai-training --expect blocked
      crawlwise check robots.txt --status 503
    """
    options.check_single_stdin(source, url_file, expect_file)
    options.check_encoding(encoding, url_file or expect_file)
    chosen = catalogue.choose(crawler or (), agent, dialect)
    if expected and not chosen:
        raise InputError("--expect needs --crawler or --agent, to say which crawlers to check.")
    listed, warnings = options.listed_urls(url_file, encoding)
    table = []
    if expect_file:
        from crawlwise.sources.expectations import read_expectations

        table = read_expectations(expect_file, encoding=encoding, warnings=warnings)
    checked = check_expectations(
        load_robots(source, status=status, timeout=timeout),
        tuple(dict.fromkeys((*(urls or ()), *listed))),
        chosen,
        allowed=expected is Expected.ALLOWED if expected else None,
        table=table,
    )
    report = replace(
        checked.report, warnings=(*map(with_flags, warnings), *checked.report.warnings)
    )
    _print(report, checked.unmet, output, show_all)
    if checked.count:
        _report_expectations(checked.unmet, checked.count)


def _print(report: Report, failures: Sequence[Unmet], output: TableFormat, show_all: bool) -> None:
    for warning in report.warnings:
        warn(warning)
    if output is TableFormat.JSON:
        rest = {**report.details(), "unmet": [each.to_json() for each in failures]}
        print_json_rows("results", report.results(), rest)
    elif output is TableFormat.CSV:
        print_csv(_COLUMNS, ([row[column] for column in _COLUMNS] for row in report.results()))
    else:
        show(report, show_all)


def _report_expectations(failures: Sequence[Unmet], count: int) -> None:
    for failure in failures[:50]:
        note(f"unmet: {failure.message}")
    note(f"{count - len(failures):,} of {plural(count, 'expectation')} met.")
    if failures:
        raise typer.Exit(Exit.FINDINGS)
