"""The cache of each site's robots.txt and `Terms`. Concurrent callers share one fetch."""

from __future__ import annotations

import math
import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import NamedTuple

import httpx2

from crawlwise.net.http.fetch import Fetched, fetch_steps
from crawlwise.net.policy import copies
from crawlwise.net.policy.clock import Clock, pause
from crawlwise.net.policy.copies import Copy
from crawlwise.net.policy.pacer import Pacer, PausedError
from crawlwise.net.policy.queues import Queues
from crawlwise.net.policy.store import Store
from crawlwise.net.policy.terms import Terms, TermsReader
from crawlwise.net.steps import Steps
from crawlwise.urls import Origin

MAX_CACHED_BYTES = 32 * 2**20
_POLL_SECONDS = 0.05
_CLAIM_MARGIN = 10.0


@dataclass(frozen=True, slots=True)
class Route:
    """How to fetch robots.txt: an httpx2 transport, and the User-Agent to send."""

    transport: object
    user_agent: str


class _Entry(NamedTuple):
    copy: Copy
    terms: Terms


@dataclass(eq=False)
class RobotsCache:
    """Keeps the most recently used origins, up to `max_hosts` and `MAX_CACHED_BYTES` of files."""

    store: Store
    pacer: Pacer
    clock: Clock
    reader: TermsReader
    timeout: float
    max_hosts: int
    _entries: OrderedDict[str, _Entry] = field(default_factory=OrderedDict)
    _cached_bytes: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _queues: Queues = field(default_factory=Queues)

    def fresh(self, origin: Origin) -> Terms | None:
        """The cached terms, or None if they are missing or have expired."""
        with self._lock:
            entry = self._entries.get(origin.url)
            if entry is None or self.clock.now() >= entry.terms.expires_at:
                return None
            self._entries.move_to_end(origin.url)
            return entry.terms

    def delay(self, origin: Origin) -> float:
        """The last known delay of `origin`, or else the minimum delay. This fetches nothing."""
        entry = self._entries.get(origin.url)
        return entry.terms.delay if entry else self.reader.limits.shortest

    def refresh(self, origin: Origin, route: Route) -> Steps[Terms]:
        """Return the terms. Callers queue up, and fetch only if the terms are not fresh by then."""
        return self._queues.in_turn(origin.url, self._refresh(origin, route))

    def _keep(self, origin: Origin, copy: Copy, terms: Terms) -> Terms:
        with self._lock:
            if old := self._entries.pop(origin.url, None):
                self._cached_bytes -= len(old.copy.body)
            self._entries[origin.url] = _Entry(copy, terms)
            self._cached_bytes += len(copy.body)
            while len(self._entries) > self.max_hosts or self._cached_bytes > MAX_CACHED_BYTES:
                _, dropped = self._entries.popitem(last=False)
                self._cached_bytes -= len(dropped.copy.body)
        return terms

    def _refresh(self, origin: Origin, route: Route) -> Steps[Terms]:
        if terms := self.fresh(origin):
            return terms
        if origin.url in self.reader.drafts:
            draft = Copy(expires_at=math.inf, good_at=self.clock.now())
            return self._keep(origin, draft, self.reader.read(origin, draft))
        store, claimed = self.store, False
        while True:
            # Load again after claiming the fetch: another process may have just finished it.
            shared = yield from store.call(store.load, origin.url)
            if shared and self.clock.now() < shared.expires_at:
                if claimed:
                    yield from store.call(store.publish, origin.url, None)
                return self._keep(origin, shared, self.reader.read(origin, shared))
            if claimed:
                return (yield from self._fetch_and_share(origin, route, shared))
            seconds = self.timeout + self.delay(origin) + _CLAIM_MARGIN
            claimed = yield from store.call(store.claim, origin.url, seconds)
            if not claimed:
                yield pause(self.clock, _POLL_SECONDS)

    def _fetch_and_share(self, origin: Origin, route: Route, shared: Copy | None) -> Steps[Terms]:
        entry = self._entries.get(origin.url)
        old = shared or (entry.copy if entry else None)
        try:
            fetched = yield from self._fetch(origin, route, old)
            copy = copies.updated(old, fetched, self.clock.now())
            terms = self.reader.read(origin, copy)
            # Fetching robots.txt was a request too, so the delay in the file counts from it.
            yield from self.pacer.record_reply(origin.host, terms.delay, 0, {})
        except GeneratorExit:
            raise
        except BaseException:
            yield from self.store.call(self.store.publish, origin.url, None)
            raise
        yield from self.store.call(self.store.publish, origin.url, copy)
        return self._keep(origin, copy, terms)

    def _fetch(self, origin: Origin, route: Route, old: Copy | None) -> Steps[Fetched]:
        def host_and_delay(url: str) -> tuple[str, float]:
            hop = Origin.of(url)
            return hop.host, self.delay(hop)

        url = f"{origin.url}/robots.txt"
        steps = fetch_steps(
            url,
            route.transport,
            user_agent=route.user_agent,
            headers=old.validators if old else None,
            timeout=self.timeout,
            max_bytes=copies.MAX_BYTES,
            before_hop=lambda url: self.pacer.wait_for_turn(*host_and_delay(url), hold=True),
            after_hop=lambda url, status, headers: self.pacer.record_reply(
                *host_and_delay(url), status, headers
            ),
        )
        try:
            return (yield from steps)
        except PausedError as error:
            # Act as if the 429 came again, so that this failure expires when the pause ends.
            headers = httpx2.Headers({"Retry-After": f"{error.seconds:f}"})
            return Fetched(url=url, final_url=url, status=429, headers=headers, error=str(error))
