"""One side of a comparison, with its rules as shapes, and the pairs of rules that can disagree.

`overlaps.py` explains shapes and most general paths.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from crawlwise.analysis.equivalence.examples import ORIGIN
from crawlwise.analysis.equivalence.overlaps import (
    GAP,
    Budget,
    most_general,
    shapes,
    shapes_needing_backtracking,
)
from crawlwise.robots.matcher import Glob
from crawlwise.robots.prefixes import PrefixIndex
from crawlwise.robots.rules import Rules
from crawlwise.robots.spelling import RFC, on_the_wire
from crawlwise.robots.verdict import Rule

DEFAULT = Rule(0, True, "", "/")
"""The rule that decides when no other rule matches."""

_MARKER = "zqjxzq"
"""Replaces `GAP` while a path is being spelled, so that the gap is not percent-encoded."""
_NO_BACKTRACKING = " without backtracking"


class Entry(NamedTuple):
    """One shape of one rule. `start` is the text before the first wildcard of the shape."""

    key: str
    """Entries that have the same key match the same paths, even if they are on different sides."""
    start: str
    shape: str
    rule: Rule


class Side:
    """The rules of one side as entries, with the strongest first.

    With `own_spelling`, patterns and paths are in the dialect's spelling. Without it, they are
    spelled as they are in URLs, so that dialects with different spellings can be compared.
    """

    def __init__(self, rules: Rules, own_spelling: bool) -> None:
        self.rules = rules
        self.own_spelling = own_spelling
        entries: dict[str, Entry] = {}
        plain = rules.dialect.spelling.plain_pattern
        for rule in (*rules.matcher.rules, DEFAULT):
            pattern = rule.pattern
            if "*" not in pattern and plain(pattern):  # This is true of most rules.
                if (key := pattern + "*") not in entries:
                    entries[key] = Entry(key, pattern, key, rule)
                continue
            mark = _NO_BACKTRACKING if self.cannot_backtrack(rule) else ""
            for shape in (shape for form in self._forms(rule) for shape in shapes(form)):
                entries.setdefault(
                    shape + mark, Entry(shape + mark, shape.partition("*")[0], shape, rule)
                )
        self._hidden: dict[str, bool] = {}
        self.entries = list(entries.values())
        self.ranks = {key: rank for rank, key in enumerate(entries)}

    def winner(self, path: str) -> Rule:
        return (
            self.rules.matcher.winner(path if self.own_spelling else self._spelled(path)) or DEFAULT
        )

    def outranks(self, key: str, entry: Entry) -> bool:
        """Whether this side has an entry with this `key` that is stronger than `entry`."""
        rank = self.ranks[entry.key]
        return self.ranks.get(key, rank) < rank

    def hides(self, entry: Entry) -> bool:
        """Whether `entry` is sure never to win.

        If another rule wins for the entry's most general path, it wins for all of the entry's
        paths. This is only certain with `own_spelling` and a matcher that backtracks.
        """
        if entry.key not in self._hidden:
            sure = self.own_spelling and self.rules.matcher.backtracks
            self._hidden[entry.key] = sure and self.winner(most_general(entry.shape)) != entry.rule
        return self._hidden[entry.key]

    def cannot_backtrack(self, rule: Rule) -> bool:
        """Whether the rule misses paths that it would match with backtracking."""
        return not self.rules.matcher.backtracks and bool(shapes_needing_backtracking(rule.pattern))

    def paths_missed_by(self, rule: Rule, entry: Entry) -> list[str]:
        """The shapes that `rule` misses because it cannot backtrack, if it outranks `entry`."""
        if not (
            self.cannot_backtrack(rule)
            and self.outranks(shapes(rule.pattern)[0] + _NO_BACKTRACKING, entry)
        ):
            return []
        return [shape for form in self._forms(rule) for shape in shapes_needing_backtracking(form)]

    def _forms(self, rule: Rule) -> list[str]:
        """The ways in which the rule's pattern can be spelled in a URL."""
        pattern, spelling = rule.pattern, self.rules.dialect.spelling
        if spelling.plain_pattern(pattern):
            return [pattern]
        if self.own_spelling:
            blanks = set(re.findall("[^!-~]", pattern))
            return [pattern] if all(c in spelling.target(f"/x{c}x") for c in blanks) else []
        anchor = "$" if pattern.endswith("$") else ""
        written = on_the_wire(rule.value)
        if not self.rules.dialect.wildcards:
            written = written.replace("*", "%2A").replace("$", "%24")
        canonical = "*".join(map(RFC.literal, written.removesuffix(anchor).split("*"))) + anchor
        glob = Glob.of(pattern)
        return [
            form
            for form in dict.fromkeys((written, canonical, _without_new_escapes(pattern, written)))
            if (some := shapes(form))
            and all(glob.matches(self._spelled(most_general(shape))) for shape in some)
        ]

    def _spelled(self, path: str) -> str:
        target = self.rules.dialect.spelling.target(ORIGIN + path.replace(GAP, _MARKER))
        return target.replace(_MARKER, GAP)


