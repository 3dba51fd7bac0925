"""`crawlwise audit`: who crawled a site, who was fake or disguised, and who obeyed."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crawlwise.cli.output import (
    Exit,
    TableFormat,
    TableFormatOption,
    console,
    note,
    print_json,
    warn,
)
from crawlwise.cli.verify_options import (
    PANEL,
    DnsOption,
    NoDownloadOption,
    OfflineOption,
    RangesOption,
    make_verifier,
)
from crawlwise.errors import InputError
from crawlwise.text import plural, shorten

if TYPE_CHECKING:
    from crawlwise.audit.report import Report
    from crawlwise.audit.run import Progress

_RULES, _OUTPUT, _SIZE = "robots.txt", "Output", "Large logs"


class Server(StrEnum):
    NGINX = "nginx"
    APACHE = "apache"


def command(
    logs: Annotated[
        list[str], typer.Argument(metavar="LOG", help="Files, folders, or - for standard input.")
    ],
    log_format: Annotated[
        str | None,
        typer.Option(metavar="FORMAT", help="An nginx or Apache format string, if not detected."),
    ] = None,
    robots: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE",
            help="A file or a site; or DATE=FILE, once for each version.",
            rich_help_panel=_RULES,
        ),
    ] = None,
    git_history: Annotated[
        bool,
        typer.Option(
            "--git-history", help="Take the file's versions from git.", rich_help_panel=_RULES
        ),
    ] = False,
    host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A host that the file governs. Repeatable.", rich_help_panel=_RULES
        ),
    ] = None,
    ranges: RangesOption = None,
    offline: OfflineOption = False,
    no_download: NoDownloadOption = False,
    dns: DnsOption = None,
    trusted_proxy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NETWORK",
            help="Believe the addresses it forwards. Repeatable. Also: cloudflare, fastly, "
            "google-cloud, private.",
            rich_help_panel=PANEL,
        ),
    ] = None,
    format: TableFormatOption = TableFormat.TEXT,
    html: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also write a page with charts.", rich_help_panel=_OUTPUT
        ),
    ] = None,
    snippets: Annotated[
        Server | None,
        typer.Option(
            case_sensitive=False, help="Show this server's snippets.", rich_help_panel=_OUTPUT
        ),
    ] = None,
    everything: Annotated[
        bool,
        typer.Option(
            "--all",
            help="Cut no list short, and add statuses and top paths.",
            rich_help_panel=_OUTPUT,
        ),
    ] = False,
    anonymize: Annotated[
        bool, typer.Option("--anonymize", help="Mask addresses.", rich_help_panel=_OUTPUT)
    ] = False,
    memory: Annotated[
        int,
        typer.Option(
            metavar="MB", min=200, max=10**7, help="For the database.", rich_help_panel=_SIZE
        ),
    ] = 400,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.", rich_help_panel=_SIZE),
    ] = None,
) -> None:
    """Show from access logs who crawled, who was fake or disguised, and who obeyed.

    The exit status is 1 if anything was found.

    \b
    Examples:
      crawlwise audit access.log --robots robots.txt
      crawlwise audit /var/log/nginx --robots example.com --html audit.html
      crawlwise audit access.log --robots robots.txt --git-history --offline
    """
    from crawlwise.audit.history_sources import read_versions
    from crawlwise.audit.run import Settings, audit

    if "-" in logs and "-" in (robots or ()):
        raise InputError("Standard input can hold the log or robots.txt, but not both.")
    if html:
        _check_destination(html, [*logs, *(robots or ())])
    verifier = make_verifier(ranges, offline, no_download, dns, trusted_proxy)
    versions, warnings = read_versions(robots or [], git=git_history, offline=offline)
    settings = Settings(
        versions=versions,
        hosts=host or (),
        log_format=log_format,
        anonymize=anonymize,
        scheduler=scheduler,
        memory_mb=memory,
        warnings=warnings,
    )
    with _progress() as progress:
        report = audit(logs, verifier, settings, progress)
    _warn_of(report)
    if html:
        from crawlwise.audit.output.page import render

        html.write_text(render(report), encoding="utf-8")
        note(f"Wrote {html}")
    _print(report, format, snippets, everything)
    raise typer.Exit(Exit.FINDINGS if report.has_findings else Exit.FINE)


def _check_destination(html: Path, inputs: list[str]) -> None:
    """Found out now, and not after a long audit."""
    if html.is_dir() or not html.parent.is_dir():
        raise InputError(f"--html needs the name of a file in a folder that exists, not {html}.")
    if html.resolve() in (Path(each).resolve() for each in inputs):
        raise InputError(f"--html would overwrite {html}, which is an input.")


@contextmanager
def _progress() -> Iterator[Progress]:
    from rich import progress

    columns = (progress.TextColumn("{task.description}"), progress.BarColumn())
    with progress.Progress(
        *columns,
        progress.TimeElapsedColumn(),
        console=console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    ) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                for earlier in tasks.values():
                    bars.update(earlier, total=1, completed=1)
                tasks[stage] = bars.add_task(stage, total=total or None)
            bars.update(tasks[stage], completed=done)

        yield show


def _warn_of(report: Report) -> None:
    for warning in report.warnings:
        warn(warning)
    if report.lines.malformed:
        warn(f"Skipped {plural(report.lines.malformed, 'line')} that could not be read:")
        for each in report.lines.examples:
            note(f"  {each.file}:{each.line}: {shorten(each.text, 160)}")


def _print(report: Report, format: TableFormat, server: Server | None, everything: bool) -> None:
    from crawlwise.cli.views import audit as view

    if format is TableFormat.JSON:
        print_json(report.to_json())
    elif format is TableFormat.CSV:
        view.print_table(report)
    else:
        view.Summary(report, server, everything).print()
