"""Hits against Disallow rules, as each crawler reads them.

The project's one matcher judges each distinct path once; DuckDB counts the hits.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from crawlwise.audit.engine.database import Database
from crawlwise.audit.findings.periods import Period
from crawlwise.audit.history import Version
from crawlwise.audit.report import Breach, Disallow, Example
from crawlwise.dates import iso
from crawlwise.robots.verdict import Verdict

EXAMPLES = 3


class _Charge(NamedTuple):
    kind: str
    version: int
    line: int | None
    rule: str
    pattern: str


def find_breaches(
    db: Database, periods: Sequence[Period], versions: Sequence[Version]
) -> dict[int, Disallow]:
    """By crawler, from the view `governed`."""
    numbers: dict[_Charge, int] = {}
    _group_alike(db, periods)
    db.put("charged", "judge INTEGER, path VARCHAR, charge INTEGER", _judge(db, periods, numbers))
    charges = list(numbers)
    breaches: dict[tuple[int, str], list[Breach]] = defaultdict(list)
    counts: Counter[tuple[int, str]] = Counter()
    for crawler, number, fake, hits, unverified, first in db.rows(f"""
        SELECT crawler, charge, address_status = 'fake', count(*),
            count_if(address_status <> 'verified'),
            min({{time: time, address: address, path: path, status: status}}, {EXAMPLES})
        FROM governed JOIN judges USING (period) JOIN charged USING (judge, path) GROUP BY ALL
    """):
        kind, version, line, rule, pattern = charges[number]
        if fake or kind == "grace":
            counts[crawler, f"fake {kind}" if fake else kind] += hits
            continue
        counts[crawler, f"unverified {kind}"] += unverified
        examples = tuple(Example(**{**each, "time": iso(each["time"])}) for each in first)
        file = versions[version].name
        breaches[crawler, kind].append(
            Breach(file=file, line=line, rule=rule, pattern=pattern, hits=hits, examples=examples)
        )
    return {
        crawler: Disallow(
            rules=_ranked(breaches[crawler, "own"]),
            rfc_only=_ranked(breaches[crawler, "rfc"]),
            unverified_hits=counts[crawler, "unverified own"],
            grace_hits=counts[crawler, "grace"],
            fake_hits=counts[crawler, "fake own"],
        )
        for crawler in {crawler for crawler, _ in counts}
    }


def _ranked(breaches: list[Breach]) -> tuple[Breach, ...]:
    return tuple(sorted(breaches, key=lambda b: (-b.hits, b.file, b.line or 0, b.examples[0].time)))


def _group_alike(db: Database, periods: Sequence[Period]) -> None:
    """Make `judges`. Most bots read the same group in the same way, so one judges for them all."""

    def way(period: Period) -> Hashable:
        held = filter(None, (period.current, *period.cached))
        rules = (rules for each in held for rules in (each.own, each.standard))
        ways = tuple((each.matcher, each.dialect, each.overruled) for each in rules)
        return period.span.version, period.span.cached, ways

    first: dict[Hashable, int] = {}
    rows = ((index, first.setdefault(way(each), index)) for index, each in enumerate(periods))
    db.put("judges", "period INTEGER, judge INTEGER", rows)


def _judge(
    db: Database, periods: Sequence[Period], numbers: dict[_Charge, int]
) -> Iterator[tuple[int, str, int]]:
    asked = "SELECT DISTINCT judge, path FROM governed JOIN judges USING (period)"
    for index, path in db.rows(asked):
        if charge := _charge(periods[index], path):
            yield index, path, numbers.setdefault(charge, len(numbers))


def _charge(period: Period, path: str) -> _Charge | None:
    own, standard = period.current.own, period.current.standard
    if not own.allows(path):
        excused = any(old is None or old.own.allows(path) for old in period.cached)
        return _described("grace" if excused else "own", period, own.explain(path))
    if standard.matcher is own.matcher or standard.allows(path):
        return None
    if any(old is None or old.standard.allows(path) for old in period.cached):
        return None
    return _described("rfc", period, standard.explain(path))


def _described(kind: str, period: Period, verdict: Verdict) -> _Charge:
    if rule := verdict.rule:
        return _Charge(kind, period.span.version, rule.line, rule.text, rule.value)
    return _Charge(kind, period.span.version, None, verdict.why, "/")
