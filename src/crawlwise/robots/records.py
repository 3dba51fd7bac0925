"""Turns text into records. There is one record for each line that a reader does not skip."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import StrEnum
from itertools import repeat
from typing import NamedTuple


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
    spelling: key for key in FIELDS.values() for spelling in (str(key), key.lower(), key.title())
}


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

    lines: Callable[[str], Iterable[tuple[int, str]]]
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


def read_records(text: str, syntax: Syntax) -> list[BareRecord]:
    lines, field, blanks = syntax
    records: list[BareRecord] = []
    usual, empty = _USUAL_SPELLINGS, Key.EMPTY
    for number, line in lines(text):
        if not line:
            records.append((number, empty, ""))
            continue
        name, colon, value = line.partition(":")
        key = usual.get(name)
        if key is not None and colon and "#" not in value:  # All readers agree on such a line.
            records.append((number, key, value.strip(blanks)))
        elif line[0] == "#":
            continue
        elif line.isspace():
            records.append((number, Key.SPACES, ""))
        elif found := field(line):
            records.append((number, *found))
    return records


def with_field_names(records: Iterable[BareRecord]) -> list[Record]:
    # This takes half as long as calling Record() for each record.
    return list(map(tuple.__new__, repeat(Record), records))
