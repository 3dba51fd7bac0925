"""The key under which an index keeps the robots.txt of a site.

A key is an origin, such as `https://example.com`. If only the host is known, the key is that host,
and the file counts for both http and https.
"""

from __future__ import annotations

import re
from collections.abc import Set
from pathlib import Path, PurePath

from crawlwise.sources.robots import looks_like_site
from crawlwise.urls import Origin

_FILE_NAME = re.compile(r"(?P<host>.*?)(?:[_:+](?P<port>\d+))?(?:[._-]robots)?(?:\.txt)?(?:\.gz)?")


def key_of_site(site: str) -> str | None:
    """The key for a URL or a host name. None if it is neither."""
    site = site.strip()
    if not looks_like_site(site):
        return None
    has_scheme = "://" in site
    is_http = site.partition("/")[0].endswith(":80")
    origin = Origin.find(site if has_scheme else f"http{'' if is_http else 's'}://{site}")
    return origin and (origin.url if has_scheme else origin.host)


def key_of_file(path: PurePath) -> str | None:
    """The key for a file such as `example.com.txt` or `example.com/robots.txt`, or else None."""
    name = path.name.lower()
    if name in ("robots.txt", "robots.txt.gz"):
        name = path.parent.name
    parts = _FILE_NAME.fullmatch(name)
    # Names such as `robots_example.com` and `example.com.txt.bz2` also have the form of a host.
    if not parts or "_" in parts["host"] or ".txt." in parts["host"]:
        return None
    return key_of_site(":".join(filter(None, parts.groups())))


def is_page_of_mirror(path: Path, sources: Set[Path]) -> bool:
    """Whether the file lies in the copy of a site, as Wget makes one, and is not its robots.txt.

    Folders above the `sources` that the user named do not count.
    """
    for folder in path.parents:
        if sources.isdisjoint((folder, *folder.parents)):
            break
        if (own := folder / "robots.txt") != path and key_of_file(own) and own.exists():
            return not path.name.startswith("robots.txt.")  # Wget's name for a second copy.
    return False


def keys_for_url(url: str) -> tuple[str, ...]:
    """The keys whose file applies to `url`, the more exact one first."""
    if "\\" in url and "\\" in url.partition("//")[2].partition("/")[0]:
        return ()  # Clients do not agree on the host of such a URL.
    return Origin.find(url) or ()
