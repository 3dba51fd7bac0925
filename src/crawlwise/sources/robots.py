"""A robots.txt named by a path, by `-`, or by its site."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit, urlunsplit

from crawlwise.errors import InputError
from crawlwise.robots.file import RobotsFile, parse
from crawlwise.robots.spelling import path_of
from crawlwise.sources.decode import MIB, STDIN, Source, name_of, read_bytes

if TYPE_CHECKING:
    import httpx2

MAX_BYTES = 8 * MIB
TIMEOUT = 15.0

_HOST = re.compile(
    r"(?:localhost|\[[0-9a-f:]+\]|\d+(?:\.\d+){3}|(?:[\w-]+\.)+(?P<ending>[^\W\d_][\w-]+))"
    r"(?::\d+)?(?:/.*)?",
    re.IGNORECASE,
)
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_FILE_ENDINGS = ("txt", "bak", "old", "new", "orig", "draft", "tmp", "gz", "html", "xml", "csv")


@dataclass(frozen=True, slots=True)
class Loaded:
    robots: RobotsFile
    name: str
    url: str | None = None
    """Where it was asked for, if it was fetched."""
    warnings: tuple[str, ...] = ()


def load_robots(source: Source, *, status: int | None = None, timeout: float = TIMEOUT) -> Loaded:
    """Read a file, standard input or a site. `status` takes the place of the real one."""
    text = os.fspath(source)
    if not names_a_site(text):
        data = read_bytes(source, limit=MAX_BYTES)
        return Loaded(parse(data, status=200 if status is None else status), name_of(source))
    loaded = fetch_robots(text, timeout=timeout)
    if status is None:
        return loaded
    return Loaded(parse(loaded.robots.data, status=status), loaded.name, loaded.url)


def names_a_site(source: str) -> bool:
    """A URL, or a host's name where no such file exists. `robots.txt` mistyped is not a host."""
    if source.lower().startswith(("http://", "https://")):
        return True
    host = source != STDIN and _HOST.fullmatch(source)
    if not host or Path(source.partition("/")[0][:200]).exists():
        return False
    is_file_name = (host["ending"] or "").lower() in _FILE_ENDINGS
    return not is_file_name and not source.lower().startswith("robots.txt")


def robots_url(site: str) -> str:
    """The robots.txt of the site that a URL or a bare host is on. A path to a .txt file is kept."""
    try:
        parts = urlsplit(site.strip() if "://" in site else f"https://{site.strip()}")
    except ValueError as error:
        raise InputError(f"{site!r} is not a URL: {error}.") from error
    if parts.path.endswith(".txt"):
        return urlunsplit(parts._replace(fragment=""))
    return urlunsplit((parts.scheme, parts.netloc, "/robots.txt", "", ""))


def fetch_robots(
    site: str, *, timeout: float = TIMEOUT, transport: httpx2.BaseTransport | None = None
) -> Loaded:
    """Any reply is a result, whatever its status. No reply is an error: the fault may be ours."""
    from crawlwise.net.http.fetch import Fault, fetch

    url, warnings = robots_url(site), []
    fetched = fetch(url, timeout=timeout, max_bytes=MAX_BYTES, transport=transport)
    failure = f"Cannot fetch {_without_password(url)}: {fetched.error}."
    if fetched.fault is Fault.NETWORK and "://" not in site:
        url = robots_url(f"http://{site.strip()}")
        fetched = fetch(url, timeout=timeout, max_bytes=MAX_BYTES, transport=transport)
        warnings.append(f"{failure} This is the file for plain HTTP.")
    if not fetched.status:
        raise InputError(failure if "://" in site else f"{failure} No file has that name either.")
    url = _without_password(url)
    if fetched.error:
        warnings.append(f"{url} gave {fetched.error}.")
    elif not fetched.ok:
        warnings.append(f"{url} answered {fetched.status}.")
    if fetched.status in (401, 403):
        warnings.append(
            f"The {fetched.status} may come from a firewall, which can serve real crawlers "
            "differently from us."
        )
    if fetched.truncated:
        warnings.append(f"{url} is over {MAX_BYTES // MIB} MiB; only that much was read.")
    if urlsplit(url).path != "/robots.txt":
        warnings.append(f"Crawlers read only /robots.txt, not {urlsplit(url).path}.")
    return Loaded(parse(fetched.body, status=fetched.status), url, url, tuple(warnings))


def _without_password(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", url, count=1)


def with_text(robots: RobotsFile) -> RobotsFile:
    """For jobs that need a file's lines. A site that has no file gives none."""
    if robots.status in (404, 410):
        return parse(b"")
    if not robots.has_text:
        raise InputError(
            f"There is no text to read, since the status is {robots.status}. "
            "`crawlwise check` shows what crawlers make of that."
        )
    return robots


def url_warnings(loaded: Loaded, urls: Sequence[str]) -> list[str]:
    """For URLs that the file does not govern (RFC 9309, 2.3), or that had to be guessed at."""
    whole = [url for url in urls if _SCHEME.match(url)]
    guessed = [url for url in urls if not (url.startswith("/") or _SCHEME.match(url))]
    warnings = [f"{url!r} is no URL or path; it is read as {path_of(url)}" for url in guessed[:10]]
    if loaded.url:
        own = _origin(loaded.url)
        warnings += [
            f"{other} is another host, port or scheme than {own}, and has a robots.txt of its own."
            for other in dict.fromkeys(map(_origin, whole))
            if other != own
        ][:10]
    return warnings


def _origin(url: str) -> str:
    scheme, _, rest = url.lower().partition("://")
    host = re.split(r"[/?#]", rest, maxsplit=1)[0].rpartition("@")[2]
    return f"{scheme}://{host.removesuffix(':443' if scheme == 'https' else ':80')}"
