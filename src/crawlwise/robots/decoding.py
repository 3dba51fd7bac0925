"""Turns bytes into text, in the way that each reader does.

Bytes that are not valid UTF-8 are kept as surrogate escapes, unless the reader replaces or drops
them. In this module, a "mark" is a byte order mark.
"""

from __future__ import annotations

import codecs
from collections.abc import Callable

Decoder = Callable[[bytes], str]

_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # This is first because it starts with the UTF-16 mark.
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def wide_encoding(data: bytes) -> str | None:
    """The name of the codec if `data` is UTF-16 or UTF-32, and otherwise None.

    The codec is recognised by its mark. UTF-16 is also recognised by NULs between ASCII letters.
    """
    head = data[:512]
    if b"\0" not in head:
        return _WIDE_MARKS.get(head)
    for mark, codec in _WIDE_MARKS.items():
        if head.startswith(mark):
            return codec
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) * 4 < max(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def as_bytes(text: str) -> bytes:
    """The bytes that `text` was decoded from."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogatepass")


def raw(data: bytes) -> str:
    """Decode as UTF-8 and keep any mark, which then breaks the first line."""
    return data.decode("utf-8", "surrogateescape")


def replacing(data: bytes) -> str:
    return data.decode("utf-8", "replace")


def dropping(data: bytes) -> str:
    """Decode as Scrapy does: skip a UTF-8 mark, and drop invalid bytes."""
    return data.decode("utf-8-sig", "ignore")


def skipping_mark(data: bytes) -> str:
    """Decode as Google does: skip a UTF-8 mark, even if only its first bytes are there."""
    if not data.startswith(b"\xef"):
        return raw(data)
    size = next(n for n in (3, 2, 1) if data.startswith(codecs.BOM_UTF8[:n]))
    return raw(data[size:])


def by_mark(data: bytes) -> str:
    """Decode as UTF-8, unless the data starts with a UTF-16 or UTF-32 mark."""
    return sniffing(data) if data.startswith(tuple(_WIDE_MARKS)) else skipping_mark(data)


def sniffing(data: bytes) -> str:
    """Detect the encoding and remove any mark, to get the text that the author saw in an editor."""
    if data.isascii() and 0 not in data:
        return data.decode()
    codec = wide_encoding(data)
    text = data.decode(codec, "replace") if codec else data.decode("utf-8", "surrogateescape")
    return text.lstrip("\ufeff")


def looks_like_html(text: str) -> bool:
    """Whether this is a web page served in place of a robots.txt."""
    start = text[:4096].lstrip().lower()
    tags = ("<!doctype html", "<html", "<head", "<body", "<script", "<title", "<meta")
    return start.startswith("<") and any(tag in start for tag in tags)
