"""The terminal layouts of `probe`."""

from __future__ import annotations

import json
import shlex
import sys
from collections.abc import Mapping, Sequence

from crawlwise.cli.views.style import say
from crawlwise.crawlers.topics import TITLES
from crawlwise.dates import iso
from crawlwise.probe.planting import Planting
from crawlwise.probe.report import ProbeReport
from crawlwise.probe.results import CrawlerResult, Outcome, standard_answer
from crawlwise.robots.names import STAR
from crawlwise.text import listing, plural, printable

_SHOWN = 10
_WIDTH = 18


def show_planting(planting: Planting) -> None:
    if not planting.reached:
        say("No crawler can be tested with this robots.txt, so do not upload the probe.", bold=True)
    else:
        say(
            f"Wrote {plural(planting.pages, 'test page')} and a robots.txt with "
            f"{plural(planting.added_lines, 'new line')}. It is proved that nothing changes for "
            "any crawler outside the probe's folder.",
            bold=True,
        )
        output = planting.output
        for line in (
            "",
            f"1. Upload {output / 'robots.txt'} in place of the site's robots.txt.",
            f"2. Upload {output / planting.start.strip('/')} to the root of the site.",
            "3. A day later, when crawlers have the new robots.txt, link from a busy page to",
            f"     {planting.start}",
            f"4. Keep the folder {output}. When crawlers have come, run",
            f"     crawlwise probe read {shlex.quote(str(output))} LOG...",
        ):
            print(printable(line))
    say()
    groups = (
        (planting.reached, "It can test {}."),
        (planting.shut_out, "Not tested, because they stay shut out: {}."),
        (
            planting.without_rules,
            "Not tested, because their group cannot safely take the rules: {}.",
        ),
        (planting.without_group, "Not tested, because they read no group of this file: {}."),
    )
    for names, text in groups:
        if names:
            say(text.format(_names(names)))
    if planting.replaced:
        say(
            f"This replaces an earlier probe. Delete {listing(planting.replaced, 3)} from the site."
        )


def _names(names: Sequence[str]) -> str:
    named = listing([name for name in names if name != STAR], 3)
    return ", and ".join(filter(None, (named, "crawlers without a group" * (STAR in names))))


def show_report(report: ProbeReport, *, why: bool, show_all: bool) -> None:
    say(report.summary, bold=True)
    came = [each for each in report.crawlers if each.pages or each.fake_hits]
    shown = report.crawlers if show_all else came[:_SHOWN]
    for each in shown:
        say()
        _show_crawler(each, why)
        _show_addresses(each)
    hints = ["--why shows the requests."] * (bool(shown) and not why)
    # `enforce` already holds the catalogue's crawlers, or lets them pass for a reason.
    unknown = (each.token for each in shown if each.obeys == "no" and not each.crawler)
    if rude := next(filter(None, unknown), None):
        command = f"crawlwise enforce robots.txt --also {shlex.quote(rude)}"
        hints.append(f"To make your server hold {rude} to the file, run `{command}`.")
    if rest := len(report.crawlers) - len(shown):
        idle = "" if len(came) > _SHOWN else " that fetched only robots.txt"
        hints.append(f"--all also shows {plural(rest, 'crawler')}{idle}.")
    if hints:
        say()
        say(" ".join(hints))


def _show_crawler(result: CrawlerResult, why: bool, *, with_departures: bool = False) -> None:
    say(result.summary, colour="red" if result.obeys == "no" else None)
    if result.closed and (why or result.obeys == "no"):
        _show_outcome(result.closed, 2, why)
    for each in result.topics:
        text = each.answer or each.why
        if each.topic in result.departures:
            text += f" (RFC 9309: {standard_answer(each.topic)})"
        say(text, indent=2, label=TITLES[each.topic], width=_WIDTH)
        for outcome in each.outcomes:
            if why:
                _show_outcome(outcome, 4, why)
            if outcome.departure and (why or with_departures):
                say(f"{outcome.departure} The rules:", indent=4, colour="yellow")
                print(*(f"      {rule}" for rule in outcome.rules), sep="\n")
    for contradiction in result.contradictions:
        say(contradiction.words, indent=2, colour="yellow")
    for text in filter(None, (result.remark, result.doubt)):
        say(text, indent=2)
    if result.waiting_for:
        say(f"Waiting for {result.waiting_for}.", indent=2)


def _show_outcome(outcome: Outcome, indent: int, in_full: bool) -> None:
    say(outcome.words, indent=indent)
    margin = " " * (indent + 2)
    for each in outcome.fetched if in_full else outcome.fetched[:1]:
        print(f"{margin}{iso(each.time)}  {each.path}{'' if each.verified else '  unverified'}")
    for path in outcome.skipped if in_full else ():
        print(f"{margin}{'skipped':<20}  {path}")


def _show_addresses(result: CrawlerResult) -> None:
    if result.period:
        days = " to ".join(dict.fromkeys(iso(time)[:10] for time in result.period))
        count = result.unverified_hits
        marks = {0: "verified", result.hits: "unverified"}.get(count, f"{count:,} unverified")
        say(f"From {plural(result.hits, 'request')} ({marks}), {days}.", indent=2)
    if result.fake_hits:
        fakes = plural(result.fake_hits, "request")
        say(f"Left out: {fakes} from addresses that are not its own.", indent=2)


class LiveView:
    """Prints a crawler's reading each time that it changes."""

    def __init__(self, *, as_json: bool, why: bool) -> None:
        self._as_json, self._why = as_json, why
        self._shown: Mapping[str, object] = {}

    def update(self, report: ProbeReport) -> None:
        # A new visit has a new start, so it is printed even if its reading is the same.
        states = {
            each.name: (each.summary, each.facts, each.period and each.period[0])
            for each in report.crawlers
        }
        for each in report.crawlers:
            if states[each.name] == self._shown.get(each.name):
                continue
            if self._as_json:
                print(json.dumps(each.to_json()))
            else:
                say()
                _show_crawler(each, self._why, with_departures=True)
        self._shown = states  # Only now, so that a reading that Ctrl-C cuts off is printed again.
        sys.stdout.flush()
