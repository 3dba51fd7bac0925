"""Reads a table of crawler, URL and verdict, which says what a robots.txt is expected to do."""

from __future__ import annotations

from crawlwise.analysis.check.expect import Expectation
from crawlwise.crawlers.catalogue import select
from crawlwise.errors import InputError, UnknownNameError
from crawlwise.sources.files import MIB, Source, name_of, read_text
from crawlwise.sources.tables import Row, rows

MAX_BYTES = 16 * MIB

_VERDICTS = {
    **dict.fromkeys(("allowed", "allow", "yes", "true"), True),
    **dict.fromkeys(("blocked", "block", "disallowed", "disallow", "no", "false"), False),
}
_HEADINGS = (
    {"crawler", "crawlers", "agent", "user-agent", "user agent", "bot", "robot", "name"},
    {"url", "path", "address", "page"},
    {"verdict", "expect", "expected", "result", "allowed"},
)


def read_expectations(
    source: Source, *, encoding: str | None = None, warnings: list[str] | None = None
) -> list[Expectation]:
    """Read the table, skipping title rows.

    The columns are crawler, URL and verdict, in that order unless a header row names them.
    """
    name = name_of(source)
    columns = [0, 1, 2]
    expectations: list[Expectation] = []
    text = read_text(source, limit=MAX_BYTES, encoding=encoding, warnings=warnings)
    for row in map(_split_at_spaces, rows(text, name)):
        named = [column for names in _HEADINGS if (column := row.column(names)) is not None]
        if len(named) == len(_HEADINGS):
            columns = named
        elif expectations or not _is_title(row):
            who, url, verdict = map(row.cell, columns)
            expectations += _expectations(who, url, verdict, f"{name}, line {row.line}")
    if not expectations:
        raise InputError(f"{name} has no rows of crawler, URL and verdict.")
    return expectations


def _split_at_spaces(row: Row) -> Row:
    return Row(row.line, tuple(row.cells[0].split())) if len(row.cells) == 1 else row


def _is_title(row: Row) -> bool:
    has_url = any(cell.lower().startswith(("/", "http://", "https://")) for cell in row.cells)
    return not has_url and (len(row.cells) != 3 or row.cells[2].lower() not in _VERDICTS)


def _expectations(who: str, url: str, verdict: str, where: str) -> list[Expectation]:
    if not (who and url and verdict):
        raise InputError(f"{where}: a row needs a crawler, a URL, and allowed or blocked.")
    if verdict.lower() not in _VERDICTS:
        raise InputError(f"{where}: the verdict is {verdict!r}; write allowed or blocked.")
    try:
        return [Expectation(each, url, _VERDICTS[verdict.lower()]) for each in select([who])]
    except UnknownNameError as error:
        raise UnknownNameError(f"{where}: {error}") from error
