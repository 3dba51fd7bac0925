"""Drafts of a robots.txt with the probe's rules in each group that can take them safely.

A crawler reads only its own group, so every group needs the rules. They go above the group's first
rule, because for some crawlers the first matching line wins. No name gets a second group: a crawler
that keeps only its last group would then lose the site's own rules.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from crawlwise.analysis.diff import PREFERENCE
from crawlwise.crawlers.crawler import Crawler
from crawlwise.probe.layout import ENDINGS, TESTS, Layout, Test, file_of
from crawlwise.probe.lines import ABOVE_GROUP, ABOVE_RULES, STAR_LINE
from crawlwise.robots.compiling import first
from crawlwise.robots.editing import replace_lines
from crawlwise.robots.file import RobotsFile, parse
from crawlwise.robots.groups import Group
from crawlwise.robots.names import STAR, groups_of
from crawlwise.robots.pacing import PER_CRAWLER
from crawlwise.robots.rules import Rules


def best_layout(robots: RobotsFile, readers: Sequence[Crawler], folder: str) -> Layout:
    """The layout whose pages the site's own rules close to the fewest readers."""
    readings = [each.read(robots) for each in readers]
    layouts = (Layout(folder, ending) for ending in ENDINGS)
    return min(layouts, key=lambda each: sum(not r.allows(each.links[0].path) for r in readings))


def drafts(robots: RobotsFile, readers: Sequence[Crawler], layout: Layout) -> Iterator[RobotsFile]:
    """Planted files, with the one that reaches the most crawlers first.

    The result is empty if no group can take the rules.
    """
    places = _Places(robots, readers, layout)
    usual = {line: tests for line in places.above_rules if (tests := places.tests_at(line))}
    more = {line: tests for line in places.after_names if (tests := places.tests_at(line))}
    for top, bottom in places.above_rules.items():
        if top not in usual and (tests := places.tests_at(bottom, is_last=True)):
            more[bottom] = tests
    seen = {robots.data}
    for adds_star in (True, False) if STAR not in robots.names() else (False,):
        for chosen in (more | usual, usual):
            if (data := _planted(robots, layout, chosen, adds_star)) not in seen:
                seen.add(data)
                yield parse(data)


class _Places:
    """The lines above which the probe's rules could go."""

    def __init__(self, robots: RobotsFile, readers: Sequence[Crawler], layout: Layout) -> None:
        self._layout = layout
        self._paths = {*layout.paths, *map(file_of, layout.paths)}
        self.above_rules: dict[int, int] = {}
        """The line of each group's first rule, and the line below its last rule."""
        self.after_names: set[int] = set()
        """The line below each group that has no rule."""
        self._closed: defaultdict[tuple[Group, bool], set[str]] = defaultdict(set)
        """The probe's paths that are closed to a reader of a group, by whether order decides."""
        readings = (each.read(robots) for each in readers)
        for rules in {each.matcher: each for each in readings if not each.overruled}.values():
            self._add(rules)
        for group in groups_of(PREFERENCE.read(robots).agent_lines):
            self._closed[group, False].add(layout.folder)  # A rule there would state a preference.
        lists = {id(found): found for each in readers if (found := robots.groups(each.dialect))}
        self._groupings = list(lists.values())

    def _add(self, rules: Rules) -> None:
        groups = groups_of(rules.agent_lines)
        closed = {path for path in self._paths if not rules.allows(path)}
        for group in groups:
            self._closed[group, rules.dialect.precedence is first] |= closed
        if ruled := next((group.rules for group in groups if group.rules), None):
            self.above_rules[ruled[0].line] = ruled[-1].line + 1
        elif groups:
            settings = (each for each in groups[0].others if each.key in PER_CRAWLER)
            self.after_names.add(max((*groups[0].agents, *settings)).line + 1)

    def tests_at(self, line: int, *, is_last: bool = False) -> list[Test]:
        """The tests whose rules can go above `line`, however a crawler divides the file.

        As a group's last rules, they open nothing to a reader for which the first match wins.
        """
        closed: set[str] = set()
        for groups in self._groupings:
            if not (count := bisect_left(groups, line, key=lambda each: each.agents[0].line)):
                continue
            group = groups[count - 1]
            if line <= group.agents[-1].line:
                return []  # A rule here would cut the group's list of names in two.
            if line <= max(group.agents[-1:] + group.rules[-1:] + group.others[-1:]).line + 1:
                closed |= self._closed[group, False]
                closed |= set() if is_last else self._closed[group, True]
        if self._layout.folder in closed:
            return []
        return [test for test in TESTS if not self._would_open(test, closed)]

    def _would_open(self, test: Test, closed: set[str]) -> bool:
        pages = self._layout.pages_of(test)
        has_allow = any(rule.startswith("Allow") for rule in test.rules)
        return has_allow and not closed.isdisjoint((*pages, *map(file_of, pages)))


def _planted(
    robots: RobotsFile, layout: Layout, places: Mapping[int, Sequence[Test]], adds_star: bool
) -> bytes:
    lines, last = robots.lines, len(robots.lines)
    end = last + 1 if lines[-1] else last  # The file may have no final line end.
    added = {line: [ABOVE_RULES, *layout.rules(tests)] for line, tests in places.items()}
    if adds_star:
        # In the oldest dialects, only a blank line ends the group above.
        gap = [""] * (end > 1)
        added[end] = [*added.get(end, ()), *gap, ABOVE_GROUP, STAR_LINE, ABOVE_RULES]
        added[end] += layout.rules()
    edits = {line: [*new, lines[line - 1]] for line, new in added.items() if line <= last}
    if last + 1 in added:
        edits[last] = [*edits.get(last, lines[-1:]), *added[last + 1]]
    return replace_lines(robots.data, edits) if edits else robots.data
