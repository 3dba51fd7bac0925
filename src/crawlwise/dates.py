"""Dates as users give them and as reports show them. Inside, a time is seconds since 1970."""

from __future__ import annotations

from datetime import MAXYEAR, MINYEAR, UTC, datetime

from crawlwise.errors import InputError


def parse_date(text: str, option: str) -> float:
    """An ISO 8601 date or time. Without a zone it is in UTC."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        moment = None
    # In the first and last years, a zone can carry a time off the calendar.
    if moment is None or moment.year in (MINYEAR, MAXYEAR):
        raise InputError(
            f"{option}: {text!r} is not a date. Write 2026-05-17 or 2026-05-17T14:30+02:00."
        )
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
