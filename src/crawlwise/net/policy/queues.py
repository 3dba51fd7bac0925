"""First come, first served for each key, among threads and asyncio tasks alike."""

from __future__ import annotations

import asyncio
import threading
from collections import deque
from concurrent.futures import Future
from typing import TypeVar

from crawlwise.net.steps import Step, Steps

T = TypeVar("T")


class Queues:
    """Only the first in a queue runs, so a thousand waiters cost no more than one."""

    def __init__(self) -> None:
        self._waiting: dict[str, deque[Future[None]]] = {}
        self._lock = threading.RLock()  # a collected task leaves its queue at any time

    def in_turn(self, key: str, steps: Steps[T]) -> Steps[T]:
        """Run `steps` once everyone who came earlier with this key has finished."""
        ticket = self._join(key)
        try:
            if ticket:
                yield Step(ticket.result, lambda: asyncio.wrap_future(ticket))
            return (yield from steps)
        finally:
            self._leave(key, ticket)

    def _join(self, key: str) -> Future[None] | None:
        with self._lock:
            if key not in self._waiting:
                self._waiting[key] = deque()
                return None
            ticket: Future[None] = Future()
            ticket.set_running_or_notify_cancel()  # so that a cancelled task cannot cancel it
            self._waiting[key].append(ticket)
            return ticket

    def _leave(self, key: str, ticket: Future[None] | None) -> None:
        with self._lock:
            waiting = self._waiting[key]
            if ticket and not ticket.done():
                waiting.remove(ticket)
            elif waiting:
                waiting.popleft().set_result(None)
            else:
                del self._waiting[key]
