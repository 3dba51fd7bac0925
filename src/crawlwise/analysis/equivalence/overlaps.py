"""The most general paths that two patterns both match.

Such a path has `GAP` wherever both patterns have a wildcard. No rule holds that character, so a
third rule that matches the path covers each gap with a wildcard of its own, and matches whatever
fills it. Judging these few paths therefore judges all that the two patterns share.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crawlwise.robots.matcher import Glob

GAP = "·"
"""Patterns are ASCII once spelt."""


class BudgetSpentError(Exception):
    """The search was cut short, so nothing is proved."""


@dataclass(slots=True)
class Budget:
    """Steps left. Work is counted, not timed, so an answer is the same on every machine."""

    steps: int

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise BudgetSpentError


def shapes(pattern: str) -> list[str]:
    """`pattern` as wildcard strings that match a whole path and start, as paths do, with `/`."""
    shape = pattern[:-1] if pattern.endswith("$") else f"{pattern}*"
    if "**" in shape:
        shape = re.sub(r"\*+", "*", shape)
    if shape.startswith("/"):
        return [shape]
    if not shape.startswith("*"):
        return []
    return [f"/{shape}", shape[1:]] if shape.startswith("*/") else [f"/{shape}"]


def most_general(shape: str) -> str:
    return shape.replace("*", GAP)


def overlaps(left: str, right: str, budget: Budget) -> Iterator[str]:
    """Every interleaving and overlap of two shapes' literal pieces, lazily, the plainest first."""
    ends = sorted((left.rpartition("*")[2], right.rpartition("*")[2]), key=len)
    if not ends[1].endswith(ends[0]):
        return
    stack = [("", left, right)]
    while stack:
        done, a, b = stack.pop()
        cost = 1 + (len(done) + len(a) + len(b)) // 500
        budget.spend(cost)
        if not a or not b:
            if not (a or b).strip("*"):
                yield done
        elif a[0] == b[0] == "*":
            if a == "*" or b == "*":
                yield done + most_general(b if a == "*" else a)
            else:
                stack += ((done + GAP, a, b[1:]), (done + GAP, a[1:], b))
        elif a[0] == "*" or b[0] == "*":
            for state in _past_a_piece(done, *((a, b) if a[0] == "*" else (b, a))):
                budget.spend(cost - 1)
                stack.append(state)
        else:
            size = min(len(a.partition("*")[0]), len(b.partition("*")[0]))
            if a[:size] == b[:size]:
                stack.append((done + a[:size], a[size:], b[size:]))


def _past_a_piece(done: str, starred: str, literal: str) -> Iterator[tuple[str, str, str]]:
    """The wildcard ends somewhere within the other shape's next piece, or takes all of it."""
    piece = literal.partition("*")[0]
    following = starred[1:].partition("*")[0]
    at = piece.find(following[0]) if following else -1
    while at >= 0:
        if following.startswith(piece[at : at + len(following)]):
            yield done + piece[:at], starred[1:], literal[at:]
        at = piece.find(following[0], at + 1)
    yield done + piece, starred, literal[len(piece) :]


def escapes(pattern: str) -> list[str]:
    """The shapes that an anchored pattern matches only if the matcher backtracks.

    In them the last piece occurs once more before the end, apart from or overlapping itself.
    """
    (*before, last), anchored = Glob.of(pattern)
    if not (before and anchored):
        return []
    twice = [f"{last}*{last}"]
    twice += (last[:at] + last for at in range(1, len(last)) if last.startswith(last[at:]))
    return [shape for end in twice for shape in shapes("*".join([*before, end]) + "$")]