def _without_new_escapes(pattern: str, written: str) -> str:
    """`pattern` without the escapes that the dialect added to the `written` value.

    For example, urllib spells `?` as `%3F`, which is neither canonical nor the file's own spelling.
    """
    return re.sub(
        r"%(?!2[0345A]|7F)[2-7][0-9A-F]",
        lambda escape: escape[0] if escape[0] in written.upper() else unquote(escape[0]),
        pattern,
    )


def rival_pairs(old: Side, new: Side, budget: Budget) -> Iterator[tuple[Entry, Entry]]:
    """Pairs of an old and a new entry that have opposite verdicts and might win for the same path.

    The pairs come in file order, and each entry is paired with its broadest partner first, because
    that gives the simplest example.
    """
    kept = _unchanged(old, new)
    for side, other in ((old, new), (new, old)):
        changed = _Partners([entry for entry in other.entries if entry.key not in kept])
        everyone = _Partners(other.entries)
        in_play = [e for e in side.entries if e.key not in kept or changed.may_meet(e)]
        for entry in sorted(in_play, key=lambda each: (each.rule.line, len(each.shape))):
            for partner in (changed if entry.key in kept else everyone).above(entry):
                budget.spend()
                if side is new and partner.start == entry.start:
                    continue  # This pair was already seen from the old side.
                if not (side.outranks(partner.key, entry) or other.outranks(entry.key, partner)):
                    yield (entry, partner) if side is old else (partner, entry)


def _unchanged(old: Side, new: Side) -> set[str]:
    """The keys that have the same verdict and the same relative order on both sides.

    No pair of these entries can cause a difference, so such pairs do not have to be checked.
    """
    kept = set()
    highest = {True: -1, False: -1}
    for entry in old.entries:
        key, allow = entry.key, entry.rule.allow
        rank = new.ranks.get(key, -1)
        if rank > highest[not allow] and new.entries[rank].rule.allow == allow:
            kept.add(key)
            if rank > highest[allow]:
                highest[allow] = rank
    return kept


class _Partners:
    """Finds the entries that have the opposite verdict to a given entry and might overlap it."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = {
            allow: [e for e in entries if e.rule.allow == allow] for allow in (True, False)
        }
        self._indexes = {
            allow: PrefixIndex([entry.start for entry in some])
            for allow, some in self._entries.items()
        }

    def may_meet(self, entry: Entry) -> bool:
        return self._indexes[not entry.rule.allow].node(entry.start) > 0

    def above(self, entry: Entry) -> list[Entry]:
        """The entries with the opposite verdict whose `start` is a prefix of `entry.start`.

        The weakest entry comes first.
        """
        entries, index = self._entries[not entry.rule.allow], self._indexes[not entry.rule.allow]
        return [entries[position] for position in reversed(index.starting(entry.start))]
