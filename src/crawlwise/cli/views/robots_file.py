"""Gives an edited robots.txt to the user: in a file, as JSON, or on standard output."""

from __future__ import annotations

import sys
from typing import Protocol

from crawlwise.cli.output import Format, print_json
from crawlwise.robots.file import parse
from crawlwise.saving import write_file
from crawlwise.text import printable


class EditedFile(Protocol):
    @property
    def data(self) -> bytes: ...

    def to_json(self) -> object: ...


def deliver(result: EditedFile, target: str | None, format: Format) -> None:
    """A file or a pipe gets the exact bytes. A terminal gets control characters as escapes."""
    if target:
        write_file(target, result.data)
    if format is Format.JSON:
        print_json(result.to_json())
    elif not target and sys.stdout.isatty():
        print(*map(printable, parse(result.data).lines), sep="\n")
    elif not target:
        sys.stdout.buffer.write(result.data)
    sys.stdout.flush()
