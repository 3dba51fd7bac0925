"""Parses IP addresses, and the lists of networks that crawlers' operators publish."""

from __future__ import annotations

import html
import ipaddress
import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from crawlwise.errors import InputError

LIST_LIMIT = 16 * 2**20

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_WITH_PORT = re.compile(r"([\d.]+):\d+|\[(.*)\](?::\d+)?")
_ADDRESS = r"[0-9A-Fa-f]{0,4}[:.][0-9A-Fa-f:.]{1,44}"
# A network, perhaps with a mask in place of its length; or a first and a last address.
_ENTRY = re.compile(
    rf"(?<![\w.:/-])({_ADDRESS})"
    rf"(?:(/[\d.]+| 255\.[\d.]+)|[ \t]*[-–][ \t]*({_ADDRESS}))?(?![\w.:/*-])"
)
_MEANT_AS_NETWORK = re.compile(r"(?:\d+\.){3}\d.*|[\d.]+\.\d+/.*|.*::.*/\d+")
_SHORTHAND = re.compile(r"(?<![\w.])\d+\.\d+\.(?:\d+\.)?(?:[*x]|\d+-\d+(?![\w.:]))[\w.*]*")


@lru_cache(maxsize=1 << 16)
def parse_address(text: str) -> Address | None:
    """The address in `text`, which may have a port or be IPv4 mapped into IPv6."""
    text = text.strip()
    if found := _WITH_PORT.fullmatch(text):
        text = found[1] or found[2]
    try:
        address = ipaddress.ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


class AddressSet:
    """A set of IPv4 and IPv6 networks. A look-up is a binary search."""

    def __init__(self, networks: Iterable[Network | str] = ()) -> None:
        self.networks = tuple(ipaddress.ip_network(each, strict=False) for each in networks)
        self._starts: list[tuple[int, int]] = []
        self._ends: list[tuple[int, int]] = []
        for network in sorted(self.networks, key=lambda each: _sort_key(each[0])):
            start, end = _sort_key(network[0]), _sort_key(network[-1])
            if self._ends and start <= self._ends[-1]:
                self._ends[-1] = max(end, self._ends[-1])
            else:
                self._starts.append(start)
                self._ends.append(end)

    def __contains__(self, address: Address | None) -> bool:
        if address is None:
            return False
        key = _sort_key(address)
        index = bisect_right(self._starts, key) - 1
        return index >= 0 and key <= self._ends[index]

    def __len__(self) -> int:
        return len(self.networks)


def _sort_key(address: Address) -> tuple[int, int]:
    return address.version, int(address)


@dataclass(frozen=True, slots=True)
class RangeList:
    """An address list, and when it was obtained (in seconds since 1970) if that is known.

    The date never comes from a list's own `creationTime`, which operators leave unchanged while
    the entries change.
    """

    source: str
    addresses: AddressSet
    obtained: float | None
    warnings: tuple[str, ...] = ()
    """The warnings from reading the file."""


def parse_ranges(text: str, name: str) -> AddressSet:
    """Every address and network in `text`.

    Operators publish JSON in several shapes, JSON inside a web page, and plain lists. In all of
    these, only the entries look like addresses, so the text is searched instead of parsed.
    """
    text = html.unescape(text).replace("\\/", "/").strip()
    if text.startswith(("{", "[")) and any(text.count(a) != text.count(b) for a, b in ("{}", "[]")):
        raise InputError(f"{name} is cut off, and half a list would make real crawlers look fake.")
    if text.startswith("<"):
        # In a web page, read only quoted text, as JSON has. Other text may be an error message.
        text = " ".join(re.findall(r'"([0-9A-Fa-f:./]+)"', text))
    # A comment ends at a quote, because JSON on one line may have a # within a string.
    text = re.sub(r'(?m)^[ \t]*#.*|\s#[^"\n]*', " ", text)
    if shorthand := _SHORTHAND.search(text):
        raise _not_a_network(name, shorthand[0])
    entries = (each for entry in _ENTRY.finditer(text) for each in _networks(entry, name))
    if not (networks := [each for each in entries if not each[0].is_unspecified]):
        raise InputError(
            f"{name} holds no addresses. Give the operator's JSON, or one address per line."
        )
    return AddressSet(networks)


def _networks(entry: re.Match[str], name: str) -> list[Network]:
    """The networks of one entry, or none if it only looks a little like an address.

    A malformed network raises an error, because skipping it would make a real crawler look fake.
    """
    first, mask, last = entry.groups("")
    try:
        if last:
            ends = ipaddress.ip_address(first), ipaddress.ip_address(last)
            return list(ipaddress.summarize_address_range(*ends))
        return [ipaddress.ip_network(first + mask.replace(" ", "/"), strict=False)]
    except (ValueError, TypeError):
        if _MEANT_AS_NETWORK.fullmatch(entry[0]):
            raise _not_a_network(name, entry[0]) from None
        return []


def _not_a_network(name: str, text: str) -> InputError:
    return InputError(f"{name} holds {text}, which is not a network. Write it as 192.0.2.0/24.")
