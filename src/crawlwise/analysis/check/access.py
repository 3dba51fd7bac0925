"""Whether a site is open, partly closed or closed to a crawler."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from crawlwise.analysis.equivalence.examples import examples
from crawlwise.analysis.equivalence.overlaps import most_general, shapes
from crawlwise.robots.rules import Rules
from crawlwise.robots.verdict import Rule


class Access(StrEnum):
    OPEN = "open"
    PARTLY_CLOSED = "partly-closed"
    CLOSED = "closed"


@dataclass(frozen=True, slots=True)
class Samples:
    """One URL of each kind, where there is any. /robots.txt itself does not count as open."""

    allowed: str | None
    blocked: str | None

    @property
    def access(self) -> Access:
        if self.blocked is None:
            return Access.OPEN
        return Access.CLOSED if self.allowed is None else Access.PARTLY_CLOSED


def samples(rules: Rules) -> Samples:
    return Samples(_sample(rules, True), _sample(rules, False))


def _sample(rules: Rules, allowed: bool) -> str | None:
    """A rule that wins any path wins its own most general one, so trying those is a proof."""
    own = sorted(
        (
            r
            for r in rules.matcher.rules
            if r.allow == allowed and r.line and not is_inert(r, rules)
        ),
        key=lambda rule: (rule.line, len(rule.pattern)),
    )
    for pattern in ("/", *(rule.pattern for rule in own)):
        for path in map(most_general, shapes(pattern)):
            winner = rules.matcher.winner(path)
            if (winner is None or winner.allow) != allowed or path == "/robots.txt":
                continue
            for url in examples(path, rules.dialect.spelling):
                if rules.allows(url) == allowed:
                    return url
    return None


def is_inert(rule: Rule, rules: Rules) -> bool:
    """Without wildcards, `/*.pdf` matches only URLs with a real asterisk, which no site has."""
    return not rules.dialect.wildcards and ("*" in rule.value or rule.value.endswith("$"))
