"""The gaps between a crawler's requests, against the Crawl-delay asked and the one promised."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from crawlwise.audit.engine.shard import Shard
from crawlwise.audit.findings.periods import Period, Reading
from crawlwise.audit.report import GAP_EDGES, Pace, PaceVerdict
from crawlwise.crawlers.identity import NO_AGENT, UNNAMED, Identity

LEAST_GAPS = 4
# A retry or a redirect now and then is not a habit.
LEAST_FAST_GAPS = 3
LEAST_FAST_SHARE = 0.05


@dataclass(slots=True)
class _Short:
    """The gaps under one kind of delay: surely so, or perhaps by no more than a moment."""

    surely: int = 0
    barely: int = 0

    def among(self, gaps: int) -> int:
        """A second's doubt excuses a gap now and then, but not most of them."""
        both = self.surely + self.barely
        return both if both * 2 > gaps else self.surely


@dataclass(slots=True)
class _Gaps:
    lengths: Counter[float] = field(default_factory=Counter)
    under_a_delay: int = 0
    held_to: _Short = field(default_factory=_Short)
    asked: _Short = field(default_factory=_Short)
    latest: tuple[bool, int] = (False, -1)
    """The period to quote: the last that asked for a delay, or else the last of all."""

    @property
    def too_fast(self) -> int:
        return self.held_to.among(self.under_a_delay)

    @property
    def faster_than_asked(self) -> int:
        return self.asked.among(self.under_a_delay)


def _too_soon(delay: str) -> str:
    """SQL for the two sums of `_Short`.

    The network may make a gap short by a tenth of the delay, up to a second. Stamps in whole
    seconds can show the least of that as a full second, and under a delay of a second or less
    only a crowded second proves anything.
    """
    return f"""sum(CASE WHEN {delay} > 0 THEN CASE
            WHEN NOT coarse THEN gaps * (gap + least(1, {delay} / 10) < {delay})::INTEGER
            WHEN {delay} > 1 THEN gaps * (gap + 1 < {delay})::INTEGER
            WHEN {delay} = 1 AND gap = 0 THEN gaps - 1
            WHEN gap = 0 THEN greatest(0, gaps + 1 - ceil(1 / {delay}))::BIGINT
            ELSE 0 END ELSE 0 END),
        count(*) FILTER (coarse AND gap + 1 = {delay} AND {delay} < 10)"""


def _is_many(identity: Identity) -> bool:
    """Unrelated people run curl or a feed reader, so each address is a client by itself."""
    return identity.name in (NO_AGENT, UNNAMED) or identity.purpose in ("library", "feed-reader")


def find_paces(shard: Shard, periods: Sequence[Period]) -> dict[int, tuple[Pace, ...]]:
    """By crawler, from the view `governed`."""
    _measure_gaps(shard)
    found: dict[tuple[int, str], _Gaps] = defaultdict(_Gaps)
    for crawler, host, period, delayed, length, gaps, *short in shard.db.rows(f"""
        SELECT series.crawler, host, coalesce(period, -1), coalesce(asked > 0, false),
            CASE WHEN gap < 10 THEN floor(gap * 10 + 1e-6) / 10 WHEN gap < 3600 THEN floor(gap)
                ELSE floor(gap / 600) * 600 END,
            sum(gaps), {_too_soon("held_to")}, {_too_soon("asked")}
        FROM gaps JOIN series USING (series) LEFT JOIN periods USING (period) GROUP BY ALL
    """):
        each = found[crawler, host]
        each.lengths[length] += gaps
        each.under_a_delay += gaps if delayed else 0
        for tally, (surely, barely) in ((each.held_to, short[:2]), (each.asked, short[2:])):
            tally.surely += surely
            tally.barely += barely
        each.latest = max(each.latest, (delayed, period))
    unverified = shard.db.mapping(
        "SELECT (crawler, host), sum(unverified) FROM series GROUP BY ALL"
    )
    paces: dict[int, list[Pace]] = defaultdict(list)
    for (crawler, host), each in sorted(found.items()):
        _, period = each.latest
        reading = periods[period].current if period >= 0 else None
        paces[crawler].append(_pace(host, each, reading, unverified[crawler, host]))
    return {crawler: tuple(each) for crawler, each in paces.items()}


