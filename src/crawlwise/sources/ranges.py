"""A crawler's address list, from a file that the user has saved."""

from __future__ import annotations

from crawlwise.dates import Moment, to_seconds
from crawlwise.net.verify.ranges import LIST_LIMIT, RangeList, parse_ranges
from crawlwise.sources.files import Source, name_of, read_text


def read_range_list(
    path: Source, *, obtained: Moment | None = None, encoding: str | None = None
) -> RangeList:
    """Read an operator's JSON, or a plain list of addresses and networks.

    `obtained` is the day on which the list was downloaded. Without it, the list can verify an
    address but cannot prove one fake.
    """
    seconds = None if obtained is None else to_seconds(obtained, "obtained")
    warnings: list[str] = []
    text = read_text(path, limit=LIST_LIMIT, encoding=encoding, warnings=warnings)
    return RangeList(name_of(path), parse_ranges(text, name_of(path)), seconds, tuple(warnings))
