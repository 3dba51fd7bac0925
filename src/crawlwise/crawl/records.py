"""What a crawl reports: a record for each URL, and its progress."""

from __future__ import annotations

import builtins
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from enum import StrEnum
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import httpx2

from crawlwise.pages.links import Kind as Kind

if TYPE_CHECKING:
    from crawlwise.inspection.summary import Summary


class Reason(StrEnum):
    """What happened to a URL."""

    # The server answered, so the record has a status.
    FETCHED = "fetched"
    REDIRECT = "redirect"
    REDIRECT_LOOP = "redirect-loop"
    TOO_MANY_REDIRECTS = "too-many-redirects"
    BAD_REDIRECT = "bad-redirect"
    BAD_SITEMAP = "bad-sitemap"
    OTHER_TYPE = "other-type"
    # It was requested only if the signal that reserves it is in the reply.
    RESERVED = "reserved"
    # The URL was requested, but no complete answer came.
    NETWORK = "network"
    TIMEOUT = "timeout"
    BAD_ENCODING = "bad-encoding"
    # The URL was not requested, except that `try-later` may follow a 429 or 503.
    DISALLOWED = "disallowed"
    TRY_LATER = "try-later"
    DELAY_TOO_LONG = "delay-too-long"
    PRIVATE_ADDRESS = "private-address"
    NOFOLLOW = "nofollow"
    TOO_DEEP = "too-deep"
    TRAP = "trap"
    OFF_SITE = "off-site"
    EXCLUDED = "excluded"


NO_ANSWER = frozenset({Reason.NETWORK, Reason.TIMEOUT, Reason.BAD_ENCODING})


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """One URL that was fetched or refused. `reason` is a code, and `detail` explains it."""

    url: str
    status: int | None = None
    reason: Reason
    detail: str | None = None
    line: int | None = None
    """The line of robots.txt that refused the URL."""
    kind: Kind
    depth: int
    found_on: str | None = None
    location: str | None = None
    content_type: str | None = None
    bytes: int | None = None
    truncated: bool = False
    title: str | None = None
    directives: tuple[str, ...] = ()
    """Which of noindex, nofollow and noarchive the page asked of this crawler."""
    usage: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The site's "yes" or "no" to each use of the page, such as ai-train, where it gave one."""
    time: str | None = None
    """When the reply came or the URL was refused, in ISO 8601 and UTC."""
    robots_sha256: str | None = None
    """The hash of the robots.txt that was in force."""
    warc_file: str | None = None
    warc_offset: int | None = None
    # These three are set only if the crawl's `keep` names them. They are not part of the JSON.
    body: builtins.bytes | None = field(default=None, repr=False)
    headers: httpx2.Headers | None = field(default=None, repr=False, hash=False)
    links: tuple[str, ...] | None = field(default=None, repr=False)

    @property
    def requested(self) -> bool:
        return self.status is not None or self.reason in NO_ANSWER

    def to_json(self) -> dict[str, Any]:
        plain = dict(zip(_FIELDS, _values(self), strict=True))
        return plain | {
            "reason": str(self.reason),
            "kind": str(self.kind),
            "directives": list(self.directives),
            "usage": dict(self.usage),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Record:
        typed: dict[str, Any] = {
            "reason": Reason(data["reason"]),
            "kind": Kind(data["kind"]),
            "directives": tuple(data["directives"]),
        }
        return cls(**data | typed)


PARTS = ("body", "headers", "links")
_FIELDS = tuple(each.name for each in fields(Record) if each.name not in PARTS)
_values = attrgetter(*_FIELDS)


def timestamp(seconds: float) -> str:
    """A time since 1970, as a record and a WARC file both write it."""
    return (
        datetime.fromtimestamp(seconds, UTC).isoformat("T", "microseconds").replace("+00:00", "Z")
    )


def now() -> str:
    return timestamp(time.time())


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    """The progress of the whole crawl, including earlier runs that used the same state file."""

    requested: int
    waiting: int
    reasons: Mapping[Reason, int]
    seconds_left: float | None = None
    """An estimate for the URLs known so far, from each host's recent speed. None at first."""
    summary: Summary | None = None
    """What keeps pages from being indexed. It is set at the end of a crawl with `as_crawler`."""
    # The last three are set at the end of every run.
    errors: Mapping[int, int] = field(default_factory=dict)
    """How many of the fetched URLs have each status from 400 up."""
    to_retry: int = 0
    """How many URLs failed in a way that may pass. The next run tries them again."""
    retry_time: str | None = None
    """When the first pause ends, if a host has asked for one."""

    @property
    def refused(self) -> int:
        return sum(self.reasons.values()) - self.requested

    @property
    def reached_nothing(self) -> bool:
        """Whether no page was fetched because a site or its robots.txt could not be reached."""
        unreachable = NO_ANSWER | {Reason.TRY_LATER}
        reached = {Reason.FETCHED, Reason.OTHER_TYPE, Reason.RESERVED}
        return reached.isdisjoint(self.reasons) and not unreachable.isdisjoint(self.reasons)

    def to_json(self) -> dict[str, Any]:
        return {
            "requested": self.requested,
            "refused": self.refused,
            "waiting": self.waiting,
            "reasons": {str(reason): count for reason, count in self.reasons.items()},
            "seconds_left": self.seconds_left,
            "summary": self.summary and self.summary.to_json(),
            "errors": {str(status): count for status, count in self.errors.items()},
            "to_retry": self.to_retry,
            "retry_time": self.retry_time,
        }
