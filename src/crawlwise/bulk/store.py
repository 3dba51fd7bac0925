"""Keeps the files of an index in a temporary database, which moves to disk when it grows."""

from __future__ import annotations

import sqlite3
import weakref
from collections.abc import Iterable, Sequence

from crawlwise.bulk.stored import StoredFile, Warn
from crawlwise.sources.scratch import writing_temporary_file
from crawlwise.survey.replies import says_what_the_file_is

_MEMORY_KIB = 32 * 1024


class Store:
    """A pickle of it holds all the files."""

    def __init__(self, files: Iterable[StoredFile], warn: Warn = lambda text: None) -> None:
        """A later file for a key replaces an earlier one, but a failure never replaces a file."""
        self._db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        with writing_temporary_file("index"), self._db as db:
            db.execute(f"PRAGMA cache_size = -{_MEMORY_KIB}")
            db.execute("CREATE TABLE files (key TEXT PRIMARY KEY, status INTEGER, data BLOB)")
            for file in files:
                row = file.key, file.status, file.data
                if db.execute("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", row).rowcount:
                    continue
                known = self.file(file.key)
                if (known.status, known.data) != (file.status, file.data) and (
                    says_what_the_file_is(file.status) or not says_what_the_file_is(known.status)
                ):
                    db.execute("REPLACE INTO files VALUES (?, ?, ?)", row)
                    warn(f"{file.place} replaces an earlier file for {file.key}.")

    def first_known(self, keys: Sequence[str]) -> str | None:
        """The first of `keys` that has a file, or else the first that has a failure."""
        failed = None
        for key in keys:
            for (status,) in self._db.execute("SELECT status FROM files WHERE key = ?", (key,)):
                if says_what_the_file_is(status):
                    return key
                failed = failed or key
        return failed

    def file(self, key: str) -> StoredFile:
        return StoredFile(*self._db.execute("SELECT * FROM files WHERE key = ?", (key,)).fetchone())

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM files").fetchone()[0])

    def __reduce__(self) -> tuple[type[Store], tuple[object, ...]]:
        return Store, ([StoredFile(*row) for row in self._db.execute("SELECT * FROM files")],)
