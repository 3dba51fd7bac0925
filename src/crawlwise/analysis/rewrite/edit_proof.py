"""Chooses a draft that does what was asked, and proves that nothing changes for anyone else."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from crawlwise.analysis.check.access import samples
from crawlwise.analysis.crawler_diff import CrawlerDiff
from crawlwise.analysis.diff import PREFERENCE, UNNAMED, crawler_diffs, not_catalogued
from crawlwise.analysis.equivalence.compare import Result
from crawlwise.analysis.rewrite.edits import Draft, blocking, is_blocked, own_lines, slowing
from crawlwise.analysis.usage_changes import has_same_signals
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.crawler import Crawler
from crawlwise.errors import CrawlwiseError, InputError
from crawlwise.robots.decoding import wide_encoding
from crawlwise.robots.dialects import DIALECTS, REQUIRED_SIZE, RFC_9309
from crawlwise.robots.file import RobotsFile
from crawlwise.robots.names import STAR
from crawlwise.robots.signal_lines import SIGNAL_KEYS
from crawlwise.text import grouped, shorten

_UNNAMED_READERS = [
    replace(UNNAMED, name=f"an unnamed crawler that reads as {name}", dialect=dialect)
    for name, dialect in DIALECTS.items()
]


class UnprovedError(CrawlwiseError):
    """The new file could not be proved to do only what was asked, so it is not returned."""


@dataclass(frozen=True, slots=True)
class Edited:
    robots: RobotsFile
    separated: tuple[Crawler, ...] = ()
    """Crawlers that got a group of their own, because they would have followed an edited one."""


def edit(robots: RobotsFile, block: Sequence[Crawler], delays: Mapping[Crawler, float]) -> Edited:
    """Set the delays and then block. Raises `UnprovedError` if that would affect anyone else."""
    for crawler, seconds in delays.items():
        if not (math.isfinite(seconds) and seconds >= 0):
            raise InputError(
                f"The delay for {crawler.name} must be a number of seconds, not {seconds}."
            )
    blocked = {each.tokens[0].lower() for each in block}
    slowed = [each for each in delays if each.tokens[0].lower() not in blocked]
    steps: list[tuple[Sequence[Crawler], float | None]] = [
        (targets, float(seconds))
        for seconds, targets in grouped(slowed, delays.__getitem__).items()
    ]
    # Crawlers copy the lines of the * group, so that group is edited last.
    steps.sort(key=lambda step: UNNAMED in step[0])
    result = Edited(robots)
    for targets, delay in [*steps, *[(block, None)] * bool(block)]:
        done = _Step(result.robots, targets, delay).run()
        result = Edited(done.robots, result.separated + done.separated)
    return result


class _Step:
    """Gives `targets` a delay of `seconds`, or blocks them if that is None."""

    def __init__(self, old: RobotsFile, targets: Sequence[Crawler], seconds: float | None) -> None:
        self.old, self.targets, self.seconds = old, targets, seconds
        tokens = {each.tokens[0].lower() for each in targets}
        lines = {agent.line for each in targets for agent, _ in own_lines(old, each)}
        # A line such as "User-agent: FernBot 2" stands for two names of one crawler.
        in_file = [
            each
            for each in (*not_catalogued(old), PREFERENCE)
            if lines.isdisjoint(agent.line for agent, _ in own_lines(old, each))
        ]
        self.others = [
            each
            for each in (*catalogue.crawlers(), *in_file, *_UNNAMED_READERS)
            if each.tokens[0].lower() not in tokens
        ]

    def run(self) -> Edited:
        faults = []
        for draft in self._drafts():
            followers = self._followers(next(draft.files()))
            draft.add_copies(followers)
            for new in draft.files():
                if not (fault := next(self._faults(new), None)):
                    return Edited(new, tuple(followers))
                faults.append(fault + _likely_cause(self.old, new))
        raise UnprovedError(f"The file was not edited, because {faults[0]}")

    def _drafts(self) -> Iterable[Draft]:
        if self.seconds is None:
            return blocking(self.old, self.targets)
        return slowing(self.old, self.targets, self.seconds)

    def _changed(self, new: RobotsFile, among: Callable[[Crawler], bool]) -> list[CrawlerDiff]:
        others = [each for each in self.others if among(each) and not self._is_meant(each, new)]
        compared = crawler_diffs(self.old, new, others)
        return [each for each in compared if each.result is not Result.EQUIVALENT]

    def _is_meant(self, crawler: Crawler, new: RobotsFile) -> bool:
        """An edit for `*` is meant for every crawler that follows that group."""
        return UNNAMED in self.targets and crawler.read(new).token == STAR

    def _followers(self, new: RobotsFile) -> list[Crawler]:
        """Crawlers that fall back to a target's group, as Applebot does to Googlebot's."""
        tokens = {each.tokens[0].lower() for each in self.targets} - {STAR}

        def follows(crawler: Crawler) -> bool:
            return (crawler.read(new).token or "").lower() in tokens

        return [each.crawler for each in self._changed(new, follows)]

    def _faults(self, new: RobotsFile) -> Iterator[str]:
        for each in self._changed(new, lambda _: True):
            # Bingbot takes the delay of the * group even if it has a group of its own.
            inherits = UNNAMED in self.targets and each.crawler.dialect.inherits_star_delay
            if not inherits or each.comparison.result is not Result.EQUIVALENT:
                yield harm(each)
        yield from self._changed_signals(new)
        if self.seconds is None:
            yield from (_still_open(c, new) for c in self.targets if not is_blocked(new, c))
            return
        for each in crawler_diffs(self.old, new, self.targets):
            rules = each.crawler.read(new)
            if each.comparison.result is not Result.EQUIVALENT and not rules.overruled:
                yield harm(each)
            if (
                new.rules_for_chain(each.crawler.tokens, UNNAMED.dialect).crawl_delay
                != self.seconds
            ):
                yield f"{each.crawler.name} would still find another Crawl-delay."

    def _changed_signals(self, new: RobotsFile) -> Iterator[str]:
        """A crawler that the edit blocks needs no usage signal. All others must keep theirs."""
        if not any(map(self.old.values, SIGNAL_KEYS)):
            return
        for each in (*self.others, *(() if self.seconds is None else self.targets)):
            before, after = (r.rules_for_chain(each.tokens, RFC_9309) for r in (self.old, new))
            if each is not PREFERENCE and not has_same_signals(before, after):
                yield f"the edit would also change the usage signals for {shorten(each.name)}."


def harm(change: CrawlerDiff) -> str:
    """What an edit would change for a crawler, to follow the word "because"."""
    name = shorten(change.crawler.name)
    for witness in change.comparison.witnesses:
        return (
            f"the edit would also {'open' if witness.after.allowed else 'block'} "
            f"{shorten(witness.url)} for {name} (now: {shorten(witness.before.why)})."
        )
    if change.delays:
        return f"the edit would also change the Crawl-delay for {name}."
    return f"it could not be proved that nothing changes for {name}."


def _still_open(crawler: Crawler, new: RobotsFile) -> str:
    for rules in (crawler.read(new), new.rules_for_chain(crawler.tokens, UNNAMED.dialect)):
        if url := samples(rules).allowed:
            rule = rules.explain(url).rule
            why = shorten(rule.text) if rule else rules.explain(url).why
            return f"{crawler.name} could still fetch {shorten(url)} ({why})."
    return f"{crawler.name} would not find its own group."


def _likely_cause(old: RobotsFile, new: RobotsFile) -> str:
    if codec := wide_encoding(old.data):
        return (
            f" The file is {codec[:6].upper()}, which many crawlers cannot read. "
            "Save it as UTF-8, or use `portable`."
        )
    if len(new.data) > REQUIRED_SIZE:
        return " The file would be over 500 KiB, where some crawlers stop reading. Shorten it."
    return (
        " Crawlers do not agree on the groups of this file. `crawlwise lint` shows the lines, "
        "and `portable` rewrites them before the edit."
    )
