"""`crawlwise probe`: learns how crawlers read robots.txt from the test pages that they fetch."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from crawlwise.cli import log_options, options
from crawlwise.cli.flags import with_flags
from crawlwise.cli.output import Exit, Format, FormatOption, note, print_json, showing_progress
from crawlwise.cli.verify_options import (
    DnsOption,
    NoDownloadOption,
    OfflineOption,
    RangesOption,
    range_lists,
    warn_with_flags,
)
from crawlwise.saving import check_not_input
from crawlwise.sources.robots import TIMEOUT
from crawlwise.text import listing

_POLL_SECONDS = 0.5

WhyOption = Annotated[bool, typer.Option("--why", help="Show the requests behind each answer.")]


def command() -> None:
    """Learn how crawlers read robots.txt from the test pages that they fetch.

    \b
    Examples:
      crawlwise probe plant robots.txt --output probe
      crawlwise probe read probe access.log --output observed.toml
      crawlwise check robots.txt /a --catalogue observed.toml
      crawlwise probe remove robots.txt --output robots.txt
      crawlwise probe serve
    """


def plant(
    source: options.SourceArgument,
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")
    ],
    name: Annotated[
        str | None,
        typer.Option(
            "--name",
            metavar="WORD",
            help="The end of the folder's name on the site, if not random.",
        ),
    ] = None,
    timeout: options.TimeoutOption = TIMEOUT,
    format: FormatOption = Format.TEXT,
) -> None:
    """Write test pages, and a robots.txt with rules for them, for you to upload.

    It proves that nothing changes outside the probe's folder. If it cannot, the exit status is 3.

    \b
    Example:
      crawlwise probe plant example.com --output probe
    """
    from crawlwise.cli.views.probe import show_planting
    from crawlwise.probe.planting import plant_probe

    with _undecided_if_unproved():
        planting = plant_probe(options.load(source, timeout), folder, name=name)
    if format is Format.JSON:
        print_json(planting.to_json())
    else:
        show_planting(planting)


def read(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that plant wrote.")],
    logs: log_options.LogsArgument,
    target: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the facts for --catalogue."),
    ] = None,
    trust_unverified: Annotated[
        bool,
        typer.Option(
            "--trust-unverified", help="Let unverified requests replace the catalogue's facts."
        ),
    ] = False,
    why: WhyOption = False,
    show_all: Annotated[bool, typer.Option("--all", help="Show every crawler.")] = False,
    log_format: log_options.LogFormatOption = None,
    encoding: log_options.EncodingOption = None,
    since: log_options.SinceOption = None,
    until: log_options.UntilOption = None,
    own_traffic: log_options.OwnTrafficOption = None,
    host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A host that the probe is on. Repeatable."),
    ] = None,
    ranges: RangesOption = None,
    offline: OfflineOption = False,
    no_download: NoDownloadOption = False,
    dns: DnsOption = None,
    trusted_proxy: log_options.TrustedProxyOption = None,
    format: FormatOption = Format.TEXT,
) -> None:
    """Show from access logs how each crawler read the probe's rules.

    The exit status is 1 if a crawler disobeys or contradicts the catalogue,
    and 3 if nothing is decided yet.

    \b
    Example:
      crawlwise probe read probe /var/log/nginx --output observed.toml
    """
    from crawlwise.cli.views.probe import show_report
    from crawlwise.probe.logs import read_probe
    from crawlwise.probe.record import FILE_NAME

    if target:
        check_not_input(target, [*logs, folder / FILE_NAME, folder / "robots.txt"])
    with showing_progress() as progress:
        report = read_probe(
            folder,
            logs,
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
            progress=progress,
        )
    report = replace(report, warnings=tuple(map(with_flags, report.warnings)))
    if format is Format.JSON:
        print_json(report.to_json())
    else:
        show_report(report, why=why, show_all=show_all)
    sys.stdout.flush()
    warn_with_flags(report.warnings)
    if target:
        for sentence in report.save_catalogue(target, trust_unverified=trust_unverified):
            note(with_flags(sentence))
    undecided = Exit.UNDECIDED if report.is_undecided else Exit.FINE
    raise typer.Exit(Exit.FINDINGS if report.has_findings else undecided)


def remove(
    source: options.SourceArgument,
    target: options.RobotsOutputOption = None,
    timeout: options.TimeoutOption = TIMEOUT,
    format: FormatOption = Format.TEXT,
) -> None:
    """Print a robots.txt without the probe's lines. Your other edits are kept.

    \b
    Example:
      crawlwise probe remove robots.txt --output robots.txt
    """
    from crawlwise.cli.views.robots_file import deliver
    from crawlwise.probe.removing import remove_probe

    robots = options.load(source, timeout)
    with _undecided_if_unproved():
        removal = remove_probe(robots)
    deliver(removal, target, format)
    if folders := listing(removal.folders, 3):
        note(f"The probe's lines are out. Delete {folders} from the site, and the link to it.")
    else:
        note(f"{robots.name} has no rules of a probe.")


def serve(
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The port; any free one by default.")
    ] = 0,
    why: WhyOption = False,
    format: FormatOption = Format.TEXT,
) -> None:
    """Serve the probe on this machine, and show where your crawler departs from RFC 9309.

    \b
    Example:
      crawlwise probe serve --port 8080
    """
    from crawlwise.cli.views.probe import LiveView
    from crawlwise.probe.server import serve_probe

    view = LiveView(as_json=format is Format.JSON, why=why)
    with serve_probe(port) as server:
        print(json.dumps({"url": server.url}) if format is Format.JSON else server.url, flush=True)
        note("Start your crawler at that address. Press Ctrl-C to stop.")
        seen = 0
        try:
            while True:
                time.sleep(_POLL_SECONDS)
                if seen != (seen := server.requests):
                    view.update(server.report())
        except KeyboardInterrupt:
            with suppress(BrokenPipeError):
                view.update(server.report())
            raise


@contextmanager
def _undecided_if_unproved() -> Iterator[None]:
    from crawlwise.analysis.rewrite import UnprovedError

    try:
        yield
    except UnprovedError as error:
        note(f"error: {error}")
        raise typer.Exit(Exit.UNDECIDED) from error


SUBCOMMANDS = (plant, read, remove, serve)
