"""The headers, cookies, limits and errors of a visit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import httpx2

from crawlwise.cloak.visitors import Visitor

MAX_BYTES = 5 * 2**20
MAX_HOPS = 10  # as many as Googlebot follows


class VisitError(Exception):
    """A visit gave nothing to compare. This error is always caught inside this package."""


class DisallowedError(VisitError):
    """robots.txt forbids this request, so asking again cannot help."""


class PostponedError(VisitError):
    """The host asked for a longer pause than we will wait, or its robots.txt is unavailable."""


@dataclass(frozen=True, slots=True)
class Session:
    """One person or crawler, with cookies of its own."""

    visitor: Visitor
    headers: Mapping[str, str]
    cookies: httpx2.Cookies = field(default_factory=httpx2.Cookies)
