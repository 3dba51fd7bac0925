"""Turns an async generator into a plain one, for callers that do not use asyncio."""

from __future__ import annotations

import asyncio
import sys
import threading
from collections.abc import AsyncGenerator, Generator
from concurrent.futures import Future
from contextlib import aclosing
from queue import SimpleQueue
from typing import TypeVar

T = TypeVar("T")

# The event loop stands still for this long while the caller has an item, and goes on after that.
# Most callers need less, and waking a running loop costs much more CPU time than this wait.
_SHORT_WAIT = 0.002


def blocking(source: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    """Yield the items of `source`, which resumes only when the caller asks for the next one.

    The event loop runs in its own thread, for three reasons. Ctrl-C never interrupts the loop,
    requests in flight continue while the caller is busy, and the caller may have its own loop
    running, as a notebook does.
    """
    items: SimpleQueue[tuple[T, Future[None]] | None] = SimpleQueue()

    async def pump() -> None:
        async with aclosing(source):
            async for item in source:
                handled: Future[None] = Future()
                items.put((item, handled))
                try:
                    handled.result(_SHORT_WAIT)
                except TimeoutError:
                    await asyncio.wrap_future(handled)

    def run() -> None:
        loop.run_until_complete(asyncio.wait([task]))
        loop.run_until_complete(loop.shutdown_asyncgens())
        items.put(None)

    loop = asyncio.new_event_loop()
    task = loop.create_task(pump())
    thread = threading.Thread(target=run, name="crawlwise-crawl", daemon=True)
    thread.start()
    try:
        while offered := items.get():
            item, handled = offered
            yield item
            handled.set_result(None)
        task.result()
    finally:
        # At interpreter shutdown the thread is frozen, so joining it would hang.
        if not sys.is_finalizing():
            loop.call_soon_threadsafe(task.cancel)
            thread.join()
            loop.close()
