"""Asking for one URL under the policy."""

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
_PASSING_STATUSES = frozenset({429, 502, 503, 504})
_WORTH_A_NOTE = 10.0


@dataclass(frozen=True, slots=True)
class Visit:
    """`outcome` is the reply, or the record of a refusal."""

    entry: Entry
    outcome: Fetched | Record
    seconds: float
    sitemaps: Sequence[str]
    """What the host's robots.txt names, on the first visit that has read it."""

    @property
    def temporary(self) -> bool:
        """Whether another run could fare better."""
        if isinstance(self.outcome, Record):
            return self.outcome.reason in (Reason.TRY_LATER, Reason.DELAY_TOO_LONG)
        return _worth_retrying(self.outcome) or self.outcome.fault is Fault.TIMEOUT


def _worth_retrying(fetched: Fetched) -> bool:
    return fetched.status in _PASSING_STATUSES or fetched.fault is Fault.NETWORK


@dataclass(eq=False)
class Fetcher:
    policy: Policy
    guard: CrawlGuard
    max_bytes: int
    report: Callable[[str], object]
    _announced: set[str] = field(default_factory=set)
    _failing: set[str] = field(default_factory=set)

    async def visit(self, entry: Entry) -> Visit:
        """Run it as a task of its own, which keeps `visiting` apart from that of other tasks."""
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
        """Redirects are not followed here: each hop is queued, checked and recorded by itself."""
        host = host_of(entry.url)
        limit = MAX_SITEMAP_BYTES if entry.kind is Kind.SITEMAP else self.max_bytes
        # A host that failed every attempt at the last URL is not pressed over this one.
        for _ in range(1 if host in self._failing else ATTEMPTS):
            fetched = await self.policy.afetch(entry.url, max_bytes=limit, max_redirects=0)
            if not _worth_retrying(fetched):
                self._failing.discard(host)
                return fetched
            pause = self.policy.ready_at(entry.url) - self.policy.clock.now()
            if fetched.status and pause >= _WORTH_A_NOTE:
                self.report(f"{host} answered {fetched.status}, so it gets {pause:,.0f} s of rest.")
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
        if entry.kind is not Kind.PAGE or (origin := origin_of(entry.url)) in self._announced:
            return ()
        if isinstance(outcome, Record) and outcome.reason is not Reason.DISALLOWED:
            return ()
        self._announced.add(origin)
        return (await self.policy.aterms(entry.url)).robots.sitemaps
