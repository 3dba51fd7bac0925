"""`crawlwise check`: what each crawler will do with a robots.txt."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import typer

from crawlwise.analysis.check.checker import Report
from crawlwise.analysis.check.expect import Unmet, check_expectations
from crawlwise.analysis.check.subjects import refuse_preference
from crawlwise.cli import options
from crawlwise.cli.flags import with_flags
from crawlwise.cli.output import (
    Exit,
    TableFormat,
    TableFormatOption,
    note,
    print_json_rows,
    warn,
)
from crawlwise.cli.views.check import expectation_messages, show
from crawlwise.cli.views.check_table import wrapped_note
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.crawler import Crawler
from crawlwise.errors import InputError
from crawlwise.robots.file import RobotsFile
from crawlwise.sources.robots import TIMEOUT, load_with_page
from crawlwise.text import csv_row, plural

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
    starter_file: Annotated[
        str | None,
        typer.Option(
            "--write-expectations",
            metavar="FILE",
            help="Write today's verdicts to a new file, as a start for --expect-file.",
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
    why: Annotated[
        bool, typer.Option("--why", help="Show the group and the evidence behind each answer.")
    ] = False,
    show_all: options.AllOption = False,
    timeout: options.TimeoutOption = TIMEOUT,
    output: TableFormatOption = TableFormat.TEXT,
) -> None:
    """Show what each crawler will do with a robots.txt, and why.

    With no URL, it answers for the whole site. If SOURCE is a page, it answers for that first.

    \b
    Examples:
      crawlwise check robots.txt /shop/cart
      crawlwise check https://example.com/shop/cart --why
      crawlwise check example.com --crawler ai-training --expect blocked
      crawlwise check robots.txt --status 503
    """
    options.check_single_stdin(source, url_file, expect_file)
    options.check_encoding(encoding, url_file or expect_file)
    chosen = _selection(crawler or [], agent, dialect)
    if expected and not chosen:
        raise InputError("--expect needs --crawler or --agent, to say which crawlers to check.")
    listed, warnings = options.listed_urls(url_file, encoding)
    table = []
    if expect_file:
        from crawlwise.sources.expectations import read_expectations

        table = read_expectations(expect_file, encoding=encoding, warnings=warnings)
    robots, page = load_with_page(source, status=status, timeout=timeout)
    wanted = tuple(dict.fromkeys((*(urls or ()), *listed)))
    checked = check_expectations(
        robots,
        wanted,
        chosen,
        allowed=expected is Expected.ALLOWED if expected else None,
        table=table,
        page=page,
    )
    report = replace(
        checked.report, warnings=(*map(with_flags, warnings), *checked.report.warnings)
    )
    is_text = output is TableFormat.TEXT
    messages = []
    for warning in report.warnings:
        if is_text:
            messages.append(f"warning: {warning}")
        else:
            warn(warning)  # Now, because the reader of a long listing may close the pipe early.
    if starter_file is not None:
        messages.append(_write_starter(starter_file, robots, wanted, chosen, page))
    if expected and page and not wanted:
        messages.append("--expect is about the whole site. To test a page, give it as a URL.")
    messages += expectation_messages(checked, fold=is_text and not (why or show_all))
    _print(report, checked.unmet, output, why, show_all)
    sys.stdout.flush()  # The answer comes before the messages, even if both go to one file.
    for message in messages:
        (wrapped_note if is_text else note)(message)
    if checked.unmet:
        raise typer.Exit(Exit.FINDINGS)


def _selection(
    names: Sequence[str], agent: str | None, dialect: str | None
) -> tuple[str | Crawler, ...]:
    """The names are kept as they were given, so that a purpose gets one row in the table."""
    for name in (*names, agent or ""):
        refuse_preference(name)
    crawlers = catalogue.choose(names, agent, dialect)
    return (*names, *(() if agent is None else crawlers[-1:]))


def _print(
    report: Report, failures: Sequence[Unmet], output: TableFormat, why: bool, show_all: bool
) -> None:
    if output is TableFormat.JSON:
        rest = {**report.details(), "unmet": [each.to_json() for each in failures]}
        print_json_rows("results", report.results(), rest)
    elif output is TableFormat.CSV:
        sys.stdout.writelines(_csv_lines(report))
    elif why:
        from crawlwise.cli.views.check_why import show_why

        show_why(report, show_all)
    else:
        show(report, show_all)


def _csv_lines(report: Report) -> Iterator[str]:
    """URLs with equal answers share one tuple of them, so its cells are formatted only once."""
    yield csv_row(_COLUMNS)
    endings: dict[int, list[str]] = {}
    for url, answers in report.rows:
        if id(answers) not in endings:
            rows = (each.to_json(None) for each in answers)
            endings[id(answers)] = [csv_row(row[name] for name in _COLUMNS) for row in rows]
        start = csv_row([url]).removesuffix("\n")
        yield from (start + ending for ending in endings[id(answers)])


def _write_starter(
    target: str,
    robots: RobotsFile,
    urls: Sequence[str],
    chosen: catalogue.Selection,
    page: str | None,
) -> str:
    from crawlwise.analysis.check.starter import starter
    from crawlwise.analysis.shutting_out import closed_warning
    from crawlwise.sources.expectations import write_expectations

    rows, complete = starter(robots, urls, chosen, page=page)
    write_expectations(target, rows)
    count = plural(len({row.url for row in rows}), "URL")
    gap = "" if complete else " Not every rule has a URL there, so add the pages that matter."
    gap += f" {warning}" if (warning := closed_warning(robots)) else ""
    return f"Wrote today's verdicts for {count} to {target}. Test them with --expect-file.{gap}"
