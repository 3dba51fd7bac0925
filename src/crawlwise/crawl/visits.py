"""Fetches one URL of a crawl under the policy, with retries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from crawlwise.crawl.headers import ExtraHeaders
from crawlwise.crawl.media import requesting
from crawlwise.crawl.pauses import Pauses
from crawlwise.crawl.records import Kind, Reason, Record, now
from crawlwise.crawl.sites import host_of
from crawlwise.crawl.state import Entry
from crawlwise.crawl.trust import CrawlGuard, visiting
from crawlwise.net.http.fetch import Fault, Fetched
from crawlwise.net.policy import (
    ForbiddenError,
    Policy,
    RefusedError,
    ReservedError,
    Terms,
    TryLaterError,
)
from crawlwise.net.policy.policy import decisions_of
from crawlwise.net.policy.schedule import MAX_BACK_OFF
from crawlwise.net.steps import arun
from crawlwise.pages.usage import Usage, read_usage
from crawlwise.robots.signal_lines import AI_TRAIN
from crawlwise.sources.sitemaps import MAX_SITEMAP_BYTES
from crawlwise.text import shorten
from crawlwise.urls import origin_of

ATTEMPTS = 3
_REFUSED_BY_RULES = (Reason.DISALLOWED, Reason.RESERVED)
_TEMPORARY_STATUSES = frozenset({429, 502, 503, 504})


@dataclass(frozen=True, slots=True)
class Visit:
    """The result of visiting an entry. `outcome` is the reply, or the record of a refusal."""

    entry: Entry
    outcome: Fetched | Record
    terms: Terms
    """The terms that were in force."""
    usage: Usage
    time: str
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
    headers: ExtraHeaders
    pauses: Pauses
    max_bytes: int
    _sitemaps_read_for: set[str] = field(default_factory=set)
    _failing: set[str] = field(default_factory=set)

    async def visit(self, entry: Entry) -> Visit:
        """Visit `entry`. Run each call in its own task, so that it has its own `visiting`."""
        visiting.set(entry)
        started, host = self.policy.clock.now(), host_of(entry.url)
        status = None
        # If every attempt at the host's previous URL failed, try this one only once.
        for _ in range(1 if host in self._failing else ATTEMPTS):
            terms, result = await self._attempt(entry)
            if isinstance(result, RefusedError):
                break
            status = result.status or status
            if not _worth_retrying(result):
                self._failing.discard(host)
                break
        else:
            self._failing.add(host)
        outcome: Fetched | Record
        if isinstance(result, RefusedError):  # An earlier attempt may have had a reply.
            outcome = self._refusal(entry, result, status)
        else:
            outcome = result
        return Visit(
            entry=entry,
            outcome=outcome,
            terms=terms,
            usage=await self._usage(entry, terms, result),
            time=now(),
            seconds=self.policy.clock.now() - started,
            sitemaps=self._sitemaps(entry, terms, outcome),
        )

    async def _attempt(self, entry: Entry) -> tuple[Terms, Fetched | RefusedError]:
        """Fetch without following redirects: each hop is queued and checked separately."""
        headers, clock = self.headers.for_url(entry.url), self.policy.clock
        limit = MAX_SITEMAP_BYTES if entry.kind is Kind.SITEMAP else self.max_bytes
        give_up_at = clock.now() + MAX_BACK_OFF
        while True:
            requesting.set(None)
            terms = await self.policy.aterms(entry.url, headers=headers)
            try:
                if not terms.rules.allows(entry.url):
                    await self._check(entry.url, headers)
                requesting.set(entry)
                fetched = await self.policy.afetch(
                    entry.url, headers=headers, max_bytes=limit, max_redirects=0
                )
            except TryLaterError as error:
                if not terms.available or max(error.retry_at, clock.now()) > give_up_at:
                    return terms, error
                # The policy needs the site's tdmrep.json, and asks for it again shortly.
                await clock.asleep(max(error.retry_at - clock.now(), 1.0))
            except RefusedError as error:
                return terms, error
            else:
                self.pauses.on_reply(entry, fetched)
                return terms, fetched

    async def _check(self, url: str, headers: Mapping[str, str]) -> None:
        """Let the policy refuse `url`. `afetch` would too, but it first prepares the request."""
        decisions = decisions_of(self.policy)
        await arun(decisions.check(url, decisions.route(self.guard, headers=headers)))

    async def _usage(self, entry: Entry, terms: Terms, result: Fetched | RefusedError) -> Usage:
        """tdmrep.json only concerns training, so no other crawl spends a request on it."""
        if isinstance(result, RefusedError):
            return result.usage if isinstance(result, ReservedError) else Usage()
        if self.policy.purpose == AI_TRAIN:
            return await self.policy.ausage(entry.url, result.headers, result.body)
        agent = self.policy.agent
        return read_usage(
            entry.url, rules=terms.rules, headers=result.headers, body=result.body, agent=agent
        )

    def _refusal(self, entry: Entry, error: RefusedError, status: int | None) -> Record:
        record = partial(entry.record, status=status)
        if isinstance(error, ReservedError) and self.policy.purpose:
            why = error.usage.why_for(self.policy.purpose)
            return record(Reason.RESERVED, detail=why, usage=error.usage.answers)
        if isinstance(error, ForbiddenError):
            detail = f"robots.txt: {shorten(error.verdict.why, 200)}"
            return record(Reason.DISALLOWED, detail=detail, line=error.verdict.line)
        if private := self.guard.refusals.get(host_of(entry.url)):
            return record(Reason.PRIVATE_ADDRESS, detail=private)
        return record(Reason(error.reason), detail=str(error))

    def _sitemaps(self, entry: Entry, terms: Terms, outcome: Fetched | Record) -> Sequence[str]:
        if (
            entry.kind is not Kind.PAGE
            or (origin := origin_of(entry.url)) in self._sitemaps_read_for
        ):
            return ()
        if isinstance(outcome, Record) and outcome.reason not in _REFUSED_BY_RULES:
            return ()
        self._sitemaps_read_for.add(origin)
        return terms.robots.sitemaps
