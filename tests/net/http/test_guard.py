"""The guard on a handed-in resolver and transport: no connection is made."""

import asyncio

import httpx2
import pytest

from crawlwise.net.http.fetch import Fault, afetch, fetch
from crawlwise.net.http.guard import Guard, is_public

PUBLIC = "93.184.216.34"


class World:
    """A resolver and a transport that only take notes."""

    def __init__(self, names, reply=lambda request: httpx2.Response(200, text="ok")):
        self.names, self.reply, self.sent = names, reply, []

    def guard(self, **options):
        return Guard(httpx2.MockTransport(self._handle), resolver=self._resolve, **options)

    def _resolve(self, host):
        if host not in self.names:
            raise OSError("no such name")
        return self.names[host]

    def _handle(self, request):
        self.sent.append(request)
        return self.reply(request)


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("0.0.0.0", "224.0.0.1", "255.255.255.255", "192.0.0.100", "not an address"),
        *("::", "::1", "fe80::1", "fd00::1", "fec0::1", "ff0e::1", "::10.0.0.1"),
        *("::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "64:ff9b:1::1"),
    ],
)
def test_private_addresses(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", [PUBLIC, f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}", "2606::1"])
def test_public_addresses(address):
    assert is_public(address)


def test_the_checked_address_is_the_one_connected_to():
    world = World({"site.example": [PUBLIC]})
    fetched = fetch("https://site.example:8443/a?b", transport=world.guard())
    (request,) = world.sent
    assert str(request.url) == f"https://{PUBLIC}:8443/a?b"
    assert request.headers["host"] == "site.example:8443"
    assert request.extensions["sni_hostname"] == "site.example"
    assert (fetched.final_url, fetched.body) == ("https://site.example:8443/a?b", b"ok")


@pytest.mark.parametrize("target", ["inner.example", "mixed.example", "10.0.0.5", "[fd00::5]"])
@pytest.mark.parametrize("get", [fetch, lambda *a, **k: asyncio.run(afetch(*a, **k))])
def test_a_redirect_never_leads_to_a_private_address(target, get):
    world = World(
        {
            "site.example": [PUBLIC],
            "inner.example": ["10.0.0.5"],
            "mixed.example": [PUBLIC, "10.0.0.5"],
        },
        lambda request: httpx2.Response(302, headers={"Location": f"http://{target}/"}),
    )
    fetched = get("http://site.example/", transport=world.guard())
    assert (fetched.status, fetched.fault) == (0, Fault.PRIVATE_ADDRESS)
    assert len(world.sent) == 1


def test_a_typed_host_may_be_private_on_its_own_port_only():
    guard = World({"dev.example": ["10.0.0.5"]}).guard(trusted=["http://dev.example:8000/a"])
    assert fetch("http://dev.example:8000/b", transport=guard).ok
    assert fetch("http://dev.example:9000/", transport=guard).fault is Fault.PRIVATE_ADDRESS


def test_a_typed_host_that_was_public_cannot_turn_private():
    world = World({"site.example": [PUBLIC]})
    guard = world.guard(trusted=["http://site.example/"])
    assert fetch("http://site.example/", transport=guard).ok
    world.names["site.example"] = ["10.0.0.5"]
    assert fetch("http://site.example/", transport=guard).fault is Fault.PRIVATE_ADDRESS


def test_a_dead_address_gives_way_to_the_next():
    def reply(request):
        if request.url.host != PUBLIC:
            raise httpx2.ConnectError("no route")
        return httpx2.Response(200)

    world = World({"site.example": ["2606::1", PUBLIC]}, reply)
    assert fetch("http://site.example/", transport=world.guard()).ok


def test_a_name_that_does_not_resolve_is_a_network_fault():
    fetched = fetch("http://gone.example/", transport=World({}).guard())
    assert fetched.fault is Fault.NETWORK
    assert "gone.example does not resolve" in fetched.error
