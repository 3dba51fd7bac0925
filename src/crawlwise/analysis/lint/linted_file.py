"""The file that is being linted, with the views of it that several rules need."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property

from crawlwise.analysis.lint.findings import Fix, Problem
from crawlwise.analysis.portability import Portability, portability
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.crawler import Crawler, Purpose
from crawlwise.robots.dialects import RFC_9309
from crawlwise.robots.file import RobotsFile
from crawlwise.robots.groups import Group
from crawlwise.robots.names import STAR, groups_of
from crawlwise.robots.records import RULE_KEYS, Key, Record
from crawlwise.robots.rules import Rules
from crawlwise.text import shorten

_MAJOR = (Purpose.SEARCH, Purpose.AI_TRAINING, Purpose.AI_SEARCH)


class Scope(Enum):
    """What a rule's problems mean for their lines. The rules that run later use this."""

    MISREAD = auto()
    MISTAKE = auto()
    IDLE = auto()
    REMARK = auto()


def is_major(crawler: Crawler) -> bool:
    """Whether it is a current search or AI crawler. Only their quirks deserve a warning."""
    return crawler.purpose in _MAJOR and not crawler.retired


def quoted(text: str) -> str:
    return f"`{shorten(text.strip(), 60)}`"


class LintedFile:
    def __init__(self, robots: RobotsFile) -> None:
        self.robots = robots
        self.records = robots.records()
        self.groups = robots.groups()
        self.readers = [each for each in catalogue.crawlers() if each.obeys != "no"]
        self.explained: set[int] = set()
        """Lines that an earlier rule has reported, so that one cause gives only one finding."""
        self.mistakes: set[int] = set()
        """The explained lines that are clearly wrong. Readers are sure to disagree on them."""
        self.misread: set[int] = set()
        """The mistakes that are not read as the field that the author meant."""

    def take_note(self, problems: Iterable[Problem], scope: Scope) -> None:
        if scope is Scope.REMARK:
            return
        lines = {line for problem in problems for line in (problem.line, *problem.explains)}
        self.explained |= lines
        if scope is not Scope.IDLE:
            self.mistakes |= lines
        if scope is Scope.MISREAD:
            self.misread |= lines

    def text(self, line: int) -> str:
        return self.robots.lines[line - 1]

    def fields(self, *keys: Key) -> Iterator[Record]:
        """The records with these keys, except those that an earlier rule has explained."""
        return (r for r in self.records if r.key in keys and r.line not in self.explained)

    def paths(self) -> Iterator[Record]:
        return (record for record in self.fields(*RULE_KEYS) if record.value)

    def column(self, record: Record) -> int:
        """Where the record's value starts."""
        text = self.text(record.line)
        return text.find(record.value, text.find(":") + 1) + 1

    def with_values(self, record: Record, *values: str, safe: bool = False) -> Fix:
        """A fix that writes the line once for each new value. Only the first keeps the comment."""
        text, start = self.text(record.line), self.column(record) - 1
        rest = [text[start + len(record.value) :], *[""] * len(values)]
        return Fix(
            {record.line: [text[:start] + v + r for v, r in zip(values, rest, strict=False)]}, safe
        )

    def without(self, line: int) -> list[str]:
        """What remains when the line is deleted: its comment, if it has one."""
        _, mark, comment = self.text(line).partition("#")
        return [mark + comment] if mark else []

    def standard(self, token: str = STAR) -> Rules:
        return self.robots.rules_for_chain(tuple(dict.fromkeys((token, STAR))), RFC_9309)

    @cached_property
    def rule_sets(self) -> list[Rules]:
        """Each distinct set of rules that some name gets under RFC 9309."""
        readings = (self.standard(name) for name in self.robots.names())
        return list({rules.matcher: rules for rules in readings}.values())

    @cached_property
    def group_at(self) -> dict[int, Group]:
        return {
            record.line: group
            for group in self.groups
            for record in (*group.agents, *group.rules, *group.others)
        }

    def readers_of(self, line: int) -> list[str]:
        """The catalogue's crawlers that use the line's group. If none does, the group's names."""
        group = self.group_at.get(line)
        if group is None:
            return [each.name for each in self.readers]
        if group in self._readers:
            return self._readers[group]
        return [record.value for record in group.agents]

    @cached_property
    def _readers(self) -> dict[Group, list[str]]:
        found: dict[Group, list[str]] = {}
        for crawler in self.readers:
            agent_lines = self.robots.rules_for_chain(crawler.tokens, RFC_9309).agent_lines
            for group in groups_of(agent_lines):
                found.setdefault(group, []).append(crawler.name)
        return found

    @cached_property
    def portability(self) -> Portability:
        return portability(self.robots)
