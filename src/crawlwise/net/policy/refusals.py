"""The errors that a policy raises when it does not let a request be sent."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from crawlwise.errors import CrawlwiseError

if TYPE_CHECKING:
    from crawlwise.robots.verdict import Verdict


class RefusedError(CrawlwiseError):
    """The request for `url` was not sent. `verdict` is what the rules say about that URL."""

    reason: ClassVar[str]

    def __init__(self, message: str, url: str, verdict: Verdict) -> None:
        super().__init__(message)
        self.url = url
        self.verdict = verdict

    def __reduce__(self) -> tuple[Any, ...]:
        """Support pickling, so that a worker process can return this error."""
        return type(self), (str(self), self.url, self.verdict), self.__dict__

    def to_json(self) -> dict[str, Any]:
        return {
            "url": self.url,
            "reason": self.reason,
            "message": str(self),
            "verdict": self.verdict.to_json(),
        }


class ForbiddenError(RefusedError):
    """robots.txt disallows the URL."""

    reason = "forbidden"


class TryLaterError(RefusedError):
    """robots.txt cannot be read for now, or the host asked for a long pause.

    `retry_at` is on the policy's clock, like `Policy.ready_at`.
    """

    reason = "try-later"

    def __init__(self, message: str, url: str, verdict: Verdict, retry_at: float = 0.0) -> None:
        super().__init__(message, url, verdict)
        self.retry_at = retry_at


class DelayTooLongError(RefusedError):
    """The host asks for a delay above `max_delay`, and `over_max` is "skip"."""

    reason = "delay-too-long"


class StoreError(CrawlwiseError):
    """The store of schedules cannot be used, so no request may be sent."""
