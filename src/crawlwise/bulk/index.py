"""Answers for the URLs of many sites, from their stored robots.txt files."""

from __future__ import annotations

import logging
import threading
from array import array
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from crawlwise.bulk.sites import keys_for_url
from crawlwise.bulk.store import Store
from crawlwise.bulk.stored import Files, stored_files
from crawlwise.crawlers.crawler import Crawler
from crawlwise.errors import InputError
from crawlwise.robots.dialect import Dialect
from crawlwise.robots.file import RobotsFile, tokens_and_dialect
from crawlwise.robots.rules import Rules, require_many
from crawlwise.sources.files import MIB, Source
from crawlwise.text import printable
from crawlwise.urls import as_served

_PARSED_BYTES = 4 * MIB
"""An index keeps this much text in parsed form, which takes about 15 times as much memory."""
_BYTES_PER_FILE = 400
"""What a file counts for, besides its text."""
_MOST_WARNINGS = 100
_AFTER_SCHEME = len("https://")

_Reader = tuple[tuple[str, ...], Dialect]
_Positions = dict[str, "array[int]"]


class RobotsIndex:
    """The robots.txt files of many sites. It never fetches anything.

    `source` is a mapping from sites to their files, or the path of a folder, a survey's state or a
    WARC file, or a list of those. The index is a copy, so it does not see later changes to them.
    It can be pickled, and shared between threads.
    """

    def __init__(self, source: Files | Source | Iterable[Files | Source]) -> None:
        sources = source if isinstance(source, list | tuple | Iterator) else [source]
        problems = _Problems()
        self._store = Store(stored_files(sources, problems.add), problems.add)
        self.warnings = problems.as_warnings()
        """What was left out of the index, and the files that may not be what the user thinks."""
        if self.warnings and not len(self):
            raise InputError(f"No robots.txt of a site was found. {self.warnings[0]}")
        if self.warnings:
            more = " The index's `warnings` has more." * (len(self.warnings) > 1)
            logging.getLogger("crawlwise").warning("%s%s", self.warnings[0], more)
        self._parsed = _Parsed()

    def allows_many(
        self, urls: Iterable[str | None], agent: str | Crawler, dialect: str | Dialect = "rfc9309"
    ) -> list[bool | None]:
        """Whether `agent` may fetch each of `urls`, in order.

        The answer is None if the index has no file for the URL's site, and for a missing value or
        anything else that is not a full http or https URL.
        """
        require_many(urls)
        reader = _reader(agent, dialect)
        items: Sequence[Any] = urls if isinstance(urls, list | tuple) else list(urls)
        answers: list[bool | None] = [None] * len(items)
        by_start, dotted = _positions(items)
        with self._parsed.lock:
            by_site = self._by_site(by_start, items)
            # All of a site's URLs are done together, so its file is parsed only once.
            for positions, rules in zip(
                by_site.values(), self._rules(by_site, reader), strict=True
            ):
                # A list is quicker than an iterator, because the CPU fetches its items in parallel.
                allowed = rules.allows_many([items[position] for position in positions])
                for position, answer in zip(positions, allowed, strict=True):
                    answers[position] = answer
                # Some clients send `/a/../b` as it is, and most send `/b`. Both must be allowed.
                for position in dotted.intersection(positions) if dotted else ():
                    answers[position] = answers[position] and rules.allows(
                        as_served(items[position])
                    )
        return answers

    def allows(
        self, url: str | None, agent: str | Crawler, dialect: str | Dialect = "rfc9309"
    ) -> bool | None:
        """`allows_many` for one URL."""
        return self.allows_many([url], agent, dialect)[0]

    def rules_for(
        self, url: str, agent: str | Crawler, dialect: str | Dialect = "rfc9309"
    ) -> Rules | None:
        """The rules of the URL's site, which can also explain an answer. None if it is unknown."""
        reader = _reader(agent, dialect)
        with self._parsed.lock:
            key = self._store.first_known(keys_for_url(url))
            return next(self._rules([key], reader)) if key else None

    def __len__(self) -> int:
        return len(self._store)

    def __repr__(self) -> str:
        return f"<RobotsIndex of {len(self):,} sites>"

    def _by_site(self, by_start: _Positions, urls: Sequence[str]) -> _Positions:
        by_site: _Positions = defaultdict(partial(array, "I"))
        for start, positions in by_start.items():
            if keys := keys_for_url(start):
                if key := self._store.first_known(keys):
                    by_site[key] += positions
                continue
            for position in positions:  # Spaces before a URL can make its start too short.
                if key := self._store.first_known(keys_for_url(urls[position])):
                    by_site[key].append(position)
        return by_site

    def _rules(self, keys: Iterable[str], reader: _Reader) -> Iterator[Rules]:
        # One call fills the cache at most once. More would only push its own files out, and every
        # file that is kept for a while makes the garbage collector walk the caller's whole list.
        room = _PARSED_BYTES
        for key in keys:
            rules = self._parsed.get((key, reader))
            if rules is None:
                _, status, data, _ = self._store.file(key)
                rules = RobotsFile(data, status).rules_for_chain(*reader)
                if room > 0:
                    size = len(data) + _BYTES_PER_FILE
                    self._parsed.add((key, reader), rules, size)
                    room -= size
            yield rules


