"""Keeps the files of an index in a temporary database, which moves to disk when it grows."""

from __future__ import annotations

import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable, Sequence

from crawlwise.bulk.stored import StoredFile
from crawlwise.sources.scratch import writing_temporary_file

_MEMORY_KIB = 32 * 1024


class Store:
    """It is safe to share between threads. A pickle of it holds all the files."""

    def __init__(
        self, files: Iterable[StoredFile], replaced: Callable[[str], None] = lambda key: None
    ) -> None:
        """`replaced` is told of each key that comes again with another file."""
        self._lock = threading.Lock()
        self._db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        with writing_temporary_file("index"), self._db as db:
            db.execute(f"PRAGMA cache_size = -{_MEMORY_KIB}")
            db.execute("CREATE TABLE files (key TEXT PRIMARY KEY, status INTEGER, data BLOB)")
            for file in files:
                if not db.execute("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", file).rowcount:
                    known = db.execute("SELECT * FROM files WHERE key = ?", file[:1]).fetchone()
                    if known != file:
                        db.execute("REPLACE INTO files VALUES (?, ?, ?)", file)
                        replaced(file[0])

    def first_known(self, keys: Sequence[str]) -> str | None:
        with self._lock:
            for key in keys:
                if self._db.execute("SELECT 1 FROM files WHERE key = ?", (key,)).fetchone():
                    return key
        return None

    def file(self, key: str) -> StoredFile:
        with self._lock:
            row = self._db.execute("SELECT * FROM files WHERE key = ?", (key,)).fetchone()
        return StoredFile(*row)

    def __len__(self) -> int:
        with self._lock:
            return int(self._db.execute("SELECT count(*) FROM files").fetchone()[0])

    def __reduce__(self) -> tuple[type[Store], tuple[object, ...]]:
        with self._lock:
            return Store, (self._db.execute("SELECT * FROM files").fetchall(),)
