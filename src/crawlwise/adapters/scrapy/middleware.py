"""The downloader middleware that applies a `Policy` to Scrapy's requests."""

from __future__ import annotations

import asyncio
import logging
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.settings import BaseSettings
from scrapy.utils.asyncio import is_asyncio_available

from crawlwise.adapters.scrapy.downloads import Downloads, stop_past_limit
from crawlwise.errors import InputError
from crawlwise.net.policy import Policy, RefusedError, StoreError, TryLaterError, decisions_of
from crawlwise.net.steps import arun
from crawlwise.robots.names import product_token

_log = logging.getLogger("crawlwise")

_RETRY_WAIT = 15.0  # Long enough to retry a failed robots.txt once.


class RefusedRequest(IgnoreRequest):
    """Passed to the errback. `refusal` tells a forbidden request from one to try later."""

    def __init__(self, refusal: RefusedError) -> None:
        super().__init__(str(refusal))
        self.refusal = refusal


class PoliteMiddleware:
    """Checks each request against robots.txt, and makes it wait for its host's turn.

    Replies are recorded from Scrapy's signals, so no other middleware can hide a 429 or a redirect.
    """

    def __init__(self, crawler: Crawler, policy: Policy) -> None:
        if not is_asyncio_available():
            raise InputError("Crawlwise needs Scrapy's asyncio reactor: unset TWISTED_REACTOR.")
        self._crawler = crawler
        self._policy = policy
        self._decisions = decisions_of(policy)
        wait = seconds(crawler.settings, "CRAWLWISE_RETRY_WAIT")
        self._retry_wait = _RETRY_WAIT if wait is None else wait
        self._answered: set[Request] = set()
        self._closing: asyncio.Task[None] | None = None
        crawler.signals.connect(stop_past_limit, signals.bytes_received)
        crawler.signals.connect(self._on_downloaded, signals.response_downloaded)
        crawler.signals.connect(self._on_left_downloader, signals.request_left_downloader)
        crawler.signals.connect(policy.close, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, _policy(crawler.settings))

    async def process_request(self, request: Request) -> None:
        if not _is_web(request):
            return
        try:
            await self._acquire(request)
        except RefusedError as refusal:
            self._crawler.stats.inc_value(f"crawlwise/{refusal.reason}")
            _log.log(logging.DEBUG if refusal.reason == "forbidden" else logging.INFO, refusal)
            raise RefusedRequest(refusal) from refusal
        except StoreError as error:
            self._stop(error)
            # Queue the request again, so that JOBDIR keeps it for the next run.
            if request.callback is not NO_CALLBACK:
                self._crawler.engine.crawl(request.replace(dont_filter=True))
            raise IgnoreRequest(str(error)) from error

    async def _acquire(self, request: Request) -> None:
        user_agent = (request.headers.get("User-Agent") or b"").decode("latin-1")
        route = self._decisions.route(
            Downloads(self._crawler, request), user_agent or self._crawler.settings["USER_AGENT"]
        )
        exempt = bool(request.meta.get("dont_obey_robotstxt"))
        clock, wait_left = self._policy.clock, self._retry_wait
        while True:
            try:
                return await arun(self._decisions.acquire(request.url, route, True, exempt))
            except TryLaterError as later:
                wait = max(later.retry_at - clock.now(), 0.01)
                wait_left -= wait
                if wait_left < 0:
                    raise
            await clock.asleep(wait)

    def _on_downloaded(self, response: Response, request: Request) -> None:
        self._answered.add(request)
        self._record(request, response.status, response.headers)

    def _on_left_downloader(self, request: Request) -> None:
        if request not in self._answered:
            self._record(request, 0, None)
        self._answered.discard(request)

    def _record(self, request: Request, status: int, headers: Any) -> None:
        """Record a reply. This blocks on Redis, so that a pause starts before any retry is sent."""
        if _is_web(request) and not self._closing:
            try:
                self._policy.record(request.url, status, headers)
            except StoreError as error:
                self._stop(error)

    def _stop(self, error: StoreError) -> None:
        if not self._closing:
            _log.error(error)
            engine = self._crawler.engine
            engine.pause()
            closing = engine.close_spider_async(reason="crawlwise_store_unavailable")
            self._closing = asyncio.ensure_future(closing)


def seconds(settings: BaseSettings, name: str) -> float | None:
    value = settings.get(name)
    try:
        return None if value is None else float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} is {value!r}: give a number of seconds.") from None


def _is_web(request: Request) -> bool:
    return request.url.startswith(("http://", "https://"))


def _policy(settings: BaseSettings) -> Policy:
    name = settings["CRAWLWISE_AGENT"] or settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"]
    options: dict[str, Any] = {
        option: value
        for option in ("min_delay", "max_delay", "max_wait", "timeout")
        if (value := seconds(settings, f"CRAWLWISE_{option.upper()}")) is not None
    }
    return Policy(
        product_token(name or ""),
        over_max=settings.get("CRAWLWISE_OVER_MAX", "clamp"),
        store=settings["CRAWLWISE_STORE"] or None,
        **options,
    )
