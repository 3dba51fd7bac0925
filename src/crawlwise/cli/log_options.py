"""The arguments with which `audit` and `probe read` take access logs."""

from __future__ import annotations

from typing import Annotated

import typer

from crawlwise.cli.verify_options import PANEL

LogsArgument = Annotated[
    list[str], typer.Argument(metavar="LOG", help="Files, folders, or - for standard input.")
]
LogFormatOption = Annotated[
    str | None,
    typer.Option(
        metavar="FORMAT", help="An nginx or Apache format string, if the format is not detected."
    ),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The encoding of files that are not UTF-8, such as utf-16-le."
    ),
]
SinceOption = Annotated[
    str | None,
    typer.Option(
        metavar="DATE",
        help="Start at this day or time, such as 2026-05-17 or 2026-05-17T14:30+02:00.",
    ),
]
UntilOption = Annotated[
    str | None, typer.Option(metavar="DATE", help="Stop at the end of this day, or at this time.")
]
OwnTrafficOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="WHO",
        help="An address, a network or a bot's name that is the site's own. Repeatable.",
    ),
]
TrustedProxyOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NETWORK",
        help="Trust the client addresses that this proxy forwards. Give an address, a network, "
        "cloudflare, fastly, google-cloud or private. Repeatable.",
        rich_help_panel=PANEL,
    ),
]
