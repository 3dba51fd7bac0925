"""A diff in a terminal, with crawlers that fare alike folded together."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from crawlwise.analysis.diff import UNNAMED, CrawlerDiff, Diff
from crawlwise.analysis.equivalence.compare import Result, Witness
from crawlwise.cli.views.style import say
from crawlwise.crawlers.catalogue import named
from crawlwise.crawlers.delay import Delay
from crawlwise.text import grouped, plural, shorten

_FOLDED_FLIPS = 10


def show(result: Diff, unfold: bool = False) -> None:
    by_result = grouped(result.crawlers, lambda each: each.result)
    changed = by_result.get(Result.DIFFERENT, [])
    in_urls = [each for each in changed if each.comparison.witnesses or each.flips]
    for alike in sorted(grouped(in_urls, _story).values(), key=len, reverse=True):
        say(_names(alike, unfold), bold=True)
        _show_urls(alike[0], unfold)
        say()
    paces = grouped((each for each in changed if each.delays), _pace)
    for words, alike in paces.items():
        say(f"{words}: {_names(alike, unfold)}", label="delay", width=9, colour="yellow")
    for change in result.fields:
        group = f" (for {change.group})" if change.group else ""
        text = f"{change.field}: {shorten(change.value, 300)}{group}"
        say(text, label="added" if change.added else "removed", width=9)
    if paces or result.fields:
        say()
    if undecided := by_result.get(Result.UNDECIDED):
        say(f"Undecided for {_names(undecided, unfold)}: no change was found within the budget.")
    if same := by_result.get(Result.EQUIVALENT):
        everyone = len(same) == len(result.crawlers) and same[-1].crawler is UNNAMED
        who = "any crawler" if everyone and not unfold else _names(same, unfold)
        say(f"No URL and no delay changes for {who}.")


def _story(each: CrawlerDiff) -> Hashable:
    told = [(w.url, w.before.why, w.after.why) for w in each.comparison.witnesses]
    return frozenset(told), tuple(flip.url for flip in each.flips), each.comparison.complete


def _pace(each: CrawlerDiff) -> str:
    return " -> ".join(map(_delay_words, each.delays or ()))


def _delay_words(delay: Delay) -> str:
    if delay.asked is None:
        return "none"
    return f"{delay.asked:g} s" + ("" if delay.seconds == delay.asked else f" ({delay.words})")


def _names(some: Sequence[CrawlerDiff], unfold: bool) -> str:
    crawlers = [each.crawler for each in some if each.crawler is not UNNAMED]
    unnamed = ["any unnamed crawler"] * (len(crawlers) < len(some))
    return ", and ".join(filter(None, (named(crawlers, None if unfold else 4), *unnamed)))


def _show_urls(each: CrawlerDiff, unfold: bool) -> None:
    for witness in each.comparison.witnesses:
        _say_change(witness, "newly ", 2)
        say(shorten(witness.before.why, 300), indent=4, label="before", width=8)
        say(shorten(witness.after.why, 300), indent=4, label="after", width=8)
    if not each.comparison.complete:
        say("There may be more changes than these.", indent=2)
    if each.flips:
        say(f"{len(each.flips):,} of your URLs:", indent=2)
        shown = each.flips if unfold else each.flips[:_FOLDED_FLIPS]
        for flip in shown:
            _say_change(flip, "", 4)
        if len(shown) < len(each.flips):
            say(f"and {plural(len(each.flips) - len(shown), 'more URL')}", indent=4)


def _say_change(witness: Witness, prefix: str, indent: int) -> None:
    word, colour = ("opened", "green") if witness.after.allowed else ("blocked", "red")
    say(
        shorten(witness.url, 2000),
        indent=indent,
        label=prefix + word,
        width=len(prefix) + 9,
        colour=colour,
    )
