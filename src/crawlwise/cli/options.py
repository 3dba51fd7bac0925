"""Flags that mean the same in several commands."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated

import typer

from crawlwise.cli.output import warn
from crawlwise.errors import InputError
from crawlwise.sources.robots import Loaded, load_robots, with_text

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
    str | None, typer.Option("--agent", metavar="TOKEN", help="Any other crawler's product token.")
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
AllOption = Annotated[bool, typer.Option("--all", help="Name every crawler instead of folding.")]
TimeoutOption = Annotated[
    float,
    typer.Option("--timeout", metavar="S", min=0.001, max=3600, help="For fetching a site's file."),
]


def one_stdin(*sources: str | None) -> None:
    if sources.count("-") > 1:
        raise InputError("Standard input can be read only once: give - for one input at most.")


def load(source: str, timeout: float) -> Loaded:
    """Load a robots.txt and print its warnings."""
    loaded = load_robots(source, timeout=timeout)
    for warning in loaded.warnings:
        warn(warning)
    return loaded


def listed_urls(source: str | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The URLs of `--urls`, and the warnings from reading them."""
    if source is None:
        return (), ()
    from crawlwise.sources.url_list import read_urls

    listed = read_urls(source)
    return listed.urls, listed.warnings


def load_text(source: str, timeout: float) -> Loaded:
    loaded = load(source, timeout)
    return replace(loaded, robots=with_text(loaded.robots))
