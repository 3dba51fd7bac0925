"""Bytes to text, for everything except robots.txt. Beautiful Soup's `dammit` module does the work.

`robots/` has its own decoders, because it must misread a file in the same way as each crawler.
Beautiful Soup is imported late, because most runs of `check` do not need it.
"""

from __future__ import annotations

import codecs
import re
from typing import NamedTuple

from crawlwise.errors import InputError
from crawlwise.text import shorten

# Windows-1252 leaves five bytes undefined. Latin-1 takes any byte, and that keeps UnicodeDammit
# from asking whichever guessing library happens to be installed, which garbles short lists.
_LAST_RESORTS = ("windows-1252", "iso-8859-1")

# Python also has codecs such as "punycode" and "unicode_escape", which are not character sets.
_KEEPS_ASCII = re.compile(r"utf-8$|ascii|cp(?:[4789]|125)|iso|koi8|mac-|shift_jis|euc_|gb|big5|tis")
_WIDE = re.compile(r"utf-(?:16|32)")


class Decoded(NamedTuple):
    text: str
    is_guess: bool
    """Whether no other encoding fitted, so that the text was read as Windows-1252."""


def to_text(data: bytes, *encodings: str) -> Decoded:
    """Decode by the byte order mark, or else by the first of `encodings` that fits."""
    from bs4.dammit import UnicodeDammit

    if data in (b"", codecs.BOM_UTF8, codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE):
        return Decoded("", is_guess=False)  # UnicodeDammit logs a false warning for empty text.
    result = UnicodeDammit(data, user_encodings=[*encodings, *_LAST_RESORTS])
    return Decoded(result.unicode_markup or "", result.original_encoding in _LAST_RESORTS)


def marked_encoding(data: bytes) -> str | None:
    """The encoding that a byte order mark at the start of `data` names."""
    from bs4.dammit import EncodingDetector

    return EncodingDetector.strip_byte_order_mark(data[:4])[1]


def declared_encoding(data: bytes, *, is_html: bool = False) -> str | None:
    """The encoding in an XML declaration or, for HTML, in a `<meta>` tag."""
    from bs4.dammit import EncodingDetector

    return web_encoding(EncodingDetector.find_declared_encoding(data[:1024], is_html) or "")


def web_encoding(label: str) -> str | None:
    """The codec for a charset that a site names, or None if a browser would ignore the name."""
    codec = _codec(label)
    if codec in ("ascii", "iso8859-1"):  # Browsers read these as Windows-1252.
        return "cp1252"
    return codec if _KEEPS_ASCII.match(codec) else None


def named_encoding(label: str) -> str:
    """The codec for an encoding that the user names."""
    codec = _codec(label).removesuffix("-sig")
    if not (_KEEPS_ASCII.match(codec) or _WIDE.match(codec)):
        raise InputError(
            f"`encoding` takes a name such as windows-1251 or utf-16-le, not {shorten(label)!r}."
        )
    # The name is needed only without a byte order mark, and Windows writes little-endian.
    return f"{codec}-le" if _WIDE.fullmatch(codec) else codec


def _codec(label: str) -> str:
    try:
        return codecs.lookup(label).name
    except (LookupError, ValueError):
        return ""
