"""`crawlwise audit`: who crawled a site, who was fake or disguised, and who obeyed."""

from __future__ import annotations

import re
import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crawlwise.cli import log_options
from crawlwise.cli.flags import with_flags
from crawlwise.cli.output import (
    Exit,
    TableFormat,
    TableFormatOption,
    note,
    print_json,
    showing_progress,
    warn,
)
from crawlwise.cli.verify_options import (
    DnsOption,
    NoDownloadOption,
    OfflineOption,
    RangesOption,
    range_lists,
    warn_with_flags,
)
from crawlwise.errors import InputError
from crawlwise.saving import check_not_input, write_file
from crawlwise.text import plural, shorten

if TYPE_CHECKING:
    from crawlwise.audit.report import Report

_RULES, _OUTPUT, _SIZE = "robots.txt", "Output", "Large logs"


class Server(StrEnum):
    NGINX = "nginx"
    APACHE = "apache"


def command(
    logs: log_options.LogsArgument,
    log_format: log_options.LogFormatOption = None,
    encoding: log_options.EncodingOption = None,
    since: log_options.SinceOption = None,
    until: log_options.UntilOption = None,
    own_traffic: log_options.OwnTrafficOption = None,
    robots: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE",
            help="The robots.txt file or its site. If it changed, give DATE=FILE for each version.",
            rich_help_panel=_RULES,
        ),
    ] = None,
    git_history: Annotated[
        bool,
        typer.Option(
            "--git-history", help="Take the file's versions from git.", rich_help_panel=_RULES
        ),
    ] = False,
    state: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Take the site's versions from this state of `crawlwise survey`.",
            rich_help_panel=_RULES,
        ),
    ] = None,
    host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A host that robots.txt applies to. Repeatable.",
            rich_help_panel=_RULES,
        ),
    ] = None,
    ranges: RangesOption = None,
    offline: OfflineOption = False,
    no_download: NoDownloadOption = False,
    dns: DnsOption = None,
    trusted_proxy: log_options.TrustedProxyOption = None,
    format: TableFormatOption = TableFormat.TEXT,
    html: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also write an HTML report with charts.", rich_help_panel=_OUTPUT
        ),
    ] = None,
    snippets: Annotated[
        Server | None,
        typer.Option(
            case_sensitive=False,
            help="Print configuration snippets for this server.",
            rich_help_panel=_OUTPUT,
        ),
    ] = None,
    show_all: Annotated[
        bool,
        typer.Option(
            "--all",
            help="Show every problem and list in full, and add each crawler's traffic.",
            rich_help_panel=_OUTPUT,
        ),
    ] = False,
    anonymize: Annotated[
        bool,
        typer.Option(
            "--anonymize", help="Mask the visitors' IP addresses.", rich_help_panel=_OUTPUT
        ),
    ] = False,
    memory: Annotated[
        int,
        typer.Option(
            metavar="MB",
            min=200,
            max=10**7,
            help="The memory that the database may use.",
            rich_help_panel=_SIZE,
        ),
    ] = 400,
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Run on the Dask cluster with this scheduler.",
            rich_help_panel=_SIZE,
        ),
    ] = None,
) -> None:
    """Show from access logs who crawled, who was fake or disguised, and who obeyed.

    The exit status is 1 if there is a problem.

    \b
    Examples:
      crawlwise audit access.log --robots robots.txt
      crawlwise audit /var/log/nginx --robots example.com --html audit.html
      crawlwise audit access.log --robots robots.txt --git-history --offline
      crawlwise audit access.log --robots robots.txt --since 2026-05-17
    """
    from crawlwise.audit.run import audit_logs

    if "-" in logs and "-" in (robots or ()):
        raise InputError("Standard input can hold the log or robots.txt, but not both.")
    if html:
        check_not_input(html, [*logs, *(robots or ()), *filter(None, [state])])
    with showing_progress() as progress:
        report = audit_logs(
            logs,
            robots=[_split_date(value) for value in robots or ()],
            git_history=git_history,
            state=state,
            hosts=host or (),
            since=since,
            until=until,
            own_traffic=own_traffic or (),
            log_format=log_format,
            encoding=encoding,
            ranges=range_lists(ranges, encoding),
            offline=offline,
            download=not no_download,
            dns=dns,
            trusted_proxies=trusted_proxy or (),
            anonymize=anonymize,
            memory_mb=memory,
            scheduler=scheduler,
            progress=progress,
        )
    report = replace(report, warnings=tuple(map(with_flags, report.warnings)))
    try:
        if html:
            from crawlwise.audit.output.page import render

            write_file(html, render(report).encode())
            note(f"Wrote {html}")
    finally:  # Print the results of a long audit even if the page cannot be written.
        _print(report, format, snippets, show_all)
    raise typer.Exit(Exit.FINDINGS if report.has_findings else Exit.FINE)


def _split_date(value: str) -> tuple[str | None, str]:
    """Split a value of `--robots` into its date, if it has one, and its source."""
    dated = None if Path(value).exists() else re.fullmatch(r"(\d[^=]{5,34})=(.+)", value)
    return (dated[1], dated[2]) if dated else (None, value)


def _print_warnings(report: Report) -> None:
    from crawlwise.audit.findings import caveats

    flags = {
        caveats.NO_ROBOTS: "--robots",
        caveats.VERSIONS_HINT: "--robots DATE=FILE for each version, --git-history or --state",
        caveats.HOSTS_HINT: "--host",
    }
    warn_with_flags(report.warnings, flags)
    if report.lines.malformed:
        warn(f"Skipped {plural(report.lines.malformed, 'line')} that could not be read:")
        for each in report.lines.examples:
            note(f"  {each.file}:{each.line}: {shorten(each.text, 160)}")


def _print(report: Report, format: TableFormat, server: Server | None, show_all: bool) -> None:
    from crawlwise.cli.views import audit as view

    if format is TableFormat.TEXT:  # The problems come first.
        view.Summary(report, server, show_all).print()
        sys.stdout.flush()
    _print_warnings(report)
    if format is TableFormat.JSON:
        print_json(report.to_json())
    elif format is TableFormat.CSV:
        view.print_table(report)
