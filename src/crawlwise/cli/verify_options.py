"""The options with which `identify` and `audit` verify addresses."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from crawlwise.net.verify.verifier import Verifier

PANEL = "Verifying addresses"

RangesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--ranges",
        metavar="CRAWLER=FILE@DATE",
        help="A crawler's address list, and the day it was obtained. Repeatable.",
        rich_help_panel=PANEL,
    ),
]
OfflineOption = Annotated[
    bool, typer.Option("--offline", help="Use no network at all.", rich_help_panel=PANEL)
]
NoDownloadOption = Annotated[
    bool,
    typer.Option("--no-download", help="Ask DNS, but download no list.", rich_help_panel=PANEL),
]
DnsOption = Annotated[
    str | None,
    typer.Option(
        "--dns",
        metavar="ADDRESS:PORT",
        help="The DNS server to ask, in place of the system's.",
        rich_help_panel=PANEL,
    ),
]


def make_verifier(
    ranges: list[str] | None,
    offline: bool,
    no_download: bool,
    dns: str | None,
    trusted: list[str] | None = None,
) -> Verifier:
    from crawlwise.net.verify.proxies import trusted_proxies
    from crawlwise.net.verify.reverse_dns import ReverseDns
    from crawlwise.net.verify.verifier import Verifier
    from crawlwise.sources.ranges import read_ranges

    lists, warnings = read_ranges(ranges or [])
    verifier = Verifier(
        lists,
        offline=offline,
        download=not no_download,
        resolver=ReverseDns(dns),
        trusted=trusted_proxies(trusted or []),
    )
    verifier.warnings += warnings
    return verifier
