"""`Policy`, which applies robots.txt and pacing for any client, in threads or in asyncio."""

from __future__ import annotations

import logging
import multiprocessing
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, Protocol, Unpack

import httpx2

from crawlwise.errors import InputError, InvalidAgentError
from crawlwise.net.http.connections import Connections
from crawlwise.net.http.fetch import TIMEOUT, Fetched, Limits, check_header, login_header
from crawlwise.net.policy.cache import RobotsCache
from crawlwise.net.policy.clock import Clock
from crawlwise.net.policy.decisions import Decisions
from crawlwise.net.policy.journal import Decision, Journal
from crawlwise.net.policy.outage import Outage
from crawlwise.net.policy.pacer import Pacer
from crawlwise.net.policy.redirects import DelayedRedirects
from crawlwise.net.policy.rivals import Rivals
from crawlwise.net.policy.route import Route
from crawlwise.net.policy.schedule import MAX_BACK_OFF, MAX_RETRY_AFTER
from crawlwise.net.policy.store import MemoryStore, Store
from crawlwise.net.policy.tdm_files import TdmFiles
from crawlwise.net.policy.terms import (
    DelayLimits,
    OverMax,
    Terms,
    TermsReader,
    check_seconds,
    delays_by_host,
)
from crawlwise.net.steps import Closing, Steps, arun, run
from crawlwise.pages.usage import Usage, checked_purpose
from crawlwise.robots.file import RobotsFile, parse
from crawlwise.robots.names import product_token
from crawlwise.robots.rules import Rules
from crawlwise.urls import Origin, origin_of, web_url

_log = logging.getLogger("crawlwise")

_named: dict[str, Policy] = {}
_first_named: dict[str, Policy] = {}


