"""When a host may next be asked. Pure functions, so that memory and Redis follow one logic."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

SLOW_DOWN = frozenset({429, 503})
MAX_BACK_OFF = 300.0
MAX_RETRY_AFTER = 7 * 86400.0
REPLY_GRACE = 5.0  # how much longer than the delay an unanswered request holds its host
_STRIKE_MEMORY = 600.0
_SLOW_REPLY = 0.05  # up to this, a lag or a delay is within the noise of a busy machine
_JITTER = 0.02
_SECONDS = re.compile(r"[0-9]+(\.[0-9]+)?")


class Wait(NamedTuple):
    """Time until the host is ready, and how much of it is a pause after a 429 or 503."""

    seconds: float = 0.0
    paused: float = 0.0


@dataclass(frozen=True, slots=True)
class Schedule:
    """One host's state. Times are on the store's clock.

    A server sees a request at some moment between its sending and its reply. So the delay counts
    from the reply, and no slow handshake or busy client can shorten the gap that the server sees.
    Only the `lag` that two replies in a row have shown is taken for the server's own, and counts
    towards the delay.
    """

    last: float = -math.inf
    delay: float = 0.0
    held_until: float = -math.inf
    paused_until: float = -math.inf
    strikes: int = 0
    lag: float = 0.0

    @property
    def expires_at(self) -> float:
        """When forgetting this state can no longer make a request early, nor a reply count late."""
        remembered = self.paused_until + (_STRIKE_MEMORY if self.strikes else 0.0)
        grace = REPLY_GRACE if self.delay else 0.0
        return max(self.last + self.delay + grace, remembered)

    def wait(self, now: float, delay: float = 0.0) -> Wait:
        delay = max(delay, self.delay)
        paused = max(self.paused_until - now, 0.0)
        # The reply that a held host waits for could come now, but no sooner.
        held = min(max(delay - self.lag, min(delay, _JITTER)), self.held_until - now)
        return Wait(max(self.last + delay - now, held, paused), paused)

    def take(self, now: float, delay: float, hold: bool) -> tuple[Schedule, Wait]:
        """Take the turn if it has come. With `hold`, keep the host until the reply is noted."""
        wait = self.wait(now, delay)
        if wait.seconds > 0 or not (delay or self.delay):
            return self, wait
        held_until = now + delay + REPLY_GRACE if hold else -math.inf
        return Schedule(now, delay, held_until, self.paused_until, self.strikes, self.lag), wait

    def note(
        self, now: float, delay: float, status: int, asked: float | None, lag: float | None = 0.0
    ) -> Schedule:
        """Count a reply. `asked` is its Retry-After; status 0 means that no reply came.

        `lag` is how long ago its request was sent, or None to go by the turn.
        """
        delay = max(delay, self.delay)
        slow_down = status in SLOW_DOWN
        if not (delay or slow_down or self.strikes):
            return self
        lag = self._since_turn(now) if lag is None else lag
        lag = lag if status and min(lag, delay) > _SLOW_REPLY else 0.0
        seen = max(now - max(min(lag, self.lag) - _JITTER, 0.0), self.last)
        noted = Schedule(seen, delay, -math.inf, self.paused_until, self.strikes, lag)
        # Replies during a pause answer requests from before it, and say nothing new.
        news = now >= self.paused_until
        if not slow_down:
            return replace(noted, strikes=0) if news and 0 < status < 500 else noted
        strikes = min(self.strikes + news, 20)
        pause = asked or min(max(delay, 0.5) * 2**strikes, MAX_BACK_OFF)
        return replace(noted, strikes=strikes, paused_until=max(self.paused_until, now + pause))

    def _since_turn(self, now: float) -> float:
        """Whoever holds a host may send late, so that turn says nothing of the lag."""
        return now - self.last if self.held_until < self.last else 0.0


def retry_after(headers: Mapping[Any, Any]) -> float | None:
    """The seconds that Retry-After asks for (RFC 9110, 10.2.3), or None if it is unusable.

    A date is measured from the reply's own Date, since the server's clock may differ from ours.
    """
    fields = {_text(name).lower(): _text(value).strip() for name, value in headers.items()}
    value = fields.get("retry-after", "")
    if number := _SECONDS.fullmatch(value.partition(",")[0].strip()):
        return min(float(number[0]), MAX_RETRY_AFTER)
    until = _date(value)
    if until is None:
        return None
    sent = _date(fields.get("date", "")) or datetime.now(UTC)
    return min(max((until - sent).total_seconds(), 0.0), MAX_RETRY_AFTER)


def _text(value: object) -> str:
    if isinstance(value, list):  # Scrapy keeps each field as a list
        value = value[0] if value else ""
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError, IndexError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
