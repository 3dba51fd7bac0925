"""`crawlwise identify`: whose user agent this is, and whether the address bears it out."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from crawlwise.cli.output import Exit, Format, FormatOption, print_json, warn
from crawlwise.cli.verify_options import (
    DnsOption,
    NoDownloadOption,
    OfflineOption,
    RangesOption,
    make_verifier,
)
from crawlwise.cli.views.style import say
from crawlwise.errors import InputError

if TYPE_CHECKING:
    from crawlwise.crawlers.identity import Identity
    from crawlwise.crawlers.identity_report import Verification

_EXITS = {"fake": Exit.FINDINGS, "unlisted": Exit.UNDECIDED, "unknown": Exit.UNDECIDED}


def command(
    user_agent: Annotated[str, typer.Argument(metavar="USER_AGENT", help="The whole header.")],
    ip: Annotated[
        str | None, typer.Option("--ip", metavar="ADDRESS", help="The address that sent it.")
    ] = None,
    date: Annotated[
        str | None,
        typer.Option("--date", metavar="DATE", help="When it was sent, if not just now."),
    ] = None,
    ranges: RangesOption = None,
    offline: OfflineOption = False,
    no_download: NoDownloadOption = False,
    dns: DnsOption = None,
    format: FormatOption = Format.TEXT,
) -> None:
    """Name the crawler behind a user agent, and verify its address.

    With --ip, the exit status is 1 for a fake and 3 if nothing could be proved.

    \b
    Examples:
      crawlwise identify "Mozilla/5.0 (compatible; Yahoo! Slurp)"
      crawlwise identify "Googlebot/2.1" --ip 66.249.66.1
    """
    from crawlwise.crawlers.identity import identify
    from crawlwise.crawlers.identity_report import Identification
    from crawlwise.dates import parse_date

    result = Identification(user_agent, identify(user_agent))
    if ip is not None:
        from crawlwise.net.verify.ranges import parse_address

        if (address := parse_address(ip)) is None:
            raise InputError(f"--ip takes an IPv4 or IPv6 address, not {ip!r}.")
        when = time.time() if date is None else parse_date(date, "--date")
        verifier = make_verifier(ranges, offline, no_download, dns)
        verification = verifier.verify(result.identity, address, when)
        result = replace(result, verification=verification, warnings=tuple(verifier.warnings))
    for warning in result.warnings:
        warn(warning)
    if format is Format.JSON:
        print_json(result.to_json())
    else:
        _show(result.identity, result.verification)
    if result.identity and result.verification:
        raise typer.Exit(_EXITS.get(result.verification.result, Exit.FINE))


def _show(identity: Identity | None, verification: Verification | None) -> None:
    rows = {}
    if identity:
        guessed = identity.token and identity.source != "catalogue"
        token = f"{identity.token} (taken from the header)" if guessed else identity.token
        rows = {
            "Operator": identity.operator or "unknown",
            "Purpose": identity.purpose,
            "robots.txt token": token or "unknown",
            "Obeys robots.txt": identity.obeys,
            "Known from": identity.source,
        }
    if verification:
        rows["Address"] = f"{verification.result}: {verification.reason}"
    say(identity.name if identity else "A browser: no bot is known by this header.", bold=True)
    for label, value in rows.items():
        say(value, indent=2, label=label, width=18)
