"""Crawlers that send a browser's user agent, each with the evidence against it.

One thing that a person might also do is never enough: opening robots.txt, reading with a full
cache, or leaving a tab to refresh.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from crawlwise.audit.engine.shard import Shard
from crawlwise.audit.findings.browsers import (
    FEW_PAGES,
    BrowserActivity,
    blocks,
    notable_visitors,
    tally_visitors,
)
from crawlwise.audit.findings.context import Context
from crawlwise.audit.report import TOP_ADDRESSES, Count, Disguised
from crawlwise.net.verify.owners import Owner, owner_by_list
from crawlwise.net.verify.proxies import proxy_owner
from crawlwise.net.verify.ranges import parse_address
from crawlwise.net.verify.verifier import PROOF_SECONDS
from crawlwise.text import listing, plural

CONFIDENCES = ("low", "medium", "high")
_MANY_PAGES = 10
_REPEATED_FETCHES = 3
_RAPID_FETCHES = 5
_FLEET_FETCHES = 10
_STEADY_PAGES = 15
_STEADY_SHARE = 0.8
_CLOCKWORK_PAGES = 20
_VERY_MANY_PAGES = 100


@dataclass(frozen=True, slots=True)
class _Suspect:
    visitor: BrowserActivity
    owner: Owner | None
    signs: frozenset[str]
    level: int
    """An index of `CONFIDENCES`, or -1 for someone who is not accused."""


def find_disguised(shard: Shard, context: Context) -> list[Disguised]:
    db = shard.db
    networks = (network for _, each in context.crawler_lists for network in each.addresses.networks)
    near = {block for network in networks for block in blocks(network)}
    tally_visitors(db)
    fleets = _fleets(shard)
    groups: dict[tuple[int, str | None], list[_Suspect]] = defaultdict(list)
    for visitor in notable_visitors(db, near, context.owners, context.versions):
        suspect = _weigh(visitor, context, in_fleet=visitor.browser in fleets)
        if suspect.level >= 0:
            groups[visitor.browser, suspect.owner.name if suspect.owner else None].append(suspect)
    browsers = [browser for browser, _ in groups]
    headers = db.mapping(
        "SELECT id, agent FROM agents WHERE id IN (SELECT unnest(?::INTEGER[]))", browsers
    )
    return [_describe(headers[browser], owner, group) for (browser, owner), group in groups.items()]


def _fleets(shard: Shard) -> set[int]:
    """Browsers that, over all their addresses, do little but fetch robots.txt."""
    rows = shard.db.rows(f"""
        SELECT browser FROM visitors GROUP BY ALL
        HAVING sum(robots) >= {_FLEET_FETCHES} AND sum(robots) * 3 >= sum(hits) * 2
    """)
    return {browser for (browser,) in rows}


def _weigh(visitor: BrowserActivity, context: Context, *, in_fleet: bool) -> _Suspect:
    address = parse_address(visitor.address)
    owner = owner_by_list(address, context.crawler_lists) or context.owners.get(visitor.address)
    signs = _signs(visitor, context)
    if in_fleet and visitor.robots and not visitor.assets:
        signs |= {"robots", "robots often"}
    level = _level(visitor, signs, context)
    if level >= 0 and proxy_owner(address, context.trusted):
        # Many people share a proxy's address, and a CDN keeps the assets from reaching the log.
        level = level if in_fleet else -1
    if owner and (owner.sure or signs - {"robots"}):
        # Addresses change hands, so evidence from another time counts for less.
        recent = owner.obtained is not None and (
            visitor.first - PROOF_SECONDS <= owner.obtained <= visitor.last + PROOF_SECONDS
        )
        level = min(2, max(level + 1, 1 + (owner.sure and recent)))
    return _Suspect(visitor, owner, frozenset(signs), level)


def _signs(visitor: BrowserActivity, context: Context) -> set[str]:
    unreferred = visitor.referred * 2 < max(visitor.pages, 1)
    roams = visitor.distinct_pages >= _MANY_PAGES
    # People page through a site at a steady pace too, but by its links.
    steady_from = _MANY_PAGES if unreferred else _STEADY_PAGES
    found = {
        "robots": visitor.robots and unreferred and not visitor.assets,
        # Someone who reloads the file while editing it does so within the hour.
        "robots often": visitor.robots >= _REPEATED_FETCHES
        and not visitor.assets
        and visitor.last - visitor.first > 3600,
        "no assets": roams and context.logs_assets and not visitor.assets,
        "no referrer": roams and not context.logs_assets and context.logs_referrers and unreferred,
        "steady": visitor.distinct_pages >= max(steady_from, visitor.pages / 4)
        and visitor.steady_gaps >= _STEADY_SHARE * (visitor.pages - 1),
        "disallowed": visitor.disallowed_pages >= FEW_PAGES and unreferred,
    }
    return {sign for sign, holds in found.items() if holds}


def _level(visitor: BrowserActivity, signs: set[str], context: Context) -> int:
    if signs == {"no assets", "disallowed"} and not context.logs_referrers:
        # Where no referrer is logged, these also fit a signed-in customer with a full cache.
        return 0 if visitor.disallowed_pages * 5 >= visitor.distinct_pages * 4 else -1
    if len(signs) >= 2:
        return min(2, len(signs) - 1)
    if "robots" in signs and visitor.robots >= _RAPID_FETCHES:
        return 0
    clockwork = "steady" in signs and visitor.usual_gap > 1
    enough = _CLOCKWORK_PAGES if clockwork else _VERY_MANY_PAGES
    return 0 if signs and not visitor.assets and visitor.distinct_pages >= enough else -1


def _describe(header: str, crawler: str | None, group: list[_Suspect]) -> Disguised:
    group = sorted(group, key=lambda each: (-each.visitor.hits, each.visitor.address))
    top = [each.visitor for each in group[:TOP_ADDRESSES]]
    hits_by_level: Counter[int] = Counter()
    for each in group:
        hits_by_level[each.level] += each.visitor.hits
    return Disguised(
        user_agent=header,
        hits=hits_by_level.total(),
        # That of most of its hits: one sure case must not vouch for many doubtful ones.
        confidence=CONFIDENCES[max(hits_by_level, key=lambda n: (hits_by_level[n], n))],
        crawler=crawler,
        evidence=tuple(_evidence(crawler, group)),
        distinct_addresses=len(group),
        top_addresses=tuple(Count(visitor.address, visitor.hits) for visitor in top),
    )


def _evidence(crawler: str | None, group: Sequence[_Suspect]) -> Iterable[str]:
    def showing(*signs: str) -> list[BrowserActivity]:
        return [each.visitor for each in group if each.signs.intersection(signs)]

    if crawler:
        ways = sorted({each.owner.how for each in group if each.owner})
        yield f"comes from {crawler}'s own addresses ({listing(ways)})"
    if who := showing("robots", "robots often"):
        hits = sum(each.visitor.hits for each in group)
        yield f"fetched robots.txt in {sum(v.robots for v in who):,} of {plural(hits, 'request')}"
    if who := showing("no assets"):
        yield f"fetched {sum(v.pages for v in who):,} pages and no style sheet, script or image"
    if who := showing("no referrer"):
        yield f"fetched {sum(v.pages - v.referred for v in who):,} pages without a referrer"
    if who := showing("steady"):
        every = f"about {who[0].usual_gap:g} s" if who[0].usual_gap else "a second or less"
        share = f"{who[0].steady_gaps:,} of {who[0].pages - 1:,}"
        yield f"keeps a steady pace: {share} gaps are {every}"
    if who := showing("disallowed"):
        yield f"walked {sum(v.disallowed_pages for v in who):,} disallowed paths"
