"""The first stages of reading a file: from bytes to text, records, groups and an index of names.

Each stage has its own cache. The key is the stage's input, plus the dialect's choices that affect
that stage. When two dialects get an equal result they share one object, so the later stages run
once for both. That is why reading a file for the whole catalogue costs little more than reading it
for one crawler.

Most files are read in one dialect only. So the first reading goes through no cache, and the caches
are set up, with its results in them, when anything else is asked.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import eq
from typing import Generic, TypeVar

from crawlwise.robots.decoding import Decoder
from crawlwise.robots.dialect import Dialect
from crawlwise.robots.groups import Group, read_groups
from crawlwise.robots.names import NameIndex, Namer, index_names
from crawlwise.robots.records import BareRecord, Key, Record, Syntax, read_records, with_field_names

K = TypeVar("K")
T = TypeVar("T")


class Shared(Generic[T]):
    """The result of a stage, wrapped so that the next stage's cache can compare it by identity."""

    __slots__ = ("value",)

    def __init__(self, value: T) -> None:
        self.value = value


Text = Shared[str]
Records = Shared[list[BareRecord]]
Groups = Shared[list[Group]]


_Reading = tuple[Dialect, str, list[BareRecord], list[Group], NameIndex]


class Stages:
    """Runs the stages for one file."""

    __slots__ = ("_caches", "_data", "_first")

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._first: _Reading | None = None
        self._caches: _Caches | None = None

    def records(self, dialect: Dialect) -> list[BareRecord]:
        return self._cached().records(dialect).value

    def named_records(self, dialect: Dialect) -> list[Record]:
        return self._cached().named_records(dialect)

    def groups(self, dialect: Dialect) -> list[Group]:
        return self._cached().groups(dialect).value

    def names(self, dialect: Dialect) -> NameIndex:
        if self._first is not None or self._caches is not None:
            return self._cached().names(dialect)
        text = dialect.decode(self._data[: dialect.size_limit])
        records = read_records(text, dialect.syntax)
        groups = read_groups(
            records, dialect.sealed_by, dialect.ended_by, dialect.keeps_bare_groups
        )
        names = index_names(groups, dialect.namer)
        self._first = dialect, text, records, groups, names
        return names

    def _cached(self) -> _Caches:
        if self._caches is None:
            self._caches = _Caches(self._data, self._first)
        return self._caches


class _Caches:
    """The results of each stage, for all the dialects that a file has been read in."""

    __slots__ = ("_data", "_groups", "_named", "_names", "_records", "_texts")

    def __init__(self, data: bytes, first: _Reading | None) -> None:
        self._data = data
        self._texts: dict[tuple[Decoder, int | None], Text] = {}
        self._records: dict[tuple[Text, Syntax], Records] = {}
        self._named: dict[Records, list[Record]] = {}
        self._groups: dict[tuple[Records, frozenset[Key], frozenset[Key], bool], Groups] = {}
        self._names: dict[tuple[Groups, Namer], NameIndex] = {}
        if first:
            dialect, names = first[0], first[4]
            text, records, groups = Shared(first[1]), Shared(first[2]), Shared(first[3])
            self._texts[dialect.decode, self._limit(dialect)] = text
            self._records[text, dialect.syntax] = records
            self._groups[records, *_grouping(dialect)] = groups
            self._names[groups, dialect.namer] = names

    def _limit(self, dialect: Dialect) -> int | None:
        return dialect.size_limit if len(self._data) > (dialect.size_limit or 0) else None

    def text(self, dialect: Dialect) -> Text:
        limit = self._limit(dialect)
        key = (dialect.decode, limit)
        text = self._texts.get(key)
        if text is None:
            text = self._texts[key] = _shared(dialect.decode(self._data[:limit]), self._texts, eq)
        return text

    def records(self, dialect: Dialect) -> Records:
        text = self.text(dialect)
        key = (text, dialect.syntax)
        records = self._records.get(key)
        if records is None:
            found = read_records(text.value, dialect.syntax)
            records = self._records[key] = _shared(found, self._records, eq)
        return records

    def named_records(self, dialect: Dialect) -> list[Record]:
        records = self.records(dialect)
        if records not in self._named:
            self._named[records] = with_field_names(records.value)
        return self._named[records]

    def groups(self, dialect: Dialect) -> Groups:
        records = self.records(dialect)
        key = (records, *_grouping(dialect))
        groups = self._groups.get(key)
        if groups is None:
            found = read_groups(records.value, *key[1:])
            groups = self._groups[key] = _shared(found, self._groups, _have_same_lines)
        return groups

    def names(self, dialect: Dialect) -> NameIndex:
        groups = self.groups(dialect)
        key = (groups, dialect.namer)
        index = self._names.get(key)
        if index is None:
            index = self._names[key] = index_names(groups.value, dialect.namer)
        return index


def _grouping(dialect: Dialect) -> tuple[frozenset[Key], frozenset[Key], bool]:
    return dialect.sealed_by, dialect.ended_by, dialect.keeps_bare_groups


def _shared(value: T, cache: dict[K, Shared[T]], are_equal: Callable[[T, T], bool]) -> Shared[T]:
    """The cached result that equals `value`, or a new `Shared` if there is none."""
    if cache:
        # set() copies the values in one step, so it is safe if another thread adds to the cache.
        for known in set(cache.values()):
            if are_equal(known.value, value):
                return known
    return Shared(value)


def _have_same_lines(these: list[Group], those: list[Group]) -> bool:
    return len(these) == len(those) and all(map(Group.has_same_lines, these, those))
