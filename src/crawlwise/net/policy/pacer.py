"""Waiting for a host's turn, and counting its replies."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from crawlwise.net.policy.clock import Clock, pause
from crawlwise.net.policy.queues import Queues
from crawlwise.net.policy.schedule import SLOW_DOWN, Schedule, Wait, retry_after
from crawlwise.net.policy.store import Store
from crawlwise.net.steps import Steps

_SHORTEST_SLEEP = 0.001
_STALE_STAMP = 1.0


class PausedError(Exception):
    """The host asked for a pause that is too long to sit through."""

    def __init__(self, host: str, seconds: float) -> None:
        super().__init__(f"{host} asked for a pause, of which {seconds:,.0f} s are left")
        self.seconds = seconds


class Pacer:
    """A turn is taken when it comes, never booked ahead, so a 429 stops those who already wait."""

    def __init__(self, store: Store, clock: Clock, max_wait: float) -> None:
        self._store = store
        self._clock = clock
        self._max_wait = max_wait
        self._queues = Queues()

    def turn(self, host: str, delay: float, hold: bool) -> Steps[None]:
        return self._queues.in_turn(host, self._take(host, delay, hold))

    def note(
        self,
        host: str,
        delay: float,
        status: int,
        headers: Mapping[Any, Any],
        lag: float | None = 0.0,
    ) -> Steps[None]:
        asked = retry_after(headers) if status in SLOW_DOWN else None
        replied = self._store.stamp()

        def change(schedule: Schedule, now: float) -> tuple[Schedule, None]:
            # The time that it took to reach a shared store counts towards the delay.
            now = replied if abs(now - replied) < _STALE_STAMP else now
            return schedule.note(now, delay, status, asked, lag), None

        return self._store.do(self._store.update, host, change)

    def wait(self, host: str) -> float:
        return self._store.update(
            host, lambda schedule, now: (schedule, schedule.wait(now).seconds)
        )

    def _take(self, host: str, delay: float, hold: bool) -> Steps[None]:
        def change(schedule: Schedule, now: float) -> tuple[Schedule, Wait]:
            return schedule.take(now, delay, hold)

        while True:
            wait = self._store.known_wait(host, delay)
            if wait.seconds <= 0:
                wait = yield from self._store.do(self._store.update, host, change)
            if wait.seconds <= 0:
                return
            if wait.paused > self._max_wait:
                raise PausedError(host, wait.paused)
            yield pause(self._clock, max(wait.seconds, _SHORTEST_SLEEP))
