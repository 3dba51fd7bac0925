"""Addresses, named so that a session id or a tracking tag does not make one look new."""

from __future__ import annotations

import re
from urllib.parse import SplitResult, parse_qsl, unquote, urlencode, urlsplit

from crawlwise.cloak.view import Item, Kind, Role, words

_PASSENGER = re.compile(
    r"utm_\w+|\w*sess(ion)?_?(id)?|\w*sid|\w*token|\w*clid|\w*nonce|cfid|_ga|_gl|ref|referr?er",
    re.IGNORECASE,
)
_SESSION_IN_PATH = re.compile(r";[^/]*|/\([A-Z]\([^/]*\)\)")  # Java's and ASP.NET's
_DEVICE_PREFIX = re.compile(r"^(www\d?|m|mobile)\.")
OFF_SITE = "off-site"
_ON_SITE = "on-site"


def same_site(url: str, other: str) -> bool:
    """Whether the hosts are the same, or one is a subdomain of the other, `www.` aside."""
    one, two = _host(urlsplit(url)), _host(urlsplit(other))
    return one == two or one.endswith(f".{two}") or two.endswith(f".{one}")


def place(url: str) -> str:
    """Host and path: where `url` leads, whatever its query."""
    parts = urlsplit(url)
    return _host(parts) + _path(parts)


def identity(url: str) -> str:
    """`place`, with the part of the query that can select content."""
    pairs = parse_qsl(urlsplit(url).query, keep_blank_values=True)
    query = urlencode(sorted(pair for pair in pairs if not _PASSENGER.fullmatch(pair[0])))
    return f"{place(url)}?{query}" if query else place(url)


def link(url: str, label: str, page: str, role: Role) -> Item:
    """A link off the site is also known by its host, as spam may rotate its paths.

    One within the site is also known by its label and last segment, which outlast any way of
    putting a session into the address.
    """
    parts = urlsplit(url)
    if not same_site(url, page):
        return Item(Kind.LINKS, url, (place(url), _host(parts)), role, off_site=True)
    name = " ".join([_path(parts).rpartition("/")[2], *words(label)])
    return Item(Kind.LINKS, url, (identity(url), f"label {name}"), role)


def redirect(url: str, page: str) -> Item | None:
    """Known also by whether it leaves the site, as its target may be new each time."""
    if place(url) == place(page):
        return None
    leaves = not same_site(url, page)
    keys = (place(url), OFF_SITE if leaves else _ON_SITE)
    return Item(Kind.REDIRECT, url, keys, off_site=leaves)


def _host(url: SplitResult) -> str:
    host = _DEVICE_PREFIX.sub("", (url.hostname or "").rstrip("."))
    return host if url.port in (None, 80, 443) else f"{host}:{url.port}"


def _path(url: SplitResult) -> str:
    return unquote(_SESSION_IN_PATH.sub("", url.path)).rstrip("/")
