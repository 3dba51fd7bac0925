"""A matcher that leaves the matching to the kernel, and the choice of a matcher for a dialect."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial

from crawlwise.robots import compiling, native
from crawlwise.robots.compiling import Matching, Precedence, rules_of
from crawlwise.robots.matched_text import MatchedTextMatcher
from crawlwise.robots.matcher import Matcher
from crawlwise.robots.records import BareRecord, Key
from crawlwise.robots.spelling import Speller
from crawlwise.robots.verdict import Rule

_WEIGHTS: dict[Precedence, tuple[int, int, int]] = {
    compiling.longest: (2, 2, 1),
    compiling.longest_without_marks: (2, 0, 1),
    compiling.first: (0, 0, 0),
}
"""Each precedence as the strength that a rule gets for a character, a `*` or `$`, and an Allow."""

_Choices = tuple[Key, type[Rule], Callable[[BareRecord], list[Rule]], Speller, bytes]
MatcherMaker = Callable[[list[BareRecord]], Matcher]


class NativeMatcher(Matcher):
    def __init__(
        self, records: list[BareRecord], matching: Matching, own: Sequence[Rule], choices: _Choices
    ) -> None:
        self.backtracks = matching.backtracks
        self._records, self._matching, self._own, self._compiled = records, matching, own, {}
        self._patterns = native.kernel.patterns(records, own, choices, self._compiled)
        # This hides the method of the class, so that a check goes straight to the kernel.
        self.allows = self._patterns.allows  # type: ignore[method-assign]

    def rule_for(self, url: str) -> Rule | None:
        return self._patterns.rule_for(url)

    def winner(self, path: str) -> Rule | None:
        return self._patterns.winner(path)

    def __reduce__(self) -> tuple[Callable[..., Matcher], tuple[object, ...]]:
        """The process that loads it may have no kernel."""
        return matcher_for, (self._records, self._matching, self._own)


@cache
def matcher_maker(matching: Matching, own: tuple[Rule, ...]) -> MatcherMaker:
    """Makes the fastest kind of matcher that can follow `matching`.

    Equal arguments give the same object, so it can stand for them in the key of a cache.
    """
    if native.HAS_KERNEL and not matching.by_matched_text and matching.precedence in _WEIGHTS:
        choices = _kernel_choices(matching)
        return lambda records: NativeMatcher(records, matching, own, choices)
    kind = MatchedTextMatcher if matching.by_matched_text else Matcher
    return lambda records: kind(records, matching, own)


def matcher_for(records: list[BareRecord], matching: Matching, own: Sequence[Rule] = ()) -> Matcher:
    return matcher_maker(matching, tuple(own))(records)


def _kernel_choices(matching: Matching) -> _Choices:
    """`matching` as the structs `Choices` and `Settings` of `kernel/patterns.c`."""
    spelling, unchanged = matching.spelling, matching.spelling.unchanged
    settings = (
        unchanged.star_at_start,
        unchanged.dollar_at_end,
        unchanged.escapes,
        matching.wildcards,
        matching.reads_allow,
        matching.empty_disallow is None and matching.empty_allow is None,
        matching.folder_of_index is not None,
        matching.backtracks,
        *_WEIGHTS[matching.precedence],
        *(chr(code) in unchanged.characters for code in range(128)),
    )
    return Key.ALLOW, Rule, partial(rules_of, matching=matching), spelling.target, bytes(settings)
