"""Makes each request wait for its host's turn, and records the host's replies."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from crawlwise.net.policy.clock import Clock, pause
from crawlwise.net.policy.queues import Queues
from crawlwise.net.policy.schedule import SLOW_DOWN, Schedule, Wait, retry_after
from crawlwise.net.policy.store import Store
from crawlwise.net.steps import Steps

_SHORTEST_SLEEP = 0.001
_MAX_ESTIMATE_ERROR = 1.0


class PausedError(Exception):
    """The host asked for a pause that is longer than `max_wait`."""

    def __init__(self, host: str, seconds: float) -> None:
        super().__init__(f"{host} asked for a pause, of which {seconds:,.0f} s are left")
        self.seconds = seconds


class Pacer:
    """Gives out each host's turns in order of arrival.

    A turn is never reserved in advance, so a 429 also delays requests that are already waiting.
    """

    def __init__(self, store: Store, clock: Clock, max_wait: float) -> None:
        self._store = store
        self._clock = clock
        self._max_wait = max_wait
        self._queues = Queues()

    def wait_for_turn(self, host: str, delay: float, hold: bool) -> Steps[None]:
        return self._queues.in_turn(host, self._take_turn(host, delay, hold))

    def record_reply(
        self,
        host: str,
        delay: float,
        status: int,
        headers: Mapping[Any, Any],
        lag: float | None = 0.0,
    ) -> Steps[None]:
        asked = retry_after(headers) if status in SLOW_DOWN else None
        replied_at = self._store.now_upper_bound()

        def change(schedule: Schedule, now: float) -> tuple[Schedule, None]:
            # Use the time of the reply, so that the trip to a shared store counts towards the
            # delay. Fall back to the store's time if the estimate is too far from it.
            now = replied_at if abs(now - replied_at) < _MAX_ESTIMATE_ERROR else now
            return schedule.after_reply(now, delay, status, asked, lag), None

        return self._store.call(self._store.update, host, change)

    def wait(self, host: str) -> float:
        return self._store.update(
            host, lambda schedule, now: (schedule, schedule.wait(now).seconds)
        )

    def _take_turn(self, host: str, delay: float, hold: bool) -> Steps[None]:
        def change(schedule: Schedule, now: float) -> tuple[Schedule, Wait]:
            return schedule.take_turn(now, delay, hold)

        while True:
            wait = self._store.known_wait(host, delay)
            if wait.seconds <= 0:
                wait = yield from self._store.call(self._store.update, host, change)
            if wait.seconds <= 0:
                return
            if wait.paused > self._max_wait:
                raise PausedError(host, wait.paused)
            yield pause(self._clock, max(wait.seconds, _SHORTEST_SLEEP))
