"""A file's bytes, and the text that stands for them in an editor.

A text box knows nothing of encodings, byte order marks or line ends, but crawlers do. So the page
keeps the bytes beside its text, and an edit is written back in the form that those bytes had.
"""

from __future__ import annotations

import base64
import re

from crawlwise.errors import InputError
from crawlwise.robots.decoding import as_bytes, sniffing, wide_encoding
from crawlwise.robots.editing import LINE_END, byte_order_marks, patch, replace_text
from crawlwise.robots.file import RobotsFile, parse
from crawlwise.robots.records import split_lines
from crawlwise.sources.files import MIB

MAX_FILE = 2 * MIB

_END_NAMES = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}
_BAD_BYTE = re.compile("[\udc80-\udcff]")


class TooLargeError(InputError):
    """A request or a file is past its limit."""


def within_limit(robots: RobotsFile) -> RobotsFile:
    if len(robots.data) > MAX_FILE:
        raise TooLargeError(
            f"The file has {len(robots.data):,} bytes, and the page takes {MAX_FILE // MIB} MiB "
            "at most. `crawlwise check` and `crawlwise lint` read larger files."
        )
    return robots


def text_of(robots: RobotsFile) -> str:
    return "\n".join(robots.lines) if robots.has_text else ""


def with_text(robots: RobotsFile, text: str) -> RobotsFile:
    """`robots` after an edit. Unedited, it keeps every byte and its status."""
    if "\n".join(split_lines(text)) == text_of(robots):
        return robots
    return parse(replace_text(robots.data if robots.has_text else b"", text))


def form_of(data: bytes) -> str:
    """Such as "UTF-16 with BOM, CRLF"."""
    text, codec = sniffing(data), wide_encoding(data)
    encoding = (codec or "utf-8")[:6].upper() + " with BOM" * bool(byte_order_marks(data))
    ends = " and ".join(_END_NAMES[end] for end in sorted(set(LINE_END.findall(text))))
    return ", ".join([encoding, ends or "LF", *["invalid bytes"] * bool(_BAD_BYTE.search(text))])


def losses(data: bytes) -> list[str]:
    """A warning if an edit could not keep the bytes that it does not touch."""
    codec = wide_encoding(data)
    if codec is None or byte_order_marks(data) + sniffing(data).encode(codec) == data:
        return []
    return [f"Some bytes are not valid {codec[:6].upper()}. An edit turns them into \ufffd."]


def text_patch(old: RobotsFile, new: RobotsFile) -> str:
    """A unified diff of the texts, in which other line ends do not make every line a change."""
    return patch(as_bytes(text_of(old)), as_bytes(text_of(new)), "robots.txt")


def file_json(robots: RobotsFile) -> dict[str, object]:
    return {
        "data": base64.b64encode(robots.data).decode(),
        "text": text_of(robots),
        "status": robots.status,
        "form": form_of(robots.data if robots.has_text else b""),
    }
