"""Keeps the queue and the records of a crawl in SQLite.

Memory use therefore does not grow with the crawl, and nothing is lost if the process is killed. A
page's record and the links found on it are committed together. A URL that is being fetched is still
marked as waiting in the file, so after a kill it is simply fetched again.
"""

from __future__ import annotations

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import httpx2

from crawlwise.crawl.records import Kind, Reason, Record
from crawlwise.crawl.sites import host_of
from crawlwise.crawl.state_file import open_database

MAX_REMEMBERED_URLS = 10_000

_LONGEST_REMEMBERED_URL = 256
_WAITING = "held IS NULL AND number IS NULL"
_STATUS = "json_extract(record, '$.status')"


class Entry(NamedTuple):
    """A URL in the queue, and how the crawl reached it."""

    url: str
    site: str
    kind: Kind = Kind.PAGE
    depth: int = 0
    found_on: str | None = None
    trusted: bool = False
    """Whether the URL is allowed to have a private address."""
    redirects: tuple[str, ...] = ()
    """The URLs that redirected here, in order."""
    nesting: int = 0
    """How many levels of sitemaps lead to this sitemap, counting itself."""
    held: Reason | None = None
    """Why this link is not followed. Another link to the same URL may still be followed."""
    detail: str | None = None

    def record(self, reason: Reason, **facts: Any) -> Record:
        return Record(
            url=self.url,
            reason=reason,
            kind=self.kind,
            depth=self.depth,
            found_on=self.found_on,
            **facts,
        )


def _entry(stored: str) -> Entry:
    entry = Entry(*json.loads(stored))
    held = Reason(entry.held) if entry.held else None
    return entry._replace(kind=Kind(entry.kind), redirects=tuple(entry.redirects), held=held)


def _packed(record: Record) -> tuple[bytes | None, str, str]:
    raw = None if record.headers is None else record.headers.raw
    fields = None if raw is None else [[part.decode("latin-1") for part in each] for each in raw]
    return record.body, json.dumps(fields), json.dumps(record.links)


def _with_contents(record: Record, body: bytes | None, headers: str, links: str) -> Record:
    fields, targets = json.loads(headers), json.loads(links)
    raw = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in fields or ()]
    return replace(
        record,
        body=body,
        headers=None if fields is None else httpx2.Headers(raw),
        links=None if targets is None else tuple(targets),
    )


@contextmanager
def open_state(path: Path | None) -> Iterator[State]:
    """Open the state in `path`, creating it if needed. With no path, use a temporary file."""
    with open_database(path) as db:
        yield State(db)


