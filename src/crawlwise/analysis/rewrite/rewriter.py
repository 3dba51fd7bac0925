"""Rewrites a file, proves that its meaning is unchanged, and reports what is still unportable."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from crawlwise.analysis.check import notices
from crawlwise.analysis.diff import UNNAMED, Diff, diff, named_in
from crawlwise.analysis.equivalence.compare import Result
from crawlwise.analysis.portability import Cause, best_example, describe, portability
from crawlwise.analysis.rewrite.edits import apply_edits
from crawlwise.analysis.rewrite.layout import Layout
from crawlwise.analysis.rewrite.original import read_original
from crawlwise.analysis.rewrite.regrouping import ordered, regroup
from crawlwise.arguments import several
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.catalogue import Selection
from crawlwise.crawlers.crawler import Crawler
from crawlwise.errors import CrawlwiseError, InputError
from crawlwise.robots.dialect import Dialect
from crawlwise.robots.dialects import GOOGLE, RFC_9309, dialect_named
from crawlwise.robots.editing import file_to_edit
from crawlwise.robots.file import RobotsFile, parse

MOST_LINES = 1_000_000
_ROUNDS = 5
_CAUSES = {
    Cause.ALLOW: "Allow",
    Cause.WILDCARD: "a wildcard",
    Cause.QUERY: "a query or a trailing ?",
    Cause.NAME: "a name inside another, or one with a digit or a space",
    Cause.ENCODING: "percent-encoding",
}


class UnprovedError(CrawlwiseError):
    """The new file could not be proved to mean the same as the old one, so it is not returned."""


@dataclass(frozen=True, slots=True)
class Unportable:
    """A disagreement that remains in the new file."""

    cause: str
    message: str
    crawlers: tuple[str, ...] = ()
    url: str | None = None

    def to_json(self) -> dict[str, object]:
        return {
            "cause": self.cause,
            "message": self.message,
            "crawlers": list(self.crawlers),
            "url": self.url,
        }


@dataclass(frozen=True, slots=True)
class Rewrite:
    text: str
    unportable: tuple[Unportable, ...]
    commented_out: tuple[int, ...]
    """Lines of the old file that meant nothing in the chosen dialect."""
    changes: Diff
    """What real crawlers will do differently: they follow the edits, or stop misreading a line."""
    discarded: str | None = None
    """What kind of file the old one was, such as "an HTML page", if it was treated as empty."""

    def to_json(self) -> dict[str, object]:
        return {
            "text": self.text,
            "unportable": [each.to_json() for each in self.unportable],
            "commented_out": list(self.commented_out),
            "discarded": self.discarded,
            "diff": self.changes.to_json(),
        }


def rewrite(
    robots: RobotsFile,
    *,
    dialect: str | Dialect = "rfc9309",
    block: Selection = (),
    delays: Mapping[str, float] | None = None,
) -> Rewrite:
    """Write a new file that is proved to mean the same in `dialect`, and then apply the edits.

    `block` lists the crawlers or purposes to block. `delays` maps a crawler, a purpose or any token
    to a number of seconds.
    """
    meaning = dialect_named(dialect)
    if meaning not in (RFC_9309, GOOGLE):
        raise InputError(f"A file can be rewritten as rfc9309 or google, not as {meaning.name}.")
    robots = file_to_edit(robots)
    discarded = None if robots.groups(meaning) else notices.other_kind(robots)
    if discarded:
        robots = parse(b"")
    commented_out = read_original(robots, meaning).commented_out
    new = _rewrite_until_stable(robots, meaning)
    _prove(robots, new, meaning)
    block = [each.name if isinstance(each, Crawler) else each for each in several(block)]
    if block or delays:
        layout = _layout(new, meaning)
        apply_edits(layout, block, delays or {})
        layout.sections = ordered(layout.sections)
        new = _rewrite_until_stable(parse(layout.text()), meaning)
    return Rewrite(
        new.data.decode(),
        tuple(_unportable(new)),
        tuple(commented_out),
        diff(robots, new),
        discarded,
    )


def _layout(robots: RobotsFile, dialect: Dialect) -> Layout:
    return regroup(robots, dialect, read_original(robots, dialect))


def _rewrite_until_stable(robots: RobotsFile, dialect: Dialect) -> RobotsFile:
    """Rewrite until nothing changes, since moving groups changes the order in which they merge."""
    for _ in range(_ROUNDS):
        layout = _layout(robots, dialect)
        if (size := sum(len(section.lines) for section in layout.sections)) > MOST_LINES:
            raise InputError(
                f"The new file would have {size:,} lines, over the limit of {MOST_LINES:,}, "
                "because names with different delays each need their own copy of the rules."
            )
        data = layout.text().encode()
        if data == robots.data:
            break
        robots = parse(data)
    return robots


def _prove(old: RobotsFile, new: RobotsFile, dialect: Dialect) -> None:
    tokens = {each.name for each in named_in(old, new) if each.name.isprintable()}
    tokens |= {name for robots in (old, new) for name in robots.names(dialect) if name.isalpha()}
    readers = [
        replace(UNNAMED, name=t, tokens=(t, "*"), dialect=dialect) for t in sorted({*tokens, "*"})
    ]
    proof = diff(old, new, readers, limit=1)
    if proof.result is not Result.EQUIVALENT:
        failed = next(each for each in proof.crawlers if each.result is proof.result)
        example = "".join(f" at {w.url}" for w in failed.comparison.witnesses[:1])
        raise UnprovedError(
            "The file was not rewritten, because the new version could not be proved to mean "
            f"the same for {failed.crawler.name} ({proof.result}{example})."
        )


def _unportable(robots: RobotsFile) -> Iterator[Unportable]:
    found = portability(robots)
    for cause, departures in found.departures.items():
        alike = best_example(departures)
        names = dict.fromkeys(each.token or each.crawler.name for each in departures)
        yield Unportable(
            cause,
            f"{_CAUSES.get(cause, cause)}: {describe(alike)}",
            tuple(names),
            alike[0].witness.url,
        )
    if large := notices.oversize(robots, catalogue.crawlers()):
        yield Unportable(
            "size", f"size: {large.message}", tuple(each.name for each in large.affected)
        )
    if not found.complete:
        yield Unportable("undecided", "undecided: the search for more causes stopped early")
