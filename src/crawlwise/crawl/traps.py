"""Detects crawler traps: parts of a site that generate new URLs without end."""

from __future__ import annotations

import hashlib
import re
from collections import Counter

MAX_URL_LENGTH = 2_048
MAX_SEGMENT_REPEATS = 4
MAX_BLANK_CALENDAR_PAGES = 24
MAX_YEARS_AHEAD = 10

_MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DATE_WORD = re.compile(
    rf"{_MONTHS}|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
)
_YEAR_AND_MONTH = re.compile(r"(?<!\d)([12]\d{3})[-/_.](?:0?[1-9]|1[0-2])(?!\d)")
_OTHER_DATE = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d|\d\d?[-/_.](?:19|20)\d\d)(?!\d)"
    rf"|(?<![a-z])(?:{_MONTHS}|[ck]al|[ck]alend[a-z]{{2,4}}|agenda|date|day|week|month|year)"
    r"(?![a-z])\D{0,40}\d"
)


def trap_reason(url: str, similar_pages: int, this_year: int) -> str | None:
    """Why a link to `url` leads into a trap, or None if it does not.

    `similar_pages` is how many pages with a date in their URL have had the same `fingerprint` as
    the linking page. It is 0 if the linking page has no date in its URL.
    """
    if similar_pages > MAX_BLANK_CALENDAR_PAGES and is_dated(url):
        return f"an endless calendar: over {MAX_BLANK_CALENDAR_PAGES} pages differ only in dates"
    date = _YEAR_AND_MONTH.search(url.split("/", 3)[3]) if similar_pages else None
    if date and int(date[1]) > this_year + MAX_YEARS_AHEAD:
        return f"an endless calendar: the date is over {MAX_YEARS_AHEAD} years ahead"
    return _growing_url_reason(url)


def _growing_url_reason(url: str) -> str | None:
    """Detect a URL made by a relative link that loops, or by parameters that keep being added."""
    if len(url) > MAX_URL_LENGTH:
        return f"the URL is over {MAX_URL_LENGTH:,} characters long"
    path, _, query = url.partition("?")
    # Numbers also repeat in normal paths, such as /1/1/1/1 in a tree of chapters.
    parts = [part for part in path.split("/")[3:] if not part.isdigit()]
    parts = [*filter(None, parts), *filter(None, query.split("&"))]
    if len(parts) - len(set(parts)) < MAX_SEGMENT_REPEATS:  # Most URLs need no counting.
        return None
    [(part, count)] = Counter(parts).most_common(1)
    return f"the URL repeats {part[:40]!r} {count} times" if count > MAX_SEGMENT_REPEATS else None


def is_dated(url: str) -> bool:
    path = url.split("/", 3)[3][:MAX_URL_LENGTH].lower()
    return bool(_YEAR_AND_MONTH.search(path) or _OTHER_DATE.search(path))


def fingerprint(site: str, text: str) -> bytes:
    """A hash of a page's words, without numbers and dates. A calendar's empty months share one.

    An archive by date has new words on each page, so it is followed to its end.
    """
    words = set(re.findall(r"\w+", text.lower()))
    kept = sorted(word for word in words if word.isalpha() and not _DATE_WORD.fullmatch(word))
    return hashlib.blake2b(" ".join([site, *kept]).encode(), digest_size=12).digest()
