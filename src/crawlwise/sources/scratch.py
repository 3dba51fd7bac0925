"""The error for a temporary SQLite database that cannot be written."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from crawlwise.errors import InputError


@contextmanager
def writing_temporary_file(owner: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise InputError(
            f"Cannot write the {owner}'s temporary file: {error}. Set TMPDIR to a folder with room."
        ) from error
