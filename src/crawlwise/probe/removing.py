"""Takes a probe's lines out of a robots.txt, and leaves every other byte as it is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from crawlwise.analysis.rewrite import UnprovedError
from crawlwise.probe.lines import ABOVE_GROUP, ABOVE_RULES, STAR_LINE, lines_like, probe_rules
from crawlwise.probe.proof import changes_outside, readers_of
from crawlwise.robots.decoding import sniffing
from crawlwise.robots.editing import file_to_edit, replace_lines
from crawlwise.robots.file import RobotsFile, parse
from crawlwise.robots.pacing import PER_CRAWLER


@dataclass(frozen=True, slots=True)
class Removal:
    data: bytes
    """The exact bytes of the file without the probe."""
    folders: tuple[str, ...]
    """The folders whose rules were taken out. It is empty if the file had no probe."""

    @property
    def text(self) -> str:
        return sniffing(self.data)

    def to_json(self) -> dict[str, object]:
        return {"folders": list(self.folders), "text": self.text}


def remove_probe(robots: RobotsFile) -> Removal:
    """The file without a probe's lines. Any other edits that were made since are kept.

    Raises `UnprovedError` if something could change outside the probe's folder.
    """
    robots = file_to_edit(robots)
    folders = tuple(dict.fromkeys(probe_rules(robots).values()))
    faults = []
    for data in without_probe(robots):
        if data == robots.data:
            return Removal(data, folders)
        if not (fault := next(changes_outside(robots, parse(data), readers_of(robots)), None)):
            return Removal(data, folders)
        faults.append(fault)
    raise UnprovedError(
        f"The probe was not removed, because {faults[0]} Delete its lines in an editor, and check "
        "the result with `crawlwise diff`."
    )


def without_probe(robots: RobotsFile) -> Iterator[bytes]:
    """Drafts of the file without the probe's lines, the best first.

    If a group has only the probe's rules, and the owner has since put another group below it, the
    two would become one. So the second draft ends such a group with an empty Disallow.
    """
    rules = probe_rules(robots)
    edits: dict[int, list[str]] = {
        line: [] for line in (*rules, *lines_like(robots, (ABOVE_RULES, ABOVE_GROUP)))
    }
    for line in _added_groups(robots, rules):
        edits[line] = []
        if line > 2 and not robots.lines[line - 3]:
            edits[line - 2] = []
    yield _edited(robots, edits)
    for group in robots.groups()[:-1]:
        own = [each for each in group.rules if each.line not in rules]
        if group.rules and not own and group.agents[0].line not in edits:
            edits[group.rules[0].line] = ["Disallow:"]
    yield _edited(robots, edits)


def _added_groups(robots: RobotsFile, rules: dict[int, str]) -> Iterator[int]:
    """The User-agent lines that the probe added, unless the owner has put lines under them."""
    comments = set(lines_like(robots, [ABOVE_GROUP]))
    for group in robots.groups():
        line = group.agents[0].line
        if (
            line - 1 in comments
            and robots.lines[line - 1].strip() == STAR_LINE
            and len(group.agents) == 1
            and all(each.line in rules for each in group.rules)
            and not any(each.key in PER_CRAWLER for each in group.others)
        ):
            yield line


def _edited(robots: RobotsFile, edits: dict[int, list[str]]) -> bytes:
    last = len(robots.lines)
    if edits.get(last) == []:
        # The file has no final line end, so the last line that stays must lose its own.
        kept = next((line for line in range(last, 0, -1) if edits.get(line) != []), None)
        if kept:
            edits = {**edits, kept: [], last: edits.get(kept, [robots.lines[kept - 1]])}
    return replace_lines(robots.data, edits) if edits else robots.data
