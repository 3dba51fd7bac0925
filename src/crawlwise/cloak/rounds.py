"""Visit in rounds until every difference has either gone away or outlasted chance."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from crawlwise.cloak import addresses
from crawlwise.cloak.compare import Lead, Tally, Thresholds, leads
from crawlwise.cloak.intermittent import Sides, intermittent_leads
from crawlwise.cloak.session import DisallowedError, PostponedError, Session, VisitError
from crawlwise.cloak.view import Kind, View
from crawlwise.cloak.visitors import Pair, Visitor

Visit = Callable[[str, Session, Collection[str]], View]

MAX_ROUNDS = 40
_MAX_MOVES = 3
_RETURN_ROUND = 1
_FOREIGN_ROUND, _FOREIGN_LANGUAGE = 2, "fo-FO,fo;q=0.9"  # Faroese, which few sites offer
_PATIENCE = 3  # failures in a row
_REFUSALS = frozenset({400, 401, 402, 403, 405, 406, 412, 418, 423, 429, 444, 451, 503, 999})
_BUSY = frozenset({429, 503})


@dataclass(slots=True)
class VisitLog:
    """How one visitor has fared."""

    tally: Tally = field(default_factory=Tally)
    session: Session | None = None
    attempts: int = 0
    refusals: list[View] = field(default_factory=list)
    failures: int = 0
    streak: int = 0
    error: str | None = None
    disallowed: bool = False

    @property
    def given_up(self) -> bool:
        return self.disallowed or self.streak >= _PATIENCE

    def fail(self, error: VisitError) -> None:
        self.failures += 1
        if isinstance(error, PostponedError):
            self.streak, self.error = _PATIENCE, self.error or str(error)
        else:
            self.streak, self.error = self.streak + 1, str(error)
        self.disallowed = isinstance(error, DisallowedError)


class Rounds:
    """All visitors come twice, the second time with their cookies. After that only those with an
    open question come again, each time as a newcomer.
    """

    def __init__(self, url: str, pairs: Sequence[Pair], visit: Visit, limits: Thresholds) -> None:
        self.url = url
        self.pairs = pairs
        self.notes: dict[str, None] = {}
        self.leads: dict[Pair, list[Lead]] = {}
        self.records: dict[Visitor, VisitLog] = {}
        self._visit = visit
        self._limits = limits
        self._homes = [url]

    def run(self, *, returning: bool = True) -> None:
        self._first_round()
        if self._is_down():
            return
        if returning:
            self._round(_RETURN_ROUND, list(self.records))
        for number in range(_RETURN_ROUND + 1, MAX_ROUNDS):
            self._compare()
            asking = [pair for pair in self.pairs if self._is_worth_asking(pair)]
            if not asking:
                return
            self._round(number, [each for each in self.records if any(each in p for p in asking)])
        self._compare()

    def is_open(self, pair: Pair) -> bool:
        """Whether the visits so far leave this comparison undecided."""
        subject, browser = (self.records[visitor] for visitor in pair)
        if subject.disallowed or self.is_blocked(pair):
            return False
        if not (subject.tally.visits and browser.tally.visits):
            return True
        return any(lead.grave for lead in self.leads[pair]) and not self.is_cloaked(pair)

    def is_cloaked(self, pair: Pair) -> bool:
        """One proven difference settles it."""
        found = self.leads.get(pair, [])
        return any(self._is_proven(lead, pair) for lead in found if lead.grave)

    def _is_worth_asking(self, pair: Pair) -> bool:
        """One stray redirect or link proves nothing, but is worth the visits to repeat it."""
        strays = any(lead.sometimes and not lead.grave for lead in self.leads[pair])
        settled = any(lead.grave for lead in self.leads[pair])
        return (self.is_open(pair) or (strays and not settled)) and self._can_ask(pair)

    def _is_proven(self, lead: Lead, pair: Pair) -> bool:
        """Desktop and mobile are separate trials, so the same difference on both counts twice."""
        support: Counter[str] = Counter()
        for other, found in self.leads.items():
            alike = other.subject.from_search == pair.subject.from_search
            if alike and any(
                each is lead or (each.grave and each.agrees_with(lead)) for each in found
            ):
                visits = min(self.records[visitor].tally.visits for visitor in other)
                support |= {other.subject.device: visits}
        is_steady = self.records[pair.browser].tally.is_steady(lead.kind)
        return support.total() >= self._limits.needed(is_steady)

    def is_blocked(self, pair: Pair) -> bool:
        """Never let in as a newcomer, while the browser was. A busy site takes more showing."""
        subject, browser = (self.records[visitor] for visitor in pair)
        if subject.tally.visits or not browser.tally.visits or self.is_error_page(pair.browser):
            return False
        unsteady = browser.failures or len(browser.tally.ever[Kind.STATUS]) > 1
        busy = any(view.status in _BUSY for view in subject.refusals)
        return len(subject.refusals) >= (8 if unsteady else 4 if busy else 3)

    def is_error_page(self, visitor: Visitor) -> bool:
        tally = self.records[visitor].tally
        was_served = "found" in tally.ever[Kind.STATUS]
        return bool(tally.view and (tally.view.status or 0) >= 400 and not was_served)

    def _is_down(self) -> bool:
        tried = [record for record in self.records.values() if record.attempts]
        return len(tried) >= _PATIENCE and all(record.streak for record in tried)

    def _can_ask(self, pair: Pair) -> bool:
        subject, browser = (self.records[visitor] for visitor in pair)
        both_refused = len(subject.refusals) >= _PATIENCE and self.is_error_page(pair.browser)
        return not (subject.given_up or browser.given_up or both_refused)

    def _compare(self) -> None:
        tallies = {visitor: record.tally for visitor, record in self.records.items()}
        browsers = [tallies[each] for each in dict.fromkeys(pair.browser for pair in self.pairs)]
        for pair in self.pairs:
            subject, browser = (tallies[visitor] for visitor in pair)
            peers = [tallies[who] for who, _ in self.pairs if who.crawler is pair.subject.crawler]
            found = leads(subject, browser, self._limits)
            sides = Sides(subject, browser, peers, browsers)
            self.leads[pair] = [*intermittent_leads(sides, found, self._limits), *found]

    def _first_round(self) -> None:
        """Where a whole device is sent to one other host, the site has moved there."""
        everyone = dict.fromkeys(visitor for pair in self.pairs for visitor in pair)
        # People go first: a crawler may be refused with a pause that holds up all who follow.
        visitors = sorted(everyone, key=lambda each: (bool(each.crawler), each.from_search))
        for _ in range(_MAX_MOVES + 1):
            self.records = {visitor: VisitLog() for visitor in visitors}
            self._round(0, visitors)
            moves = [url for device in ("desktop", "mobile") if (url := self._new_home(device))]
            if not moves:
                return
            self._homes += moves

    def _new_home(self, device: str) -> str | None:
        tallies = [record.tally for each, record in self.records.items() if each.device == device]
        served = [tally for tally in tallies if tally.view]
        if not served or not all(t.departures and t.view and not t.view.status for t in served):
            return None
        first, *others = (tally.departures[0].text for tally in served)
        is_known = any(addresses.same_site(first, home) for home in self._homes)
        return (
            first if not is_known and all(addresses.same_site(first, o) for o in others) else None
        )

    def _round(self, number: int, visitors: list[Visitor]) -> None:
        views: dict[Visitor, View] = {}
        returning: set[Visitor] = set()  # without a cookie, a second visit is a newcomer's
        for visitor in _in_turn(visitors, number) if number else visitors:
            record = self.records[visitor]
            if record.given_up or (not views and self._is_down()):
                continue
            session = record.session
            if number == _RETURN_ROUND and session and session.cookies:
                returning.add(visitor)
            else:
                language = self._language(visitor, number)
                session = record.session = Session(visitor, visitor.headers(number, language))
            record.attempts += 1
            try:
                views[visitor] = _usable(visitor, self._visit(self.url, session, self._homes))
            except VisitError as error:
                record.fail(error)
        # A page about captchas reads like a challenge to everyone.
        served = (view for view in views.values() if view.status and view.status < 400)
        wording_counts = not all(view.looks_like_challenge for view in served)
        for visitor, view in views.items():
            self._take(visitor, view, wording_counts, returning=visitor in returning)

    def _take(self, visitor: Visitor, view: View, wording_counts: bool, returning: bool) -> None:
        record, status = self.records[visitor], view.status or 0
        challenged = view.challenged or (wording_counts and view.looks_like_challenge)
        self.notes.update(dict.fromkeys(view.notes))
        if visitor.crawler and (challenged or status in _REFUSALS):
            record.refusals.append(view)
            record.error = f"it was refused with status {status}"
        elif view.challenged or (challenged and status < 400):
            record.fail(VisitError(f"it was shown a challenge (status {status})"))
        else:
            record.tally.add(view, returning=returning)
            record.streak = 0

    def _language(self, visitor: Visitor, number: int) -> str:
        """Crawlers ask for no language and get a site's default, which people must meet too.

        So browsers ask for the one that the crawler's page declares, or once for a rare one.
        """
        for pair in self.pairs:
            seen = self.records[pair.subject].tally.view
            if pair.subject.crawler and pair.browser.device == visitor.device and seen:
                others = self.records[pair.browser].tally.languages - {seen.language}
                if seen.language and others:
                    return seen.language
        return _FOREIGN_LANGUAGE if number == _FOREIGN_ROUND and not visitor.from_search else ""


def _usable(visitor: Visitor, view: View) -> View:
    status = view.status or 0
    refused = view.challenged or (visitor.crawler and status in _REFUSALS)
    if (status >= 500 or status in _BUSY) and not refused:
        raise VisitError(f"the server answered {status}")
    return view


def _in_turn(visitors: list[Visitor], number: int) -> list[Visitor]:
    """An order that no site serving its variants in rotation can keep step with.

    Every second round undoes the one before, which a rotation of two cannot survive; the
    shuffle deals with longer ones. Two visitors have too few orders to leave to a shuffle, so
    they follow the Thue-Morse sequence, which has no period.
    """
    if len(visitors) == 2:
        return visitors[::-1] if number.bit_count() % 2 else visitors
    order = list(visitors)
    random.Random(number // 2).shuffle(order)
    return [*order[1:], order[0]] if number % 2 and len(order) % 2 == 0 else order
