"""Stops a public site's links and redirects from leading a fetch into a private network."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import httpx2

from crawlwise.net.http.connections import Connections
from crawlwise.net.http.exchange import PrivateAddressError
from crawlwise.net.steps import Step, Steps, arun, run
from crawlwise.urls import web_url

__all__ = ["Guard", "PrivateAddressError", "Resolver", "is_public", "resolve"]

Resolver = Callable[[str], Sequence[str]]

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # Older Pythons treat most of it as global.


def is_public(address: str) -> bool:
    """Whether `address` is on the public internet. IPv4 inside IPv6 is judged as IPv4."""
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    if isinstance(ip, IPv6Address):
        wrapped = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if wrapped is None:
            return ip in _GLOBAL_UNICAST and ip.is_global
        ip = wrapped
    return ip.is_global and not ip.is_multicast and ip not in _PROTOCOL_ASSIGNMENTS


def resolve(host: str) -> list[str]:
    """The addresses that the system's resolver gives for `host`."""
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


class Guard(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    """A transport that connects only to public addresses, and never through a proxy.

    It resolves the host name itself and gives `transport` the address that it checked, so a second
    DNS answer cannot change where the request goes. The name is still sent in the Host header and
    in TLS.

    `trusted` holds URLs that the user typed. Their hosts (with the port, if one is written) may be
    private. A host loses that trust once it has resolved to public addresses only.
    """

    def __init__(
        self,
        transport: httpx2.BaseTransport | httpx2.AsyncBaseTransport | None = None,
        *,
        resolver: Resolver = resolve,
        trusted: Iterable[str] = (),
    ) -> None:
        self._transport: Any = transport or Connections(proxies=False)
        self._resolver = resolver
        self._trusted = {url.netloc for url in map(web_url, trusted) if url}

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        return run(self._send(request))

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        return await arun(self._send(request))

    def close(self) -> None:
        self._transport.close()

    async def aclose(self) -> None:
        await self._transport.aclose()

    def _send(self, request: httpx2.Request) -> Steps[httpx2.Response]:
        addresses = yield from self._addresses(request.url.raw_host.decode("ascii"))
        self._check(request.url, addresses)
        for address in addresses[:-1]:
            try:
                return (yield from self._send_to(address, request, len(addresses)))
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                continue
        return (yield from self._send_to(addresses[-1], request, len(addresses)))

    def _addresses(self, host: str) -> Steps[Sequence[str]]:
        try:
            return [str(ip_address(host))]
        except ValueError:
            look_up = partial(self._resolver, host)
        try:
            addresses: Sequence[str] = yield Step(look_up, partial(asyncio.to_thread, look_up))
        except (OSError, UnicodeError) as error:
            raise httpx2.ConnectError(f"{host} does not resolve: {error}") from error
        if not addresses:
            raise httpx2.ConnectError(f"{host} has no address")
        return addresses

    def _check(self, url: httpx2.URL, addresses: Sequence[str]) -> None:
        private = next((address for address in addresses if not is_public(address)), None)
        if private is None:
            self._trusted.discard(url.netloc)
        elif url.netloc not in self._trusted:
            where = "" if url.host == private else f" at {private}, which is"
            raise PrivateAddressError(f"{url.host} is{where} not a public address")

    def _send_to(self, address: str, request: httpx2.Request, tries: int) -> Steps[httpx2.Response]:
        timeouts = dict(request.extensions.get("timeout", {}))
        if timeouts.get("connect"):
            # Share the time, so that an address that does not answer leaves some for the next.
            timeouts["connect"] /= min(tries, 4)
        name = request.url.raw_host.decode("ascii")
        pinned = httpx2.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": name, "timeout": timeouts},
        )
        if request.url.scheme == "https" and not isinstance(self._transport, Connections):
            # Other transports pool connections by address. They would reuse a connection whose
            # certificate was checked for another host name.
            pinned.headers["Connection"] = "close"
        response: httpx2.Response = yield Step(
            lambda: self._transport.handle_request(pinned),
            lambda: self._transport.handle_async_request(pinned),
        )
        return response
