"""Finds the most general paths that two patterns both match.

A "most general path" stands for many real paths. It has the character `GAP` wherever both patterns
have a wildcard, and any text can fill that gap. For example, `/a*c$` and `/ab` share `/ab·c`.

No rule contains `GAP`. So if a third rule matches such a path, it must cover each gap with one of
its own wildcards, and then it also matches whatever fills the gap. That is why judging these few
paths is enough to judge every path that the two patterns share.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crawlwise.robots.matcher import Glob

GAP = "·"
"""Stands for any text. No pattern can contain it, because patterns are ASCII after spelling."""


class BudgetSpentError(Exception):
    """The search ran out of steps, so nothing is proved."""


@dataclass(slots=True)
class Budget:
    """The number of steps that a search has left.

    Steps are counted instead of time, so that the answer is the same on every machine.
    """

    steps: int

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise BudgetSpentError


def shapes(pattern: str) -> list[str]:
    """The shapes that together match the same paths as `pattern`.

    A "shape" is a string with `*` wildcards that must match a whole path. It starts with `/`, as
    every path does. For example, the shape of `/a` is `/a*`, and the shape of `/a$` is `/a`.
    """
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
    """Yield the most general paths that match both shapes, with the simplest first.

    There is a path for each way in which the literal pieces of the two shapes can follow or overlap
    each other.
    """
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
            for state in _ways_to_match_piece(done, *((a, b) if a[0] == "*" else (b, a))):
                budget.spend(cost - 1)
                stack.append(state)
        else:
            size = min(len(a.partition("*")[0]), len(b.partition("*")[0]))
            if a[:size] == b[:size]:
                stack.append((done + a[:size], a[size:], b[size:]))


def _ways_to_match_piece(done: str, starred: str, literal: str) -> Iterator[tuple[str, str, str]]:
    """The next states of the search when only one shape, `starred`, starts with a wildcard.

    The wildcard either ends somewhere inside the first piece of `literal`, or covers all of it.
    """
    piece = literal.partition("*")[0]
    following = starred[1:].partition("*")[0]
    at = piece.find(following[0]) if following else -1
    while at >= 0:
        if following.startswith(piece[at : at + len(following)]):
            yield done + piece[:at], starred[1:], literal[at:]
        at = piece.find(following[0], at + 1)
    yield done + piece, starred, literal[len(piece) :]


def shapes_needing_backtracking(pattern: str) -> list[str]:
    """The shapes that a pattern ending in `$` matches only if the matcher backtracks.

    In these shapes the pattern's last piece occurs twice: at the end, and once before it. The two
    may overlap. For `/*.php$`, one such shape is `/*.php*.php`.
    """
    (*before, last), anchored = Glob.of(pattern)
    if not (before and anchored):
        return []
    twice = [f"{last}*{last}"]
    twice += (last[:at] + last for at in range(1, len(last)) if last.startswith(last[at:]))
    return [shape for end in twice for shape in shapes("*".join([*before, end]) + "$")]
