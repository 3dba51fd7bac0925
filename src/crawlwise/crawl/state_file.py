"""Opens the SQLite file of a crawl, and brings an older one up to the present version."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crawlwise.errors import InputError

APPLICATION_ID = int.from_bytes(b"Crwl")

_VERSION_1 = f"""
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE fingerprints (digest BLOB PRIMARY KEY, pages INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL UNIQUE,
    host TEXT NOT NULL,
    depth INTEGER NOT NULL,
    is_sitemap INTEGER NOT NULL,
    entry TEXT NOT NULL,
    held TEXT,       -- why none of the links found so far may be followed
    number INTEGER   -- its row in records, once the URL has a record
);
CREATE INDEX queue ON urls (host, depth, is_sitemap) WHERE held IS NULL AND number IS NULL;
CREATE TABLE records (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    reason TEXT NOT NULL,
    requested INTEGER NOT NULL,
    temporary INTEGER NOT NULL,
    record TEXT NOT NULL
);
PRAGMA application_id = {APPLICATION_ID};
"""
_VERSION_2 = """
CREATE TABLE pauses (origin TEXT PRIMARY KEY, until REAL NOT NULL) WITHOUT ROWID;
-- What a record carries besides its JSON, until the record has been delivered.
CREATE TABLE contents (number INTEGER PRIMARY KEY, body BLOB, headers TEXT, links TEXT);
"""
_MIGRATIONS = (_VERSION_1, _VERSION_2)
VERSION = len(_MIGRATIONS)


@contextmanager
def open_database(path: Path | None) -> Iterator[sqlite3.Connection]:
    try:
        # The path is made absolute, since some names are special to SQLite (":memory:").
        db = sqlite3.connect(path.absolute() if path else "", timeout=0)
        try:
            _prepare(db, path)
            yield db
        finally:
            db.close()
    except sqlite3.Error as error:
        name = path or "The temporary file that holds the queue"
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(f"{name} is in use, most likely by another crawl.") from error
        raise InputError(f"{name} cannot be used as a crawl's state: {error}.") from error


def _prepare(db: sqlite3.Connection, path: Path | None) -> None:
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    (application,) = db.execute("PRAGMA application_id").fetchone()
    (version,) = db.execute("PRAGMA user_version").fetchone()
    is_new = not application and not db.execute("SELECT 1 FROM sqlite_master").fetchone()
    if not is_new and application != APPLICATION_ID:
        raise InputError(f"{path} is a database, but not a crawl's state. Choose another name.")
    if not is_new and not 1 <= version <= VERSION:
        raise InputError(
            f"{path} is a crawl's state in version {version}, and this Crawlwise reads up to "
            f"version {VERSION}. Resume with the Crawlwise that wrote it."
        )
    # A temporary file cannot have a WAL, and does not have to survive a crash.
    db.execute(f"PRAGMA journal_mode = {'WAL' if path else 'MEMORY'}")
    db.execute("PRAGMA synchronous = NORMAL")
    if steps := "".join(_MIGRATIONS[0 if is_new else version :]):
        db.executescript(f"BEGIN; {steps} PRAGMA user_version = {VERSION}; COMMIT;")
