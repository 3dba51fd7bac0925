"""A polite adapter for requests.

session = PoliteSession("FernBot")
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import httpx2

from crawlwise.errors import InputError, needs_extra
from crawlwise.net.http.stopwatch import Stopwatch
from crawlwise.net.policy import Policy, decisions_of
from crawlwise.net.steps import Step, run

with needs_extra("requests", "The adapter for requests"):
    import requests
    import urllib3
    from requests.adapters import HTTPAdapter

__all__ = ["PoliteAdapter", "PoliteSession"]

_CHUNK = 2**16


class PoliteAdapter(HTTPAdapter):
    """Checks and paces each request, including each hop of a redirect.

    A refused request raises a `RefusedError`. robots.txt is fetched with the proxies and TLS
    options of the request that needs it.
    """

    def __init__(self, policy: Policy | str, **options: Any) -> None:
        if options.get("max_retries"):
            raise InputError(
                "`max_retries` would bypass the policy and resend requests unpaced. "
                "Retry in your own code instead, so that each attempt waits for its turn."
            )
        super().__init__(**options)
        self._decisions = decisions_of(policy)

    def send(  # type: ignore[override]
        self, request: requests.PreparedRequest, **options: Any
    ) -> requests.Response:
        user_agent = request.headers.get("User-Agent", "")
        user_agent = user_agent.decode("latin-1") if isinstance(user_agent, bytes) else user_agent
        if user_agent.startswith("python-requests"):
            user_agent = ""
        send: Callable[..., requests.Response] = partial(super().send, **options)
        route = self._decisions.route(_Bridge(send), user_agent)
        if not user_agent:
            request.headers["User-Agent"] = route.user_agent
        watch = Stopwatch(self._decisions.clock.now)

        def timed() -> requests.Response:
            watch.start()
            return send(request)

        response: requests.Response = run(
            self._decisions.send(
                str(request.url), route, Step(timed, partial(asyncio.to_thread, timed)), watch
            )
        )
        return response


class PoliteSession(requests.Session):
    """A session with a `PoliteAdapter` mounted for http and https."""

    def __init__(self, policy: Policy | str, **options: Any) -> None:
        super().__init__()
        adapter = PoliteAdapter(policy, **options)
        self.mount("http://", adapter)
        self.mount("https://", adapter)


class _Bridge(httpx2.BaseTransport):
    """Wraps the `send` of a plain HTTPAdapter as an httpx2 transport, to fetch robots.txt."""

    def __init__(self, send: Callable[..., requests.Response]) -> None:
        self._send = send

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        with _as_httpx2_errors():
            prepared = requests.Request("GET", str(request.url), dict(request.headers)).prepare()
            timeout = request.extensions["timeout"]["read"]
            response = self._send(prepared, stream=True, timeout=timeout)
        fields = [
            (name.encode("latin-1"), value.encode("latin-1"))
            for name, value in response.raw.headers.items()
        ]
        return httpx2.Response(response.status_code, headers=fields, stream=_RawBody(response))


class _RawBody(httpx2.SyncByteStream):
    def __init__(self, response: requests.Response) -> None:
        self._response = response

    def __iter__(self) -> Iterator[bytes]:
        with _as_httpx2_errors():
            while chunk := self._response.raw.read1(_CHUNK, decode_content=False):
                yield chunk

    def close(self) -> None:
        self._response.close()


@contextmanager
def _as_httpx2_errors() -> Iterator[None]:
    try:
        yield
    except (requests.Timeout, urllib3.exceptions.TimeoutError) as error:
        raise httpx2.TimeoutException(str(error)) from error
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise httpx2.TransportError(str(error)) from error