def _reader(agent: str | Crawler, dialect: str | Dialect) -> _Reader:
    if isinstance(agent, str):
        if not agent.strip():
            raise InputError("`agent` is empty. Give your crawler's name, or '*' for any crawler.")
        return tokens_and_dialect(agent, dialect)
    if not isinstance(agent, Crawler):
        raise InputError(f"`agent` takes a name or a Crawler, not a {type(agent).__name__}.")
    if dialect != "rfc9309":
        raise InputError(f"{agent.name} has a dialect of its own, so leave out `dialect`.")
    return agent.tokens, agent.dialect


def _positions(urls: Sequence[object]) -> tuple[_Positions, set[int]]:
    """The positions of the URLs by their text before the path, which is quick to find.

    Also the positions of those that may have a `.` or `..` segment.
    """
    by_start: _Positions = defaultdict(partial(array, "I"))
    dotted = set()
    for position, url in enumerate(urls):
        if isinstance(url, str):
            end = url.find("/", _AFTER_SCHEME)
            by_start[url[:end] if end > 0 else url].append(position)
            if "/." in url or ("%" in url and "/%2e" in url.lower()):
                dotted.add(position)
        elif not _is_missing(url):
            raise InputError(
                f"`urls` takes Python strings, but item {position} is a {type(url).__name__}."
                + " Pass the array's to_pylist()." * hasattr(url, "as_py")
            )
    return by_start, dotted


def _is_missing(value: object) -> bool:
    """A data frame holds a missing value as None, as NaN or as the NA of pandas."""
    return value is None or str(value) in ("nan", "<NA>")


class _Parsed:
    """The rules that were used last, up to `_PARSED_BYTES`. A pickle of it is empty."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        """Threads take turns for whole calls. Sharing the interpreter is several times slower."""
        self._rules: OrderedDict[tuple[str, _Reader], tuple[Rules, int]] = OrderedDict()
        self._size = 0

    def get(self, key: tuple[str, _Reader]) -> Rules | None:
        if key not in self._rules:
            return None
        self._rules.move_to_end(key)
        return self._rules[key][0]

    def add(self, key: tuple[str, _Reader], rules: Rules, size: int) -> None:
        self._rules[key] = rules, size
        self._size += size
        while self._size > _PARSED_BYTES and len(self._rules) > 1:
            _, (_, freed) = self._rules.popitem(last=False)
            self._size -= freed

    def __reduce__(self) -> tuple[type[_Parsed], tuple[()]]:
        return _Parsed, ()


class _Problems:
    def __init__(self) -> None:
        self._first: list[str] = []
        self._count = 0

    def add(self, text: str) -> None:
        self._count += 1
        if self._count <= _MOST_WARNINGS:
            self._first.append(printable(text))

    def as_warnings(self) -> tuple[str, ...]:
        more = self._count - len(self._first)
        return (*self._first, *[f"There are {more:,} more such problems."] * bool(more))
