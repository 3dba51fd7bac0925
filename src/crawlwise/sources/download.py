"""Downloads URL lists and sitemaps, without letting a public site point into a private network."""

from __future__ import annotations

from ipaddress import IPv4Address, IPv6Address, ip_address

import httpx2

from crawlwise.errors import InputError
from crawlwise.net.http.connections import Connections
from crawlwise.net.http.fetch import Fetched, fetch
from crawlwise.net.http.guard import Guard, Resolver, resolve

TIMEOUT = 60.0


def may_lead_to_private(page: str, url: str) -> bool:
    """Whether a trusted `page` may lead to `url` even if `url` has a private address.

    It may if both have the same host and port. It may lead to another port only if both hosts are
    loopback or are the same IP address. Other host names do not qualify, because a public site
    controls its own DNS and could point its name at a private address.
    """
    here, there = httpx2.URL(page), httpx2.URL(url)
    if here.netloc == there.netloc or (_is_loopback(here.host) and _is_loopback(there.host)):
        return True
    return here.host == there.host and _address(here.host) is not None


def _netloc(url: str) -> bytes:
    return httpx2.URL(url).netloc


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


class Downloader:
    """Fetches the URLs that the user gave, and then the URLs that those documents list."""

    def __init__(
        self, transport: httpx2.BaseTransport | None = None, resolver: Resolver = resolve
    ) -> None:
        self._transport = transport or Connections(proxies=False)
        self._resolver = resolver
        self._guards: dict[str, Guard] = {}

    def get(self, url: str, *, named_by: str | None, max_bytes: int) -> Fetched:
        """Return a 2xx reply, or raise InputError.

        `named_by` is the URL of the document that lists `url`, or None if the user gave it.
        """
        try:
            guard = self._guard(url, named_by)
        except (httpx2.InvalidURL, ValueError) as error:
            raise InputError(f"Cannot fetch {url}: {error}.") from error
        fetched = fetch(url, transport=guard, timeout=TIMEOUT, max_bytes=max_bytes)
        if fetched.error or not fetched.ok:
            cause = fetched.error or f"the server answered {fetched.status}"
            raise InputError(f"Cannot fetch {url}: {cause}.")
        self._guards[fetched.final_url] = guard
        return fetched

    def close(self) -> None:
        self._transport.close()

    def _guard(self, url: str, named_by: str | None) -> Guard:
        if named_by and (
            _netloc(named_by) == _netloc(url) or not may_lead_to_private(named_by, url)
        ):
            return self._guards[named_by]
        return Guard(self._transport, resolver=self._resolver, trusted=[url])
