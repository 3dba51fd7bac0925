"""Prints wrapped, coloured lines without Rich, for the commands that must start quickly."""

from __future__ import annotations

import os
import shutil
import sys
import textwrap

import typer

from crawlwise.text import printable


def paint(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    if os.environ.get("NO_COLOR") or not sys.stdout.isatty():
        return text
    return typer.style(text, fg=colour, bold=bold)


def say(
    text: str = "",
    *,
    indent: int = 0,
    label: str = "",
    width: int = 0,
    colour: str | None = None,
    bold: bool = False,
) -> None:
    """Print `text` wrapped, after a `label` padded to `width`. Colour goes to the label, if any."""
    label = printable(label)
    head = f"{label:<{width}}" if len(label) < width or not label else f"{label} "
    room = max(30, min(shutil.get_terminal_size().columns, 100) - indent - len(head))
    lines = textwrap.wrap(printable(text), room, break_on_hyphens=False, break_long_words=False)
    for number, line in enumerate(lines or [""]):
        start = " " * len(head) if number else paint(head, colour, bold=bold) if label else head
        print(f"{' ' * indent}{start}{line if label else paint(line, colour, bold=bold)}".rstrip())
