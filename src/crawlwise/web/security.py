"""Lets only our own page, or a program that is not a browser, use the server."""

from __future__ import annotations

import re
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class SameOrigin:
    """Checks Host to stop DNS rebinding, and Origin to stop requests from other sites' pages."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app = app
        self._host = host.lower()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        reason = self._reason_to_refuse(scope) if scope["type"] == "http" else None
        app = JSONResponse({"error": reason}, 403) if reason else self._app
        await app(scope, receive, send_with_headers)

    def _reason_to_refuse(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not ((found := _HOST.fullmatch(host)) and self._is_ours(found[1] or found[2])):
            return "The Host header names another server. Use the address that `serve` printed."
        other_origin = headers.get("origin", f"http://{host}").lower() != f"http://{host}"
        other_site = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if other_origin or (other_site and scope["path"] != "/"):  # a link to the page is harmless
            return "Requests from another origin are refused."
        return None

    def _is_ours(self, name: str) -> bool:
        if is_loopback(name) or name == self._host:
            return True
        try:
            ip_address(name)  # DNS rebinding needs a name, so an IP address is safe
        except ValueError:
            return False
        return not is_loopback(self._host)
