"""Flags that mean the same in several commands."""

from __future__ import annotations

from typing import Annotated

import typer

from crawlwise.cli.output import warn
from crawlwise.errors import InputError
from crawlwise.robots.file import RobotsFile
from crawlwise.sources.robots import load_robots

SOURCE_HELP = "A robots.txt file, - for standard input, or a site."

SourceArgument = Annotated[str, typer.Argument(metavar="SOURCE", help=SOURCE_HELP)]
CrawlerOption = Annotated[
    list[str] | None,
    typer.Option(
        "--crawler",
        "-c",
        metavar="NAME",
        help="A crawler, or a purpose such as ai-training. Repeatable.",
    ),
]
AgentOption = Annotated[
    str | None,
    typer.Option(
        "--agent",
        metavar="TOKEN",
        help="The product token (name in robots.txt) of any other crawler.",
    ),
]
DialectOption = Annotated[
    str | None,
    typer.Option(
        "--dialect", metavar="NAME", help="How --agent reads the file; rfc9309 by default."
    ),
]
UrlsOption = Annotated[
    str | None,
    typer.Option(
        "--urls", metavar="FILE", help="A list of URLs, a spreadsheet export or a sitemap."
    ),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        "--encoding",
        metavar="NAME",
        help="The encoding of lists that are not UTF-8, such as windows-1251.",
    ),
]
OwnSiteOption = Annotated[
    bool,
    typer.Option(
        "--own-site", help="The site is yours, so also fetch pages that robots.txt disallows."
    ),
]
MinDelayOption = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS", help="The minimum time between requests to a host (default 1)."
    ),
]
MaxDelayOption = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="The longest Crawl-delay to obey (default 60)."),
]
RobotsOutputOption = Annotated[
    str | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write the result to this file, which may be SOURCE."
    ),
]
AllOption = Annotated[bool, typer.Option("--all", help="List every crawler and URL in full.")]
TimeoutOption = Annotated[
    float,
    typer.Option(
        "--timeout",
        metavar="S",
        min=0.001,
        max=3600,
        help="Seconds to wait for a site's robots.txt.",
    ),
]


def check_single_stdin(*sources: str | None) -> None:
    if sources.count("-") > 1:
        raise InputError("Standard input can be read only once: give - for one input at most.")


def check_encoding(encoding: str | None, lists: str | list[str] | None) -> None:
    if encoding and not lists:
        raise InputError(
            "--encoding names the encoding of a list, and no list was given. It does not apply to "
            "robots.txt, which is always read as each crawler reads it."
        )


def load(source: str, timeout: float) -> RobotsFile:
    """Load a robots.txt and print its warnings."""
    robots = load_robots(source, timeout=timeout)
    for warning in robots.warnings:
        warn(warning)
    return robots


def listed_urls(source: str | None, encoding: str | None) -> tuple[tuple[str, ...], list[str]]:
    """The URLs of `--urls`, and the warnings from reading them."""
    if source is None:
        return (), []
    from crawlwise.sources.url_list import read_urls

    listed = read_urls(source, encoding=encoding)
    return listed.urls, list(listed.warnings)
