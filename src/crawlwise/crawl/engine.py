"""The main loop of a crawl. It visits many hosts at once, and one URL at a time on each."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING

from crawlwise.crawl.following import Followed, Follower
from crawlwise.crawl.keeping import Keeper
from crawlwise.crawl.records import Progress, Record, now
from crawlwise.crawl.scope import Scope
from crawlwise.crawl.sites import host_of
from crawlwise.crawl.state import Entry, State
from crawlwise.crawl.visits import Fetcher, Visit
from crawlwise.dates import iso
from crawlwise.urls import origin_of

if TYPE_CHECKING:
    from crawlwise.crawl.indexing import Indexing

MAX_HOSTS_AT_ONCE = 256
_TICK = 0.25


@dataclass(kw_only=True, eq=False)
class Engine:
    state: State
    fetcher: Fetcher
    follower: Follower
    scope: Scope
    keeper: Keeper
    indexing: Indexing | None
    max_pages: int
    on_progress: Callable[[Progress], object]
    _busy: dict[str, asyncio.Task[Visit]] = field(default_factory=dict)
    _seconds_per_visit: dict[str, float] = field(default_factory=dict)
    _finished: list[str] = field(default_factory=list)
    """The busy hosts whose visits have ended."""
    _tick: asyncio.TimerHandle | None = None
    _news: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when a visit ends, or when it is time to report the progress."""

    async def run(self, delivered: int) -> AsyncGenerator[Record, None]:
        """Run the crawl, and yield each record whose number is above `delivered`."""
        try:
            while True:
                for number, record in self.state.records(delivered):
                    yield record
                    # Mark the record as delivered only after the caller has handled it. If the
                    # process is killed before that, the record is repeated and not lost.
                    delivered = number
                    self.state.mark_delivered(number)
                    self.state.commit()
                if not await self._advance():
                    break
            self.on_progress(self._last_progress())
        finally:
            if self._tick:
                self._tick.cancel()
            # A cancelled visit tells the store so. If the store is down, that is cancelled too.
            while unfinished := [task for task in self._busy.values() if task.cancel()]:
                await asyncio.wait(unfinished, timeout=1)
            await asyncio.gather(*self._busy.values(), return_exceptions=True)

    async def _advance(self) -> bool:
        """Do the next piece of work. Return False if there was none."""
        for host in list(self._free_hosts()):
            self._busy[host] = asyncio.create_task(self._visit(self.state.next_for(host)))
        if not self._busy:
            return self._record_held_urls()
        if self._tick is None:
            self._tick = asyncio.get_running_loop().call_later(_TICK, self._on_tick)
            self.on_progress(self._progress())
        # `asyncio.wait` would do work for every busy host each time that one of them finishes.
        await self._news.wait()
        self._news.clear()
        finished, self._finished = self._finished, []
        for host in finished:
            self._save_visit(self._busy.pop(host).result())
        return True

    async def _visit(self, entry: Entry) -> Visit:
        try:
            return await self.fetcher.visit(entry)
        finally:
            self._finished.append(host_of(entry.url))
            self._news.set()

    def _on_tick(self) -> None:
        self._tick = None
        self._news.set()

    def _free_hosts(self) -> Iterator[str]:
        room = min(MAX_HOSTS_AT_ONCE, self.max_pages - self.state.requested) - len(self._busy)
        return islice((host for host in self.state.waiting if host not in self._busy), max(room, 0))

    def _save_visit(self, visit: Visit) -> None:
        entry, outcome = visit.entry, visit.outcome
        followed = (
            Followed(outcome)
            if isinstance(outcome, Record)
            else self.follower.follow(entry, outcome)
        )
        record = self.keeper.keep(visit, followed.record, followed.links)
        self.state.add_record(entry, record, temporary=visit.temporary)
        self._queue(followed.entries)
        if self.indexing:
            self.indexing.add(visit, followed, record.reason)
        if not isinstance(outcome, Record):
            average = self._seconds_per_visit.get(host_of(entry.url), visit.seconds)
            self._seconds_per_visit[host_of(entry.url)] = 0.8 * average + 0.2 * visit.seconds
        if visit.sitemaps:
            robots_url = f"{origin_of(entry.url)}/robots.txt"
            self._queue(self.follower.sitemaps(entry, visit.sitemaps, robots_url))
        self.state.commit()

    def _queue(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if entry.depth == 0:
                self.scope.start_at(entry.url)
            self.state.add(self.scope.applied_to(entry))

    def _record_held_urls(self) -> bool:
        """Write the records of URLs that no link allowed us to follow. Return whether any exist.

        This is done last, because until then a link that may be followed could still be found.
        """
        refused = False
        for entry, reason in self.state.held():
            self.state.add_record(entry, entry.record(reason, detail=entry.detail, time=now()))
            refused = True
        self.state.commit()
        return refused

    def _last_progress(self) -> Progress:
        ends = [until for _, until in self.state.pauses(after=time.time())]
        return replace(
            self._progress(),
            summary=self.indexing.summary() if self.indexing else None,
            errors=self.state.errors(),
            to_retry=self.state.count_to_retry(),
            retry_time=iso(math.ceil(min(ends))) if ends else None,
        )

    def _progress(self) -> Progress:
        allowed = max(self.max_pages - self.state.requested, 0)
        waiting = self.state.waiting
        share = min(allowed / (waiting.total() or 1), 1.0)
        times = [
            waiting[host] * share * average for host, average in self._seconds_per_visit.items()
        ]
        return Progress(
            requested=self.state.requested,
            waiting=waiting.total(),
            reasons=dict(+self.state.reasons),
            seconds_left=max(times, default=None),
        )
