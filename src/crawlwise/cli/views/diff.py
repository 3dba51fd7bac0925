"""Prints the result of `diff`. Crawlers with the same changes are grouped together."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from crawlwise.analysis.diff import UNNAMED, CrawlerDiff, Diff
from crawlwise.analysis.equivalence.compare import Result, Witness
from crawlwise.cli.views.style import say
from crawlwise.crawlers.catalogue import named
from crawlwise.crawlers.delay import Delay
from crawlwise.text import grouped, plural, shorten

_URLS_SHOWN = 10


def show(result: Diff, show_all: bool = False) -> None:
    by_result = grouped(result.crawlers, lambda each: each.result)
    changed = by_result.get(Result.DIFFERENT, [])
    in_urls = [each for each in changed if each.comparison.witnesses or each.flips]
    for alike in sorted(grouped(in_urls, _changes_key).values(), key=len, reverse=True):
        say(_names(alike, show_all), bold=True)
        _show_urls(alike[0], show_all)
        say()
    delay_changes = grouped((each for each in changed if each.delays), _delay_change)
    for words, alike in delay_changes.items():
        say(f"{words}: {_names(alike, show_all)}", label="delay", width=9, colour="yellow")
    for change in result.fields:
        group = f" (for {change.group})" if change.group else ""
        text = f"{change.field}: {shorten(change.value, 300)}{group}"
        say(text, label="added" if change.added else "removed", width=9)
    if delay_changes or result.fields:
        say()
    if undecided := by_result.get(Result.UNDECIDED):
        who = _names(undecided, show_all)
        say(f"Undecided for {who}: no change was found within the search limit, but one may exist.")
    if same := by_result.get(Result.EQUIVALENT):
        everyone = len(same) == len(result.crawlers) and same[-1].crawler is UNNAMED
        who = "any crawler" if everyone and not show_all else _names(same, show_all)
        say(f"No URL and no delay changes for {who}.")


def _changes_key(each: CrawlerDiff) -> Hashable:
    """A key that is equal for crawlers whose URL changes would be printed in the same way."""
    examples = [(w.url, w.before.why, w.after.why) for w in each.comparison.witnesses]
    return frozenset(examples), tuple(flip.url for flip in each.flips), each.comparison.complete


def _delay_change(each: CrawlerDiff) -> str:
    return " -> ".join(map(_delay_words, each.delays or ()))


def _delay_words(delay: Delay) -> str:
    if delay.asked is None:
        return "none"
    return f"{delay.asked:g} s" + ("" if delay.seconds == delay.asked else f" ({delay.words})")


def _names(some: Sequence[CrawlerDiff], show_all: bool) -> str:
    crawlers = [each.crawler for each in some if each.crawler is not UNNAMED]
    unnamed = ["any unnamed crawler"] * (len(crawlers) < len(some))
    return ", and ".join(filter(None, (named(crawlers, None if show_all else 4), *unnamed)))


def _show_urls(each: CrawlerDiff, show_all: bool) -> None:
    for witness in each.comparison.witnesses:
        _say_change(witness, "newly ", 2)
        say(shorten(witness.before.why, 300), indent=4, label="before", width=8)
        say(shorten(witness.after.why, 300), indent=4, label="after", width=8)
    if not each.comparison.complete:
        say("There may be more changes than these.", indent=2)
    if each.flips:
        say(f"{len(each.flips):,} of your URLs:", indent=2)
        shown = each.flips if show_all else each.flips[:_URLS_SHOWN]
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