class Signs(Protocol):
    def headers(self, method: str, url: str) -> Mapping[str, str]: ...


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
        delays: The shortest gap for single hosts, in place of `min_delay`.
        purpose: "ai-train", "ai-input" or "search". Pages that a site reserves from it are refused.
        signer: A `Signer`, to sign each request as it leaves.
        store_wait: How many seconds to wait for a `store` that is down, before StoreError.
        on_decision: Called with each `Decision`.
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
        delays: Mapping[str, float] | None = None,
        purpose: str | None = None,
        signer: Signs | None = None,
        store_wait: float = 0.0,
        on_decision: Callable[[Decision], object] | None = None,
    ) -> None:
        self._settings = {name: value for name, value in locals().items() if name != "self"}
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
        self.purpose = None if purpose is None else checked_purpose(purpose)
        self._connections = Connections()
        outage = Outage(
            check_seconds("store_wait", store_wait, allow_infinity=True), self.clock, report
        )
        self._store = _open_store(store, token, self.clock, outage)
        max_wait = check_seconds("max_wait", max_wait, allow_infinity=True)
        self._rivals = Rivals(token, self._store, self.clock, report)
        pacer = Pacer(self._store, self.clock, max_wait, self._rivals)
        journal, sign = Journal(token, on_decision), signer.headers if signer else None
        reader = TermsReader(
            token=token,
            limits=DelayLimits.of(min_delay, max_delay, over_max),
            delays=delays_by_host(delays or {}),
            rules=rules,
            drafts={origin_of(url): file for url, file in (drafts or {}).items()},
            report=lru_cache(max_hosts)(report),  # The cache drops repeated messages.
        )
        self._decisions = Decisions(
            cache=RobotsCache(
                self._store, pacer, self.clock, reader, journal, sign, timeout, max_hosts
            ),
            journal=journal,
            redirects=DelayedRedirects(self.clock),
            tdm_files=TdmFiles(self.clock, max_hosts, report),
            purpose=self.purpose,
            sign=sign,
            pacer=pacer,
            clock=self.clock,
            agent=agent,
            user_agent=user_agent,
            transport=transport,
            pace_only=pace_only,
        )

    def __getstate__(self) -> dict[str, Any]:
        """Only the settings are pickled. The copy starts with an empty cache and schedule."""
        return self._settings

    def __setstate__(self, settings: dict[str, Any]) -> None:
        Policy.__init__(self, **settings)
        self._rivals.process = None

    @property
    def counts(self) -> Counter[str]:
        """How many decisions of each kind the policy has made so far."""
        return self._decisions.journal.counts

    def acquire(
        self, url: str, *, hold: bool = False, headers: Mapping[Any, Any] | None = None
    ) -> None:
        """Wait until `url` may be requested, or raise a RefusedError.

        With `hold`, the host's next turn also waits until you call `record`. `headers` are those
        of your request: if the site needs a login, robots.txt needs them too.
        """
        run(self._decisions.acquire(str(url), self._route(url, headers), hold))

    async def aacquire(
        self, url: str, *, hold: bool = False, headers: Mapping[Any, Any] | None = None
    ) -> None:
        await arun(self._decisions.acquire(str(url), self._route(url, headers), hold))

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

    def paused_for(self, url: str) -> float:
        """The seconds that are left of the pause that the host of `url` asked for, or 0."""
        return self._decisions.pacer.wait(Origin.of(str(url)).host).paused

    def pause(self, url: str, seconds: float) -> None:
        """Pause the host of `url`, as if it had asked for it. A longer pause stays as it is."""
        run(self._pause_steps(str(url), seconds))

    async def apause(self, url: str, seconds: float) -> None:
        await arun(self._pause_steps(str(url), seconds))

    def terms(self, url: str, *, headers: Mapping[Any, Any] | None = None) -> Terms:
        """The robots.txt, rules and delay that apply to the site of `url`, fetched if needed."""
        return run(self._terms_steps(str(url), headers))

    async def aterms(self, url: str, *, headers: Mapping[Any, Any] | None = None) -> Terms:
        return await arun(self._terms_steps(str(url), headers))

    def fetch(self, url: str, **limits: Unpack[Limits]) -> Fetched:
        """GET `url` within `limits`, checking and pacing each hop. A refused hop raises."""
        return run(self._fetch_steps(str(url), limits))

    async def afetch(self, url: str, **limits: Unpack[Limits]) -> Fetched:
        return await arun(self._fetch_steps(str(url), limits))

    def usage(
        self, url: str, headers: Mapping[Any, Any] | None = None, body: bytes | str | None = None
    ) -> Usage:
        """What the site says about using the page, with the `headers` and `body` of its reply."""
        return run(self._decisions.usage(str(url), self._route(url), headers=headers, body=body))

    async def ausage(
        self, url: str, headers: Mapping[Any, Any] | None = None, body: bytes | str | None = None
    ) -> Usage:
        steps = self._decisions.usage(str(url), self._route(url), headers=headers, body=body)
        return await arun(steps)

    def close(self) -> None:
        self._connections.close()
        self._store.close()
        self._rivals.close()

    async def aclose(self) -> None:
        await self._connections.aclose()
        self.close()

    def _route(self, url: str, headers: Mapping[Any, Any] | None = None) -> Route:
        if "@" in str(url):
            headers = {**login_header(web_url(str(url))), **(headers or {})}
        return self._decisions.route(self._connections, self.user_agent, headers)

    def _pause_steps(self, url: str, seconds: float) -> Steps[None]:
        seconds = min(check_seconds("seconds", seconds), MAX_RETRY_AFTER)
        return self._decisions.pacer.pause(Origin.of(url).host, seconds)

    def _terms_steps(self, url: str, headers: Mapping[Any, Any] | None) -> Steps[Terms]:
        cache, origin, route = self._decisions.cache, Origin.of(url), self._route(url, headers)
        return cache.fresh(origin, route) or (yield from cache.refresh(origin, route))

    def _fetch_steps(self, url: str, limits: Limits) -> Steps[Fetched]:
        return self._decisions.fetch(url, self._route(url, limits.get("headers")), **limits)


def policy_of(policy: Policy | str) -> Policy:
    """`policy` itself, or the one default policy that this process has for a crawler's name."""
    if not isinstance(policy, str):
        return policy
    if named := _named.get(policy):
        return named
    named = Policy(policy)
    if multiprocessing.parent_process():
        named._rivals.process = None
    # "FernBot" and "FernBot/2.0" are one crawler, and differ only in the header that they send.
    first = _first_named.setdefault(product_token(policy).lower(), named)
    named._decisions = replace(first._decisions, agent=policy)
    return _named.setdefault(policy, named)


def decisions_of(policy: Policy | str) -> Decisions:
    """The adapters use a policy's `Decisions`, because they send through their own client."""
    return policy_of(policy)._decisions


def _open_store(url: str | None, agent: str, clock: Clock, outage: Outage) -> Store:
    if url is None:
        return MemoryStore(clock)
    from crawlwise.net.policy.redis_store import RedisStore

    return RedisStore(url, agent, clock, outage)
