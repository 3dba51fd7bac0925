"""Writes fetched pages to a WARC file, which can be continued after the process is killed."""

from __future__ import annotations

import io
from collections.abc import Callable
from http.client import responses
from pathlib import Path

from crawlwise._version import __version__
from crawlwise.errors import InputError, needs_extra
from crawlwise.net.http.fetch import Fetched
from crawlwise.saving import writing

# The body is stored decompressed, so these headers do not describe it.
_TRANSFER_HEADERS = frozenset({"content-encoding", "transfer-encoding", "content-length"})


class Archive:
    """A WARC 1.1 file, gzipped if its name ends in .gz."""

    def __init__(
        self, path: Path, user_agent: str, saved_length: Callable[[str], int | None]
    ) -> None:
        """Open the file, and continue it if the crawl's state knows it.

        `saved_length(name)` returns the `length` that the state has saved, or None for a new file.
        """
        with needs_extra("warc", "Keeping pages in a WARC file"):
            from warcio.warcwriter import WARCWriter

        self.name = f"warc:{path.resolve()}"
        length = saved_length(self.name)
        size = path.stat().st_size if path.exists() else 0
        if size and length is None:
            raise InputError(f"{path} already holds something. Delete it or choose another name.")
        if length and size < length:
            raise InputError(
                f"{path} is missing or shorter than when the crawl stopped. "
                "Put it back, or choose another name for the rest of the pages."
            )
        self._path = path
        with writing(path):
            self._file = path.open("ab")
            # Anything past the saved length is from a page that will be fetched again.
            self._file.truncate(length or 0)
            self._file.seek(0, io.SEEK_END)
        self._writer = WARCWriter(self._file, gzip=path.suffix == ".gz", warc_version="1.1")
        if not length:
            about = {"software": f"Crawlwise/{__version__}", "http-header-user-agent": user_agent}
            self._write(self._writer.create_warcinfo_record(None, about))

    @property
    def length(self) -> int:
        return self._file.tell()

    def add(self, fetched: Fetched) -> None:
        from warcio.statusandheaders import StatusAndHeaders

        fields = [
            (name.decode("latin-1"), value.decode(fetched.headers.encoding))
            for name, value in fetched.headers.raw
            if name.decode("latin-1").lower() not in _TRANSFER_HEADERS
        ]
        head = StatusAndHeaders(
            f"{fetched.status} {responses.get(fetched.status, 'Unknown')}",
            [*fields, ("Content-Length", str(len(fetched.body)))],
            protocol="HTTP/1.1",
        )
        record = self._writer.create_warc_record(
            fetched.url,
            "response",
            payload=io.BytesIO(fetched.body),
            length=len(fetched.body),
            http_headers=head,
            warc_headers_dict={"WARC-Truncated": "length"} if fetched.truncated else {},
        )
        self._write(record)

    def close(self) -> None:
        with writing(self._path):
            self._file.close()

    def _write(self, record: object) -> None:
        with writing(self._path):
            self._writer.write_record(record)
            self._file.flush()
