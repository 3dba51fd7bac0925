"""Finds the rule that decides whether a path is allowed.

Lines are indexed by their literal prefix, which is the text before the first wildcard. A binary
search finds the longest of these prefixes that the path starts with. Each prefix has a "plan": the
list of rules that could match such a path, strongest first. A plan is built when it is first
needed, so most lines of a large file are never compiled. The index itself is built for the second
path, because many files are asked about only one.

Wildcards are matched with `str.find`, so no input can cause the slow backtracking of a regular
expression.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from crawlwise.robots.compiling import Matching, literal_prefix, rules_of
from crawlwise.robots.prefixes import PrefixIndex
from crawlwise.robots.records import BareRecord, Key
from crawlwise.robots.verdict import Rule

_PLAN_CACHE_LIMIT = 2_000_000
"""How many entries one matcher keeps in all its plans. Other plans are rebuilt each time."""
_new = tuple.__new__  # This takes half as long as calling the class of a named tuple.


class Glob(NamedTuple):
    """A pattern, split into the literal pieces between its wildcards.

    Only the first piece can be empty. `anchored` means that the last piece must end the path.
    """

    pieces: tuple[str, ...]
    anchored: bool

    @classmethod
    def of(cls, pattern: str) -> Glob:
        anchored = pattern.endswith("$")
        head, *rest = (pattern[:-1] if anchored else pattern).split("*")
        return _new(cls, ((head, *filter(None, rest)), anchored and rest[-1:] != [""]))

    def matches(self, path: str, backtracks: bool = True) -> bool:
        """Whether the pattern matches `path`.

        `backtracks` matters only for an anchored pattern with a wildcard. If it is false, only the
        first occurrence of the last piece is tried. So `/*.php$` does not match `/a.php.php`.
        """
        pieces, anchored = self
        if not path.startswith(pieces[0]):
            return False
        position = len(pieces[0])
        for piece in pieces[1:]:
            position = path.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        if not anchored or position == len(path):
            return True
        return backtracks and len(pieces) > 1 and path.endswith(pieces[-1])


Attempt = tuple[int, str, Glob | None, Rule]
"""One entry in a plan.

