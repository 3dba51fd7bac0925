"""Text to records: one for each line that a reader notices."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import StrEnum
from itertools import repeat
from typing import NamedTuple


class Key(StrEnum):
    """A field's name in its usual spelling, or one of three kinds of line without a known field."""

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
    """A line that a reader notices. `line` counts from 1."""

    line: int
    key: Key
    value: str


BareRecord = tuple[int, Key, str]
"""A `Record` as a plain tuple. Naming the fields of every line would make parsing a fifth slower,
so the path from text to a matcher uses these, and all other code is given a `Record`."""


class Field(NamedTuple):
    key: Key
    value: str


class Syntax(NamedTuple):
    """How one reader cuts text into lines, and lines into fields."""

    lines: Callable[[str], Iterable[tuple[int, str]]]
    field: Callable[[str], Field | None]
    blanks: str | None
    """What is trimmed from a value; None for all that Unicode calls white space."""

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
        if key is not None and colon and "#" not in value:  # every reader takes such a line alike
            records.append((number, key, value.strip(blanks)))
        elif line[0] == "#":
            continue
        elif line.isspace():
            records.append((number, Key.SPACES, ""))
        elif found := field(line):
            records.append((number, *found))
    return records


def with_field_names(records: Iterable[BareRecord]) -> list[Record]:
    # This takes half as long as calling Record() for each.
    return list(map(tuple.__new__, repeat(Record), records))
