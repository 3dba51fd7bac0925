"""`Policy`, which applies robots.txt and pacing for any client, in threads or in asyncio."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Unpack

import httpx2

from crawlwise.errors import InputError, InvalidAgentError
from crawlwise.net.http.connections import Connections
from crawlwise.net.http.fetch import TIMEOUT, Fetched, Limits, check_header, fetch_steps
from crawlwise.net.http.stopwatch import Stopwatch
from crawlwise.net.policy.cache import RobotsCache
from crawlwise.net.policy.clock import Clock
from crawlwise.net.policy.decisions import Decisions
from crawlwise.net.policy.pacer import Pacer
from crawlwise.net.policy.schedule import MAX_BACK_OFF
from crawlwise.net.policy.store import MemoryStore, Store
from crawlwise.net.policy.terms import DelayLimits, OverMax, Terms, TermsReader, check_seconds
from crawlwise.net.steps import Closing, Steps, arun, run
from crawlwise.robots.file import RobotsFile, parse
from crawlwise.robots.names import product_token
from crawlwise.robots.rules import Rules
from crawlwise.urls import Origin, origin_of

_log = logging.getLogger("crawlwise")


class Policy(Closing):
    """Decides whether and when a request may be sent. Share one among all threads and tasks.

    Args:
        agent: The crawler's product token, such as "FernBot" or "FernBot/2.1".
        user_agent: The User-Agent header to send. By default, `agent`.
        min_delay: The shortest gap between requests to a host. By default 1 s, or `max_delay`
            if that is less.
        max_delay: The longest Crawl-delay to obey. By default 60 s, or `min_delay` if that is more.
        over_max: What to do if a host asks for more: "clamp" its delay, "skip" the host or "obey".
        max_wait: A longer pause after a 429 or 503 raises TryLaterError instead of blocking.
        timeout: The time limit for a whole fetch of robots.txt, or for a call of `fetch`.
        store: A Redis or Valkey URL, to share the cache and the schedule among processes.
        max_hosts: How many robots.txt files to keep in memory.
        transport: An httpx2 transport for the policy's own requests. The caller closes it.
        clock: A replacement for the real clock, for tests.
        report: Called with a message, once for each host whose delay is clamped. By default, the
            message is logged as a warning.
        rules: A function that picks the rules to obey from a file, such as `crawler(name).read`.
            The delay is still the one for `agent`.
        drafts: Files to use instead of the live ones. The key is any URL of the site.
        pace_only: Keep the delay but ignore the rules. This is for a site of your own.
    """

    def __init__(
        self,
        agent: str,
        *,
        user_agent: str | None = None,
        min_delay: float | None = None,
        max_delay: float | None = None,
        over_max: OverMax = "clamp",
        max_wait: float = MAX_BACK_OFF,
        timeout: float = TIMEOUT,
        store: str | None = None,
        max_hosts: int = 10_000,
        transport: httpx2.BaseTransport | httpx2.AsyncBaseTransport | None = None,
        clock: Clock | None = None,
        report: Callable[[str], object] = _log.warning,
        rules: Callable[[RobotsFile], Rules] | None = None,
        drafts: Mapping[str, RobotsFile] | None = None,
        pace_only: bool = False,
    ) -> None:
        # This raises InvalidAgentError if `agent` is a browser's User-Agent header.
        parse(b"").rules_for(check_header("User-Agent", agent))
        token = product_token(agent)
        if not token.strip("*"):
            raise InvalidAgentError("Give your crawler's name as the agent, such as 'FernBot'.")
        if not check_seconds("timeout", timeout):
            raise InputError("timeout is 0: give the seconds that a reply may take.")
        if max_hosts < 1:
            raise InputError(f"max_hosts is {max_hosts!r}: it must be 1 or more.")
        self.agent = agent
        self.user_agent = check_header("User-Agent", user_agent or agent)
        self.clock = clock or Clock()
        self._timeout = timeout
        self._connections = Connections()
        self._store = _open_store(store, token, self.clock)
        pacer = Pacer(
            self._store, self.clock, check_seconds("max_wait", max_wait, allow_infinity=True)
        )
        reader = TermsReader(
            token=token,
            limits=DelayLimits.of(min_delay, max_delay, over_max),
            rules=rules,
            drafts={origin_of(url): file for url, file in (drafts or {}).items()},
            report=lru_cache(max_hosts)(report),  # The cache drops repeated messages.
        )
        self._decisions = Decisions(
            cache=RobotsCache(self._store, pacer, self.clock, reader, timeout, max_hosts),
            pacer=pacer,
            clock=self.clock,
            agent=agent,
            user_agent=user_agent,
            transport=transport,
            pace_only=pace_only,
        )
        self._route = self._decisions.route(self._connections)

    def acquire(self, url: str, *, hold: bool = False) -> None:
        """Wait until `url` may be requested, or raise a RefusedError.

        With `hold`, the host's next turn also waits until you call `record`.
        """
        run(self._decisions.acquire(str(url), self._route, hold))

    async def aacquire(self, url: str, *, hold: bool = False) -> None:
        await arun(self._decisions.acquire(str(url), self._route, hold))

    def record(self, url: str, status: int, headers: Mapping[Any, Any] | None = None) -> None:
        """Record a reply, so that a 429 or 503 pauses the host. Status 0 means no reply came."""
        run(self._decisions.record(str(url), status, headers))

    async def arecord(
        self, url: str, status: int, headers: Mapping[Any, Any] | None = None
    ) -> None:
        await arun(self._decisions.record(str(url), status, headers))

    def ready_at(self, url: str) -> float:
        """The earliest time, by `time.monotonic()`, at which the host of `url` can have a turn.

        This takes no turn and fetches nothing, so a host that is not yet known counts as ready now.
        For a new host, call `terms` first: it fetches robots.txt and waits for nothing else.
        """
        return self._decisions.ready_at(str(url))

    def terms(self, url: str) -> Terms:
        """The robots.txt, rules and delay that apply to the site of `url`, fetched if needed."""
        return run(self._decisions.cache.refresh(Origin.of(str(url)), self._route))

    async def aterms(self, url: str) -> Terms:
        return await arun(self._decisions.cache.refresh(Origin.of(str(url)), self._route))

    def fetch(self, url: str, **limits: Unpack[Limits]) -> Fetched:
        """GET `url` within `limits`, checking and pacing each hop. A refused hop raises."""
        return run(self._fetch_steps(str(url), limits))

    async def afetch(self, url: str, **limits: Unpack[Limits]) -> Fetched:
        return await arun(self._fetch_steps(str(url), limits))

    def close(self) -> None:
        self._connections.close()
        self._store.close()

    async def aclose(self) -> None:
        await self._connections.aclose()
        self.close()

    def _fetch_steps(self, url: str, limits: Limits) -> Steps[Fetched]:
        limits = {"user_agent": self.user_agent, "timeout": self._timeout, **limits}
        watch = Stopwatch(self.clock.now)
        return fetch_steps(
            url,
            self._route.transport,
            before_hop=lambda hop: self._decisions.acquire(hop, self._route, hold=True),
            after_hop=lambda hop, status, fields: self._decisions.record(
                hop, status, fields, watch.lag
            ),
            watch=watch,
            **limits,
        )


def decisions_of(policy: Policy | str) -> Decisions:
    """The `Decisions` of a policy, or of a new default policy if given a crawler's name.

    The adapters use this because they fetch robots.txt through their own client.
    """
    return (Policy(policy) if isinstance(policy, str) else policy)._decisions


def _open_store(url: str | None, agent: str, clock: Clock) -> Store:
    if url is None:
        return MemoryStore(clock)
    from crawlwise.net.policy.redis_store import RedisStore

    return RedisStore(url, agent, clock)