It holds a sort key, text that the path must contain, the pattern to match (None if finding that
text is enough), and the rule.
"""
_ALLOW = Key.ALLOW
_ALWAYS_MATCHES = ("", None)
_OWN_PRECEDENCE = -(2**30)


class Matcher:
    by_matched_text = False
    """Whether the ranking of the rules depends on the path. See `matched_text.py`."""
    _rules: list[Rule] | None = None
    _room = _PLAN_CACHE_LIMIT
    _has_been_asked = False

    def __init__(
        self, records: list[BareRecord], matching: Matching, own: Sequence[Rule] = ()
    ) -> None:
        """`own` holds rules that the reader adds by itself. They win over the rules of the file."""
        self.backtracks = matching.backtracks
        self._records = records
        self._matching = matching
        self._own = own
        self._compiled: dict[int, list[Rule]] = {}
        """The rules of each line whose value is not its own pattern, by the line's position."""
        plain, wildcards = matching.spelling.plain_pattern, matching.wildcards
        index_pages = matching.folder_of_index is not None
        unread = None if matching.reads_allow else _ALLOW
        self._prefixes = prefixes = [
            (value.partition("*")[0] if "*" in value else value)
            if plain(value)
            and not (index_pages and "index.htm" in value)
            and key is not unread
            and (wildcards or "*" not in value)
            else self._prefix(position)
            for position, (_, key, value) in enumerate(records)
        ]
        for rule in own:
            self._compiled[len(prefixes)] = [rule]
            prefixes.append(literal_prefix(rule.pattern))
        self._plain_url = matching.spelling.plain_url
        self._plans: dict[int, list[Attempt]] = {0: []}
        self._index: PrefixIndex | None = None

    def allows(self, url: str) -> bool:
        plain = self._plain_url(url)
        rule = self.winner(plain[1] if plain else self._matching.spelling.target(url))
        return rule is None or rule.allow

    def rule_for(self, url: str) -> Rule | None:
        """The rule that decides `url`, or None."""
        plain = self._plain_url(url)
        return self.winner(plain[1] if plain else self._matching.spelling.target(url))

    def winner(self, path: str) -> Rule | None:
        """The rule that decides `path`, or None. `path` must be spelled as the rules are."""
        index = self._index
        if index is None:
            if not self._has_been_asked:
                self._has_been_asked = True
                return self._winner_without_index(path)
            index = self._indexed()
        # This is `index.node(path)`. The call would make a check a tenth slower.
        keys = index.keys
        node = bisect_right(keys, path) - 1
        while not path.startswith(keys[node]):
            node = index.parents[node]
        plan = self._plans.get(node)
        for _, needle, glob, rule in self._plan(node) if plan is None else plan:
            if needle in path and (glob is None or glob.matches(path, self.backtracks)):
                return rule
        return None

    @property
    def rules(self) -> list[Rule]:
        """All the rules, with the strongest first (unless `by_matched_text` is true)."""
        if self._rules is None:
            rules = chain.from_iterable(map(self._rules_at, range(len(self._records))))
            self._rules = [*self._own, *sorted(rules, key=self._matching.precedence)]
        return self._rules

    def rules_in_file_order(self) -> Iterator[Rule]:
        """The file's rules, one at a time. Of one line's rules, the shortest pattern is first."""
        for position in range(len(self._records)):
            yield from sorted(self._rules_at(position), key=lambda rule: len(rule.pattern))

    def __reduce__(self) -> tuple[Callable[..., Matcher], tuple[object, ...]]:
        """The plans are left out: they are large, and another thread may be adding to them."""
        return type(self), (self._records, self._matching, self._own)

    def _rules_at(self, position: int) -> list[Rule]:
        rules = self._compiled.get(position)
        if rules is None:  # The line needed no compiling, so its value is its pattern.
            line, key, value = self._records[position]
            return [_new(Rule, (line, key is _ALLOW, value, value))]
        return rules

    def _prefix(self, position: int) -> str:
        """Compile a line whose value cannot be used as it is. Return its rules' common prefix."""
        rules = self._compiled[position] = rules_of(self._records[position], self._matching)
        prefixes = sorted(literal_prefix(rule.pattern) for rule in rules) or [""]
        first, last = prefixes[0], prefixes[-1]
        if last.startswith(first):
            return first
        return first[: next(size for size, char in enumerate(first) if char != last[size])]

    def _winner_without_index(self, path: str) -> Rule | None:
        """Try every line. For a single path, that is quicker than building the index."""
        found = []
        for position, prefix in enumerate(self._prefixes):
            if prefix in path and path.startswith(prefix):  # The first test is the quicker one.
                for rule in self._rules_at(position):
                    if rule.pattern == prefix or _matches(rule.pattern, path, self.backtracks):
                        if not rule.line:
                            return rule
                        found.append(rule)
        if len(found) > 1:
            return min(found, key=self._matching.precedence)
        return found[0] if found else None

    def _indexed(self) -> PrefixIndex:
        if self._index is None:
            self._index = PrefixIndex(self._prefixes)
        return self._index

    def _plan(self, node: int) -> list[Attempt]:
        """Build the node's plan, by adding the node's own rules to the plan of its parent.

        A plan ends at the first rule that always matches, because no weaker rule can win.
        """
        unplanned, index = [], self._indexed()
        while node not in self._plans:
            unplanned.append(node)
            node = index.parents[node]
        plan = self._plans[node]
        for node in reversed(unplanned):
            plan = self._extended(plan, index.keys[node], index.at(node))
            if len(plan) < self._room:
                self._room -= len(plan)
                self._plans[node] = plan
        return plan

    def _extended(
        self, inherited: list[Attempt], start: str, positions: list[int]
    ) -> list[Attempt]:
        precedence = self._matching.precedence
        plan = inherited.copy()
        sure = plan[-1] if plan and plan[-1][1:3] == _ALWAYS_MATCHES else None
        for position in positions:
            for number, rule in enumerate(self._rules_at(position)):
                # The order is by precedence, then by position. A number sorts faster than a tuple.
                key = (
                    ((precedence(rule) if rule.line else _OWN_PRECEDENCE) << 32)
                    + (position << 4)
                    + number
                )
                test = (
                    _ALWAYS_MATCHES
                    if rule.pattern == start
                    else _cheapest_test(rule.pattern, start)
                )
                plan.append((key, *test, rule))
                if test == _ALWAYS_MATCHES and (sure is None or key < sure[0]):
                    sure = plan[-1]
        plan.sort()
        return plan if sure is None else plan[: bisect_left(plan, sure[:1]) + 1]


def _matches(pattern: str, path: str, backtracks: bool) -> bool:
    """Most paths lack the pattern's last piece, and that is quick to see without a `Glob`."""
    last_piece = pattern.rstrip("*$").rpartition("*")[2]
    return last_piece in path and Glob.of(pattern).matches(path, backtracks)


def _cheapest_test(pattern: str, start: str) -> tuple[str, Glob | None]:
    """The cheapest way to test `pattern` on a path that is known to begin with `start`.

    Returns text that the path must contain, and the pattern to match (None if the text is enough).
    """
    pieces, anchored = glob = Glob.of(pattern)
    if pieces[0] != start:
        return max(pieces, key=len), glob
    needle = max(pieces[1:], key=len, default="")
    # For `/*x` it is enough to find `x` anywhere, unless that `x` could begin inside the prefix.
    enough = not anchored and (not needle or (len(pieces) == 2 and needle[0] not in start))
    return needle, None if enough else glob
