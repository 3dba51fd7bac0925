"""Decides whether a word is a typo of a known word."""

from __future__ import annotations

import re
from collections.abc import Iterable


def nearest_typo(word: str, known: Iterable[str], edits: int) -> str | None:
    """The known word that is the fewest typos away, ignoring case and separators.

    A short word is allowed fewer typos, so that a name such as `Pingbot` is not reported as a
    misspelling.
    """
    if len(word) > 40:
        return None
    word = _normalised(word)
    normalised = {_normalised(each): each for each in known}
    for typos in range(edits + 1):
        for other, each in normalised.items():
            if len(other) > 3 * typos + 1 and _within(word, other, typos):
                return each
    return None


def _normalised(word: str) -> str:
    return re.sub(r"[\s_.-]", "", word.lower())


def _within(a: str, b: str, typos: int) -> bool:
    """A typo adds, drops or changes one letter, or swaps two letters that are side by side."""
    if a == b or not typos or abs(len(a) - len(b)) > typos:
        return a == b
    same = next(
        (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
    )
    a, b = a[same:], b[same:]
    rests = [(a[1:], b), (a, b[1:]), (a[1:], b[1:])]
    if a[:2] == b[1::-1]:
        rests.append((a[2:], b[2:]))
    return any(_within(x, y, typos - 1) for x, y in rests)
