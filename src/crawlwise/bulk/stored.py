"""Finds the robots.txt files in a mapping, a folder, a survey's state or a WARC file."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from crawlwise.bulk.sites import key_of_file, key_of_site
from crawlwise.errors import InputError
from crawlwise.robots.file import RobotsFile, parse
from crawlwise.sources.files import MIB, Source
from crawlwise.sources.robots import MAX_BYTES
from crawlwise.text import shorten
from crawlwise.urls import without_password

if TYPE_CHECKING:
    from crawlwise.survey.replies import Reply

Files = Mapping[str, bytes | str | RobotsFile | None]
Warn = Callable[[str], None]


class StoredFile(NamedTuple):
    key: str
    status: int
    data: bytes


def stored_files(sources: Iterable[object], warn: Warn) -> Iterator[StoredFile]:
    """The files of all `sources`. If a site comes up twice, the later file is the one to use."""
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
        if len(robots.data) > MAX_BYTES:
            raise InputError(
                f"The robots.txt of {key} is over the limit of {MAX_BYTES // MIB} MiB."
            )
        yield StoredFile(key, robots.status, robots.data)


def _is_state(path: Source) -> bool:
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return file.read(16) == b"SQLite format 3\0"
    return False


def _in_state(path: Source, warn: Warn) -> Iterator[StoredFile]:
    """After an outage, a site keeps its last real answer, as it does in a crawler's cache."""
    from crawlwise.survey.state import open_state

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
                yield StoredFile(key_of_site(reply.url or site) or site, reply.status, reply.data)
            else:
                warn(f"{site} is not where crawlers look for robots.txt.")


def _in_paths(paths: list[Path], warn: Warn) -> Iterator[StoredFile]:
    if not paths:
        return
    from crawlwise.survey.targets import Kind, Targets, read_file

    with closing(sqlite3.connect("")) as db:
        db.execute("CREATE TABLE archived (url TEXT)")
        targets = Targets(db, None, [])
        for target in targets.named(paths):
            if target.kind is Kind.ARCHIVED:
                db.execute("INSERT INTO archived VALUES (?)", (target.source,))
            elif target.kind is Kind.UNUSABLE:
                warn(target.source)
            else:
                yield from _of_file(Path(target.source).absolute(), read_file(target.source), warn)
        targets.archives.load_redirected()
        for (url,) in db.execute("SELECT url FROM archived"):
            reply = targets.archives.reply(url)
            for problem in (reply.error, *reply.notes):
                if problem:
                    warn(f"{url}: {problem}")
            if reply.is_known:
                yield StoredFile(key_of_site(url) or url, reply.status, reply.data)


def _of_file(path: Path, reply: Reply, warn: Warn) -> Iterator[StoredFile]:
    key = key_of_file(path)
    if key is None:
        warn(f"{path} is not named after a site, as example.com.txt or example.com/robots.txt is.")
    elif reply.error:
        warn(reply.error)
    else:
        yield StoredFile(key, reply.status, reply.data)
