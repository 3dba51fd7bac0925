"""Whose rules and whose schedule a URL falls under."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

import httpx2

from crawlwise.errors import InputError
from crawlwise.text import shorten

_AUTHORITY = re.compile(r"[^/?#]*//[^/?#]*")
_DOT_SEGMENT = re.compile(r"/(?:\.|%2[eE]){1,2}(?![^/#])")


class Origin(NamedTuple):
    """`url` (scheme, host and port) has a robots.txt; `host` has a schedule.

    http and https on their usual ports are one host. Any other port is a host of its own.
    """

    url: str
    host: str


def web_url(text: str, base: httpx2.URL | None = None) -> httpx2.URL | None:
    """`text` as it would be requested, or None if it cannot be."""
    try:
        url = base.join(text.strip()) if base else httpx2.URL(text.strip())
        named = url.host and "%" not in url.host  # httpx2 quotes what no host name may hold
        usable = named and url.scheme in ("http", "https") and 0 <= (url.port or 0) < 2**16
        return url.copy_with(fragment=None) if usable else None
    except (httpx2.InvalidURL, ValueError):
        return None


def origin_of(url: str) -> Origin:
    start = _AUTHORITY.match(url)
    origin = _origin(start[0]) if start else None
    if origin is None:
        raise InputError(f"{shorten(url)!r} is not a full URL, such as 'https://example.com/a'.")
    return origin


def as_served(url: str) -> str:
    """`url` without `.` and `..` segments, escaped or not, which would lead round a rule."""
    if "/." not in url and "/%2" not in url:
        return url
    path, mark, query = url.partition("?")
    path = _DOT_SEGMENT.sub(lambda segment: unquote(segment[0]), path)
    return str(web_url(path + mark + query) or url)


@lru_cache(maxsize=4096)  # parsing a URL in full costs more than all the rest of a check
def _origin(start: str) -> Origin | None:
    url = web_url(start)
    if url is None:
        return None
    name = url.raw_host.decode("ascii").lower()
    name = f"[{name}]" if ":" in name else name
    usual = url.port in (None, 443 if url.scheme == "https" else 80)
    port = "" if usual else f":{url.port}"
    return Origin(f"{url.scheme}://{name}{port}", f"{name.rstrip('.')}{port}")
