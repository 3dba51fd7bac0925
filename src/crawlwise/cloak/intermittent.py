"""What a crawler or a search visitor gets on some visits only, and no plain browser ever does.

Visits are interleaved, so an honest variant goes to either side by the toss of a coin. One that
went to the same side ten times running is no variant.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from crawlwise.cloak.compare import Lead, Mark, Tally, Thresholds, grave_additions
from crawlwise.cloak.view import PROSE, Kind

_DEPARTURES = 4
_CONTENT = PROSE | {Kind.ROBOTS, Kind.CANONICAL, Kind.LINKS}


@dataclass(frozen=True, slots=True)
class Sides:
    """`peers` are `subject` on every device, and `browsers` all the plain ones."""

    subject: Tally
    browser: Tally
    peers: Sequence[Tally]
    browsers: Sequence[Tally]


def intermittent_leads(sides: Sides, found: Sequence[Lead], limits: Thresholds) -> Iterator[Lead]:
    """For the kinds in which `found` has nothing that the subject got on every visit."""
    if not any(lead.kind is Kind.REDIRECT and lead.added for lead in found):
        yield from _strays(sides)
    for kind in Kind:
        explained = any(lead.kind is kind and lead.added and lead.grave for lead in found)
        if kind in _CONTENT and not explained:
            yield from _recurring(kind, sides, limits)


def _strays(sides: Sides) -> Iterator[Lead]:
    """Redirects off the site, wherever they lead."""
    if sides.subject.departures and not any(each.departures for each in sides.browsers):
        marks = tuple(map(Mark, sides.subject.departures))
        yield Lead(Kind.REDIRECT, True, marks, grave=len(marks) >= _DEPARTURES, sometimes=True)


def _recurring(kind: Kind, sides: Sides, limits: Thresholds) -> Iterator[Lead]:
    subject, browser = sides.subject, sides.browser
    if not (subject.view and browser.view and browser.view.status):
        return
    unseen = set(subject.times[kind]).difference(*(each.ever[kind] for each in sides.browsers))
    times = Counter({key: sum(peer.times[kind][key] for peer in sides.peers) for key in unseen})
    steady = browser.is_steady(kind)
    enough = limits.needed(steady)
    promising = _promising(sum(peer.visits for peer in sides.peers), steady)
    for least in (enough, promising):
        own = [key for key in subject.sources[kind] if times[key] >= least]
        items = tuple(dict.fromkeys(subject.sources[kind][key] for key in own))
        view = replace(subject.view, items=items)
        if marks := grave_additions(kind, view, set(own), browser, limits):
            yield Lead(kind, True, marks, grave=least == enough, sometimes=True)
            return


def _promising(visits: int, steady: bool) -> int:
    """How often a thing must have come to be worth more visits.

    On a page that changes anyway, some headline is always new to the browsers.
    """
    return max(visits // 5, 1) if steady else max(visits // 2, 3)
