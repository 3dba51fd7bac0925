"""Finds the robots.txt files in a mapping, a folder, a survey's state or a WARC file."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from crawlwise.bulk.sites import is_page_of_mirror, key_of_file, key_of_site
from crawlwise.errors import InputError
from crawlwise.robots.file import RobotsFile, parse
from crawlwise.sources.files import Source, unpack
from crawlwise.sources.robots import MAX_BYTES
from crawlwise.survey.archives import Archives
from crawlwise.survey.replies import Reply, foreign_kind
from crawlwise.survey.state import open_state
from crawlwise.survey.targets import Kind, Targets, read_file
from crawlwise.text import shorten
from crawlwise.urls import without_password

_AGENT_LINE = re.compile(rb"(?im)^user-agent:")
_TOO_MANY_REQUESTS = 429

Files = Mapping[str, bytes | str | RobotsFile | None]
Warn = Callable[[str], None]


class StoredFile(NamedTuple):
    key: str
    status: int
    data: bytes
    place: str = ""
    """Where it was found, for a message."""


def stored_files(sources: Iterable[object], warn: Warn) -> Iterator[StoredFile]:
    """The files of all `sources`, in order."""
    for file in _in_sources(sources, warn):
        if not _AGENT_LINE.search(file.data) and (kind := foreign_kind(parse(file.data))):
            warn(f"{file.place} is {kind}, so it allows every URL.")
        if file.status == _TOO_MANY_REQUESTS or 300 <= file.status < 400:
            warn(f"{file.place} has the status {file.status}, which by RFC 9309 allows every URL.")
        yield file


def _in_sources(sources: Iterable[object], warn: Warn) -> Iterator[StoredFile]:
    paths: list[Path] = []
    for source in sources:
        if isinstance(source, str | os.PathLike) and not _is_state(source):
            if not os.path.lexists(source):
                raise InputError(f"There is no file or folder {shorten(os.fspath(source), 200)!r}.")
            paths.append(Path(source))  # These are read together, since a redirect may span files.
            continue
        yield from _in_paths(paths, warn)
        paths = []
        if isinstance(source, Mapping):
            yield from _in_mapping(source)
        elif isinstance(source, str | os.PathLike):
            yield from _in_state(source, warn)
        else:
            raise InputError(
                "`source` takes a mapping from sites to their robots.txt, or the path of a folder, "
                f"a survey's state or a WARC file. It got a {type(source).__name__}."
            )
    yield from _in_paths(paths, warn)


def _in_mapping(files: Files) -> Iterator[StoredFile]:
    for site, content in files.items():
        key = key_of_site(site) if isinstance(site, str) else None
        if key is None:
            shown = shorten(without_password(str(site)))
            raise InputError(f"{shown!r} is not a site, such as 'https://example.com'.")
        if content is None:
            continue
        if not isinstance(content, RobotsFile | str | bytes | bytearray | memoryview):
            raise InputError(
                f"The robots.txt of {key} is a {type(content).__name__}. Give its content as bytes "
                "or text, a RobotsFile, or None if it is not known."
            )
        robots = content if isinstance(content, RobotsFile) else parse(content)
        place = f"The robots.txt of {key}"
        yield StoredFile(key, robots.status, unpack(robots.data, place, limit=MAX_BYTES), place)


def _is_state(path: Source) -> bool:
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return file.read(16) == b"SQLite format 3\0"
    return False


def _in_state(path: Source, warn: Warn) -> Iterator[StoredFile]:
    """After an outage, a site keeps its last real answer, as it does in a crawler's cache."""
    with open_state(path, create=False) as state:
        for site in state.sites():
            past = state.past(site)
            reply = past and (past.settled or past.last)
            if not (reply and reply.status):
                warn(f"{site} never answered a survey.")
            elif site.startswith("file:"):
                yield from _of_file(Path(unquote(site)), reply, warn)
            elif site.endswith("/robots.txt") and site.count("/") == 3:
                # A survey may have found the site only on plain HTTP, which `reply.url` then says.
                yield from _of_reply(reply.url or site, reply, warn)
            else:
                warn(f"{site} is not where crawlers look for robots.txt.")


def _in_paths(paths: list[Path], warn: Warn) -> Iterator[StoredFile]:
    if not paths:
        return
    named = {path.absolute() for path in paths}
    with closing(sqlite3.connect("")) as db:
        db.execute("CREATE TABLE archived (url TEXT)")
        targets = Targets(Archives(db, skips_failures=True), None, [])
        for target in targets.named(paths):
            if target.kind is Kind.ARCHIVED:
                db.execute("INSERT INTO archived VALUES (?)", (target.source,))
            elif target.kind is Kind.UNUSABLE:
                warn(target.source)
            elif not is_page_of_mirror(path := Path(target.source).absolute(), named):
                yield from _of_file(path, read_file(target.source), warn)
        targets.archives.load_redirected()
        for (url,) in db.execute("SELECT url FROM archived"):
            reply = targets.archives.reply(url)
            for problem in (reply.error, *reply.notes):
                if problem:
                    warn(f"{url}: {problem}")
            if reply.is_known:
                yield from _of_reply(url, reply, warn)


def _of_reply(url: str, reply: Reply, warn: Warn) -> Iterator[StoredFile]:
    if reply.status == _TOO_MANY_REQUESTS:
        warn(f"{url} only answered 429 (too many requests), so its rules are not known.")
    else:
        yield StoredFile(key_of_site(url) or url, reply.status, reply.data, url)


def _of_file(path: Path, reply: Reply, warn: Warn) -> Iterator[StoredFile]:
    key = key_of_file(path)
    if key is None:
        warn(f"{path} is not named after a site, as example.com.txt or example.com/robots.txt is.")
    elif reply.error:
        warn(reply.error)
    else:
        yield StoredFile(key, reply.status, reply.data, str(path))
