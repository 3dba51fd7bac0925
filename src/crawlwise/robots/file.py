"""A robots.txt file. It is parsed only when needed, and can be read in any dialect."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain
from operator import attrgetter

from crawlwise.errors import InputError, InvalidAgentError
from crawlwise.robots.compiling import CLOSED, ROBOTS_TXT
from crawlwise.robots.decoding import as_bytes, sniffing
from crawlwise.robots.dialect import Dialect
from crawlwise.robots.dialects import RFC_9309, dialect_named
from crawlwise.robots.groups import Group
from crawlwise.robots.matcher import Matcher
from crawlwise.robots.names import (
    STAR,
    AgentLine,
    NameIndex,
    groups_of,
    is_browser_style,
    product_token,
)
from crawlwise.robots.native_matcher import MatcherMaker, matcher_for
from crawlwise.robots.records import BareRecord, Key, Record, split_lines
from crawlwise.robots.rules import Rules, asked_delay
from crawlwise.robots.spelling import Spelling
from crawlwise.robots.stages import Stages
from crawlwise.robots.status import Outcome, outcome
from crawlwise.robots.verdict import Reason

_ALL_RULES = attrgetter("bare_rules")
_OPEN = matcher_for([], RFC_9309.matching)
_CLOSED = matcher_for([], RFC_9309.matching, [CLOSED])


@cache
def _closed_but_robots_txt(spelling: Spelling) -> Matcher:
    return matcher_for([], RFC_9309.matching._replace(spelling=spelling), [ROBOTS_TXT, CLOSED])


def parse(data: bytes | str, *, status: int = 200) -> RobotsFile:
    """Read a robots.txt. This never raises an error because of what the file contains.

    `status` is the HTTP status that the file came with, or 0 if the server gave no answer. Each
    dialect decides for itself what that status means.
    """
    if type(data) is bytes:
        return RobotsFile(data, status)
    if isinstance(data, str):
        return RobotsFile(as_bytes(data), status)
    if isinstance(data, bytes | bytearray | memoryview):
        return RobotsFile(bytes(data), status)
    raise TypeError(f"parse() takes the file's content as bytes or str, not {type(data).__name__}")


class RobotsFile:
    """A robots.txt, made by `parse` or `load_robots`. `load_robots` also records its source."""

    def __init__(
        self,
        data: bytes,
        status: int = 200,
        name: str = "robots.txt",
        url: str | None = None,
        warnings: tuple[str, ...] = (),
    ) -> None:
        self.data = data
        self.status = status
        self.name = name
        """What to call the file in a message."""
        self.url = url
        """The URL that was requested, if the file was fetched."""
        self.warnings = warnings
        """Anything unusual about the fetch, such as an error status."""
        self._stages = Stages(data)
        self._matchers: dict[tuple[MatcherMaker, tuple[Group, ...]], Matcher] = {}
        self._rules_by_chain: dict[tuple[tuple[str, ...], Dialect], Rules] = {}
        self._rules_by_agent: dict[tuple[str, str | Dialect], Rules] = {}
        self._rules_of: Callable[[Group], list[BareRecord]] = _ALL_RULES

    def rules_for(self, agent: str, dialect: str | Dialect = "rfc9309") -> Rules:
        """The rules for the crawler whose product token is `agent`, such as "FernBot"."""
        rules = self._rules_by_agent.get((agent, dialect))
        if rules is None:
            tokens, reader = tokens_and_dialect(agent, dialect)
            rules = self._rules_by_agent[agent, dialect] = self._read(tokens, reader)
        return rules

    def rules_for_chain(self, tokens: tuple[str, ...], dialect: Dialect) -> Rules:
        """The rules for a crawler that looks for each of `tokens` in turn.

        The first token that has a group is used. The `*` group is used only if `*` is in `tokens`.
        """
        rules = self._rules_by_chain.get((tokens, dialect))
        if rules is None:
            rules = self._rules_by_chain[tokens, dialect] = self._read(tokens, dialect)
        return rules

    def narrowed(self, matters: Callable[[str], bool]) -> RobotsFile:
        """A view of this file that keeps only the rules for which `matters(value)` is true.

        Use it to save time when you ask about only a few URLs.
        """
        view = RobotsFile(self.data, self.status)
        view._stages = self._stages
        view._rules_of = cache(
            lambda group: [(n, key, value) for n, key, value in group.bare_rules if matters(value)]
        )
        return view

    @cached_property
    def lines(self) -> tuple[str, ...]:
        """The text as its author saw it. Line `n` is `lines[n - 1]`."""
        return tuple(split_lines(sniffing(self.data)))

    @property
    def has_text(self) -> bool:
        """Whether the status is 2xx. With any other status, the data is an error page or empty."""
        return 200 <= self.status < 300

    @property
    def sitemaps(self) -> list[str]:
        return self.values(Key.SITEMAP)

    @property
    def host(self) -> str | None:
        return next(iter(self.values(Key.HOST)), None)

    @property
    def clean_params(self) -> list[str]:
        return self.values(Key.CLEAN_PARAM)

    @property
    def licenses(self) -> list[str]:
        return self.values(Key.LICENSE)

    def values(self, key: Key) -> list[str]:
        """The distinct values of one field, from anywhere in the file. An error page has none."""
        if not self.has_text:
            return []
        records = self._stages.records(RFC_9309)
        return list(dict.fromkeys(value for _, k, value in records if k is key and value))

    def records(self, dialect: Dialect = RFC_9309) -> list[Record]:
        return self._stages.named_records(dialect)

    def groups(self, dialect: Dialect = RFC_9309) -> list[Group]:
        return self._stages.groups(dialect)

    def names(self, dialect: Dialect = RFC_9309) -> NameIndex:
        return self._stages.names(dialect)

    def _read(self, tokens: Sequence[str], dialect: Dialect) -> Rules:
        if self.status != 200 and (decided := self._by_status(dialect)):
            return decided
        stages = self._stages
        if dialect.drops_oversize and len(self.data) > (dialect.size_limit or 0):
            return Rules(dialect, _OPEN, overruled=Reason.TOO_LARGE)
        index = stages.names(dialect)
        star = index.get(STAR, [])
        # Most files name no crawler, and then there is no need to look for its own tokens.
        for token in (STAR,) if star and len(index) == 1 and STAR in tokens else tokens:
            agent_lines = star if token == STAR else dialect.finder(index, token.strip().lower())
            if agent_lines:
                break
        else:
            return Rules(dialect, _OPEN, stages=stages)
        if token == STAR and len(tokens) > 1 and len(star) > 1:
            return self.rules_for_chain((STAR,), dialect)  # Merge the * groups only once.
        if not dialect.merges:
            agent_lines = [each for each in agent_lines if each.group is agent_lines[0].group]
        if dialect.closed_past_delay is not None:
            delay = asked_delay(agent_lines, dialect)
            if delay and delay.seconds > dialect.closed_past_delay:
                reason = Reason.DELAY_TOO_LONG
                return Rules(dialect, _CLOSED, token, agent_lines, star, reason, stages)
        matcher = self._matcher(agent_lines, dialect)
        return Rules(dialect, matcher, token, agent_lines, star, None, stages)

    def _by_status(self, dialect: Dialect) -> Rules | None:
        result = outcome(dialect.status, self.status)
        if result is Outcome.READ:
            return None
        if result is Outcome.OPEN:
            return Rules(dialect, _OPEN, overruled=Reason.STATUS_OPEN)
        reason = Reason.TRY_LATER if result is Outcome.LATER else Reason.STATUS_CLOSED
        matcher = (
            _closed_but_robots_txt(dialect.spelling) if dialect.exempts_robots_txt else _CLOSED
        )
        return Rules(dialect, matcher, overruled=reason)

    def _matcher(self, agent_lines: list[AgentLine], dialect: Dialect) -> Matcher:
        groups = (agent_lines[0].group,) if len(agent_lines) == 1 else groups_of(agent_lines)
        key = (dialect.make_matcher, groups)
        matcher = self._matchers.get(key)
        if matcher is None:
            records = (
                self._rules_of(groups[0])
                if len(groups) == 1
                else list(chain.from_iterable(map(self._rules_of, groups)))
            )
            matcher = self._matchers[key] = dialect.make_matcher(records)
        return matcher

    def __reduce__(self) -> tuple[type[RobotsFile], tuple[object, ...]]:
        return RobotsFile, (self.data, self.status, self.name, self.url, self.warnings)

    def __repr__(self) -> str:
        return f"<RobotsFile of {len(self.data):,} bytes, status {self.status}>"


@lru_cache(maxsize=64)
def tokens_and_dialect(agent: str, dialect: str | Dialect) -> tuple[tuple[str, ...], Dialect]:
    """The arguments of `rules_for`, as those of `rules_for_chain`."""
    reader = dialect_named(dialect)
    if is_browser_style(agent) and not reader.takes_header:
        raise InvalidAgentError(
            f"{agent!r} is a whole User-Agent header, but robots.txt uses a product "
            f"token. Pass only the token, such as {product_token(agent)!r}, or call "
            "identify(header) to find it."
        )
    return reader.chain(agent), reader


def require_parsed(robots: object, argument: str = "robots") -> None:
    """Refuse a string or a path, because we cannot know whether it is a file's text or its name."""
    if not isinstance(robots, RobotsFile):
        raise InputError(
            f"`{argument}` takes a RobotsFile, not a {type(robots).__name__}. "
            "Use load_robots() for a file or a site, or parse() for text."
        )
