"""Where two sets of rules disagree, over all URLs.

If some URL is judged differently, one rule (or the default) wins it on each side, with opposite
verdicts. So it is enough to judge the most general paths that each such pair of rules shares.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from crawlwise.analysis.equivalence.examples import examples
from crawlwise.analysis.equivalence.overlaps import (
    GAP,
    Budget,
    BudgetSpentError,
    overlaps,
)
from crawlwise.analysis.equivalence.sides import Entry, Side, rival_pairs
from crawlwise.robots.matcher import Matcher
from crawlwise.robots.rules import Rules
from crawlwise.robots.verdict import Rule, Verdict

BUDGET = 400_000
"""Steps for one comparison: a second or two."""


class Result(StrEnum):
    EQUIVALENT = "equivalent"
    DIFFERENT = "different"
    UNDECIDED = "undecided"


@dataclass(frozen=True, slots=True)
class Witness:
    """A URL that the two sides judge differently, confirmed by their own matchers."""

    url: str
    before: Verdict
    after: Verdict


@dataclass(frozen=True, slots=True)
class Comparison:
    witnesses: tuple[Witness, ...] = ()
    complete: bool = True
    """False if there may be changes beyond `witnesses`: the budget or the limit was reached."""

    @property
    def result(self) -> Result:
        if self.witnesses:
            return Result.DIFFERENT
        return Result.EQUIVALENT if self.complete else Result.UNDECIDED


def compare(
    before: Rules,
    after: Rules,
    *,
    limit: int = 10,
    budget: Budget | None = None,
    referee: Rules | None = None,
) -> Comparison:
    """One witness for each rule that makes a difference, up to `limit` in each direction.

    Within one dialect, "equivalent" covers every URL. Across spellings it covers URLs that are
    spelt canonically or as either file spells them.

    With a `referee`, only URLs on which it agrees with `before` count: those that got worse.
    """
    same_spelling = before.dialect.spelling is after.dialect.spelling
    alike = _essence(before.matcher) == _essence(after.matcher)
    if alike and (same_spelling or _is_plain(before, after)):
        return Comparison()
    own_spelling = same_spelling and (referee or before).dialect.spelling is before.dialect.spelling
    old, new = Side(before, own_spelling), Side(after, own_spelling)
    third = Side(referee, own_spelling) if referee else None
    search = _Search(old, new, third, budget or Budget(BUDGET), limit)
    try:
        search.run()
    except BudgetSpentError:
        search.complete = False
    return Comparison(tuple(search.found.values()), search.complete)


def _essence(matcher: Matcher) -> tuple[bool, list[tuple[bool, str]]]:
    return matcher.backtracks, [(rule.allow, rule.pattern) for rule in matcher.rules]


def _is_plain(*sides: Rules) -> bool:
    """Whether no rule has a character that either dialect would respell."""
    rules = [rule for rule in sides[0].matcher.rules if rule.line]
    return all(side.dialect.spelling.plain_pattern(rule.value) for side in sides for rule in rules)


@dataclass(slots=True)
class _Search:
    old: Side
    new: Side
    referee: Side | None
    budget: Budget
    limit: int
    found: dict[Hashable, Witness] = field(default_factory=dict)
    complete: bool = True

    def run(self) -> None:
        room = {True: self.limit, False: self.limit}
        for left, right in rival_pairs(self.old, self.new, self.budget):
            if not room[right.rule.allow]:
                self.complete = False
                if not room[left.rule.allow]:
                    return
                continue
            cause = self._cause(left, right)
            if cause not in self.found and (witness := self._witness(left, right)):
                self.found[cause] = witness
                room[right.rule.allow] -= 1

    def _cause(self, left: Entry, right: Entry) -> Hashable:
        """The edit that a pair shows: a rule that only one side has, or else the pair itself."""
        if right.key not in self.old.ranks:
            return "new", right.rule.line, right.rule.allow
        if left.key not in self.new.ranks:
            return "old", left.rule.line, left.rule.allow
        return left.rule.line, right.rule.line

    def _witness(self, left: Entry, right: Entry) -> Witness | None:
        """A URL that these two rules win. One that others win is found with those others."""
        for side, entry in ((self.old, left), (self.new, right)):
            if side.hides(entry):
                return None
        paths = [self._shared_paths(left, right)]
        while paths:
            path = next(paths[-1], None)
            if path is None:
                paths.pop()
                continue
            self.budget.spend(1 + len(path) // 50 + len(self.old.entries) // 1000)
            winners = self.old.winner(path), self.new.winner(path)
            if (winners[0].allow, winners[1].allow) == (left.rule.allow, right.rule.allow):
                own = self._is_won_by(winners, left, right)
                if own and (witness := self._confirmed(path, winners)):
                    return witness
            paths += self._past_stiff_rules(path, winners, (left, right))
        return None

    def _shared_paths(self, left: Entry, right: Entry) -> Iterator[str]:
        paths = overlaps(left.shape, right.shape, self.budget)
        if self.referee is None:
            yield from paths
            return
        agreeing = [entry for entry in self.referee.entries if entry.rule.allow == left.rule.allow]
        for path in paths:
            start, shape = path.partition(GAP)[0], path.replace(GAP, "*")
            self.budget.spend(len(agreeing) // 20)
            if self.referee.winner(path).allow == left.rule.allow:
                yield path
            for entry in agreeing:
                if entry.shape.startswith(start) or start.startswith(entry.start):
                    narrower = overlaps(shape, entry.shape, self.budget)
                    yield from (
                        p for p in narrower if self.referee.winner(p).allow == left.rule.allow
                    )

    def _is_won_by(self, winners: tuple[Rule, Rule], left: Entry, right: Entry) -> bool:
        own = winners[0].line == left.rule.line and winners[1].line == right.rule.line
        return own or not self.old.own_spelling

    def _past_stiff_rules(
        self, path: str, winners: tuple[Rule, Rule], pair: tuple[Entry, Entry]
    ) -> list[Iterator[str]]:
        """A third rule that does not backtrack misses some instances of a path that it matches."""
        ways = self.old.paths_missed_by(winners[0], pair[0]) or self.new.paths_missed_by(
            winners[1], pair[1]
        )
        return [overlaps(path.replace(GAP, "*"), way, self.budget) for way in ways]

    def _confirmed(self, path: str, winners: tuple[Rule, Rule]) -> Witness | None:
        """The most natural instance of `path` that differs, by the same lines if possible."""
        spelling = self.old.rules.dialect.spelling if self.old.own_spelling else None
        second_best = None
        for url in examples(path, spelling):
            before, after = self.old.rules.explain(url), self.new.rules.explain(url)
            if before.allowed != after.allowed == winners[1].allow:
                if [before.line or 0, after.line or 0] == [rule.line for rule in winners]:
                    return Witness(url, before, after)
                second_best = second_best or Witness(url, before, after)
        self.complete &= second_best is not None
        return second_best
