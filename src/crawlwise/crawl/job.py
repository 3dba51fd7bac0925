"""`Crawl`, the public class that puts the parts of a crawl together and yields its records."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable, Collection, Generator, Iterator
from contextlib import AsyncExitStack, aclosing, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from crawlwise.crawl.blocking import blocking
from crawlwise.crawl.engine import Engine
from crawlwise.crawl.following import Follower
from crawlwise.crawl.headers import ExtraHeaders
from crawlwise.crawl.keeping import Keeper
from crawlwise.crawl.media import SkipUnwanted
from crawlwise.crawl.pauses import Pauses
from crawlwise.crawl.records import Record
from crawlwise.crawl.resuming import start_or_resume
from crawlwise.crawl.seeds import Seeds, read_seeds
from crawlwise.crawl.settings import Settings
from crawlwise.crawl.site_files import SiteFiles
from crawlwise.crawl.state import State, open_state
from crawlwise.crawl.trust import CrawlGuard
from crawlwise.crawl.visits import Fetcher
from crawlwise.crawl.warc import Archive
from crawlwise.net.policy import Decision, Policy
from crawlwise.robots.names import product_token
from crawlwise.urls import Origin

if TYPE_CHECKING:
    from crawlwise.crawl.indexing import Indexing

STORE_WAIT = 120.0


@dataclass(frozen=True)
class Crawl(Settings):
    """A polite crawl of the sites of `urls`. Iterating runs it, with `for` or `async for`.

        for record in Crawl(["https://example.com/"], "FernBot", max_pages=100):
            print(record.url, record.status, record.reason)

    `agent`, `user_agent`, `min_delay`, `max_delay`, `over_max`, `delays`, `timeout`, `store`,
    `signer`, `report` and `clock` mean the same as in `Policy`.

    Args:
        url_list: A file or a URL with more start URLs: a list, a spreadsheet export or a sitemap.
        encoding: The encoding of `url_list`, if it is not UTF-8.
        include: Follow only links that match one of these patterns, written as in robots.txt.
        exclude: Request no URL that matches one of these patterns.
        stay_under: Follow only links under the path of a start URL.
        content_types: Keep only replies of these types, such as "text/html" or "image/*".
        headers: More headers to send. Credentials go only to the origins of the start URLs.
        purpose: Leave out the pages that a site reserves against this use, such as "ai-train".
        keep: Which of "body", "headers" and "links" the records carry.
        max_pages: How many URLs to request in total, over all runs that use the same `state`.
        max_depth: How many links to follow in a row from a start URL.
        max_bytes: How much of a page to read, after decompression.
        follow_traps: Follow links even where the URLs look endless, as in a calendar.
        state: An SQLite file from which a stopped crawl resumes.
        replay: On resuming, begin with the records of the earlier runs.
        warc: A WARC file to keep the pages in.
        as_crawler: Obey this crawler's rules instead of the agent's, on a site of your own.
        robots: A draft to use instead of the robots.txt of the start URLs' sites.
        on_progress: Called a few times a second, and once more at the end. With a plain `for`,
            it and `report` are called on another thread.
        transport: An httpx2 transport to send the requests. Their URLs hold the IP address that
            the private-address guard has checked.
        resolver: A function that returns the addresses of a host name.
    """

    def __iter__(self) -> Generator[Record, None, None]:
        return blocking(self.__aiter__())

    async def __aiter__(self) -> AsyncGenerator[Record, None]:
        seeds = await asyncio.to_thread(read_seeds, self.urls, self.url_list, self.encoding)
        for warning in (*seeds.warnings, *self._warnings()):
            self.report(warning)
        async with AsyncExitStack() as stack:
            engine = await self._engine(seeds, stack)
            delivered = 0 if self.replay else engine.state.note("delivered") or 0
            async for record in await stack.enter_async_context(aclosing(engine.run(delivered))):
                yield record
            for warning in engine.keeper.warnings():
                self.report(warning)

    async def _engine(self, seeds: Seeds, stack: AsyncExitStack) -> Engine:
        def on_decision(decision: Decision) -> None:
            pauses.on_decision(decision)
            site_files.on_decision(decision)

        drafted, scope = self._drafted_origins(seeds), self.scope()
        guard = await stack.enter_async_context(CrawlGuard(self.transport, self.resolver))
        policy = await stack.enter_async_context(self._policy(guard, drafted, on_decision))
        state = stack.enter_context(open_state(Path(self.state) if self.state else None))
        start_or_resume(self, state, seeds, scope)
        archive = None
        if self.warc:
            archive = Archive(Path(self.warc), self._about(policy), state, self.report)
            stack.enter_context(closing(archive))
        state.commit()
        pauses = Pauses(state, self.report)
        await pauses.restore(policy)
        headers = ExtraHeaders(self.headers or {}, seeds.own_origins, self.report)
        site_files = SiteFiles(
            state=state, archive=archive, headers=headers, clock=policy.clock, drafted=drafted
        )
        keeper = Keeper(
            state=state,
            archive=archive,
            parts=self.keep,
            types=self.media_types(),
            headers=headers,
            purpose=self.purpose,
            site_files=site_files,
        )
        return Engine(
            state=state,
            fetcher=Fetcher(policy, guard, headers, pauses, self.max_bytes),
            follower=self._follower(state),
            scope=scope,
            keeper=keeper,
            indexing=self._indexing(state),
            max_pages=self.max_pages,
            on_progress=self.on_progress or (lambda progress: None),
        )

    def _about(self, policy: Policy) -> dict[str, str]:
        """What the WARC file says about the crawl. Only the first may change on resuming."""
        obeyed = self.as_crawler.name if self.as_crawler else product_token(self.agent)
        return {
            "http-header-user-agent": policy.user_agent,
            "crawlwise-purpose": self.purpose or "none",
            "crawlwise-rules": f"{'a draft' if self.robots else 'robots.txt'}, read as {obeyed}",
        }

    def _warnings(self) -> Iterator[str]:
        if (crawler := self.as_crawler) and crawler.obeys != "yes":
            obeys = f"obeys robots.txt: {crawler.obeys}"
            yield f"{crawler.name} may fetch more than this shows ({obeys})."
        yield from self.robots.warnings if self.robots else ()

    def _drafted_origins(self, seeds: Seeds) -> set[str]:
        forms = ("http://", "https://", "http://www.", "https://www.") if self.robots else ()
        origins = (Origin.find(form + site) for site in seeds.sites for form in forms)
        return {origin.url for origin in origins if origin}

    def _policy(
        self, guard: CrawlGuard, drafted: Collection[str], on_decision: Callable[[Decision], None]
    ) -> Policy:
        return Policy(
            self.agent,
            user_agent=self.user_agent,
            min_delay=self.min_delay,
            max_delay=self.max_delay,
            over_max=self.over_max,
            timeout=self.timeout,
            store=self.store,
            store_wait=STORE_WAIT,
            transport=SkipUnwanted(guard, self.media_types()),
            delays=self.delays,
            signer=self.signer,
            purpose=self.purpose,
            on_decision=on_decision,
            clock=self.clock,
            report=self.report,
            rules=self.as_crawler.read if self.as_crawler else None,
            drafts=dict.fromkeys(drafted, self.robots) if self.robots else None,
        )

    def _indexing(self, state: State) -> Indexing | None:
        if not self.as_crawler:
            return None
        # This loads all of `inspect` and `lint`, which other crawls do not need.
        from crawlwise.crawl.indexing import Indexing

        return Indexing(self.as_crawler, state)

    def _follower(self, state: State) -> Follower:
        names = self.as_crawler.tokens if self.as_crawler else [product_token(self.agent)]
        return Follower(
            names={name.lower() for name in names},
            max_depth=self.max_depth,
            assets=self.is_rehearsal,
            report=self.report,
            follow_traps=self.follow_traps,
            count_fingerprint=state.count_fingerprint,
            was_queued=state.was_queued,
        )
