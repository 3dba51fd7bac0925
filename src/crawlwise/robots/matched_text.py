"""A matcher for readers that choose the rule that matches the longest part of the path.

Such a reader has no fixed ranking of rules. `/*.js` beats `/shop/` for `/shop/app.js`, but loses to
`/*/old/` for `/app.js/old/`. So every rule with a wildcard has to be tried.
"""

from __future__ import annotations

from crawlwise.robots.matcher import Attempt, Glob, Matcher
from crawlwise.robots.verdict import Rule


def reaches_the_end(pattern: str) -> bool:
    """Whether the pattern's match is always the whole path."""
    return pattern.endswith(("*", "$"))


class MatchedTextMatcher(Matcher):
    """The longest match wins, and Allow wins a tie. Then the dialect's precedence decides."""

    by_matched_text = True

    def winner(self, path: str) -> Rule | None:
        winner, longest = None, -1
        for _, needle, glob, rule in self._plan(self._indexed().node(path)):
            if glob is None:
                size = len(needle)
            elif needle not in path or not glob.matches(path, self.backtracks):
                continue
            elif reaches_the_end(rule.pattern):
                return rule if len(path) > longest else winner
            elif len(glob.pieces) == 1:
                size = len(needle)
            else:  # The last wildcard takes as much text as it can.
                size = path.rfind(glob.pieces[-1]) + len(glob.pieces[-1])
            if size > longest:
                winner, longest = rule, size
        return winner

    def _extended(
        self, inherited: list[Attempt], start: str, positions: list[int]
    ) -> list[Attempt]:
        """The plan is in the order that breaks ties. It keeps only the longest plain prefix."""
        precedence = self._matching.precedence
        plan = inherited.copy()
        for position in positions:
            for number, rule in enumerate(self._rules_at(position)):
                order = (precedence(rule) << 32) + (position << 4) + number
                key = ((2 - rule.allow) << 96) + order if rule.line else 0
                glob = Glob.of(rule.pattern)
                needle = max(glob.pieces, key=len)
                plan.append((key, needle, None if rule.pattern == start else glob, rule))
        plan.sort()
        prefixes = (each for each in plan if each[2] is None)
        longest = max(prefixes, key=lambda each: len(each[1]), default=None)
        return [each for each in plan if each[2] is not None or each is longest]
