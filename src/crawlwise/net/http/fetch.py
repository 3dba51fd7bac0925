"""A GET that is bounded in hops, bytes and time, and never raises for a site's fault."""

from __future__ import annotations

import base64
import inspect
import time
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NotRequired, TypedDict, Unpack

import httpx2

from crawlwise._version import __version__
from crawlwise.errors import InputError
from crawlwise.net.http.connections import Connections
from crawlwise.net.http.exchange import Exchange, Fault
from crawlwise.net.http.stopwatch import Stopwatch
from crawlwise.net.steps import Step, Steps, arun, run
from crawlwise.urls import origin_of, web_url

__all__ = ["USER_AGENT", "Fault", "Fetched", "Hop", "afetch", "fetch"]

USER_AGENT = f"Crawlwise/{__version__}"
TIMEOUT = 30.0
MAX_BYTES = 10 * 2**20
MAX_REDIRECTS = 5  # RFC 9309, 2.3.1.2
_CREDENTIALS = ("authorization", "cookie")


@dataclass(frozen=True, slots=True)
class Hop:
    """A reply that redirected. `location` is absolute."""

    url: str
    status: int
    location: str

    def to_json(self) -> dict[str, Any]:
        return {"url": self.url, "status": self.status, "location": self.location}


@dataclass(frozen=True, slots=True, kw_only=True)
class Fetched:
    """What came back. `error` says in words what `fault` says as a code.

    `status` is 0 when no whole reply came, so that half a body is never taken for a page. When
    a redirect was not followed it is that redirect's status, and the redirect ends `hops`.
    A body cut at `max_bytes` is `truncated`, which is no fault.
    """

    url: str
    final_url: str
    status: int = 0
    headers: httpx2.Headers = field(default_factory=httpx2.Headers)
    body: bytes = field(default=b"", repr=False)
    truncated: bool = False
    hops: tuple[Hop, ...] = ()
    fault: Fault | None = None
    error: str | None = None

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def to_json(self) -> dict[str, Any]:
        return {
            "url": self.url,
            "final_url": self.final_url,
            "status": self.status,
            "bytes": len(self.body),
            "truncated": self.truncated,
            "hops": [hop.to_json() for hop in self.hops],
            "fault": self.fault,
            "error": self.error,
        }


class Limits(TypedDict):
    """The keywords of `Policy.fetch`; `fetching` has the defaults."""

    user_agent: NotRequired[str]
    headers: NotRequired[Mapping[str, str] | None]
    timeout: NotRequired[float]
    max_bytes: NotRequired[int]
    max_redirects: NotRequired[int]


class Options(Limits):
    """The keywords of `fetch` and `afetch`."""

    before_hop: NotRequired[Callable[[str], object] | None]
    after_hop: NotRequired[Callable[[str, int, httpx2.Headers], object] | None]


def fetch(
    url: str, *, transport: httpx2.BaseTransport | None = None, **options: Unpack[Options]
) -> Fetched:
    """GET `url`. Hand in a `Connections` or a `Guard` as `transport` to reuse connections.

    `timeout` is for all hops together, without the time spent in hooks. `max_bytes` counts
    decompressed bytes. `before_hop(url)` runs before each request and may wait, or raise to end
    the fetch. `after_hop(url, status, headers)` runs after each, with status 0 if none came.
    """
    with ExitStack() as stack:
        return run(fetching(url, transport or stack.enter_context(Connections()), **options))


async def afetch(
    url: str, *, transport: httpx2.AsyncBaseTransport | None = None, **options: Unpack[Options]
) -> Fetched:
    """`fetch` for asyncio. The hooks may be plain or `async` functions."""
    async with AsyncExitStack() as stack:
        transport = transport or await stack.enter_async_context(Connections())
        return await arun(fetching(url, transport, **options))


def fetching(
    url: str,
    transport: Any,
    *,
    user_agent: str = USER_AGENT,
    headers: Mapping[str, str] | None = None,
    timeout: float = TIMEOUT,
    max_bytes: int = MAX_BYTES,
    max_redirects: int = MAX_REDIRECTS,
    before_hop: Callable[[str], object] | None = None,
    after_hop: Callable[[str, int, httpx2.Headers], object] | None = None,
    watch: Stopwatch | None = None,
) -> Steps[Fetched]:
    """The steps of a fetch. A hook may return `Steps` of its own."""
    fields = _fields(user_agent, headers or {})
    target = web_url(url)
    if target is None:
        return Fetched(url=url, final_url=url, fault=Fault.BAD_URL, error="not an http(s) URL")
    hops: list[Hop] = []
    while True:
        here = str(target.copy_with(userinfo=b"") if target.userinfo else target)
        yield from _hook(before_hop, here)
        exchange = Exchange(_request(target, fields), timeout, max_bytes, watch)
        started = time.monotonic()
        yield Step(partial(exchange.run, transport), partial(exchange.arun, transport))
        timeout -= time.monotonic() - started
        yield from _hook(after_hop, here, exchange.status, exchange.headers)

        result = partial(Fetched, url=url, final_url=here, headers=exchange.headers)
        if exchange.fault:
            return result(hops=tuple(hops), fault=exchange.fault, error=exchange.error)
        result = partial(result, status=exchange.status)
        if exchange.location is None:
            return result(hops=tuple(hops), body=bytes(exchange.body), truncated=exchange.truncated)
        following = web_url(exchange.location, target)
        if following is None:
            error = f"a redirect to {exchange.location[:200]!r}, which is not an http(s) URL"
            return result(hops=tuple(hops), fault=Fault.BAD_REDIRECT, error=error)
        hops.append(Hop(here, exchange.status, str(following.copy_with(userinfo=b""))))
        if len(hops) > max_redirects:
            error = f"more than {max_redirects} redirects"
            return result(hops=tuple(hops), fault=Fault.TOO_MANY_REDIRECTS, error=error)
        if origin_of(str(following)) != origin_of(here):
            for name in _CREDENTIALS:
                fields.pop(name, None)
        target = following


def check_header(name: str, value: str) -> str:
    """`value`, if it can be sent as a header."""
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{value!r} cannot be sent as {name}: use printable ASCII on one line.")
    return value.strip()


def _fields(user_agent: str, headers: Mapping[str, str]) -> httpx2.Headers:
    fields = httpx2.Headers({"Accept": "*/*", "Accept-Encoding": "gzip, deflate"})
    for name, value in {"User-Agent": user_agent, **headers}.items():
        fields[name] = check_header(name, value)
    return fields


def _request(url: httpx2.URL, fields: httpx2.Headers) -> httpx2.Request:
    request = httpx2.Request("GET", url, headers=fields)
    if url.userinfo:
        secret = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
        request.headers.setdefault("Authorization", f"Basic {secret}")
    return request


def _hook(hook: Callable[..., Any] | None, *arguments: object) -> Steps[None]:
    result = hook(*arguments) if hook else None
    if inspect.isgenerator(result):
        yield from result
    elif inspect.isawaitable(result):
        yield Step(_needs_asyncio, lambda: result)


def _needs_asyncio() -> None:
    raise TypeError("An async hook needs afetch(), not fetch().")
