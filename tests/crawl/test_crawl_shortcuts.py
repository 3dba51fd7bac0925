"""The shortcuts of a crawl change nothing in its queue, its records or its requests."""

import asyncio
import random
import sqlite3
import threading
from contextlib import closing

import httpx2

from crawlwise.crawl import state as state_module
from crawlwise.crawl.blocking import blocking
from crawlwise.crawl.records import Reason
from crawlwise.crawl.state import Entry, open_state

ROUNDS = 3_000


def fill(path, *, skip_queued):
    """Make the same random changes on each call, and return the tables."""
    chance = random.Random(18)
    with open_state(path) as state:
        for step in range(ROUNDS):
            url = f"http://a.example/{step // 20 + chance.randrange(8)}"
            held = chance.choice([None, None, Reason.NOFOLLOW, Reason.EXCLUDED])
            entry = Entry(url, "a.example", depth=chance.randrange(5), held=held)
            if not (skip_queued and state.was_queued(url, entry.depth)):
                state.add(entry)
            if state.waiting and chance.random() < 0.03:
                first = state.next_for("a.example")
                state.add_record(first, first.record(Reason.FETCHED, status=200))
            if chance.random() < 0.01:
                state.hold_waiting(lambda each: each._replace(held=Reason.EXCLUDED))
        state.commit()
    with closing(sqlite3.connect(path)) as db:
        return list(db.iterdump())


def test_skipping_the_links_to_queued_urls_leaves_the_same_state(tmp_path, monkeypatch):
    monkeypatch.setattr(state_module, "MAX_REMEMBERED_URLS", 20)
    assert fill(tmp_path / "a", skip_queued=True) == fill(tmp_path / "b", skip_queued=False)


def test_the_newest_record_is_the_same_from_memory_as_from_the_file(tmp_path):
    entry = Entry("http://a.example/", "a.example")
    record = entry.record(
        Reason.FETCHED,
        status=200,
        title="é\ud800",
        directives=("noindex",),
        usage={"ai-train": "no"},
        body=b"\xff",
        headers=httpx2.Headers([(b"A", b"\xe9"), (b"a", b"2")]),
        links=("http://a.example/b",),
    )
    with open_state(tmp_path / "s") as state:
        state.add(entry)
        state.add_record(entry, record)
        state.commit()
        from_memory = list(state.records(0))
        assert not list(state.records(1))
    with open_state(tmp_path / "s") as state:
        assert list(state.records(0)) == from_memory == [(1, record)]


def test_the_event_loop_goes_on_while_the_caller_is_busy():
    ran, resumed = threading.Event(), []

    async def source():
        asyncio.get_running_loop().call_soon(ran.set)
        yield 1
        resumed.append(True)
        yield 2

    items = blocking(source())
    assert next(items) == 1
    assert ran.wait(60)
    assert not resumed
    assert list(items) == [2]
