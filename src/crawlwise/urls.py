"""The origin of a URL, and the URL that a link leads to.

Everything here uses the parser of our HTTP client, so the URL that we judge is the one that is
sent. That client takes a while to import, so code that must start quickly imports this module late.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

import httpx2

from crawlwise.errors import InputError
from crawlwise.robots.spelling import DOT_SEGMENT, needless_escapes_decoded
from crawlwise.text import shorten

_AUTHORITY = re.compile(r"[^/?#]*//[^/?#]*")
_IGNORED_IN_LINKS = dict.fromkeys(map(ord, "\t\n\r"))
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_BEFORE_QUERY = re.compile(r"[^?#]*")
_DEVICE_PREFIX = re.compile(r"^(www\d?|m|mobile)\.")
_LONGEST_CACHED_URL = 256
# A link whose `end` needs no change, so that only its `start` has to be resolved.
_PLAIN_LINK = re.compile(
    r"(?P<start>https?://[\w.:-]++/|/|(?:\.\.?/)*)"
    r"(?P<end>(?:[\w~-][\w.~-]*+/?)+(?:\?[\w.~=&+-]++)?|)(?:#.*)?",
    re.ASCII,
)
_FOLDER = re.compile(r"https?://[^/?#]++[^?#]*/")


class Origin(NamedTuple):
    """A scheme, host and port, in lower case and with an international name in punycode."""

    url: str
    """Such as `https://example.com`. Each one has its own robots.txt."""
    host: str
    """Such as `example.com` or `example.com:8080`. Each one has its own schedule of requests.

    So http and https on their usual ports are one host, and any other port is another host.
    """

    @staticmethod
    def find(url: str) -> Origin | None:
        """None if `url` is not a full http or https URL."""
        start = _AUTHORITY.match(url)
        return _origin(start[0]) if start else None

    @staticmethod
    def of(url: str) -> Origin:
        origin = Origin.find(url)
        if origin is None:
            raise InputError(
                f"{shorten(url)!r} is not a full URL, such as 'https://example.com/a'."
            )
        return origin


def origin_of(url: str) -> str:
    """`Origin.of(url).url`, for callers that do not need the host."""
    return Origin.of(url).url


def hostname_of(url: str) -> str | None:
    """The host without its port, spelled as a server logs it."""
    origin = Origin.find(url)
    return urlsplit(origin.url).hostname if origin else None


def site_host(url: str) -> str:
    """The host of `url` without a prefix such as `www.` or `m.`, and with any unusual port."""
    parts = urlsplit(url)
    host = _DEVICE_PREFIX.sub("", (parts.hostname or "").rstrip("."))
    return host if parts.port in (None, 80, 443) else f"{host}:{parts.port}"


def same_site(url: str, other: str) -> bool:
    """Whether the two have the same `site_host`, or one is a subdomain of the other."""
    one, two = site_host(url), site_host(other)
    return one == two or one.endswith(f".{two}") or two.endswith(f".{one}")


def without_password(url: str) -> str:
    """`url` without a user name and password, for showing it in a message."""
    return re.sub(r"^([^/]*//)[^/]*@", r"\1", url) if "@" in url else url


def web_url(text: str, base: httpx2.URL | None = None) -> httpx2.URL | None:
    """`text` as it would be requested, or None if it is not a usable http or https URL.

    With a `base`, `text` is a link. Unlike `resolve`, this keeps its escapes and any password, as
    a client does when it follows a redirect.
    """
    try:
        url = httpx2.URL(urljoin(str(base), _cleaned(text)) if base else text.strip())
        # httpx2 escapes the characters that no host name may hold, instead of refusing them.
        if not url.host or "%" in url.host or url.scheme not in ("http", "https"):
            return None
        # This raises for a port out of range, and for a host that urllib would read differently.
        if urlsplit(f"//{url.netloc.decode('ascii')}").port == 0:
            return None
        return url.copy_with(fragment=None) if "#" in text else url
    except (httpx2.InvalidURL, ValueError):
        return None


def resolve(link: str, base: str = "") -> str | None:
    """The URL that a browser would request for `link`, or None if it is not http or https.

    Equal URLs get one spelling. The fragment and any password are dropped.
    """
    is_short = len(link) < _LONGEST_CACHED_URL and len(base) < _LONGEST_CACHED_URL
    plain = _PLAIN_LINK.fullmatch(link) if is_short else None
    if plain is None:
        return _resolve(link, base)
    start, end = plain.groups()
    if not (start or end):
        return _resolve_start("", base)
    folder = _resolve_start(start or "./", _folder_of(base))
    return folder and folder + end


@lru_cache(maxsize=1024)  # The links in a folder begin in only a few ways, such as `/` and `../`.
def _resolve_start(start: str, base: str) -> str | None:
    return _resolve(start, base)


@lru_cache(maxsize=16)
def _folder_of(base: str) -> str:
    folder = _FOLDER.match(base)
    return folder[0] if folder else base


def _resolve(link: str, base: str) -> str | None:
    link = _ESCAPE.sub(lambda escape: escape[0].upper(), _cleaned(link))
    try:
        # Unescaping comes first, or /a/%2e%2e/private would be judged as a path under /a/.
        absolute = urljoin(base, needless_escapes_decoded(link))
    except ValueError:
        return None
    is_short = len(absolute) < _LONGEST_CACHED_URL
    return _canonical(absolute) if is_short else _canonical.__wrapped__(absolute)


def as_served(url: str) -> str:
    """`url` without `.` and `..` segments, escaped or not, which could get round a rule."""
    if "/." not in url and "/%2" not in url:
        return url
    path, mark, query = url.partition("?")
    path = DOT_SEGMENT.sub(lambda segment: unquote(segment[0]), path)
    return str(web_url(path + mark + query) or url)


def _cleaned(link: str) -> str:
    """Browsers ignore tabs and line breaks in a link, and read a backslash in its path as `/`."""
    link = link.strip().translate(_IGNORED_IN_LINKS).partition("#")[0]
    return _BEFORE_QUERY.sub(lambda path: path[0].replace("\\", "/"), link, count=1)


@lru_cache(maxsize=4096)  # Most links on a page are the menu that every page has.
def _canonical(absolute: str) -> str | None:
    url = web_url(absolute)
    return _origin_of_parsed(url).url + url.raw_path.decode() if url else None


@lru_cache(maxsize=4096)  # Parsing a URL in full costs more than all the rest of a check.
def _origin(start: str) -> Origin | None:
    url = web_url(start)
    return _origin_of_parsed(url) if url else None


def _origin_of_parsed(url: httpx2.URL) -> Origin:
    name = url.raw_host.decode("ascii").lower()
    name = f"[{name}]" if ":" in name else name
    usual = url.port in (None, 443 if url.scheme == "https" else 80)
    port = "" if usual else f":{url.port}"
    return Origin(f"{url.scheme}://{name}{port}", f"{name.rstrip('.')}{port}")
