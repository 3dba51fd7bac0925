"""Finds what a robots.txt says about the use of one URL. `pages/usage.py` adds the page's signals.

A signal is a request about what may be done with a page. It does not change who may fetch the page.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from crawlwise.robots.compiling import literal_prefix, spell_patterns
from crawlwise.robots.dialects import RFC_9309
from crawlwise.robots.matcher import Glob, Matcher
from crawlwise.robots.names import AgentLine, groups_of
from crawlwise.robots.prefixes import PrefixIndex
from crawlwise.robots.records import Key, Record
from crawlwise.robots.signal_lines import (
    AI_TRAIN,
    NO,
    USES,
    YES,
    Choices,
    read_choices,
    read_pairs,
    split_path,
)
from crawlwise.robots.spelling import RFC
from crawlwise.robots.stages import Stages

TRAINING_TOKEN = "__usage_ai-training"
IN_ROBOTS_TXT = "robots.txt"
UNREADABLE = "it has no valid use and value"

_NOT_CRAWLABLE = "Content-Usage says nothing about a page that is disallowed"
_WHOLE_SITE = ("", "*", "/", "/*")


class Signal(NamedTuple):
    """One statement about the use of a page, and where it was found."""

    name: str
    """Such as `Content-Signal`, `TDMRep` or `noai`."""
    source: str
    """`robots.txt`, `tdmrep.json`, `header` or `tag`."""
    text: str
    """The line, header or tag."""
    choices: Choices = ()
    line: int | None = None
    """Its line, if it is in robots.txt."""
    note: str | None = None
    """Why it has no `choices`, if it has none."""
    cure: str | None = None
    """How to correct it, if it is a mistake. `lint` does that for the lines of robots.txt."""
    robot: str | None = None
    """The one crawler that a tag or a header addresses, in lower case."""

    @property
    def place(self) -> str:
        if self.line:
            return f"line {self.line} of {self.source}"
        return {"header": "a header", "tag": "a tag"}.get(self.source, self.source)

    def to_json(self) -> dict[str, object]:
        return {
            "signal": self.name,
            "source": self.source,
            "line": self.line,
            "text": self.text,
            "usage": dict(self.choices),
            "note": self.note,
            "cure": self.cure,
        }


def combined(signals: Iterable[Signal]) -> dict[str, str]:
    """The answer for each use that any signal states. A no wins over a yes."""
    choices = {choice for signal in signals for choice in signal.choices}
    return {
        use: NO if (use, NO) in choices else YES
        for use in USES
        if (use, NO) in choices or (use, YES) in choices
    }


class PathPatterns:
    """Paths that are matched as those of Allow lines are. An empty path matches every URL."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.patterns = [
            (position, pattern)
            for position, path in enumerate(paths)
            for pattern in spell_patterns(path, RFC, wildcards=True)
        ]
        self._globs = [Glob.of(pattern) for _, pattern in self.patterns]
        self._index = PrefixIndex([literal_prefix(pattern) for _, pattern in self.patterns])

    def matching(self, target: str) -> Iterator[tuple[int, int]]:
        """The position and the encoded length of each path that matches, in the original order."""
        for at in self._index.starting(target):
            if self._globs[at].matches(target):
                position, pattern = self.patterns[at]
                yield position, len(pattern)


