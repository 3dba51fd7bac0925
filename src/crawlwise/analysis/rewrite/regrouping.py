"""From the old file's groups to one closed section for each set of names that fare alike."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from crawlwise.analysis.rewrite.layout import Layout, Line, Section
from crawlwise.analysis.rewrite.original import SITE_WIDE, Original, safe_name
from crawlwise.analysis.rewrite.paths import portable_rules
from crawlwise.robots import pacing
from crawlwise.robots.dialect import Dialect
from crawlwise.robots.file import RobotsFile
from crawlwise.robots.names import STAR, AgentLine, groups_of, index_names
from crawlwise.robots.records import Key
from crawlwise.robots.rules import asked_delay

_DECORATED = re.compile(r"([A-Za-z0-9_.-]+)(?:/\S*|\*+)|(\*)[ \t].*")
_MOST_NAMES_TO_ORDER = 3000


def bare_name(value: str) -> str:
    """`Googlebot/2.1` and `Googlebot*` as `Googlebot`, which more readers understand."""
    found = _DECORATED.fullmatch(value)
    return safe_name(found[1] or found[2] if found else value)


def regroup(robots: RobotsFile, dialect: Dialect, original: Original) -> Layout:
    sections: dict[object, Section] = {}
    bodies: dict[object, Section] = {}
    nameless: list[Line] = []
    for name, own, agent_lines in _by_name(robots, dialect):
        names = [original.lines[record.line] for record, _ in own]
        if not name:  # an empty name addresses nobody, or for urllib everybody
            nameless = names + _members(agent_lines, original)
            continue
        groups = groups_of(agent_lines)
        settings = _settings(agent_lines, dialect, original)
        key = (groups, *settings)
        if key not in sections:
            is_first = groups not in bodies
            body = bodies[groups] = bodies.get(groups) or _body(agent_lines, dialect, original)
            distinct = {line.text: line for line in (*settings, *body.settings)}
            sections[key] = Section(
                [], list(distinct.values()), body.rules, body.remarks * is_first
            )
        sections[key].names.append(replace(names[0], value=bare_name(names[0].value)))
        sections[key].remarks += (line.comments for line in names[1:])
    tail = [line for line in original.lines.values() if line.key in SITE_WIDE]
    foot = [*_as_comments(nameless, list(sections.values())), *original.foot]
    return Layout(original.head, ordered(list(sections.values())), tail, foot)


def _by_name(
    robots: RobotsFile, dialect: Dialect
) -> Iterator[tuple[str, list[AgentLine], list[AgentLine]]]:
    """Each name as it will be written, the lines that spell it, and all that address it."""
    index = robots.names(dialect)
    written = index_names(robots.groups(dialect), lambda value: [bare_name(value).lower()])
    for name, own in written.items():
        by_line = {each.record.line: each for each in (*own, *index.get(name, ()))}
        yield name, own, [by_line[line] for line in sorted(by_line)]


def _as_comments(lines: Sequence[Line], sections: Sequence[Section]) -> Iterator[str]:
    """Those of `lines` that no section holds."""
    placed = {comments for section in sections for comments in section.remarks}
    for line in lines:
        if line.comments not in placed:
            yield from (f"# {safe_name(line.text)}", *line.comments.all())


def _settings(agent_lines: Sequence[AgentLine], dialect: Dialect, original: Original) -> list[Line]:
    """Of several delays only the one that counts stays, since readers choose differently."""
    others = pacing.PER_CRAWLER - {Key.CRAWL_DELAY}
    numbers = sorted(
        record.line for key in others for record in dialect.delay_scope(agent_lines, key)
    )
    lines = [original.lines[number] for number in numbers]
    if delay := asked_delay(agent_lines, dialect):
        lines.insert(0, replace(original.lines[delay.line], value=pacing.plain(delay.seconds)))
    return lines


def _members(agent_lines: Sequence[AgentLine], original: Original) -> list[Line]:
    groups = groups_of(agent_lines)
    numbers = (record.line for group in groups for record in (*group.others, *group.rules))
    return [line for n in numbers if (line := original.lines.get(n)) and line.key not in SITE_WIDE]


def _body(agent_lines: Sequence[AgentLine], dialect: Dialect, original: Original) -> Section:
    """What all names that share these groups get: their rules, and fields that we do not know."""
    members = _members(agent_lines, original)
    rules = [line for line in members if line.key in (Key.ALLOW, Key.DISALLOW)]
    unknown = [line for line in members if not isinstance(line.key, Key) or line.key is Key.LICENSE]
    closer = [Line(Key.DISALLOW, "", line.comments) for line in rules[:1]]
    remarks = [line.comments for line in members]
    return Section([], unknown, portable_rules(rules, dialect) or closer, remarks)


def ordered(sections: list[Section]) -> list[Section]:
    """Older readers take the first name that is part of their own, so `a-b` must precede `a`."""
    names = {line.value.lower(): i for i, section in enumerate(sections) for line in section.names}
    if len(names) > _MOST_NAMES_TO_ORDER:
        return sections
    holders: dict[int, dict[int, None]] = {i: {} for i in range(len(sections))}
    for short, inner in names.items():
        if inner != names.get(STAR):
            holders[inner] |= {i: None for name, i in names.items() if short in name and i != inner}
    try:
        TopologicalSorter(holders).prepare()
    except CycleError:
        return sections
    placed: dict[int, None] = {}
    for start in holders:
        waiting = [start]
        while waiting:
            first = next((i for i in sorted(holders[waiting[-1]]) if i not in placed), None)
            if first is None:
                placed[waiting.pop()] = None
            else:
                waiting.append(first)
    return [sections[index] for index in placed]
