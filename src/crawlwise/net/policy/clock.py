"""Time, as something that can be handed in."""

from __future__ import annotations

import asyncio
import time
from functools import partial

from crawlwise.net.steps import Step


class Clock:
    """The real clock. Subclass it to test long waits without waiting."""

    def now(self) -> float:
        """Seconds from any fixed start, never going back."""
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def asleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


def pause(clock: Clock, seconds: float) -> Step:
    seconds = min(seconds, 3600.0)  # callers look again; time.sleep overflows on huge values
    return Step(partial(clock.sleep, seconds), partial(clock.asleep, seconds))
