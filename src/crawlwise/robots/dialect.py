"""A dialect holds every choice that a reader of robots.txt makes. The defaults are `rfc9309`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from crawlwise.robots import compiling, decoding, names, pacing, syntaxes
from crawlwise.robots.compiling import Matching, Precedence
from crawlwise.robots.native_matcher import MatcherMaker, matcher_maker
from crawlwise.robots.pacing import AskedDelay, RequestRate
from crawlwise.robots.records import RULE_KEYS, Key, Syntax
from crawlwise.robots.spelling import RFC, Spelling
from crawlwise.robots.status import StatusPolicy, status_policy

_RFC_STATUS = status_policy(
    {}, {"2xx": "read", "3xx": "open", "4xx": "open", "5xx": "later", "unreachable": "later"}
)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Dialect:
    name: str

    # How the server's reply becomes records.
    status: StatusPolicy = field(default_factory=lambda: _RFC_STATUS)
    size_limit: int | None = None
    """How many bytes are read. The rest of the file is ignored."""
    drops_oversize: bool = False
    """Whether a file that is larger than `size_limit` is ignored completely."""
    decode: decoding.Decoder = decoding.sniffing
    syntax: Syntax = syntaxes.STRICT

    # How records become groups, and which groups apply. See `groups.read_groups` and `names`.
    sealed_by: frozenset[Key] = RULE_KEYS
    ended_by: frozenset[Key] = frozenset()
    keeps_bare_groups: bool = True
    namer: names.Namer = names.value_and_token
    finder: names.Finder = names.exact_or_product
    chain: Callable[[str], tuple[str, ...]] = names.own_then_star
    """Takes a crawler's own token, and returns the tokens that it looks for, in order."""
    takes_header: bool = False
    """Whether the real parser expects a whole User-Agent header from its callers."""
    merges: bool = True
    """Whether all groups that address a crawler count. If not, only the first one counts."""

    # How the rules in those groups give a verdict.
    spelling: Spelling = RFC
    precedence: Precedence = compiling.longest
    by_matched_text: bool = False
    """Whether the rule that matches the most text wins. `precedence` then only breaks ties."""
    reads_allow: bool = True
    wildcards: bool = True
    backtracks: bool = True
    """See `matcher.Glob.matches`."""
    empty_disallow: str | None = None
    """The pattern that `Disallow:` with no path allows. None means that the line is ignored."""
    empty_allow: str | None = None
    folder_of_index: Callable[[str, bool], str | None] | None = None
    """Returns the extra pattern, if any, that a rule for an index page also stands for.

    Its arguments are the rule's pattern and whether the rule is an Allow.
    """
    exempts_robots_txt: bool = True

    # Crawl-delay and Request-rate.
    delay_value: Callable[[str], float | None] = pacing.as_meant
    delay_scope: pacing.Scope = pacing.own_paragraph
    delay_choice: Callable[[Sequence[AskedDelay]], AskedDelay] = pacing.longest
    inherits_star_delay: bool = False
    """Whether a crawler uses the delay of the `*` group when its own group has none."""
    closed_past_delay: float | None = None
    """If the Crawl-delay is more than this many seconds, every URL is blocked."""
    rate_value: Callable[[str], RequestRate | None] = pacing.request_rate
    rate_choice: Callable[[Sequence[RequestRate]], RequestRate] = pacing.slowest

    @cached_property
    def matching(self) -> Matching:
        return Matching(*(getattr(self, choice) for choice in Matching._fields))

    @cached_property
    def make_matcher(self) -> MatcherMaker:
        own = (compiling.ROBOTS_TXT,) if self.exempts_robots_txt else ()
        return matcher_maker(self.matching, own)

    def __repr__(self) -> str:
        return f"<Dialect {self.name}>"
