"""Builds each crawler's report from its traffic, its addresses' statuses and its findings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from crawlwise.audit.engine.database import Database
from crawlwise.audit.engine.shard import ROBOTS_APPLIES, Shard
from crawlwise.audit.findings.context import Context
from crawlwise.audit.findings.disallow import find_breaches
from crawlwise.audit.findings.pace import find_paces
from crawlwise.audit.findings.periods import Period, periods
from crawlwise.audit.report import TOP_ADDRESSES, Count, CrawlerReport, Disallow
from crawlwise.dates import iso
from crawlwise.net.verify.results import AddressStatus

TOP_PATHS = 10


def crawler_reports(shard: Shard, context: Context) -> list[CrawlerReport]:
    db = shard.db
    _add_address_status(shard, context)
    totals = list(
        db.rows("""
            SELECT crawler, min(time), max(time), count(*), sum(bytes),
                count(*) FILTER (kind = 'robots')
            FROM checked_hits GROUP BY ALL ORDER BY ALL
        """)
    )
    in_force = [
        period
        for number, first, last, *_ in totals
        for period in periods(number, shard.identities[number], context.versions, first, last)
    ]
    _place_in_periods(db, in_force)
    breaches, paces = find_breaches(db, in_force, context.versions), find_paces(shard, in_force)
    details = _details(db, context.step)
    reports = []
    for number, first, last, hits, size, robots_fetches in totals:
        disallow, pace = breaches.get(number, Disallow()), paces.get(number, ())
        reports.append(
            CrawlerReport(
                **shard.identities[number].to_json(),
                **details(number),
                hits=hits,
                bytes=size,
                first_visit=iso(first),
                last_visit=iso(last),
                robots_fetches=robots_fetches,
                disallowed_hits=sum(breach.hits for breach in disallow.rules),
                too_fast_hits=sum(each.too_fast_hits for each in pace),
                disallow=disallow,
                pace=pace,
            )
        )
    return reports


def _add_address_status(shard: Shard, context: Context) -> None:
    """Create the view `checked_hits`: the crawlers' hits, each with its `address_status`."""
    numbers = {i.name: n for n, i in enumerate(shard.identities) if i.name in context.reported}
    shard.db.put("reported", "crawler INTEGER", ([number] for number in numbers.values()))
    shard.db.put(
        "evidence",
        "crawler INTEGER, address VARCHAR, usual VARCHAR, windows DOUBLE[][]",
        (
            (numbers[name], address, each.usual, [list(span) for span in each.windows] or None)
            for (name, address), each in context.evidence.items()
            if name in numbers and each.usual is not AddressStatus.UNKNOWN
        ),
    )
    shard.db.store(
        "checked_hits",
        """SELECT crawls.*, CASE WHEN windows IS NULL THEN coalesce(usual, 'unknown')
               WHEN len(list_filter(windows, lambda w: time BETWEEN w[1] AND w[2])) > 0
               THEN 'fake' ELSE usual END AS address_status
           FROM crawls LEFT JOIN evidence USING (crawler, address)
           WHERE crawler IN (FROM reported)""",
    )


def _place_in_periods(db: Database, in_force: list[Period]) -> None:
    """Create the view `governed`: the hits that robots.txt applies to, each with its `period`."""
    db.put(
        "periods",
        "period INTEGER, crawler INTEGER, since DOUBLE, stop DOUBLE, asked DOUBLE, required DOUBLE",
        (
            (index, p.crawler, p.span.start, p.span.stop, p.delay("asked"), p.delay("required"))
            for index, p in enumerate(in_force)
        ),
    )
    db.run(f"""
        CREATE VIEW governed AS SELECT checked_hits.*, period
        FROM checked_hits LEFT JOIN periods
            ON checked_hits.crawler = periods.crawler AND time >= since AND time < stop
        WHERE kind <> 'robots' AND {ROBOTS_APPLIES}
    """)


def _details(db: Database, step: int) -> Callable[[int], dict[str, Any]]:
    by_address_status = _tally(db, "address_status")
    statuses = _tally(db, "status")
    timeline = _tally(db, f"floor(time / {step}) * {step}")
    paths = _top(db, "path", "checked_hits WHERE path IS NOT NULL", TOP_PATHS)
    fakes = _top(db, "address", "checked_hits WHERE address_status = 'fake'", TOP_ADDRESSES)
    headers = _top(
        db,
        "agents.agent",
        "checked_hits JOIN agents ON checked_hits.agent = id",
        1,
        "checked_hits.",
    )
    distinct = db.mapping("SELECT crawler, count(DISTINCT address) FROM checked_hits GROUP BY ALL")
    return lambda number: {
        "user_agent": headers[number][0].value,
        "distinct_addresses": distinct[number],
        "addresses": {str(each): by_address_status[number].get(each, 0) for each in AddressStatus},
        "fake_addresses": tuple(fakes[number]),
        "statuses": {str(status): hits for status, hits in statuses[number].items()},
        "top_paths": tuple(paths[number]),
        "timeline": {iso(time): hits for time, hits in timeline[number].items()},
    }


def _tally(db: Database, value: str) -> dict[int, dict[Any, int]]:
    tallies: dict[int, dict[Any, int]] = defaultdict(dict)
    for number, key, hits in db.rows(
        f"SELECT crawler, {value}, count(*) FROM checked_hits GROUP BY ALL ORDER BY ALL"
    ):
        tallies[number][key] = hits
    return tallies


def _top(db: Database, value: str, hits: str, most: int, table: str = "") -> dict[int, list[Count]]:
    rows = db.rows(f"""
        SELECT crawler, min({{fewest: -hits, value: value}}, {most})
        FROM (SELECT {table}crawler, {value} AS value, count(*) AS hits FROM {hits} GROUP BY ALL)
        GROUP BY ALL
    """)
    tops = {number: [Count(each["value"], -each["fewest"]) for each in top] for number, top in rows}
    return defaultdict(list, tops)
