"""Decides which requests of a crawl may reach a private address."""

from __future__ import annotations

from contextvars import ContextVar

import httpx2

from crawlwise.crawl.sites import host_of
from crawlwise.crawl.state import Entry
from crawlwise.net.http.connections import Connections
from crawlwise.net.http.guard import Guard, PrivateAddressError, Resolver
from crawlwise.sources.download import may_lead_to_private
from crawlwise.urls import origin_of

# The entry that the current task is visiting. It also applies to the requests for robots.txt.
visiting: ContextVar[Entry] = ContextVar("visiting")


def passes_trust(entry: Entry, url: str) -> bool:
    """Whether `url`, reached from `entry`, may have a private address.

    The start URLs are trusted. Any other URL is trusted only if a trusted entry passes that on.
    """
    return entry.trusted and (
        host_of(entry.url) == host_of(url) or may_lead_to_private(entry.url, url)
    )


class CrawlGuard(httpx2.AsyncBaseTransport):
    """Chooses a `Guard` for each request, according to how the crawl reached its URL.

    A single `Guard` that trusted every start URL would let a public site in a crawl redirect into a
    private site of the same crawl.
    """

    def __init__(self, transport: httpx2.AsyncBaseTransport | None, resolver: Resolver) -> None:
        self._own = None if transport else Connections(proxies=False)
        self._transport = transport or self._own
        self._resolver = resolver
        self._strict = Guard(self._transport, resolver=resolver)
        self._trusting: dict[str, Guard] = {}
        self.refusals: dict[str, str] = {}
        """Why each host was last refused. The policy only sees that robots.txt gave no answer."""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        url = f"{origin_of(str(request.url))}/"
        try:
            response = await self._guard(url).handle_async_request(request)
        except PrivateAddressError as error:
            self.refusals[host_of(url)] = str(error)
            raise
        self.refusals.pop(host_of(url), None)
        return response

    async def aclose(self) -> None:
        if self._own:
            await self._own.aclose()

    def _guard(self, url: str) -> Guard:
        if not passes_trust(visiting.get(), url):
            return self._strict
        host = host_of(url)
        # Each guard is reused, because it remembers whether its host was public.
        if host not in self._trusting:
            self._trusting[host] = Guard(self._transport, resolver=self._resolver, trusted=[url])
        return self._trusting[host]
