"""A matcher that leaves the matching to the kernel, and the choice of a matcher for a dialect."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from crawlwise.robots import compiling
from crawlwise.robots.compiling import Matching, Precedence, rules_of
from crawlwise.robots.matched_text import MatchedTextMatcher
from crawlwise.robots.matcher import Matcher
from crawlwise.robots.native import kernel
from crawlwise.robots.records import BareRecord, Key
from crawlwise.robots.spelling import Speller
from crawlwise.robots.verdict import Rule

_WEIGHTS: dict[Precedence, tuple[int, int, int]] = {
    compiling.longest: (2, 2, 1),
    compiling.longest_without_marks: (2, 0, 1),
    compiling.first: (0, 0, 0),
}
"""Each precedence as the strength that a rule gets for a character, a `*` or `$`, and an Allow."""


class KernelChoices(NamedTuple):
    """A `Matching` in the form that the kernel reads."""

    allow_key: Key
    rule_type: type[Rule]
    compile: Callable[[BareRecord], list[Rule]]
    target: Speller
    plain: bytes
    """For each ASCII character, 1 if it needs no spelling."""
    star_is_plain_start: bool
    wildcards: bool
    reads_allow: bool
    has_index_pages: bool
    backtracks: bool
    per_character: int
    per_mark: int
    per_allow: int


@cache
def _kernel_choices(matching: Matching) -> KernelChoices:
    spelling = matching.spelling
    return KernelChoices(
        Key.ALLOW,
        Rule,
        partial(rules_of, matching=matching),
        spelling.target,
        bytes(chr(code) in spelling.plain_characters for code in range(128)),
        spelling.star_is_plain_start,
        matching.wildcards,
        matching.reads_allow,
        matching.folder_of_index is not None,
        matching.backtracks,
        *_WEIGHTS[matching.precedence],
    )


class NativeMatcher(Matcher):
    def _prepare(self) -> None:
        assert kernel is not None
        choices = _kernel_choices(self._matching)
        patterns = kernel.Patterns(self._records, self._own, choices, self._compiled)
        # These hide the methods of the class, so that a call goes straight to the kernel.
        self.allows = patterns.allows  # type: ignore[method-assign]
        self.rule_for = patterns.rule_for  # type: ignore[method-assign]
        self.winner = patterns.winner  # type: ignore[method-assign]

    def __reduce__(self) -> tuple[Callable[..., Matcher], tuple[object, ...]]:
        """The process that loads it may have no kernel."""
        return matcher_for, (self._records, self._matching, self._own)


def matcher_for(records: list[BareRecord], matching: Matching, own: Sequence[Rule] = ()) -> Matcher:
    """The fastest matcher that can follow `matching`."""
    if matching.by_matched_text:
        return MatchedTextMatcher(records, matching, own)
    if kernel is not None and matching.precedence in _WEIGHTS:
        return NativeMatcher(records, matching, own)
    return Matcher(records, matching, own)
