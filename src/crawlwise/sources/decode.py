"""Files as people save them, turned into text: gzipped or not, in any usual encoding."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from pathlib import Path

from crawlwise.errors import InputError
from crawlwise.robots.decoding import as_bytes, wide_encoding

MIB = 1024 * 1024
STDIN = "-"

Source = str | os.PathLike[str]

_GZIP = b"\x1f\x8b"
_NOT_TEXT = {
    b"PK\x03\x04": "an Excel, Word or ZIP file. Save or unpack it as CSV or plain text",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file. Save it as CSV or plain text",
    b"%PDF-": "a PDF file. Save it as CSV or plain text",
    b"{\\rtf": "a rich text (RTF) file. Save it as plain text",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"BZh9": "compressed with bzip2. Unpack it, or use gzip",
}
_BAD_LINES = re.compile(r"(?<![^\r\n])(?:[^\r\n\udc80-\udcff]*+[\udc80-\udcff][^\r\n]*+[\r\n]*+)++")


def name_of(source: Source) -> str:
    """What to call `source` in a message."""
    return "standard input" if source == STDIN else os.fspath(source)


def read_text(source: Source, *, limit: int) -> str:
    """The text of a file or of `-`, with "\\n" for every line end. See `read_bytes`."""
    return decode(read_bytes(source, limit=limit), name_of(source))


def read_bytes(source: Source, *, limit: int) -> bytes:
    """The bytes of a file or of `-`, unpacked if gzipped. More than `limit` is an InputError."""
    name = name_of(source)
    try:
        if source == STDIN:
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with Path(source).open("rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    return unpack(data, name, limit=limit)


def unpack(data: bytes, name: str, *, limit: int) -> bytes:
    """`data` without its gzip wrapping, which is known by its first bytes and not by a name."""
    for _ in range(2):  # Servers often compress a .gz file a second time.
        if len(data) <= limit and data.startswith(_GZIP):
            data = _gunzip(data, name, limit + 1)
    if len(data) > limit:
        size = f"{limit // MIB} MiB" if limit % MIB == 0 else f"{limit:,} bytes"
        raise InputError(f"{name} holds more than the limit of {size}.")
    return data


def _gunzip(data: bytes, name: str, most: int) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            return file.read(most)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged or incomplete gzip file ({error}).") from error


def decode(data: bytes, name: str, *, fallback: str = "cp1252") -> str:
    """Text with "\\n" line ends, from UTF-8, UTF-16 or UTF-32, or else from `fallback`."""
    for start, kind in _NOT_TEXT.items():
        if data.startswith(start):
            raise InputError(f"{name} is {kind}.")
    wide = wide_encoding(data)
    try:
        text = data.decode(wide) if wide else _decode_narrow(data, fallback)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name} is not valid {error.encoding.upper()} at byte {error.start:,}. "
            "Save it as UTF-8."
        ) from error
    text = text.rstrip("\x00\x1a")  # Padding, and the end-of-file mark of DOS.
    if "\x00" in text:
        raise InputError(f"{name} is not a text file: it holds NUL bytes. Save it as UTF-8.")
    # Files that were joined together have a byte order mark at the start of each part.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")


def _decode_narrow(data: bytes, fallback: str) -> str:
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        # Line by line, so that one line added in an old editor does not garble the others.
        text = data.decode("utf-8", "surrogateescape")
        return _BAD_LINES.sub(lambda lines: as_bytes(lines[0]).decode(fallback, "replace"), text)
