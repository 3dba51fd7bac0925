from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlwise.net.policy.schedule import MAX_RETRY_AFTER, Schedule, retry_after
from tests.net.polite import gaps


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("120", 120),
        (" 1.5 ", 1.5),
        ("30, 30", 30),
        ("9" * 500, MAX_RETRY_AFTER),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 37),
        ("Sunday, 06-Nov-94 08:49:37 GMT", 37),
        ("Sun Nov  6 08:49:37 1994", 37),
        ("Sun, 06 Nov 1994 08:00:00 GMT", 0),
        *((text, None) for text in ("", "-5", "nan", "inf", "soon", "١٢")),
    ],
)
def test_retry_after_by_the_servers_own_clock(value, seconds):
    assert retry_after({"Retry-After": value, "Date": "Sun, 06 Nov 1994 08:49:00 GMT"}) == seconds


def test_retry_after_without_a_date_field_goes_by_our_clock():
    until = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert retry_after({b"retry-after": [until.encode()]}) == pytest.approx(3600, abs=60)


WORDS = st.sampled_from(["Sun,", "06", "Nov", "9999", "0", "23:59:61", "GMT", "+9999", "-", ":"])


@given(st.text() | st.lists(WORDS).map(" ".join), st.lists(WORDS).map(" ".join))
def test_any_retry_after_gives_a_bounded_wait_or_none(value, date):
    seconds = retry_after({"Retry-After": value, "Date": date})
    assert seconds is None or 0 <= seconds <= MAX_RETRY_AFTER


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from([None, 0, 200, 429]), st.booleans())))
def test_no_order_of_events_gives_two_turns_within_the_delay(events):
    schedule, now, turns = Schedule(), 0, []
    for passed, status, hold in events:
        now += passed
        if now >= schedule.expires_at:
            schedule = Schedule()
        if status is not None:
            schedule = schedule.after_reply(now, 4, status, None)
            continue
        schedule, wait = schedule.take_turn(now, 4, hold)
        if wait.seconds == 0:
            turns.append(now)
    assert all(gap >= 4 for gap in gaps(turns))


def test_a_burst_of_429s_is_one_strike():
    schedule = Schedule()
    for _ in range(32):
        schedule = schedule.after_reply(0, 1, 429, None)
    assert schedule.wait(0).seconds == 2
