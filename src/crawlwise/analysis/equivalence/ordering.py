"""Orders rules so that "the first match wins" gives the same verdicts as "the longest wins"."""

from __future__ import annotations

from collections.abc import Sequence

from crawlwise.robots.compiling import literal_prefix, longest
from crawlwise.robots.prefixes import PrefixIndex
from crawlwise.robots.verdict import Rule

_MOST_CONFLICTS = 1_000_000


def conflicts(rules: Sequence[Rule]) -> list[tuple[int, int]] | None:
    """Pairs of an Allow and a Disallow that might match the same path, as indexes into `rules`.

    Returns None if there are too many pairs.
    """
    sides = {
        allow: [i for i, rule in enumerate(rules) if rule.allow == allow] for allow in (True, False)
    }
    starts = [literal_prefix(rule.pattern) for rule in rules]
    indexes = {allow: PrefixIndex([starts[i] for i in side]) for allow, side in sides.items()}
    pairs: list[tuple[int, int]] = []
    for index, rule in enumerate(rules):
        rivals = sides[not rule.allow]
        pairs += ((index, rivals[each]) for each in indexes[not rule.allow].starting(starts[index]))
        if len(pairs) > _MOST_CONFLICTS:
            return None
    return pairs


def portable_order(rules: Sequence[Rule]) -> list[int]:
    """The indexes of `rules` in the new order.

    A rule moves only if it has to get ahead of a rule that it must beat. If there are too many
    conflicts to list, all the rules are sorted with the longest first.
    """
    strength = [longest(rule) for rule in rules]
    pairs = conflicts(rules)
    if pairs is None:
        return sorted(range(len(rules)), key=strength.__getitem__)
    place = list(range(len(rules)))
    ranked = [(a, b) if strength[a] < strength[b] else (b, a) for a, b in pairs]
    for winner, loser in sorted(ranked, key=lambda pair: -strength[pair[0]]):
        place[winner] = min(place[winner], place[loser])
    return sorted(range(len(rules)), key=lambda index: (place[index], strength[index]))
