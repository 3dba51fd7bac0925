"""The first stages of reading a file: bytes to text, records, groups and an index of names.

Each stage has its own cache, whose key is the stage's input and the choices that a dialect makes
there. When two dialects get an equal result they share one object, so the later stages run once
for both. That is why reading a file for the whole catalogue costs little more than for one crawler.
"""

from __future__ import annotations

from dataclasses import dataclass

from crawlwise.robots.decoding import Decoder
from crawlwise.robots.dialect import Dialect
from crawlwise.robots.groups import Group, read_groups
from crawlwise.robots.names import NameIndex, Namer, index_names
from crawlwise.robots.records import Key, Record, Syntax, read_records


# A list cannot be a key. These wrappers can, because they are compared by identity.
@dataclass(eq=False, slots=True)
class Records:
    items: list[Record]


@dataclass(eq=False, slots=True)
class Groups:
    items: list[Group]


class Stages:
    __slots__ = ("_data", "_groups", "_names", "_records", "_texts")

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._texts: dict[tuple[Decoder, int | None], str] = {}
        self._records: dict[tuple[str, Syntax], Records] = {}
        self._groups: dict[tuple[Records, frozenset[Key], frozenset[Key], bool], Groups] = {}
        self._names: dict[tuple[Groups, Namer], NameIndex] = {}

    def text(self, dialect: Dialect) -> str:
        limit = dialect.size_limit if len(self._data) > (dialect.size_limit or 0) else None
        key = (dialect.decode, limit)
        text = self._texts.get(key)
        if text is None:
            text = dialect.decode(self._data[:limit])
            for known in list(self._texts.values()):
                if known == text:
                    text = known
                    break
            self._texts[key] = text
        return text

    def records(self, dialect: Dialect) -> Records:
        key = (self.text(dialect), dialect.syntax)
        records = self._records.get(key)
        if records is None:
            items = read_records(*key)
            for records in list(self._records.values()):
                if records.items == items:
                    break
            else:
                records = Records(items)
            self._records[key] = records
        return records

    def groups(self, dialect: Dialect) -> Groups:
        records = self.records(dialect)
        key = (records, dialect.sealed_by, dialect.ended_by, dialect.keeps_bare_groups)
        groups = self._groups.get(key)
        if groups is None:
            items = read_groups(records.items, *key[1:])
            for groups in list(self._groups.values()):
                if _are_alike(groups.items, items):
                    break
            else:
                groups = Groups(items)
            self._groups[key] = groups
        return groups

    def names(self, dialect: Dialect) -> NameIndex:
        groups = self.groups(dialect)
        key = (groups, dialect.namer)
        index = self._names.get(key)
        if index is None:
            index = self._names[key] = index_names(groups.items, dialect.namer)
        return index


def _are_alike(these: list[Group], those: list[Group]) -> bool:
    return len(these) == len(those) and all(map(Group.has_same_lines, these, those))