class SignalLines:
    """The Content-Signal lines, or the Content-Usage lines, that address one crawler."""

    def __init__(self, key: Key, records: Iterable[Record]) -> None:
        self.key = key
        firsts: dict[str, int] = {}
        for record in records:
            if record.value:
                firsts.setdefault(record.value, record.line)
        self.values = [split_path(key, value) for value in firsts]
        """The path and the rest of each distinct line."""
        self.paths = PathPatterns([path for path, _ in self.values])
        self.signals: list[Signal] = []
        for (value, line), (_, text) in zip(firsts.items(), self.values, strict=True):
            choices = read_choices(key, text)
            note = None if choices else UNREADABLE
            self.signals.append(
                Signal(str(key), IN_ROBOTS_TXT, f"{key}: {value}", choices, line, note)
            )

    def at(self, target: str) -> list[Signal]:
        """The lines that decide for a URL, each with only the choices that it decides.

        Of Content-Usage lines, only those with the longest path count, even for a use that they
        leave out (draft-ietf-aipref-attach). Content-Signal defines no precedence. There we take
        the longest path that states each use, so that a narrow line cannot drop a wider opt-out
        that it does not mention.
        """
        if not self.signals:
            return []
        lengths: dict[int, int] = {}
        for position, length in self.paths.matching(target):
            lengths[position] = max(length, lengths.get(position, 0))
        found = [(self.signals[position], length) for position, length in lengths.items()]
        if self.key is Key.CONTENT_USAGE:
            longest = max(lengths.values(), default=0)
            return [signal for signal, length in found if length == longest]
        by_use: dict[str, int] = {}
        for signal, length in found:
            for use, _ in signal.choices:
                by_use[use] = max(length, by_use.get(use, 0))
        deciding = []
        for signal, length in found:
            choices = tuple(each for each in signal.choices if by_use[each[0]] == length)
            if choices or not signal.choices:
                deciding.append(signal._replace(choices=choices))
        return deciding

    def for_whole_site(self) -> dict[str, str]:
        """The names and values of the lines that have no path, or a path that covers every URL."""
        pairs: dict[str, str] = {}
        for whole in _WHOLE_SITE:
            texts = [text for path, text in self.values if path == whole]
            pairs |= read_pairs(self.key, ",".join(texts))
        return pairs


class FileSignals:
    """All the usage signals that one file gives to one crawler."""

    def __init__(
        self, stages: Stages | None, content_signal: list[Record], content_usage: list[Record]
    ) -> None:
        self.content_signal = SignalLines(Key.CONTENT_SIGNAL, content_signal)
        self.content_usage = SignalLines(Key.CONTENT_USAGE, content_usage)
        self._stages = stages

    @cached_property
    def _training_lines(self) -> list[AgentLine]:
        return self._stages.names(RFC_9309).get(TRAINING_TOKEN, []) if self._stages else []

    @cached_property
    def training(self) -> Matcher | None:
        """The rules under `TRAINING_TOKEN`. The `*` group does not stand in for them."""
        groups = groups_of(self._training_lines)
        rules = [rule for group in groups for rule in group.bare_rules]
        return Matcher(rules, RFC_9309.matching) if groups else None

    @cached_property
    def licenses(self) -> dict[str, int]:
        """The value of each License line in the file, with its line."""
        found: dict[str, int] = {}
        for line, key, value in self._stages.records(RFC_9309) if self._stages else ():
            if key is Key.LICENSE and value:
                found.setdefault(value, line)
        return found

    @property
    def fields(self) -> tuple[SignalLines, SignalLines]:
        return self.content_signal, self.content_usage

    @property
    def is_empty(self) -> bool:
        return not (self.training or self.content_signal.signals or self.content_usage.signals)

    def patterns(self) -> Iterator[str]:
        """The pattern of every path that a signal names."""
        yield from (rule.pattern for rule in (self.training.rules if self.training else ()))
        for lines in self.fields:
            yield from (pattern for _, pattern in lines.paths.patterns)

    def at(self, url: str, *, crawlable: bool = True) -> list[Signal]:
        """The signals for a URL. Content-Usage says nothing about a URL that is not `crawlable`."""
        return self.at_target(RFC.target(url), crawlable=crawlable)

    def at_target(self, target: str, *, crawlable: bool = True) -> list[Signal]:
        """Like `at`, for a path that is already spelled as patterns are."""
        usage = self.content_usage.at(target)
        if not crawlable:
            usage = [signal._replace(choices=(), note=_NOT_CRAWLABLE) for signal in usage]
        return [*self._training_at(target), *self.content_signal.at(target), *usage]

    def _training_at(self, target: str) -> Iterator[Signal]:
        if self.training is None:
            return
        rule = self.training.winner(target)
        choices = ((AI_TRAIN, YES if rule is None or rule.allow else NO),)
        text = f"{rule.text if rule else 'no matching Disallow'} under {TRAINING_TOKEN}"
        line = rule.line if rule else self._training_lines[0].record.line
        yield Signal(TRAINING_TOKEN, IN_ROBOTS_TXT, text, choices, line)
