"""A file's bytes, and the text that stands for them in an editor.

A text box knows nothing of encodings, byte order marks or line ends, but crawlers do. So the page
keeps the bytes beside its text, and an edit is written back in the form that those bytes had.
"""

from __future__ import annotations

import base64
import codecs
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from crawlwise.errors import InputError
from crawlwise.robots.decoding import as_bytes, sniffing, wide_encoding
from crawlwise.robots.editing import patch
from crawlwise.robots.file import RobotsFile, parse
from crawlwise.robots.records import split_lines
from crawlwise.sources.decode import MIB

MAX_FILE = 2 * MIB

_LINE_END = re.compile(r"(\r\n|\r|\n)")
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
    lines = split_lines(text)
    if "\n".join(lines) == text_of(robots):
        return robots
    old = robots.data if robots.has_text else b""
    text = "".join(_with_ends(lines, sniffing(old)))
    if codec := wide_encoding(old):
        return parse(_mark(old) + text.encode(codec, "replace"))
    return parse(_mark(old) + as_bytes(text))


def _mark(data: bytes) -> bytes:
    """The byte order mark that `data` starts with, as often as it is there."""
    mark = "\ufeff".encode(codec) if (codec := wide_encoding(data)) else codecs.BOM_UTF8
    size = 0
    while data.startswith(mark, size):
        size += len(mark)
    return data[:size]


def _with_ends(lines: list[str], old: str) -> Iterator[str]:
    """Old lines keep their own ends, and new ones get the file's usual end."""
    parts = _LINE_END.split(old)
    usual = Counter(parts[1::2] or ["\n"]).most_common(1)[0][0]
    ends: defaultdict[str, deque[str]] = defaultdict(deque)
    for line, end in zip(parts[::2], parts[1::2], strict=False):
        ends[line].append(end)
    previous = ""
    for line in lines[:-1]:
        end = ends[line].popleft() if ends.get(line) else usual
        if (previous, line, end) == ("\r", "", "\n"):
            end = "\r"  # or the two would be read as one CRLF
        yield line + end
        previous = end
    yield lines[-1]


def form_of(data: bytes) -> str:
    """Such as "UTF-16 with BOM, CRLF"."""
    text, codec = sniffing(data), wide_encoding(data)
    encoding = (codec or "utf-8")[:6].upper() + " with BOM" * bool(_mark(data))
    ends = " and ".join(_END_NAMES[end] for end in sorted(set(_LINE_END.findall(text))))
    return ", ".join([encoding, ends or "LF", *["invalid bytes"] * bool(_BAD_BYTE.search(text))])


def losses(data: bytes) -> list[str]:
    """A warning if an edit could not keep the bytes that it does not touch."""
    codec = wide_encoding(data)
    if codec is None or _mark(data) + sniffing(data).encode(codec) == data:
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
