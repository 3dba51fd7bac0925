"""What one file says to one crawler."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from crawlwise.errors import InputError
from crawlwise.robots import pacing
from crawlwise.robots.dialect import Dialect
from crawlwise.robots.matcher import Matcher
from crawlwise.robots.names import AgentLine
from crawlwise.robots.pacing import AskedDelay, RequestRate, VisitTime
from crawlwise.robots.records import Key
from crawlwise.robots.signals import FileSignals, Signal, combined
from crawlwise.robots.stages import Stages
from crawlwise.robots.verdict import Reason, Verdict


def asked_delay(agent_lines: Sequence[AgentLine], dialect: Dialect) -> AskedDelay | None:
    delays = [
        AskedDelay(seconds, line)
        for line, _, value in dialect.delay_scope(agent_lines, Key.CRAWL_DELAY)
        if (seconds := dialect.delay_value(value)) is not None
    ]
    return dialect.delay_choice(delays) if delays else None


def require_many(urls: object) -> None:
    """A string would be read as a list of its characters, and a table as a list of its headings."""
    if hasattr(urls, "columns"):
        raise InputError("`urls` takes one column of a table, not the whole table.")
    if isinstance(urls, str | bytes):
        raise InputError("`urls` takes a list of URLs, not one string. For one URL, call allows().")


class Rules:
    """The rules for one crawler, made by `RobotsFile.rules_for` or `Crawler.read`.

    It is safe to share between threads.
    """

    def __init__(
        self,
        dialect: Dialect,
        matcher: Matcher,
        token: str | None = None,
        agent_lines: Sequence[AgentLine] = (),
        star: Sequence[AgentLine] = (),
        overruled: Reason | None = None,
        stages: Stages | None = None,
    ) -> None:
        self.dialect = dialect
        self.matcher = matcher
        self.token = token
        """The first of the crawler's tokens that has a group, or None if none of them has one."""
        self.agent_lines = agent_lines
        self.overruled = overruled
        """Set when the file's status, size or delay decides the verdicts instead of its rules."""
        self._star = star
        self._stages = stages

    def allows(self, url: str) -> bool:
        """Whether the crawler may fetch `url`, which can be a full URL or only a path."""
        return self.matcher.allows(url)

    def allows_many(self, urls: Iterable[str]) -> list[bool]:
        """`allows` for each of `urls`, in order. `RobotsIndex` does this for many sites."""
        require_many(urls)
        return list(map(self.matcher.allows, urls))

    def explain(self, url: str) -> Verdict:
        """Like `allows`, but also gives the reason and the line that decided."""
        rule = self.matcher.rule_for(url)
        allowed = rule is None or rule.allow
        if rule and rule.line:
            return Verdict(
                allowed=allowed, reason=Reason.RULE, dialect=self.dialect.name, rule=rule
            )
        if rule and allowed:
            reason = Reason.ROBOTS_TXT
        else:
            reason = self.overruled or (Reason.NO_RULE if self.agent_lines else Reason.NO_GROUP)
        return Verdict(allowed=allowed, reason=reason, dialect=self.dialect.name)

    @cached_property
    def group_lines(self) -> tuple[int, ...]:
        """The numbers of the User-agent lines that address the crawler."""
        return tuple(dict.fromkeys(agent.line for agent, _ in self.agent_lines))

    @cached_property
    def asked_delay(self) -> AskedDelay | None:
        own = asked_delay(self.agent_lines, self.dialect)
        if own is None and self.dialect.inherits_star_delay:
            return asked_delay(self._star, self.dialect)
        return own

    @property
    def crawl_delay(self) -> float | None:
        """The seconds that the file asks for. The number is always finite and never negative.

        `Crawler.delay` says how long a crawler really waits.
        """
        delay = self.asked_delay
        return delay.seconds if delay else None

    @cached_property
    def request_rate(self) -> RequestRate | None:
        """The Request-rate addressed to the crawler. Of several, most dialects use the slowest."""
        rates = list(filter(None, map(self.dialect.rate_value, self._values(Key.REQUEST_RATE))))
        return self.dialect.rate_choice(rates) if rates else None

    @property
    def visit_time(self) -> VisitTime | None:
        return next(filter(None, map(pacing.visit_time, self._values(Key.VISIT_TIME))), None)

    def usage(self, url: str) -> dict[str, str]:
        """What the file says about the use of `url`, such as `{"ai-train": "no"}`.

        The uses are `ai-train`, `ai-input` and `search`. Each is "yes" or "no", and is absent if
        the file does not say. If signals disagree, "no" wins.
        """
        return combined(self.usage_signals(url))

    def usage_signals(self, url: str) -> list[Signal]:
        """The lines that `usage` takes its answers from."""
        return [] if self.signals.is_empty else self.signals.at(url, crawlable=self.allows(url))

    @cached_property
    def signals(self) -> FileSignals:
        scope, lines = self.dialect.delay_scope, self.agent_lines
        return FileSignals(
            self._stages, scope(lines, Key.CONTENT_SIGNAL), scope(lines, Key.CONTENT_USAGE)
        )

    @property
    def content_signals(self) -> dict[str, str]:
        """The Content-Signal for the whole site, such as `{"ai-train": "no"}`.

        A line that covers only some paths is left out. `usage` reads those too.
        """
        return self.signals.content_signal.for_whole_site()

    @property
    def content_usage(self) -> tuple[str, ...]:
        """The Content-Usage values as written, each with its path. `usage` interprets them."""
        return tuple(self._values(Key.CONTENT_USAGE))

    def _values(self, key: Key) -> list[str]:
        return [value for _, _, value in self.dialect.delay_scope(self.agent_lines, key) if value]

    def __repr__(self) -> str:
        return f"<Rules for {self.token} in {self.dialect.name}>"
