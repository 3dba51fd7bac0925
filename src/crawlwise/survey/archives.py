"""Finds the robots.txt replies in WARC files, and follows their redirects within those files."""

from __future__ import annotations

import gzip
import io
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from crawlwise.dates import to_seconds
from crawlwise.errors import InputError, needs_extra
from crawlwise.net.http.exchange import REDIRECTS
from crawlwise.net.http.fetch import MAX_REDIRECTS
from crawlwise.sources.files import MIB
from crawlwise.sources.robots import MAX_BYTES
from crawlwise.survey.replies import Reply, says_what_the_file_is
from crawlwise.text import printable, shorten
from crawlwise.urls import origin_of, resolve

_SCHEMA = """
CREATE TABLE captures (
    url TEXT PRIMARY KEY, time REAL, file INTEGER, number INTEGER, status INTEGER, location TEXT,
    digest TEXT, is_revisit INTEGER, is_root INTEGER
);
CREATE TABLE originals (digest TEXT PRIMARY KEY, file INTEGER, number INTEGER);
CREATE TABLE bodies (
    file INTEGER, number INTEGER, is_cut INTEGER, error TEXT, data BLOB, PRIMARY KEY (file, number)
);
"""
_DAMAGE = (OSError, EOFError, zlib.error, ValueError, AttributeError)


class _Capture(NamedTuple):
    url: str
    time: float
    file: int
    number: int
    status: int
    location: str | None
    digest: str | None
    is_revisit: bool
    is_root: bool


def is_archive(path: Path) -> bool:
    """Whether the content is WARC. A pipe is not opened, because it can be read only once."""
    with suppress(*_DAMAGE):
        if path.is_file():
            with _opened(path) as file:
                return file.read1(5) == b"WARC/"
    return path.name.lower().endswith((".warc", ".warc.gz"))


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedIOBase]:
    """warcio can unpack too, but it refuses a file that was gzipped as a whole."""
    with path.open("rb") as file:
        yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file


class Archives:
    """An index of the latest reply for each URL, in the temporary database `db`."""

    def __init__(self, db: sqlite3.Connection, *, skips_failures: bool = False) -> None:
        """With `skips_failures`, a reply such as 429 or 503 counts only if there is no other."""
        self._db = db
        self._skips_failures = skips_failures
        self._paths: list[Path] = []
        db.executescript(_SCHEMA)

    def add(self, path: Path) -> Iterator[str]:
        """Yield the URL of each robots.txt that is new. A damaged file then raises InputError."""
        file, found = len(self._paths), False
        self._paths.append(path)
        for number, record in _records(path):
            capture = _capture(record, file, number)
            if capture is None:
                _require_end(record, path)
                continue
            if capture.is_root and 200 <= capture.status < 300 and not capture.is_revisit:
                self._keep_body(file, number, record)
            _require_end(record, path)
            found = found or capture.is_root
            if capture.digest and not capture.is_revisit:
                original = (capture.digest, file, number)
                self._db.execute("INSERT OR IGNORE INTO originals VALUES (?, ?, ?)", original)
            known = self._find(capture.url)
            if known is None or self._rank(known) <= self._rank(capture):
                self._db.execute("REPLACE INTO captures VALUES (?,?,?,?,?,?,?,?,?)", capture)
            if capture.is_root and known is None:
                yield capture.url
        if not found:
            raise InputError(f"{path} holds no reply for a /robots.txt.")

    def load_redirected(self) -> None:
        """Read the bodies at other URLs that redirects end at. Most records are not needed."""
        query = "SELECT url FROM captures WHERE is_root AND (location NOT NULL OR is_revisit)"
        wanted: dict[int, set[int]] = {}
        for (url,) in self._db.execute(query):
            end = self._chain(url)[-1]
            place = self._place(end) if 200 <= end.status < 300 else None
            if place and not self._body(place):
                wanted.setdefault(place[0], set()).add(place[1])
        for file, numbers in wanted.items():
            with suppress(InputError):  # `add` has reported the damage.
                for number, record in _records(self._paths[file]):
                    if number in numbers:
                        self._keep_body(file, number, record)

    def reply(self, url: str) -> Reply:
        chain = self._chain(url)
        end = chain[-1]
        data, error, notes, unread = b"", None, [], False
        if not end.status:
            error, unread = "The record holds no HTTP reply.", True
        elif len(chain) > MAX_REDIRECTS and end.location:
            error = f"more than {MAX_REDIRECTS} redirects"
        elif end.location:
            error = f"It redirects to {shorten(end.location, 200)}, which is not in the archive."
            unread = True
        elif 200 <= end.status < 300 or end.status == 304:
            place = self._place(end) if end.status != 304 else None
            missing = (
                False,
                "The record refers to an earlier one that is not in the archive.",
                b"",
            )
            is_cut, error, data = (place and self._body(place)) or missing
            notes += ["The archive holds only the start of the file."] * is_cut
            unread = error is not None
        return Reply(
            status=end.status,
            data=data,
            url=url,
            final_url=end.url,
            error=error,
            notes=tuple(notes),
            archived=chain[0].time or None,
            unread=unread,
        )

    def _rank(self, capture: _Capture) -> tuple[bool, float]:
        is_answer = says_what_the_file_is(capture.status) or capture.location is not None
        return is_answer or not self._skips_failures, capture.time

    def _chain(self, url: str) -> list[_Capture]:
        chain: list[_Capture] = []
        target: str | None = url
        while target and len(chain) <= MAX_REDIRECTS and (capture := self._find(target)):
            chain.append(capture)
            target = capture.location
        return chain

    def _find(self, url: str) -> _Capture | None:
        row = self._db.execute("SELECT * FROM captures WHERE url = ?", (url,)).fetchone()
        return _Capture(*row) if row else None

    def _place(self, capture: _Capture) -> Any:
        """The file and the number of the record that has this capture's body."""
        if not capture.is_revisit:
            return capture.file, capture.number
        query = "SELECT file, number FROM originals WHERE digest = ?"
        return self._db.execute(query, (capture.digest,)).fetchone()

    def _body(self, place: tuple[int, int]) -> Any:
        query = "SELECT is_cut, error, data FROM bodies WHERE file = ? AND number = ?"
        return self._db.execute(query, place).fetchone()

    def _keep_body(self, file: int, number: int, record: Any) -> None:
        from warcio.bufferedreaders import BufferedReader

        coding = (record.http_headers.get_header("content-encoding") or "").lower()
        data, error = b"", None
        if coding in ("br", "zstd") and coding not in BufferedReader.get_supported_decompressors():
            error = f"The reply is compressed with {coding}, which warcio cannot unpack here."
        else:
            with _reading(self._paths[file]):
                data = record.content_stream().read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            data, error = b"", f"The reply holds more than the limit of {MAX_BYTES // MIB} MiB."
        is_cut = bool(record.rec_headers.get_header("WARC-Truncated"))
        row = (file, number, is_cut, error, data)
        self._db.execute("REPLACE INTO bodies VALUES (?, ?, ?, ?, ?)", row)


