"""Aligns two versions of a page, and keeps the rows that are worth showing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from crawlwise.cloak.compare import Candidate, Excerpt
from crawlwise.cloak.results import Row, Versions
from crawlwise.cloak.rounds import Rounds, VisitLog
from crawlwise.cloak.view import Kind
from crawlwise.cloak.visitors import Pair

_TOP_ROWS = 20
_MAX_MARKED_ROWS = 300
_MAX_ALIGNED_LINES = 5_000  # aligning takes quadratic time in the worst case


def versions(rounds: Rounds, pair: Pair, found: Sequence[Candidate]) -> Versions:
    left = _lines(
        rounds.records[pair.subject], [candidate for candidate in found if candidate.added]
    )
    right = _lines(
        rounds.records[pair.browser], [candidate for candidate in found if not candidate.added]
    )
    rows = _rows_to_show(list(_aligned(left, right)))
    return Versions(pair.subject.name, pair.browser.name, rows)


def _lines(record: VisitLog, found: Sequence[Candidate]) -> list[Excerpt]:
    """Every item of the visitor's page. The items that only this visitor got have spans."""
    view = record.seen.view or next(iter(record.refusals), None)
    if view is None:
        return []
    excerpts = [excerpt for candidate in found for excerpt in candidate.excerpts]
    if record.seen.view is None:
        excerpts = [Excerpt(item) for item in view.of(Kind.STATUS)]
    spans = {excerpt.item: excerpt.spans or ((0, len(excerpt.item.text)),) for excerpt in excerpts}
    shown = set(view.items)
    other_visits = [item for item in spans if item not in shown]
    return [Excerpt(item, spans.get(item, ())) for item in (*other_visits, *view.items)]


def _aligned(left: list[Excerpt], right: list[Excerpt]) -> Iterator[Row]:
    one, other = ([line.item for line in side[:_MAX_ALIGNED_LINES]] for side in (left, right))
    for _, start, end, other_start, other_end in SequenceMatcher(None, one, other).get_opcodes():
        yield from zip_longest(left[start:end], right[other_start:other_end])
    yield from zip_longest(left[_MAX_ALIGNED_LINES:], right[_MAX_ALIGNED_LINES:])


def _rows_to_show(rows: Sequence[Row]) -> tuple[Row | None, ...]:
    """The first rows, and the rows around each marked one. A None marks omitted rows."""
    marked = [number for number, row in enumerate(rows) if any(it and it.spans for it in row)]
    near = {number + offset for number in marked[:_MAX_MARKED_ROWS] for offset in range(-2, 3)}
    kept: list[Row | None] = []
    for number, row in enumerate(rows):
        if number < _TOP_ROWS or number in near:
            kept.append(row)
        elif kept[-1] is not None:
            kept.append(None)
    return tuple(kept)
