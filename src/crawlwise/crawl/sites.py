"""One spelling for each URL, and which site it belongs to."""

from __future__ import annotations

import re
from functools import lru_cache
from urllib.parse import urljoin, urlsplit

import httpx2

from crawlwise.errors import InputError
from crawlwise.robots.spelling import needless_escapes_decoded
from crawlwise.text import shorten

_IGNORED = dict.fromkeys(map(ord, "\t\n\r"))
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_BEFORE_QUERY = re.compile(r"[^?#]*")
_HOST_FIRST = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?]|$)")


def resolve(link: str, base: str = "") -> str | None:
    """The URL that a browser would request for `link`, or None if it is not http(s).

    The fragment and any password are dropped, so that neither reaches a record.
    """
    link = link.strip().translate(_IGNORED).partition("#")[0]
    link = _BEFORE_QUERY.sub(lambda path: path[0].replace("\\", "/"), link, count=1)
    link = _ESCAPE.sub(lambda escape: escape[0].upper(), link)
    try:
        # Unescaping comes first, or /a/%2e%2e/private would be judged as a path under /a/.
        absolute = urljoin(base, needless_escapes_decoded(link))
    except ValueError:
        return None
    return _canonical(absolute) if len(absolute) < 256 else _canonical.__wrapped__(absolute)


@lru_cache(maxsize=4096)  # Most links on a page are the menu that every page has.
def _canonical(absolute: str) -> str | None:
    try:
        url = httpx2.URL(absolute)
        if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 1) < 2**16:
            return None
        origin = f"{url.scheme}://{url.netloc.decode('ascii')}"
        urlsplit(origin).port  # noqa: B018 (raises for what the two parsers read differently)
    except (httpx2.InvalidURL, ValueError):
        return None
    return origin.removesuffix(":80" if url.scheme == "http" else ":443") + url.raw_path.decode()


def start_url(text: str) -> str:
    """A URL that the user typed. `example.com/docs` stands for https://example.com/docs."""
    url = resolve(f"https://{text}" if _HOST_FIRST.match(text) else text)
    if url is None:
        raise InputError(
            f"{shorten(text)!r} is not a web address. Write it in full, as https://example.com/."
        )
    if "@" in urlsplit(text.strip()).netloc:
        raise InputError(f"A crawl sends no user name or password. Start at {url} instead.")
    return url


def origin_of(url: str) -> str:
    """The scheme, host and port of a resolved URL."""
    return url[: url.index("/", len("https://"))]


def host_of(url: str) -> str:
    """The host of a resolved URL, with the port unless that is the scheme's own."""
    return url.split("/", 3)[2]


def site_of(url: str) -> str:
    """What the http and https, www and bare forms of a resolved URL's host have in common."""
    return host_of(url).removeprefix("www.")
