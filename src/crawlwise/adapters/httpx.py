"""A polite transport for httpx and httpx2, sync and async.

client = httpx.Client(transport=PoliteTransport("FernBot"))
"""

from __future__ import annotations

import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import TYPE_CHECKING, Any

import httpx2

from crawlwise.net.http.connections import Connections
from crawlwise.net.http.stopwatch import Stopwatch
from crawlwise.net.policy import Policy, decisions_of
from crawlwise.net.policy.schedule import SLOW_DOWN
from crawlwise.net.steps import Closing, Step, Steps, arun, run

__all__ = ["PoliteTransport"]

_DEFAULT_AGENT = b"python-httpx"

if TYPE_CHECKING:
    # Any, so that type checkers accept the class in the clients of both httpx and httpx2.
    _Transport = Any
else:
    _Transport = Closing


class PoliteTransport(_Transport):  # type: ignore[misc]
    """Checks and paces each request, including each hop of a redirect.

    A refused request raises a `RefusedError`.

    `transport` sends all requests, including those for robots.txt, so set TLS options and proxies
    on it. Do not give the client `proxy` or `mounts`: they replace its transport, and so bypass the
    policy.
    """

    def __init__(self, policy: Policy | str, transport: Any = None) -> None:
        self._decisions = decisions_of(policy)
        self._transport = transport

    def handle_request(self, request: Any) -> Any:
        url = self._prepare(request)
        if self._decisions.can_send_now(url):
            return self._record_slow_down(url, self._transport.handle_request(request))
        return run(self._send_paced(url, request))

    async def handle_async_request(self, request: Any) -> Any:
        url = self._prepare(request)
        if self._decisions.can_send_now(url):
            return self._record_slow_down(url, await self._transport.handle_async_request(request))
        return await arun(self._send_paced(url, request))

    def close(self) -> None:
        if self._transport:
            self._transport.close()

    async def aclose(self) -> None:
        if self._transport:
            await self._transport.aclose()

    def _prepare(self, request: Any) -> str:
        """Give the request our User-Agent unless it has one of its own, and return its URL."""
        if self._transport is None:
            self._transport = Connections(package=_package_of(request))
        # `headers.get` would decode every header, which takes as long as checking the URL.
        for name, value in request.headers.raw:
            if name.lower() == b"user-agent" and not value.startswith(_DEFAULT_AGENT):
                break
        else:
            request.headers["User-Agent"] = self._decisions.user_agent or self._decisions.agent
        return str(request.url)

    def _send_paced(self, url: str, request: Any) -> Steps[Any]:
        inner, package = self._transport, _package_of(request)
        for_robots = inner if package is httpx2 else _Bridge(inner, package)
        route = self._decisions.route(for_robots, request.headers["user-agent"])
        watch = Stopwatch(self._decisions.clock.now)

        def send() -> Any:
            with watch.timing(request, is_async=False):
                return inner.handle_request(request)

        async def asend() -> Any:
            with watch.timing(request, is_async=True):
                return await inner.handle_async_request(request)

        return self._decisions.send(url, route, Step(send, asend), watch)

    def _record_slow_down(self, url: str, response: Any) -> Any:
        """Record a 429 or 503 that came on the fast path.

        The fast path is only taken with a schedule in memory, so this never blocks an event loop.
        """
        if response.status_code in SLOW_DOWN:
            run(self._decisions.record(url, response.status_code, response.headers))
        return response


def _package_of(request: Any) -> ModuleType:
    return httpx2 if isinstance(request, httpx2.Request) else sys.modules["httpx"]


class _Bridge(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    """Wraps an httpx transport for httpx2, which can decompress within a size limit."""

    def __init__(self, transport: Any, package: ModuleType) -> None:
        self._transport = transport
        self._package = package

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        with _as_httpx2_errors(self._package):
            return self._to_httpx2(self._transport.handle_request(self._to_httpx(request)))

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        with _as_httpx2_errors(self._package):
            return self._to_httpx2(
                await self._transport.handle_async_request(self._to_httpx(request))
            )

    def _to_httpx(self, request: httpx2.Request) -> Any:
        return self._package.Request(
            "GET", str(request.url), headers=request.headers.raw, extensions=request.extensions
        )

    def _to_httpx2(self, response: Any) -> httpx2.Response:
        return httpx2.Response(
            response.status_code,
            headers=response.headers.raw,
            stream=_RawBody(response, self._package),
            extensions=response.extensions,
        )


class _RawBody(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    def __init__(self, response: Any, package: ModuleType) -> None:
        self._response = response
        self._package = package

    def __iter__(self) -> Iterator[bytes]:
        with _as_httpx2_errors(self._package):
            yield from self._response.stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _as_httpx2_errors(self._package):
            async for chunk in self._response.stream:
                yield chunk

    def close(self) -> None:
        self._response.close()

    async def aclose(self) -> None:
        await self._response.aclose()


@contextmanager
def _as_httpx2_errors(package: ModuleType) -> Iterator[None]:
    try:
        yield
    except package.TimeoutException as error:
        raise httpx2.TimeoutException(str(error)) from error
    except (package.HTTPError, package.InvalidURL) as error:
        raise httpx2.TransportError(str(error)) from error
