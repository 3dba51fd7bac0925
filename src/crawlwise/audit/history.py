"""The versions of robots.txt, and which of them a crawler can be held to at a given time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from crawlwise.dates import iso
from crawlwise.robots.file import RobotsFile

ALWAYS = float("-inf")


@dataclass(frozen=True, slots=True)
class Version:
    name: str
    robots: RobotsFile
    since: float = ALWAYS
    host: str | None = None
    """The site that it was fetched from."""

    def to_json(self) -> dict[str, object]:
        return {"name": self.name, "since": None if self.since == ALWAYS else iso(self.since)}


@dataclass(frozen=True, slots=True)
class Span:
    """A time in which one version is in force, and the crawler may still hold `cached` ones.

    A None among them stands for the unknown file before the first version.
    """

    start: float
    stop: float
    version: int
    cached: tuple[int | None, ...]


def spans(versions: Sequence[Version], grace: float, first: float, last: float) -> list[Span]:
    """The spans that touch the time from `first` to `last`, given a crawler's cache time."""
    starts = [version.since for version in versions]
    ends = [*starts[1:], float("inf")]
    edges = sorted({*starts, *(start + grace for start in starts), float("inf")})
    found = []
    for start, stop in pairwise(edges):
        if start <= last and stop > first:
            held = [n for n, since in enumerate(starts) if since <= start < ends[n] + grace]
            unknown = [None] if start < starts[0] + grace else []
            found.append(Span(start, stop, held[-1], (*unknown, *held[:-1])))
    return found