class _Strict:
    """A file for warcio, which would take the EOFError of a cut gzip file for a proper end."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        try:
            return self._file.read1(size)
        except EOFError as error:
            raise OSError("it ends too early") from error


def _records(path: Path) -> Iterator[tuple[int, Any]]:
    with needs_extra("warc", "Reading a WARC file"):
        from warcio.archiveiterator import WARCIterator

    with _reading(path), _opened(path) as file:
        # If warcio parses the HTTP headers itself, it drops a record that is cut there in silence.
        records = WARCIterator(_Strict(file), no_record_parse=True)
        for number, record in enumerate(records):
            if not record.rec_headers.get_header("Content-Length", "").isdigit():
                raise OSError("a record has no length")
            url = record.rec_headers.get_header("WARC-Target-URI") or ""
            with suppress(EOFError):
                record.http_headers = records.loader.load_http_headers(
                    record.rec_type, url, record.raw_stream, record.length
                )
            yield number, record


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    from warcio.exceptions import ArchiveLoadFailed

    try:
        yield
    except (*_DAMAGE, ArchiveLoadFailed) as error:
        cause = shorten(printable(str(getattr(error, "strerror", None) or error).strip()))
        raise InputError(f"Cannot read all of {path} as WARC: {cause}.") from error


def _require_end(record: Any, path: Path) -> None:
    """Half a file must not be taken for a whole one."""
    with _reading(path):
        while record.raw_stream.read(MIB):
            pass
        if getattr(record.raw_stream, "limit", 0):
            raise OSError("it ends too early")


def _capture(record: Any, file: int, number: int) -> _Capture | None:
    """None unless the record is an HTTP reply."""
    field, http = record.rec_headers.get_header, record.http_headers
    url = resolve(field("WARC-Target-URI") or "")
    if record.rec_type not in ("response", "revisit") or url is None:
        return None
    code = http.get_statuscode() if http else "200" if record.rec_type == "revisit" else ""
    status = int(code) if code.isascii() and code.isdigit() and len(code) == 3 else 0
    location = http.get_header("Location") if status in REDIRECTS else None
    time = 0.0
    with suppress(InputError):
        time = to_seconds(field("WARC-Date") or "", "date")
    return _Capture(
        url=url,
        time=time,
        file=file,
        number=number,
        status=status,
        location=location and resolve(location, url),
        digest=field("WARC-Payload-Digest"),
        is_revisit=record.rec_type == "revisit",
        is_root=url == f"{origin_of(url)}/robots.txt",
    )
