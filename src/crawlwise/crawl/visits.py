"""Fetches one URL of a crawl under the policy, with retries."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from crawlwise.crawl.records import Kind, Reason, Record
from crawlwise.crawl.sites import host_of
from crawlwise.crawl.state import Entry
from crawlwise.crawl.trust import CrawlGuard, visiting
from crawlwise.net.http.fetch import Fault, Fetched
from crawlwise.net.policy import ForbiddenError, Policy, RefusedError
from crawlwise.sources.sitemaps import MAX_SITEMAP_BYTES
from crawlwise.text import shorten
from crawlwise.urls import origin_of

ATTEMPTS = 3
_TEMPORARY_STATUSES = frozenset({429, 502, 503, 504})
_MIN_REPORTED_PAUSE = 10.0


@dataclass(frozen=True, slots=True)
class Visit:
    """The result of visiting an entry. `outcome` is the reply, or the record of a refusal."""

    entry: Entry
    outcome: Fetched | Record
    seconds: float
    sitemaps: Sequence[str]
    """The sitemaps in the host's robots.txt. Only the first visit that read the file has them."""

    @property
    def temporary(self) -> bool:
        """Whether the visit failed in a way that a later run might not."""
        if isinstance(self.outcome, Record):
            return self.outcome.reason in (Reason.TRY_LATER, Reason.DELAY_TOO_LONG)
        return _worth_retrying(self.outcome) or self.outcome.fault is Fault.TIMEOUT


def _worth_retrying(fetched: Fetched) -> bool:
    return fetched.status in _TEMPORARY_STATUSES or fetched.fault is Fault.NETWORK


@dataclass(eq=False)
class Fetcher:
    policy: Policy
    guard: CrawlGuard
    max_bytes: int
    report: Callable[[str], object]
    _sitemaps_read_for: set[str] = field(default_factory=set)
    _failing: set[str] = field(default_factory=set)

    async def visit(self, entry: Entry) -> Visit:
        """Visit `entry`. Run each call in its own task, so that it has its own `visiting`."""
        visiting.set(entry)
        started = self.policy.clock.now()
        outcome: Fetched | Record
        try:
            outcome = await self._fetch(entry)
        except RefusedError as error:
            outcome = self._refusal(entry, error)
        seconds = self.policy.clock.now() - started
        return Visit(entry, outcome, seconds, await self._sitemaps(entry, outcome))

    async def _fetch(self, entry: Entry) -> Fetched:
        """Fetch without following redirects: each hop is queued and checked separately."""
        host = host_of(entry.url)
        limit = MAX_SITEMAP_BYTES if entry.kind is Kind.SITEMAP else self.max_bytes
        # If every attempt at the host's previous URL failed, try this one only once.
        for _ in range(1 if host in self._failing else ATTEMPTS):
            fetched = await self.policy.afetch(entry.url, max_bytes=limit, max_redirects=0)
            if not _worth_retrying(fetched):
                self._failing.discard(host)
                return fetched
            pause = self.policy.ready_at(entry.url) - self.policy.clock.now()
            if fetched.status and pause >= _MIN_REPORTED_PAUSE:
                self.report(
                    f"{host} answered {fetched.status}, so it is paused for {pause:,.0f} s."
                )
        self._failing.add(host)
        return fetched

    def _refusal(self, entry: Entry, error: RefusedError) -> Record:
        if isinstance(error, ForbiddenError):
            detail = f"robots.txt: {shorten(error.verdict.why, 200)}"
            return entry.record(Reason.DISALLOWED, detail=detail, line=error.verdict.line)
        if private := self.guard.refusals.get(host_of(entry.url)):
            return entry.record(Reason.PRIVATE_ADDRESS, detail=private)
        return entry.record(Reason(error.reason), detail=str(error))

    async def _sitemaps(self, entry: Entry, outcome: Fetched | Record) -> Sequence[str]:
        if (
            entry.kind is not Kind.PAGE
            or (origin := origin_of(entry.url)) in self._sitemaps_read_for
        ):
            return ()
        if isinstance(outcome, Record) and outcome.reason is not Reason.DISALLOWED:
            return ()
        self._sitemaps_read_for.add(origin)
        return (await self.policy.aterms(entry.url)).robots.sitemaps
