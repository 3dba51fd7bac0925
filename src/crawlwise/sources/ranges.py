"""Range lists that a user hands in as `CRAWLER=FILE@DATE`."""

from __future__ import annotations

import re
from pathlib import Path

from crawlwise.crawlers.catalogue import crawler
from crawlwise.dates import parse_date
from crawlwise.errors import InputError, UnknownNameError
from crawlwise.net.verify.ranges import LIST_LIMIT, RangeList, parse_ranges
from crawlwise.sources.decode import read_text


def read_ranges(values: list[str]) -> tuple[list[tuple[str, RangeList]], list[str]]:
    """Each crawler's name with its list, and warnings."""
    lists, warnings = [], []
    for value in values:
        name, _, file = value.partition("=")
        if not (name and file):
            raise InputError(f"--ranges takes CRAWLER=FILE or CRAWLER=FILE@DATE, not {value!r}.")
        obtained = None
        if not Path(file).exists() and (dated := re.fullmatch(r"(.+)@([^@]*)", file)):
            file, obtained = dated[1], parse_date(dated[2], "--ranges")
        else:
            warnings.append(
                f"{file} has no date, so it can verify an address but not prove one fake. "
                f"Add the day you obtained it: --ranges {value}@YYYY-MM-DD."
            )
        try:
            name = crawler(name).name
        except UnknownNameError as error:
            warnings.append(f"--ranges serves only a bot of exactly that name. {error}")
        addresses = parse_ranges(read_text(file, limit=LIST_LIMIT), file)
        lists.append((name, RangeList(file, addresses, obtained)))
    return lists, warnings
