"""`crawlwise rewrite`: edits a robots.txt, or rewrites it so that more crawlers agree on it."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from crawlwise.cli import options
from crawlwise.cli.output import Exit, Format, FormatOption, note, warn
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.crawler import Crawler, Purpose
from crawlwise.errors import InputError
from crawlwise.robots.pacing import as_meant
from crawlwise.sources.robots import TIMEOUT


class Meaning(StrEnum):
    RFC_9309 = "rfc9309"
    GOOGLE = "google"


def command(
    source: options.SourceArgument,
    meaning: Annotated[
        Meaning,
        typer.Option(
            "--as", case_sensitive=False, help="Keep the meaning that the file has in this dialect."
        ),
    ] = Meaning.RFC_9309,
    block: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Block a name, a purpose such as ai-training, or a file of names. Repeatable.",
        ),
    ] = None,
    delay: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=SECONDS", help="Set a Crawl-delay. Repeatable."),
    ] = None,
    portable: Annotated[
        bool,
        typer.Option("--portable", help="With --block or --delay, also rewrite the whole file."),
    ] = False,
    target: options.RobotsOutputOption = None,
    timeout: options.TimeoutOption = TIMEOUT,
    output: FormatOption = Format.TEXT,
) -> None:
    """Block or slow crawlers, and prove that nothing else changes.

    With no edit, it prints a file that means the same and that more crawlers agree on.
    Standard error says what changes for real crawlers.

    \b
    Examples:
      crawlwise rewrite robots.txt --block ai-training --delay AhrefsBot=10 -o draft.txt
      crawlwise rewrite robots.txt > portable.txt
    """
    from crawlwise.analysis.rewrite import UnprovedError, rewrite
    from crawlwise.cli.views.rewrite import show
    from crawlwise.cli.views.robots_file import deliver

    options.check_single_stdin(source, *block or ())
    delays = dict(map(_delay, delay or ()))
    blocked = [each for value in block or () for each in _names(value)]
    robots = options.load(source, timeout)
    try:
        result = rewrite(
            robots, dialect=meaning.value, block=blocked, delays=delays, portable=portable
        )
    except UnprovedError as error:
        note(f"error: {error}")
        raise typer.Exit(Exit.UNDECIDED) from error
    if result.discarded:
        if target and Path(target).resolve() == Path(source).resolve():
            raise InputError(f"{source} is {result.discarded}, so it is not overwritten.")
        warn(f"{robots.name} is {result.discarded} with no rules, so it is taken as empty.")
    deliver(result, target, output)
    show(result, meaning)


def _names(value: str) -> Sequence[Crawler | str]:
    """What one --block stands for. A known name wins over a file that happens to have it."""
    from crawlwise.sources.names import read_names

    is_known = catalogue.find(value) or value.lower() in tuple(Purpose)
    looks_like_file = value == "-" or value.lower().endswith((".txt", ".csv", ".tsv", ".json"))
    if is_known or not (looks_like_file or Path(value).is_file() or value.startswith("/dev/")):
        return [value]
    warnings: list[str] = []
    names = read_names(value, warnings=warnings)
    for warning in warnings:
        warn(warning)
    return names


def _delay(text: str) -> tuple[str, float]:
    name, equals, value = text.rpartition("=")
    seconds = as_meant(value.strip())
    if not (equals and name.strip()) or seconds is None:
        raise InputError(f"--delay takes NAME=SECONDS, such as AhrefsBot=10, not {text!r}.")
    return name.strip(), seconds
