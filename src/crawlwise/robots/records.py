"""Turns text into records. There is one record for each line that a reader does not skip."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import StrEnum
from itertools import repeat
from typing import NamedTuple

from crawlwise.robots import native


class Key(StrEnum):
    """The kind of a line: a field's name in its usual spelling.

    The last three members are for lines that have no known field.
    """

    USER_AGENT = "User-agent"
    ALLOW = "Allow"
    DISALLOW = "Disallow"
    SITEMAP = "Sitemap"
    CRAWL_DELAY = "Crawl-delay"
    REQUEST_RATE = "Request-rate"
    VISIT_TIME = "Visit-time"
    HOST = "Host"
    CLEAN_PARAM = "Clean-param"
    CONTENT_SIGNAL = "Content-Signal"
    CONTENT_USAGE = "Content-Usage"
    LICENSE = "License"
    UNKNOWN = "(unknown field)"
    EMPTY = "(empty line)"
    SPACES = "(line of spaces)"


FIELDS = {key.lower(): key for key in Key if not key.startswith("(")}
RULE_KEYS = frozenset({Key.ALLOW, Key.DISALLOW})
BLANK_KEYS = frozenset({Key.EMPTY, Key.SPACES})
OTHER_FIELDS = (
    Key.SITEMAP, Key.REQUEST_RATE, Key.VISIT_TIME, Key.HOST, Key.CLEAN_PARAM,
    Key.CONTENT_SIGNAL, Key.CONTENT_USAGE, Key.LICENSE,
)  # fmt: skip

_USUAL_SPELLINGS = {
    spelled(key): key
    for spelled in (str, str.lower, str.title)
    for key in (Key.DISALLOW, *FIELDS.values())
}
"""The kernel tries them in this order, so the commonest is first."""
_USUAL_NAMES = "".join(f"{name}:" for name in _USUAL_SPELLINGS).encode()
_USUAL_KEYS = tuple(_USUAL_SPELLINGS.values())
_EMPTY = Key.EMPTY  # Looking up a member of an enum is slow.


class Record(NamedTuple):
    """A line that the reader does not skip. `line` counts from 1."""

    line: int
    key: Key
    value: str


BareRecord = tuple[int, Key, str]
"""A `Record` as a plain tuple.

Making a named tuple for every line would slow parsing down by a fifth. So the code that goes from
text to a matcher uses plain tuples, and all other code is given a `Record`.
"""


class Field(NamedTuple):
    key: Key
    value: str


class Syntax(NamedTuple):
    """How one reader splits text into lines, and a line into a key and a value."""

    lines: Callable[[str], Iterable[tuple[int, str]] | None] | None
    """Gives the numbered lines of a text, or None if they are the same as `numbered_lines`."""
    field: Callable[[str], Field | None]
    blanks: str | None
    """The characters to strip from both ends of a value. None means all Unicode white space."""

    def key_of(self, line: str) -> Key:
        field = self.field(line)
        return field.key if field else Key.UNKNOWN


def split_lines(text: str) -> list[str]:
    """Lines end at CR, LF or CRLF (RFC 9309, 2.2). All line numbers refer to this list."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def numbered_lines(text: str) -> Iterable[tuple[int, str]]:
    return enumerate(split_lines(text), 1)


def read_records(text: str, syntax: Syntax) -> list[BareRecord]:
    own_lines, field, blanks = syntax
    lines = own_lines(text) if own_lines else None
    if lines is None:
        if native.HAS_KERNEL:
            return native.kernel.scan(
                text, _USUAL_NAMES, _USUAL_KEYS, _EMPTY, _odd_record, field, blanks
            )
        lines = numbered_lines(text)
    records: list[BareRecord] = []
    usual = _USUAL_SPELLINGS
    for number, line in lines:
        name, colon, value = line.partition(":")
        if name in usual and colon and "#" not in value:  # All readers agree on such a line.
            records.append((number, usual[name], value.strip(blanks)))
        elif not line:
            records.append((number, _EMPTY, ""))
        elif line[0] != "#" and (found := _odd_record(number, line, field)):
            records.append(found)
    return records


def _odd_record(number: int, line: str, field: Callable[[str], Field | None]) -> BareRecord | None:
    """The record of a line on which readers may differ."""
    if line.isspace():
        return number, Key.SPACES, ""
    found = field(line)
    return found and (number, *found)


def with_field_names(records: Iterable[BareRecord]) -> list[Record]:
    # This takes half as long as calling Record() for each record.
    return list(map(tuple.__new__, repeat(Record), records))
