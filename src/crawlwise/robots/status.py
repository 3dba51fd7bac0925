"""What the HTTP status of robots.txt means to a reader."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum

UNREACHABLE = 0
"""The status of a fetch that got no answer."""


class Outcome(StrEnum):
    READ = "read"
    OPEN = "open"
    CLOSED = "closed"
    LATER = "later"
    """Everything is blocked for now, and the crawler will request robots.txt again."""


StatusPolicy = Mapping[str, Outcome]
"""The outcome for each status.

A key is an exact status ("403"), a class ("4xx") or "unreachable". "3xx" means a redirect that was
not followed.
"""


def status_key(policy: Mapping[str, object], status: int) -> str | None:
    """The key in `policy` that applies to `status`. An exact status wins over its class."""
    keys = (str(status), f"{status // 100}xx") if 200 <= status < 600 else ("unreachable",)
    return next((key for key in keys if key in policy), None)


def outcome(policy: StatusPolicy, status: int) -> Outcome:
    return policy[status_key(policy, status) or "unreachable"]


def status_policy(parent: StatusPolicy, changes: Mapping[str, str]) -> StatusPolicy:
    """`parent` with `changes` applied.

    A change to a class, such as "4xx", also removes the parent's exact statuses in that class.
    """
    kept = {key: value for key, value in parent.items() if f"{key[0]}xx" not in changes}
    return {**kept, **{key: Outcome(value) for key, value in changes.items()}}
