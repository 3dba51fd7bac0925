"""Prints a crawl: each record as it arrives, the progress, and a summary at the end."""

from __future__ import annotations

import json
import re
import sys
import time
from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Self

from crawlwise.cli.output import Exit, Format, console, note, warn
from crawlwise.crawl.job import Crawl
from crawlwise.crawl.records import Kind, Progress, Reason, Record
from crawlwise.robots.spelling import path_of
from crawlwise.saving import GrowingFile
from crawlwise.text import listing, plural, printable

if TYPE_CHECKING:
    from rich.live import Live

LISTED = 20
_MOST_WARNINGS = 5
_QUOTED_RULE = re.compile(r"(?i)allow:\s+\S+")
_FIRST_LINE_AFTER, _LINE_EVERY = 1.0, 10.0


class View:
    def __init__(self, format: Format, output: Path | None, state: Path | None) -> None:
        self._format = format
        self._file = GrowingFile(output) if output else None
        self._state = state
        self._stack = ExitStack()
        self._live: Live | None = None
        self._next_line = time.monotonic() + _FIRST_LINE_AFTER
        self._progress = Progress(requested=0, waiting=0, reasons={})
        self._shown = 0
        self._unfetched_starts = 0
        self._disallowed: Counter[Kind] = Counter()
        self._first_disallowed: list[Record] = []

    def __enter__(self) -> Self:
        if self._file:
            self._stack.callback(self._file.close)
        screen = console(stderr=True) if sys.stderr.isatty() else None
        # If records are printed on the same screen, a progress line that redraws itself would
        # garble them.
        if screen and screen.is_interactive and (self._file or not sys.stdout.isatty()):
            from rich.live import Live

            live = Live(console=screen, transient=True, auto_refresh=False, redirect_stdout=False)
            self._live = self._stack.enter_context(live)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._stack.close()
        if kind is KeyboardInterrupt:
            note(f"Interrupted. {self._how_to_resume('Run the same command again')}")

    def show(self, record: Record) -> None:
        line = json.dumps(record.to_json()) if self._format is Format.JSON else _as_text(record)
        # The crawl counts the record as delivered once this returns, so it is flushed at once.
        if self._file:
            self._file.write(f"{line}\n".encode())
        else:
            sys.stdout.write(f"{line}\n")
            sys.stdout.flush()
        self._shown += 1
        if record.reason is Reason.DISALLOWED:
            self._disallowed[record.kind] += 1
            if len(self._first_disallowed) < LISTED:
                self._first_disallowed.append(record)
        if record.depth == 0 and (failure := _failure(record)):
            self._unfetched_starts += 1
            if self._unfetched_starts <= _MOST_WARNINGS:
                warn(f"{record.url} {failure}")

    def show_progress(self, progress: Progress) -> None:
        self._progress = progress
        if self._live:
            self._live.update(_progress_line(progress), refresh=True)
        elif time.monotonic() >= self._next_line and progress.waiting and progress.seconds_left:
            self._next_line = time.monotonic() + _LINE_EVERY
            note(_progress_line(progress))

    def conclude(self, crawl: Crawl) -> Exit:
        progress = self._progress
        reasons = progress.reasons
        if crawl.is_rehearsal:
            self._show_rehearsal(crawl)
        note(_totals(progress))
        if reserved := reasons.get(Reason.RESERVED):
            note(
                f"Left out {plural(reserved, 'URL')} reserved against {crawl.purpose}. "
                "Each record's detail names the signal."
            )
        if earlier := sum(reasons.values()) - self._shown:
            note(f"Earlier runs wrote {earlier:,} of the records. --output FILE writes them all.")
        if progress.waiting or progress.to_retry:
            warn(f"The crawl is unfinished. {self._what_is_left(crawl)}")
        if crawl.is_rehearsal and Reason.DISALLOWED in reasons:
            return Exit.FINDINGS
        return Exit.UNDECIDED if progress.reached_nothing else Exit.FINE

    def _what_is_left(self, crawl: Crawl) -> str:
        progress = self._progress
        when = f"after {progress.retry_time}" if progress.retry_time else "later"
        if progress.waiting:
            return (
                f"Stopped at --max-pages {crawl.max_pages:,}, with "
                f"{plural(progress.waiting, 'URL')} still waiting. "
                + self._how_to_resume(f"Raise the limit{f' {when}' if progress.retry_time else ''}")
            )
        cause = f"{plural(progress.to_retry, 'URL')} could not be fetched for now."
        if self._state:
            return f"{cause} Run the same command again {when}."
        return f"{cause} Try again {when}. With --state FILE a crawl can be resumed."

    def _how_to_resume(self, action: str) -> str:
        if self._state:
            return f"{action} to resume from {self._state}."
        return "With --state FILE a crawl can be resumed."

    def _show_rehearsal(self, crawl: Crawl) -> None:
        summary, text = self._progress.summary, ""
        if summary and summary.pages:
            from crawlwise.cli.views.inspect import summary_lines

            with redirect_stdout(sys.stderr):  # Standard output is for the records.
                print(text := "\n".join(summary_lines(summary)), end="\n\n")
        words = _QUOTED_RULE.sub("", text).split()
        self._list_disallowed(crawl, {word.rstrip(".,:;") for word in words})

    def _list_disallowed(self, crawl: Crawl, named: Collection[str]) -> None:
        """`named` has the words that are on the screen already."""
        name = crawl.as_crawler.name if crawl.as_crawler else crawl.agent
        total = self._progress.reasons.get(Reason.DISALLOWED, 0)
        if not total:
            note(f"robots.txt disallows none of the URLs that were tried for {name}.")
            return
        kinds = [plural(self._disallowed[kind], kind) for kind in Kind if self._disallowed[kind]]
        if earlier := total - self._disallowed.total():
            kinds.append(f"{plural(earlier, 'URL')} from earlier runs")
        rest = [
            each
            for each in self._first_disallowed
            if each.url not in named and path_of(each.url) not in named
        ]
        ending = ":" if rest == self._first_disallowed else ". Besides those above:"
        fact = f"{name} {'would lose' if crawl.robots else 'may not fetch'} {listing(kinds)}"
        note(fact + (ending if rest else "."))
        for record in rest:
            note(f"  {record.kind:<7} {record.url}  ({record.detail})")
        if total > len(self._first_disallowed):
            note(f"  and {total - len(self._first_disallowed):,} more, all in the records")


def _failure(record: Record) -> str | None:
    if record.reason is Reason.FETCHED and record.status and record.status >= 400:
        advice = " It needs a valid login, which --header sends." if record.status == 401 else ""
        return f"answered {record.status}.{advice}"
    if not record.status or record.reason is Reason.TRY_LATER:
        return f"was not fetched: {record.detail}"
    return None


def _totals(progress: Progress) -> str:
    reasons = progress.reasons
    counts = {each: f"{reasons[each]:,} {each}" for each in Reason if each in reasons}
    if errors := [f"{count:,} with status {status}" for status, count in progress.errors.items()]:
        counts[Reason.FETCHED] += f" ({listing(errors)})"
    return f"{plural(sum(reasons.values()), 'URL')}: {', '.join(counts.values())}."


def _as_text(record: Record) -> str:
    more = record.detail or record.location
    line = f"{record.status or '-':<3} {record.reason:<11} {record.url}"
    return printable(f"{line}  ({more})" if more else line)


def _progress_line(progress: Progress) -> str:
    line = (
        f"{progress.requested:,} requested, {progress.refused:,} refused, "
        f"{progress.waiting:,} waiting"
    )
    left = progress.seconds_left
    return line if left is None else f"{line}, about {_duration(left)} left"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"
