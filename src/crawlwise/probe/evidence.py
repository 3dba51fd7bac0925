"""Weighs a crawler's fetches, and its missing fetches, against a candidate reading.

A fetch proves that the page was open to the crawler. A missing fetch proves less, because crawlers
drop links and logs lose lines. The open controls show how often that happens to this crawler.
"""

from __future__ import annotations

from collections.abc import Collection
from math import comb, perm

from crawlwise.probe.layout import Layout, Test

MIN_SKIPPED = 2
"""How many pages of a test must be missing between two open controls that the crawler took."""
MAX_CHANCE = 0.005
"""Missing pages count only if the chance that they were all lost by accident is below this."""
MAX_CHANCE_IF_SOME_FETCHED = 0.0002
"""The limit if the crawler took other pages of the same test. No known reading explains that."""


class Evidence:
    def __init__(self, layout: Layout, fetched: Collection[str], unclear: Collection[str]) -> None:
        """`unclear` holds pages that are not evidence either way, unless `fetched` has them too."""
        self.fetched = frozenset(fetched)
        links = layout.links
        taken = [n for n, link in enumerate(links) if not link.test and link.path in self.fetched]
        # A visit may be cut short, so only the links between the outermost controls can be missing.
        covered = range(taken[0] + 1, taken[-1]) if taken else range(0)
        missing = [
            n for n in covered if links[n].path not in self.fetched and links[n].path not in unclear
        ]
        self.controls = len(taken)
        self.missing = frozenset(links[n].path for n in missing)
        between = {n + 1 for n in taken} & {n - 1 for n in taken}
        self.skipped = frozenset(links[n].path for n in missing if n in between)
        """The missing test pages with an open control that it took on both sides."""
        self._lost = sum(not links[n].test for n in missing)
        self._layout = layout
        self._pages: dict[Test, frozenset[str]] = {}

    def refutes(self, test: Test, open_pages: frozenset[str]) -> bool:
        """Whether this test rules out a reading that leaves exactly these pages open."""
        if test not in self._pages:
            self._pages[test] = frozenset(self._layout.pages_of(test))
        pages = self._pages[test]
        fetched, expected = pages & self.fetched, pages & open_pages
        if not fetched <= expected:
            return True
        if len(expected & self.skipped) < MIN_SKIPPED:
            return False
        missing = len(expected & self.missing)
        chance = self._chance_of_losing(missing, missing + len(fetched))
        return chance < (MAX_CHANCE_IF_SOME_FETCHED if fetched else MAX_CHANCE)

    def _chance_of_losing(self, at_least: int, of: int) -> float:
        """It uses the beta-binomial distribution, because the rate of loss is only estimated."""
        lost, kept = self._lost, self.controls
        ways = (
            comb(of, n) * perm(lost + n, n) * perm(kept + of - n, of - n)
            for n in range(at_least, of + 1)
        )
        return sum(ways) / perm(lost + kept + 1 + of, of)
