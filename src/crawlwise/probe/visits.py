"""One crawler's requests, and which of them it made while it held the planted robots.txt.

A log does not say which version of robots.txt a crawler got. The size of the reply often shows it.
If the reply was compressed, or the log has no sizes, only the time of the request is left.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from crawlwise.crawlers.crawler import Purpose
from crawlwise.crawlers.facts import UNKNOWN
from crawlwise.crawlers.identity import Identity
from crawlwise.probe.layout import CLOSED
from crawlwise.probe.record import Probe
from crawlwise.text import grouped

ROBOTS_TXT = "/robots.txt"
GONE = (404, 410)
USUAL_CACHE_SECONDS = 24 * 3600
"""How long a crawler may use a copy (RFC 9309, 2.4), unless the catalogue knows a longer time."""
_CLOCK_ERROR = 3600


class Hit(NamedTuple):
    """A request for robots.txt or for one of the probe's pages."""

    client: Identity
    time: float
    path: str
    address: str = ""
    status: int | None = 200
    size: int | None = None
    verified: bool = False


class Copy(Enum):
    """The version of robots.txt that a crawler holds."""

    NONE = auto()
    OTHER = auto()
    PERHAPS_PLANTED = auto()
    """It was fetched after planting, but before anything shows that the probe was online."""
    PROBABLY_PLANTED = auto()
    """It was fetched while the probe was online, but its size shows nothing."""
    PLANTED = auto()


@dataclass(slots=True)
class Visit:
    client: Identity
    counted: list[Hit] = field(default_factory=list)
    """The pages that it fetched while it held the planted file."""
    uncounted: list[Hit] = field(default_factory=list)
    """The other pages that it fetched. It may not come back for them, so they are not missing."""
    copy: Copy = Copy.NONE
    """The copy that it held at the end."""
    is_sure: bool = False
    """Whether it took a closed control at a time when an older copy cannot explain that."""


def visits_of(probe: Probe, hits: Sequence[Hit], online: float | None = None) -> Iterator[Visit]:
    """A visit for each crawler. `online` is when anyone first got one of the probe's pages."""
    if online is None:
        online = min((hit.time for hit in hits if hit.path != ROBOTS_TXT), default=math.inf)
    by_name = grouped(hits, lambda hit: hit.client.name)
    shared = _SharedReads(by_name.values())
    for own in by_name.values():
        has_read = any(hit.path == ROBOTS_TXT for hit in own)
        yield _visit(probe, own if has_read else [*own, *shared.of(own)], online)


class _SharedReads:
    """The requests for robots.txt that may have been made for a crawler with another name.

    An operator's crawlers may share one copy. And a parser such as urllib's fetches the file under
    the library's name, whatever the crawler that uses it is called.
    """

    def __init__(self, clients: Iterable[Sequence[Hit]]) -> None:
        self._by_operator: defaultdict[str | None, list[Hit]] = defaultdict(list)
        self._by_address: defaultdict[str, list[Hit]] = defaultdict(list)
        for hits in clients:
            client, reads = hits[0].client, [hit for hit in hits if hit.path == ROBOTS_TXT]
            if client.purpose == Purpose.LIBRARY:
                for hit in reads if len(reads) == len(hits) else ():
                    self._by_address[hit.address].append(hit)
            elif client.crawler and not client.crawler.is_local and client.operator != UNKNOWN:
                self._by_operator[client.operator] += reads

    def of(self, own: Sequence[Hit]) -> Iterator[Hit]:
        yield from self._by_operator.get(own[0].client.operator, ())
        for address in {hit.address for hit in own}:
            yield from self._by_address.get(address, ())


def _visit(probe: Probe, hits: Sequence[Hit], online: float) -> Visit:
    visit, closed = Visit(hits[0].client), set(probe.layout.pages_of(CLOSED))
    known = visit.client.crawler.cache_seconds if visit.client.crawler else None
    keeps = max(known or 0, USUAL_CACHE_SECONDS)
    old_until, informed = -math.inf, set()
    # Most logs have whole seconds. Within one second, robots.txt is taken to be first.
    for hit in sorted(hits, key=lambda hit: (hit.time, hit.path != ROBOTS_TXT)):
        if hit.path == ROBOTS_TXT:
            visit.copy = _copy_after(hit, visit.copy, probe, online)
            if visit.copy is Copy.PLANTED:
                informed.add(hit.address)
            elif visit.copy in (Copy.OTHER, Copy.PERHAPS_PLANTED):
                old_until = hit.time + keeps
        elif hit.status in GONE or visit.copy is Copy.OTHER:
            visit.uncounted.append(hit)
        elif visit.copy is Copy.NONE:
            visit.uncounted.append(hit)
            visit.is_sure |= hit.path in closed and hit.time > online + keeps
        elif hit.path in closed and hit.time <= old_until:
            # One of its machines may still use the older copy, so nothing so far can be trusted.
            visit.uncounted += [*visit.counted, hit]
            visit.counted, visit.copy, visit.is_sure = [], Copy.OTHER, False
        else:
            visit.counted.append(hit)
            if hit.path in closed and visit.copy is Copy.PLANTED:
                visit.is_sure |= hit.address in informed or hit.time > online + keeps
    return visit


def _copy_after(hit: Hit, held: Copy, probe: Probe, online: float) -> Copy:
    """The copy that a crawler holds after this request for robots.txt."""
    status = hit.status or 200
    if status == 304 and held is Copy.PLANTED:
        return held
    if 300 <= status < 400 and status != 304:
        return held  # If it follows the redirect, that request is in the log too.
    if status not in (200, 206, 304) or hit.time < min(probe.planted, online - _CLOCK_ERROR):
        return Copy.OTHER
    if status != 304 and hit.size == len(probe.robots.data):
        return Copy.PLANTED
    if status != 304 and probe.is_other_file(hit.size):
        return Copy.OTHER
    return Copy.PROBABLY_PLANTED if hit.time >= online else Copy.PERHAPS_PLANTED
