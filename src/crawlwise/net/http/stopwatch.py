"""How long a server took to answer, without the time that we took to connect and to send."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_SENT = "receive_response_headers.started"


class Stopwatch:
    """Listens to the `trace` extension of httpx. A transport that has none shows no lag."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._sent_at: float | None = None

    @property
    def lag(self) -> float:
        """The seconds since the last request went out on the wire."""
        return 0.0 if self._sent_at is None else self._now() - self._sent_at

    def start(self) -> None:
        """For a client that has no trace."""
        self._sent_at = self._now()

    @contextmanager
    def timing(self, request: Any, *, is_async: bool) -> Iterator[None]:
        """Time `request`, which is sent within the block. A trace of its own still runs."""
        extensions = request.extensions
        own = extensions.get("trace")

        def trace(event: str, info: dict[str, Any]) -> Any:
            if event.endswith(_SENT):
                self.start()
            return own(event, info) if own else None

        async def atrace(event: str, info: dict[str, Any]) -> None:
            if pending := trace(event, info):
                await pending

        self._sent_at = None
        request.extensions = {**extensions, "trace": atrace if is_async else trace}
        try:
            yield
        finally:
            request.extensions = extensions
