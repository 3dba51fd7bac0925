"""`crawlwise rewrite`: writes an equivalent robots.txt that more crawlers read in the same way."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crawlwise.cli import options
from crawlwise.cli.output import Exit, Format, FormatOption, note, print_json, warn
from crawlwise.errors import InputError
from crawlwise.robots.pacing import as_meant
from crawlwise.sources.robots import TIMEOUT
from crawlwise.text import listing, printable

if TYPE_CHECKING:
    from crawlwise.analysis.rewrite import Rewrite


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
            help="Block a crawler, or all with a purpose such as ai-training. Repeatable.",
        ),
    ] = None,
    delay: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=SECONDS", help="Set a Crawl-delay. Repeatable."),
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the result to this file, which may be SOURCE.",
        ),
    ] = None,
    timeout: options.TimeoutOption = TIMEOUT,
    output: FormatOption = Format.TEXT,
) -> None:
    """Print a robots.txt that provably means the same, and that more crawlers agree on.

    Notes on standard error say what changes for real crawlers and what cannot be made portable.

    \b
    Examples:
      crawlwise rewrite robots.txt > portable.txt
      crawlwise rewrite robots.txt --block ai-training --delay AhrefsBot=10 -o draft.txt
    """
    from crawlwise.analysis.rewrite import UnprovedError, rewrite
    from crawlwise.saving import write_file

    delays = dict(map(_delay, delay or ()))
    robots = options.load(source, timeout)
    try:
        result = rewrite(robots, dialect=meaning.value, block=block or (), delays=delays)
    except UnprovedError as error:
        note(f"error: {error}")
        raise typer.Exit(Exit.UNDECIDED) from error
    if result.discarded:
        if target and Path(target).resolve() == Path(source).resolve():
            raise InputError(f"{source} is {result.discarded}, so it is not overwritten.")
        warn(f"{robots.name} is {result.discarded} with no rules, so it is taken as empty.")
    if target:
        write_file(target, result.text.encode())
    if output is Format.JSON:
        print_json(result.to_json())
    elif not target and sys.stdout.isatty():
        print(*map(printable, result.text.split("\n")), sep="\n")
    elif not target:  # a robots.txt is UTF-8 whatever the locale
        sys.stdout.buffer.write(result.text.encode())
    sys.stdout.flush()
    _report(result, meaning, edited=bool(block or delays))


def _report(result: Rewrite, meaning: Meaning, edited: bool) -> None:
    from crawlwise.analysis.equivalence.compare import Result
    from crawlwise.cli.views.diff import show

    if lines := result.commented_out:
        where = f"line{'s' * (len(lines) > 1)} {listing([str(line) for line in lines], 8)}"
        note(f"Turned into comments, because they have no meaning in {meaning}: {where}.")
    if edited or result.changes.result is Result.DIFFERENT:
        note("What changes for real crawlers:")
        with redirect_stdout(sys.stderr):
            show(result.changes)
    for each in result.unportable:
        note(f"not portable, {each.message.removesuffix('.')}.")


def _delay(text: str) -> tuple[str, float]:
    name, equals, value = text.rpartition("=")
    seconds = as_meant(value.strip())
    if not (equals and name.strip()) or seconds is None:
        raise InputError(f"--delay takes NAME=SECONDS, such as AhrefsBot=10, not {text!r}.")
    return name.strip(), seconds
