"""Proves that two files differ only inside a probe's folder, for every crawler and dialect."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from crawlwise.analysis.diff import PREFERENCE, UNNAMED, crawler_diffs, named_in
from crawlwise.analysis.equivalence.compare import Result
from crawlwise.analysis.rewrite.edit_proof import harm
from crawlwise.analysis.usage_changes import has_same_signals
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.crawler import Crawler
from crawlwise.probe.layout import Layout, file_of
from crawlwise.probe.lines import is_probe_value
from crawlwise.robots.dialects import DIALECTS
from crawlwise.robots.file import RobotsFile
from crawlwise.robots.rules import Rules
from crawlwise.text import shorten


def readers_of(robots: RobotsFile) -> list[Crawler]:
    """The catalogue, and in every dialect: no name, and each name in the file or the catalogue."""
    known = catalogue.crawlers()
    names = {each.tokens: shorten(each.name, 40) for each in (*named_in(robots), *known)}
    others = (
        Crawler(name=f"{who} in the dialect {name}", tokens=tokens, dialect=dialect)
        for tokens, who in {**names, UNNAMED.tokens: "an unnamed crawler"}.items()
        for name, dialect in DIALECTS.items()
    )
    return [*known, *others, PREFERENCE]


def changes_outside(old: RobotsFile, new: RobotsFile, readers: Sequence[Crawler]) -> Iterator[str]:
    """A sentence for each reader for which something may change outside the probe's folder.

    A rule that starts with the folder's path matches nothing outside it. So the diff compares the
    files without those rules. The lines still count for the size of the file and for its groups.
    """
    old, new = (each.narrowed(lambda value: not is_probe_value(value)) for each in (old, new))
    readings = _readings(old, new, readers)
    for each in crawler_diffs(old, new, readings.values()):
        if each.result is not Result.EQUIVALENT:
            yield harm(each)
    for (before, after), reader in readings.items():
        if _pace(before) != _pace(after):
            yield f"the edit would also change the pace that is asked of {reader.name}."
        if not has_same_signals(before, after):
            yield f"the edit would also change the usage signals for {reader.name}."


def openings_inside(
    old: RobotsFile, new: RobotsFile, readers: Sequence[Crawler], layout: Layout
) -> Iterator[str]:
    """A sentence for each reader that would gain something inside the probe's folder.

    No reader may gain a page that exists. For a reader that may not fetch the start page, no URL
    may change at all.
    """
    paths = sorted({*layout.paths, *map(file_of, layout.paths)})
    by_matchers = {
        (before.matcher, after.matcher): (before, after, reader)
        for (before, after), reader in _readings(old, new, readers).items()
    }
    shut_out = []
    for before, after, reader in by_matchers.values():
        if not before.allows(layout.folder):
            shut_out.append(reader)
        elif opened := [path for path in paths if not before.allows(path) and after.allows(path)]:
            yield f"the edit would also open {opened[0]} for {reader.name}."
    for each in crawler_diffs(old, new, shut_out):
        if each.result is not Result.EQUIVALENT:
            yield harm(each)


def _readings(
    old: RobotsFile, new: RobotsFile, readers: Sequence[Crawler]
) -> dict[tuple[Rules, Rules], Crawler]:
    """One reader for each way in which the two files are read."""
    found: dict[object, Crawler] = {}
    for each in readers:
        if each.obeys != "no":  # The diff passes over these, so they cannot stand for others.
            lines = each.read(old).group_lines, each.read(new).group_lines
            found.setdefault((each.dialect, lines), each)
    return {(each.read(old), each.read(new)): each for each in found.values()}


def _pace(rules: Rules) -> object:
    """What the file asks for, even if no crawler is known to obey it."""
    return rules.crawl_delay, rules.request_rate, rules.visit_time
