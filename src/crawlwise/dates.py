"""Dates as users give them and as reports show them. Inside, a time is seconds since 1970."""

from __future__ import annotations

from datetime import MAXYEAR, MINYEAR, UTC, date, datetime

from crawlwise.errors import InputError

Moment = date | str
"""A `date`, a `datetime`, or either one in ISO 8601. Without a time zone it is in UTC."""


def to_seconds(moment: Moment, argument: str) -> float:
    """The seconds since 1970. An error names `argument`, in which the caller gave the moment."""
    text = moment.isoformat() if isinstance(moment, date) else str(moment)
    try:
        parsed = datetime.fromisoformat(text.strip())
    except ValueError:
        parsed = None
    # In the first and the last year, a time zone can move a time outside the calendar.
    if parsed is None or parsed.year in (MINYEAR, MAXYEAR):
        raise InputError(
            f"`{argument}`: {text!r} is not a date. Write 2026-05-17 or 2026-05-17T14:30+02:00."
        )
    return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()


def iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
