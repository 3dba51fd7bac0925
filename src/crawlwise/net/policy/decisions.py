"""The policy's logic, written as steps so that `Policy` and the adapters can share it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from crawlwise.net.http.stopwatch import Stopwatch
from crawlwise.net.policy.cache import RobotsCache, Route
from crawlwise.net.policy.clock import Clock
from crawlwise.net.policy.pacer import Pacer, PausedError
from crawlwise.net.policy.refusals import (
    DelayTooLongError,
    ForbiddenError,
    RefusedError,
    StoreError,
    TryLaterError,
)
from crawlwise.net.policy.terms import Terms
from crawlwise.net.steps import Step, Steps
from crawlwise.text import printable, shorten
from crawlwise.urls import Origin, as_served, without_password


@dataclass(frozen=True, slots=True, kw_only=True)
class Decisions:
    """Decides whether and when each request may be sent.

    `transport` and `user_agent` are set only if the user gave them to the policy. They then take
    priority over the client's own when robots.txt is fetched.
    """

    cache: RobotsCache
    pacer: Pacer
    clock: Clock
    agent: str
    user_agent: str | None
    transport: object | None
    pace_only: bool

    def route(self, transport: object, user_agent: str | None = None) -> Route:
        """How robots.txt is fetched for a client that has this transport and User-Agent."""
        if user_agent and not (user_agent.isascii() and user_agent.isprintable()):
            user_agent = None
        return Route(self.transport or transport, self.user_agent or user_agent or self.agent)

    def can_send_now(self, url: str) -> bool:
        """Whether the fast path applies: `url` is allowed, and its host has no delay or pause.

        Such a request needs no `acquire`, and no `record` unless its status is in SLOW_DOWN.
        """
        origin = Origin.of(url)
        terms = self.cache.fresh(origin)
        if terms is None or terms.delay or terms.skipped or not terms.available:
            return False
        return self.cache.store.is_idle(origin.host) and terms.rules.allows(as_served(url))

    def acquire(self, url: str, route: Route, hold: bool, pace_only: bool = False) -> Steps[None]:
        origin = Origin.of(url)
        terms = self.cache.fresh(origin) or (yield from self.cache.refresh(origin, route))
        url = as_served(url)
        if not (pace_only or self.pace_only or (terms.available and terms.rules.allows(url))):
            raise _refusal(url, terms)
        if terms.skipped:
            raise DelayTooLongError(
                f"{_url_for_message(url)} is skipped: its site asks for a delay of "
                f"{terms.asked:g} s, above the maximum of {terms.delay:g} s.",
                url,
                terms.rules.explain(url),
            )
        try:
            yield from self.pacer.wait_for_turn(origin.host, terms.delay, hold)
        except PausedError as paused:
            retry_at = self.clock.now() + paused.seconds
            message = f"{_url_for_message(url)} must wait: {paused}."
            raise TryLaterError(message, url, terms.rules.explain(url), retry_at) from None

    def record(
        self, url: str, status: int, headers: Mapping[Any, Any] | None, lag: float | None = None
    ) -> Steps[None]:
        """Record a reply. `lag` is how long ago the request was sent, if that is known."""
        origin = Origin.of(url)
        return self.pacer.record_reply(
            origin.host, self.cache.delay(origin), status, headers or {}, lag
        )

    def send(self, url: str, route: Route, sending: Step, watch: Stopwatch) -> Steps[Any]:
        """Wait for the host's turn, send, and record the response of httpx or of requests."""
        yield from self.acquire(url, route, hold=True)
        try:
            response = yield sending
        except GeneratorExit:
            raise
        except BaseException:  # A cancelled request must release its host too.
            yield from self.record(url, 0, None)
            raise
        try:
            yield from self.record(url, response.status_code, response.headers, watch.lag)
        except StoreError:
            yield Step(response.close, lambda: response.aclose())
            raise
        return response

    def ready_at(self, url: str) -> float:
        origin = Origin.of(url)
        wait = self.pacer.wait(origin.host)
        ready = self.clock.now() + wait
        terms = self.cache.fresh(origin)
        if terms and not (terms.available or self.pace_only):
            return max(ready, terms.expires_at)
        return ready


def _refusal(url: str, terms: Terms) -> RefusedError:
    verdict = terms.rules.explain(url)
    if terms.available:
        why = printable(shorten(verdict.why, 200))
        return ForbiddenError(
            f"{_url_for_message(url)} is disallowed by robots.txt ({why}).", url, verdict
        )
    why = printable(str(terms.error))
    message = (
        f"{_url_for_message(url)} must wait: {terms.origin}/robots.txt cannot be read ({why})."
    )
    return TryLaterError(message, url, verdict, terms.expires_at)


def _url_for_message(url: str) -> str:
    return printable(shorten(without_password(url), 200))