def _measure_gaps(shard: Shard) -> None:
    """Make `series`, each one client on one host, and the `gaps` within each.

    What a page loads as it is rendered does not count as a request.
    """
    db = shard.db
    db.put("many", "crawler INTEGER", ([n] for n, i in enumerate(shard.identities) if _is_many(i)))
    requests = """(
        SELECT crawler, host, time, period, address_status,
            CASE WHEN crawler IN (FROM many) THEN address ELSE '' END AS client
        FROM governed WHERE address_status <> 'fake' AND NOT (kind = 'asset' AND referred))"""
    db.store(
        "series",
        f"""SELECT row_number() OVER () AS series, *
            FROM (
                SELECT crawler, host, client,
                    count(*) FILTER (address_status <> 'verified') AS unverified
                FROM {requests} GROUP BY ALL)""",
    )
    db.store_in_turn(
        "stamps",
        f"""SELECT series, time, period, count(*) AS requests
            FROM {requests} JOIN series USING (crawler, host, client) GROUP BY ALL""",
        "series",
    )
    db.run("""
        CREATE VIEW gaps AS
        SELECT series, period, round(time - before, 6) AS gap, 1 AS gaps,
            time % 1 = 0 OR before % 1 = 0 AS coarse FROM stamps WHERE before IS NOT NULL
        UNION ALL
        SELECT series, period, 0, requests - 1, time % 1 = 0 FROM stamps WHERE requests > 1
    """)


def _pace(host: str, gaps: _Gaps, reading: Reading | None, unverified: int) -> Pace:
    verdict = _verdict(gaps, reading) if reading else PaceVerdict.NOT_ASKED
    spread = [0] * len(GAP_EDGES)
    for length, count in gaps.lengths.items():
        spread[bisect_right(GAP_EDGES, length) - 1] += count
    return Pace(
        host=host or None,
        verdict=verdict,
        asked_seconds=reading.asked if reading else None,
        general_seconds=reading.general if reading else None,
        delay_status=reading.status if reading else "none",
        promised_seconds=reading.promised if reading else None,
        gaps=gaps.lengths.total(),
        median_gap_seconds=_median(gaps.lengths),
        too_fast_hits=0 if verdict is PaceVerdict.TOO_FEW else gaps.too_fast,
        faster_than_asked_hits=gaps.faster_than_asked,
        unverified_hits=unverified,
        spread=tuple(spread),
    )


def _verdict(gaps: _Gaps, reading: Reading) -> PaceVerdict:
    if not reading.asked:
        overlooked = reading.general and reading.asked is None
        return PaceVerdict.NOT_IN_ITS_GROUP if overlooked else PaceVerdict.NOT_ASKED
    status = reading.status
    if gaps.under_a_delay < LEAST_GAPS:
        return PaceVerdict.TOO_FEW
    habit = max(LEAST_FAST_GAPS, LEAST_FAST_SHARE * gaps.under_a_delay)
    if gaps.too_fast >= habit:
        return PaceVerdict.TOO_FAST if status == "unknown" else PaceVerdict.BROKE_PROMISE
    if gaps.faster_than_asked < habit:
        return PaceVerdict.MOSTLY_KEPT if gaps.too_fast else PaceVerdict.KEPT
    return PaceVerdict.CAPPED if status in ("caps", "obeys") else PaceVerdict.IGNORES


def _median(lengths: Counter[float]) -> float:
    left = lengths.total() / 2
    for length in sorted(lengths):
        left -= lengths[length]
        if left <= 0:
            break
    return length