class State:
    """A crawl's queue and records. Changes are saved when `commit` is called.

    The counts in `waiting`, `reasons` and `requested` are updated with each change, so reading them
    needs no query.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.commit = db.commit
        self._queued_at_depth: dict[str, int] = {}
        self._newest: tuple[int, Record] | None = None
        self.waiting: Counter[str] = Counter(
            dict(db.execute(f"SELECT host, count(*) FROM urls WHERE {_WAITING} GROUP BY host"))
        )
        self.reasons: Counter[Reason] = Counter()
        self.requested = 0
        for reason, count, requested in db.execute(
            "SELECT reason, count(*), sum(requested) FROM records GROUP BY reason"
        ):
            self.reasons[Reason(reason)] = count
            self.requested += requested

    def note(self, name: str) -> Any:
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def set_note(self, name: str, value: object) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def notes(self, prefix: str) -> list[tuple[str, Any]]:
        """The notes whose names begin with `prefix`, each with the rest of its name."""
        rows = self._db.execute("SELECT name, value FROM notes WHERE instr(name, ?) = 1", (prefix,))
        return [(name.removeprefix(prefix), json.loads(value)) for name, value in rows]

    def drop_note(self, name: str) -> None:
        self._db.execute("DELETE FROM notes WHERE name = ?", (name,))

    def add_pause(self, origin: str, until: float) -> None:
        """`until` is in seconds since 1970. A longer pause stays as it is."""
        self._db.execute(
            "INSERT INTO pauses VALUES (?, ?) "
            "ON CONFLICT (origin) DO UPDATE SET until = max(until, excluded.until)",
            (origin, until),
        )

    def pauses(self, after: float) -> list[tuple[str, float]]:
        return self._db.execute("SELECT * FROM pauses WHERE until > ?", (after,)).fetchall()

    def errors(self) -> dict[int, int]:
        """How many fetched URLs have each error status. This reads all records."""
        query = (
            f"SELECT {_STATUS} AS status, count(*) FROM records "
            "WHERE reason = ? AND status >= 400 GROUP BY status ORDER BY status"
        )
        return dict(self._db.execute(query, (Reason.FETCHED,)))

    def count_to_retry(self) -> int:
        """A delay that is too long does not count, because waiting does not change it."""
        query = "SELECT count(*) FROM records WHERE temporary AND reason != ?"
        return int(self._db.execute(query, (Reason.DELAY_TOO_LONG,)).fetchone()[0])

    def start_urls(self) -> list[str]:
        """The start URLs so far, and the targets of their redirects."""
        return [url for (url,) in self._db.execute("SELECT url FROM urls WHERE depth = 0")]

    def count_fingerprint(self, digest: bytes) -> int:
        """Count one more page with this fingerprint, and return the new total."""
        row = self._db.execute("SELECT pages FROM fingerprints WHERE digest = ?", (digest,))
        pages: int = (row.fetchone() or (0,))[0] + 1
        self._db.execute("REPLACE INTO fingerprints VALUES (?, ?)", (digest, pages))
        return pages

    def was_queued(self, url: str, depth: int) -> bool:
        """Whether `url` is known to have been queued at `depth` or less, so `add` would ignore it.

        Most links lead to such a URL. This asks only a cache, so False means "perhaps not".
        """
        return self._queued_at_depth.get(url, depth + 1) <= depth

    def add(self, entry: Entry) -> None:
        """Queue a new URL. For a known URL, keep `entry` if it is better than the stored one.

        It is better if it may be followed and the stored one may not, or if the URL is still
        waiting and `entry` has a lower depth.
        """
        known = self._db.execute(
            "SELECT held, depth, number FROM urls WHERE url = ?", (entry.url,)
        ).fetchone()
        if known is None:
            self._put(entry)
            return
        held, depth, number = known
        if held and not entry.held:
            self._put(entry, replaces=number)
        elif not held and not entry.held and number is None and entry.depth < depth:
            self._leave_queue(entry)
            self._put(entry)
        elif not held:
            self._remember_queued(entry.url, depth)

    def next_for(self, host: str) -> Entry:
        """The host's waiting URL with the lowest depth. At equal depth, sitemaps come last."""
        query = (
            f"SELECT entry FROM urls WHERE host = ? AND {_WAITING} ORDER BY depth, is_sitemap, id"
        )
        return _entry(self._db.execute(f"{query} LIMIT 1", (host,)).fetchone()[0])

    def add_record(self, entry: Entry, record: Record, *, temporary: bool = False) -> None:
        """Save a URL's record. If it is `temporary`, the URL is tried again on the next run."""
        number = self._db.execute(
            "INSERT INTO records VALUES (NULL, ?, ?, ?, ?)",
            (record.reason, record.requested, temporary, json.dumps(record.to_json())),
        ).lastrowid
        assert number is not None
        self._newest = number, record
        self._db.execute("UPDATE urls SET number = ? WHERE url = ?", (number, entry.url))
        if (record.body, record.headers, record.links) != (None, None, None):
            self._db.execute("INSERT INTO contents VALUES (?, ?, ?, ?)", (number, *_packed(record)))
        self.reasons[record.reason] += 1
        self.requested += record.requested
        if not entry.held:
            self._leave_queue(entry)

    def held(self) -> Iterator[tuple[Entry, Reason]]:
        """The URLs that have no record yet, and to which no link may be followed so far."""
        rows = self._select("held IS NOT NULL AND number IS NULL")
        return ((entry, entry.held) for entry, _ in rows if entry.held)

    def requeue(
        self, max_depth: int, in_scope: Callable[[Entry], Entry], *, traps: bool, logins: bool
    ) -> None:
        """Queue again the URLs that failed temporarily, and those that the new limits allow.

        With `logins`, a 401 or 403 counts as temporary.
        """
        for entry, number in self._select(
            "number IN (SELECT number FROM records "
            f"WHERE temporary OR (? AND {_STATUS} IN (401, 403))) "
            "OR ((held IN (?, ?) OR (held = ? AND ?)) AND depth <= ?)",
            (logins, Reason.TOO_DEEP, Reason.EXCLUDED, Reason.TRAP, traps, max_depth),
        ):
            again = in_scope(entry._replace(held=None, detail=None))
            if again != entry or not entry.held:
                self._put(again, replaces=number)

    def hold_waiting(self, in_scope: Callable[[Entry], Entry]) -> None:
        """Take the URLs that a new scope leaves out off the queue."""
        for entry, _ in self._select(_WAITING):
            if (judged := in_scope(entry)).held:
                self._leave_queue(entry)
                self._put(judged)

    def records(self, after: int) -> Iterator[tuple[int, Record]]:
        """Each record whose number is above `after`, together with its number."""
        if self._newest and self._newest[0] == after + 1:  # The usual case needs no query.
            yield self._newest
            return
        query = "SELECT number, record FROM records WHERE number > ? ORDER BY number LIMIT 500"
        while batch := self._db.execute(query, (after,)).fetchall():
            for after, stored in batch:
                record = Record.from_json(json.loads(stored))
                row = self._db.execute("SELECT * FROM contents WHERE number = ?", (after,))
                contents = row.fetchone()
                yield after, _with_contents(record, *contents[1:]) if contents else record

    def mark_delivered(self, number: int) -> None:
        self.set_note("delivered", number)
        self._db.execute("DELETE FROM contents WHERE number <= ?", (number,))

    def _select(
        self, condition: str, values: Iterable[object] = ()
    ) -> Iterator[tuple[Entry, int | None]]:
        """The rows that match now. They are copied first, so the caller may change `urls`."""
        self._db.execute("CREATE TEMP TABLE IF NOT EXISTS selected (entry, number)")
        self._db.execute("DELETE FROM selected")
        self._db.execute(
            f"INSERT INTO selected SELECT entry, number FROM urls WHERE {condition} ORDER BY id",
            tuple(values),
        )
        for entry, number in self._db.execute("SELECT entry, number FROM selected"):
            yield _entry(entry), number

    def _put(self, entry: Entry, replaces: int | None = None) -> None:
        if replaces is not None:
            reason, requested = self._db.execute(
                "SELECT reason, requested FROM records WHERE number = ?", (replaces,)
            ).fetchone()
            self._db.execute("DELETE FROM records WHERE number = ?", (replaces,))
            self._newest = None
            self.reasons[Reason(reason)] -= 1
            self.requested -= requested
        host, is_sitemap = host_of(entry.url), entry.kind is Kind.SITEMAP
        self._db.execute(
            "REPLACE INTO urls VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)",
            (entry.url, host, entry.depth, is_sitemap, json.dumps(entry), entry.held),
        )
        if entry.held:
            self._queued_at_depth.pop(entry.url, None)
        else:
            self.waiting[host] += 1
            self._remember_queued(entry.url, entry.depth)

    def _remember_queued(self, url: str, depth: int) -> None:
        if len(self._queued_at_depth) >= MAX_REMEMBERED_URLS:
            self._queued_at_depth.clear()
        if len(url) <= _LONGEST_REMEMBERED_URL:
            self._queued_at_depth[url] = depth

    def _leave_queue(self, entry: Entry) -> None:
        host = host_of(entry.url)
        self.waiting[host] -= 1
        if not self.waiting[host]:
            del self.waiting[host]
