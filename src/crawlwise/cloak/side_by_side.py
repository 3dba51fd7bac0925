"""Two versions of a page, lined up and cut to what is worth showing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from crawlwise.cloak.compare import Lead, Mark
from crawlwise.cloak.results import Row, Versions
from crawlwise.cloak.rounds import Rounds, VisitLog
from crawlwise.cloak.view import Kind
from crawlwise.cloak.visitors import Pair

_TOP_ROWS = 20
_MOST_MARKED_ROWS = 300
_MOST_ALIGNED_LINES = 5_000  # lining up is quadratic at worst


def versions(rounds: Rounds, pair: Pair, found: Sequence[Lead]) -> Versions:
    left = _lines(rounds.records[pair.subject], [lead for lead in found if lead.added])
    right = _lines(rounds.records[pair.browser], [lead for lead in found if not lead.added])
    rows = _excerpt(list(_aligned(left, right)))
    return Versions(pair.subject.name, pair.browser.name, rows)


def _lines(record: VisitLog, found: Sequence[Lead]) -> list[Mark]:
    """Every item of the visitor's page. Those that only it got have spans."""
    view = record.tally.view or next(iter(record.refusals), None)
    if view is None:
        return []
    marks = [mark for lead in found for mark in lead.marks]
    if record.tally.view is None:
        marks = [Mark(item) for item in view.of(Kind.STATUS)]
    spans = {mark.item: mark.spans or ((0, len(mark.item.text)),) for mark in marks}
    shown = set(view.items)
    other_visits = [item for item in spans if item not in shown]
    return [Mark(item, spans.get(item, ())) for item in (*other_visits, *view.items)]


def _aligned(left: list[Mark], right: list[Mark]) -> Iterator[Row]:
    one, other = ([line.item for line in side[:_MOST_ALIGNED_LINES]] for side in (left, right))
    for _, start, end, other_start, other_end in SequenceMatcher(None, one, other).get_opcodes():
        yield from zip_longest(left[start:end], right[other_start:other_end])
    yield from zip_longest(left[_MOST_ALIGNED_LINES:], right[_MOST_ALIGNED_LINES:])


def _excerpt(rows: Sequence[Row]) -> tuple[Row | None, ...]:
    """The top of the page and the surroundings of each mark."""
    marked = [number for number, row in enumerate(rows) if any(it and it.spans for it in row)]
    near = {number + offset for number in marked[:_MOST_MARKED_ROWS] for offset in range(-2, 3)}
    kept: list[Row | None] = []
    for number, row in enumerate(rows):
        if number < _TOP_ROWS or number in near:
            kept.append(row)
        elif kept[-1] is not None:
            kept.append(None)
    return tuple(kept)
