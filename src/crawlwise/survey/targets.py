"""Turns what the user names (sites, lists, files, folders and archives) into a survey's targets."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from crawlwise.analysis.check.notices import other_kind
from crawlwise.errors import InputError
from crawlwise.robots.file import parse
from crawlwise.sources.files import STDIN, Source, name_of, read_bytes
from crawlwise.sources.robots import MAX_BYTES, names_a_site, robots_url
from crawlwise.sources.site_list import read_sites, sites_in
from crawlwise.survey.archives import Archives, is_archive
from crawlwise.survey.replies import Reply
from crawlwise.text import listing, printable, shorten
from crawlwise.urls import origin_of, resolve, without_password

_ABOUT_A_FOLDER = re.compile(r"(?:readme|licen[cs]e)(?:\.md|\.txt|\.rst)?", re.IGNORECASE)
_START_OF_PATH = re.compile(r"(?<![:/])/")


class Kind(StrEnum):
    SITE = "site"
    FILE = "file"
    ARCHIVED = "archived"
    UNUSABLE = "unusable"


class Target(NamedTuple):
    name: str
    kind: Kind
    key: str
    """What the state calls it. Targets with one key are read once, and each gets a row."""
    source: str
    """The site, the path, the URL in an archive, or why it is unusable."""


class Targets:
    def __init__(self, archives: Archives, state: Source | None, warnings: list[str]) -> None:
        self.archives = archives
        self._state = state and Path(state).resolve()
        self._warnings = warnings

    def named(self, sources: Iterable[Source]) -> Iterator[Target]:
        for source in sources:
            if not isinstance(source, str | os.PathLike):
                raise InputError(f"`sites` takes names and paths, not a {type(source).__name__}.")
            if names_a_site(source):
                yield _site(str(source))
            elif source == STDIN:
                yield Target(name_of(source), Kind.FILE, STDIN, STDIN)
            elif os.path.isdir(source):  # noqa: PTH112 (never raises, and "" is no folder)
                yield from self._folder(Path(source))
            elif os.path.lexists(source):
                yield from self._file(Path(source))
            else:
                name = name_of(source)
                yield _unusable(name, f"{_quoted(name)} is neither a site nor a file.")

    def listed(self, source: Source, encoding: str | None) -> Iterator[Target]:
        for text, line, is_site in read_sites(source, encoding=encoding, warnings=self._warnings):
            where = f"{name_of(source)}, line {line}"
            error = f"{where}: {_quoted(text)} is not a host name or an http(s) URL."
            yield _site(text, exact=False) if is_site else _unusable(text, error)

    def source(self, target: Target) -> str | Reply:
        """The site to fetch, or the reply if no fetch is needed."""
        if target.kind is Kind.SITE:
            return target.source
        if target.kind is Kind.ARCHIVED:
            return self.archives.reply(target.source)
        if target.kind is Kind.FILE:
            return read_file(target.source)
        return Reply(error=target.source, unread=True)

    def _folder(self, folder: Path) -> Iterator[Target]:
        paths, left_out = [], []
        unreadable: list[OSError] = []
        for parent, folders, names in os.walk(folder, onerror=unreadable.append):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in names:
                if _ABOUT_A_FOLDER.fullmatch(name):
                    left_out.append(name)
                elif not name.startswith("."):
                    paths.append(os.path.join(parent, name))  # noqa: PTH118 (a Path is larger)
        if left_out:
            self._warnings.append(f"Left out {listing(sorted(set(left_out)), 3)} in {folder}.")
        for error in unreadable:
            yield _unusable(error.filename, f"Cannot read {error.filename}: {error.strerror}.")
        if not (paths or unreadable):
            yield _unusable(str(folder), f"The folder {folder} holds no files.")
        for path in map(Path, sorted(paths)):
            if not path.is_file():
                yield _unusable(str(path), f"{path} is not a regular file.")
            elif path.resolve() != self._state:
                yield from self._file(path)

    def _file(self, path: Path) -> Iterator[Target]:
        if not is_archive(path):
            yield Target(str(path), Kind.FILE, file_key(path), str(path))
            return
        try:
            for url in self.archives.add(path):
                yield Target(origin_of(url), Kind.ARCHIVED, url, url)
        except InputError as error:
            yield _unusable(str(path), str(error))


def key_of(site: str) -> str | None:
    """The URL of the site's robots.txt in one spelling. A bare host name counts as HTTPS."""
    try:
        return resolve(robots_url(site))
    except InputError:
        return None


def file_key(path: Source) -> str:
    """A symbolic link is not followed, so that a link to the latest release keeps its history."""
    return Path(os.path.abspath(path)).as_uri()  # noqa: PTH100


def _site(site: str, *, exact: bool = True) -> Target:
    """Unless it is `exact`, even the URL of a .txt file stands only for its site."""
    source = site if exact else _START_OF_PATH.split(site, maxsplit=1)[0]
    if key := key_of(source):
        return Target(without_password(site), Kind.SITE, key, source)
    return _unusable(site, f"{_quoted(site)} is not a usable URL.")


def _unusable(name: str, error: str) -> Target:
    return Target(shorten(without_password(name), 300), Kind.UNUSABLE, printable(error), error)


def _quoted(text: str) -> str:
    return repr(shorten(without_password(text)))


def read_file(source: str) -> Reply:
    try:
        data = read_bytes(source, limit=MAX_BYTES)
    except InputError as error:
        return Reply(error=str(error), unread=True)
    if _is_site_list(data):
        advice = f"{name_of(source)} is a list of sites, not a robots.txt. Give it as `site_list`."
        return Reply(error=advice, unread=True)
    return Reply(status=200, data=data)


def _is_site_list(data: bytes) -> bool:
    """Whether the user probably meant this file as a `site_list`."""
    start = parse(data[:4096])
    if start.groups() or start.sitemaps or other_kind(start):
        return False
    lines = [line for line in start.lines if line.strip() and not line.lstrip().startswith("#")]
    with_sites = sum(any(map(_is_only_sites, re.split("[,;\t]", line))) for line in lines)
    return bool(with_sites) and 2 * with_sites >= len(lines) and b"</" not in data


def _is_only_sites(cell: str) -> bool:
    """A line of a log may start with an address too."""
    return bool(sites_in(cell) and sites_in(cell.split()[-1]))
