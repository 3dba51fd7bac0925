"""The candidate readings of a planted file, and the pages that each of them leaves open.

A candidate is one answer to each topic. Its open pages come from the real engine and the real file,
so the site's own rules count too.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from typing import NamedTuple

from crawlwise.crawlers.topics import ANSWERS, Choices, choices_of, varied
from crawlwise.probe.layout import TOPICS
from crawlwise.probe.record import Probe
from crawlwise.robots.dialect import Dialect
from crawlwise.robots.dialects import DIALECTS, RFC_9309, URLLIB
from crawlwise.robots.rules import Rules

MATCHED_TEXT = "longest matched text"
"""The precedence of today's urllib. It is not in `ANSWERS`, so a catalogue file cannot state it."""

_CHOICES: Mapping[str, Mapping[str, Choices]] = {
    **ANSWERS,
    "precedence": {**ANSWERS["precedence"], MATCHED_TEXT: choices_of(URLLIB, "precedence")},
}
_NEED_WILDCARDS = ("longest without * and $", MATCHED_TEXT)


class Reading(NamedTuple):
    answers: Mapping[str, str]
    """The answer to each topic. Precedence is absent if Allow is not read."""
    open: frozenset[str]


class Readings:
    def __init__(self, probe: Probe) -> None:
        self._layout = probe.layout
        self._robots = probe.robots.narrowed(self._may_match)
        self._known: dict[object, list[Reading]] = {}

    def of(self, tokens: tuple[str, ...]) -> list[Reading]:
        """The candidates for a crawler that looks for these names.

        The probe does not test how a crawler finds its group. So if dialects find different rules
        for it, there are candidates for each of them.
        """
        found = [self._robots.rules_for_chain(tokens, each) for each in DIALECTS.values()]
        key = tuple(rules.group_lines for rules in found)
        if key not in self._known:
            bases = {_rules_in(rules): rules.dialect for rules in reversed(found)}
            self._known[key] = [
                Reading(answers, self._open(tokens, varied(base, choices)))
                for base in bases.values()
                for answers, choices in _combinations()
            ]
        return self._known[key]

    def standard(self, tokens: tuple[str, ...]) -> Rules:
        return self._robots.rules_for_chain(tokens, RFC_9309)

    def _open(self, tokens: tuple[str, ...], dialect: Dialect) -> frozenset[str]:
        rules = self._robots.rules_for_chain(tokens, dialect)
        return frozenset(filter(rules.allows, self._layout.paths))

    def _may_match(self, value: str) -> bool:
        """False for most of the rules that cannot match in the probe's folder, to save time."""
        start = value[:3]
        is_plain = start.startswith("/") and start[1:].isalnum()
        return not is_plain or self._layout.folder.startswith(start)


def _rules_in(rules: Rules) -> object:
    """A value that is equal for two dialects if they find the same rules."""
    return rules.overruled, frozenset(rule.line for rule in rules.matcher.rules if rule.line)


@cache
def _combinations() -> list[tuple[Mapping[str, str], Choices]]:
    return [
        (answers, {k: v for topic in TOPICS for k, v in _choices(topic, answers).items()})
        for answers in _answers()
    ]


def _choices(topic: str, answers: Mapping[str, str]) -> Choices:
    return _CHOICES[topic][answers.get(topic, "longest")]


def _answers() -> Iterator[dict[str, str]]:
    """Each combination of answers, without those that behave exactly as another does."""
    for combination in product(*(_CHOICES[topic] for topic in TOPICS)):
        answers = dict(zip(TOPICS, combination, strict=True))
        if answers["allow"] == "no":
            if answers.pop("precedence") == "longest":
                yield answers
        elif answers["wildcards"] == "yes" or answers["precedence"] not in _NEED_WILDCARDS:
            yield answers
