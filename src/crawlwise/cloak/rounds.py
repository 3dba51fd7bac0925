"""Visits a page in rounds, until each difference has gone away or is unlikely to be chance."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from crawlwise.cloak import addresses
from crawlwise.cloak.compare import Candidate, Observations, Thresholds, find_candidates
from crawlwise.cloak.intermittent import Sides, intermittent_candidates
from crawlwise.cloak.session import DisallowedError, PostponedError, Session, VisitError
from crawlwise.cloak.view import Kind, View
from crawlwise.cloak.visitors import Pair, Visitor

Visit = Callable[[str, Session, Collection[str]], View]

MAX_ROUNDS = 40
_MAX_MOVES = 3
_COOKIE_ROUND = 1
_RARE_LANGUAGE_ROUND, _RARE_LANGUAGE = 2, "fo-FO,fo;q=0.9"  # Faroese, which few sites offer
_MAX_TRIES = 3  # failures in a row
_REFUSALS = frozenset({400, 401, 402, 403, 405, 406, 412, 418, 423, 429, 444, 451, 503, 999})
_BUSY = frozenset({429, 503})


@dataclass(slots=True)
class VisitLog:
    """The results of one visitor's visits so far."""

    seen: Observations = field(default_factory=Observations)
    session: Session | None = None
    attempts: int = 0
    refusals: list[View] = field(default_factory=list)
    failures: int = 0
    failures_in_a_row: int = 0
    error: str | None = None
    disallowed: bool = False

    @property
    def given_up(self) -> bool:
        return self.disallowed or self.failures_in_a_row >= _MAX_TRIES

    def fail(self, error: VisitError) -> None:
        self.failures += 1
        if isinstance(error, PostponedError):
            self.failures_in_a_row, self.error = _MAX_TRIES, self.error or str(error)
        else:
            self.failures_in_a_row, self.error = self.failures_in_a_row + 1, str(error)
        self.disallowed = isinstance(error, DisallowedError)


class Rounds:
    """The visits to one page.

    Every visitor comes twice, the second time with its cookies. After that, only the visitors whose
    comparison is still open come again, each time without cookies.
    """

    def __init__(
        self, url: str, pairs: Sequence[Pair], visit: Visit, thresholds: Thresholds
    ) -> None:
        self.url = url
        self.pairs = pairs
        self.notes: dict[str, None] = {}
        self.candidates: dict[Pair, list[Candidate]] = {}
        self.records: dict[Visitor, VisitLog] = {}
        self._visit = visit
        self._thresholds = thresholds
        self._site_urls = [url]

    def run(self, *, returning: bool = True) -> None:
        self._first_round()
        if self._is_down():
            return
        if returning:
            self._round(_COOKIE_ROUND, list(self.records))
        for number in range(_COOKIE_ROUND + 1, MAX_ROUNDS):
            self._compare()
            pending = [pair for pair in self.pairs if self._needs_more_visits(pair)]
            if not pending:
                return
            self._round(number, [each for each in self.records if any(each in p for p in pending)])
        self._compare()

    def is_undecided(self, pair: Pair) -> bool:
        """Whether the visits so far leave this comparison undecided."""
        subject, browser = (self.records[visitor] for visitor in pair)
        if subject.disallowed or self.is_blocked(pair):
            return False
        if not (subject.seen.visits and browser.seen.visits):
            return True
        return any(
            candidate.significant for candidate in self.candidates[pair]
        ) and not self.is_cloaked(pair)

    def is_cloaked(self, pair: Pair) -> bool:
        """One proven difference is enough."""
        found = self.candidates.get(pair, [])
        return any(self._is_proven(candidate, pair) for candidate in found if candidate.significant)

    def _needs_more_visits(self, pair: Pair) -> bool:
        """A single odd redirect or link proves nothing, but we visit again to see if it repeats."""
        unconfirmed = any(
            candidate.intermittent and not candidate.significant
            for candidate in self.candidates[pair]
        )
        has_significant = any(candidate.significant for candidate in self.candidates[pair])
        return (
            self.is_undecided(pair) or (unconfirmed and not has_significant)
        ) and self._can_visit_again(pair)

    def _is_proven(self, candidate: Candidate, pair: Pair) -> bool:
        """Whether both sides have made enough visits to confirm this difference.

        Desktop and mobile are separate trials, so if both show it, their visits are added together.
        """
        visits_by_device: Counter[str] = Counter()
        for other, found in self.candidates.items():
            alike = other.subject.from_search == pair.subject.from_search
            if alike and any(
                each is candidate or (each.significant and each.agrees_with(candidate))
                for each in found
            ):
                visits = min(self.records[visitor].seen.visits for visitor in other)
                visits_by_device |= {other.subject.device: visits}
        is_stable = self.records[pair.browser].seen.is_stable(candidate.kind)
        return visits_by_device.total() >= self._thresholds.visits_needed(is_stable)

    def is_blocked(self, pair: Pair) -> bool:
        """Whether the crawler was never served without cookies, while the browser was.

        More refusals are needed if the site is busy or unreliable.
        """
        subject, browser = (self.records[visitor] for visitor in pair)
        if subject.seen.visits or not browser.seen.visits or self.is_error_page(pair.browser):
            return False
        unstable = browser.failures or len(browser.seen.ever[Kind.STATUS]) > 1
        busy = any(view.status in _BUSY for view in subject.refusals)
        return len(subject.refusals) >= (8 if unstable else 4 if busy else 3)

    def is_error_page(self, visitor: Visitor) -> bool:
        seen = self.records[visitor].seen
        was_served = "found" in seen.ever[Kind.STATUS]
        return bool(seen.view and (seen.view.status or 0) >= 400 and not was_served)

    def _is_down(self) -> bool:
        tried = [record for record in self.records.values() if record.attempts]
        return len(tried) >= _MAX_TRIES and all(record.failures_in_a_row for record in tried)

    def _can_visit_again(self, pair: Pair) -> bool:
        subject, browser = (self.records[visitor] for visitor in pair)
        both_refused = len(subject.refusals) >= _MAX_TRIES and self.is_error_page(pair.browser)
        return not (subject.given_up or browser.given_up or both_refused)

    def _compare(self) -> None:
        observations = {visitor: record.seen for visitor, record in self.records.items()}
        browsers = [
            observations[each] for each in dict.fromkeys(pair.browser for pair in self.pairs)
        ]
        for pair in self.pairs:
            subject, browser = (observations[visitor] for visitor in pair)
            peers = [
                observations[who] for who, _ in self.pairs if who.crawler is pair.subject.crawler
            ]
            found = find_candidates(subject, browser, self._thresholds)
            sides = Sides(subject, browser, peers, browsers)
            self.candidates[pair] = [
                *intermittent_candidates(sides, found, self._thresholds),
                *found,
            ]

    def _first_round(self) -> None:
        """Let everyone visit once.

        If all visitors on one kind of device are redirected to the same other host, the site has
        moved there. The round is then repeated, and follows redirects to that host.
        """
        everyone = dict.fromkeys(visitor for pair in self.pairs for visitor in pair)
        # Browsers go first. A site may refuse a crawler and ask for a pause, which would delay
        # every visitor after it.
        visitors = sorted(everyone, key=lambda each: (bool(each.crawler), each.from_search))
        for _ in range(_MAX_MOVES + 1):
            self.records = {visitor: VisitLog() for visitor in visitors}
            self._round(0, visitors)
            moves = [url for device in ("desktop", "mobile") if (url := self._moved_to(device))]
            if not moves:
                return
            self._site_urls += moves

    def _moved_to(self, device: str) -> str | None:
        observations = [
            record.seen for each, record in self.records.items() if each.device == device
        ]
        served = [seen for seen in observations if seen.view]
        if not served or not all(
            seen.off_site_redirects and seen.view and not seen.view.status for seen in served
        ):
            return None
        first, *others = (seen.off_site_redirects[0].text for seen in served)
        is_known = any(addresses.same_site(first, site_url) for site_url in self._site_urls)
        return (
            first if not is_known and all(addresses.same_site(first, o) for o in others) else None
        )

    def _round(self, number: int, visitors: list[Visitor]) -> None:
        views: dict[Visitor, View] = {}
        returning: set[Visitor] = set()  # a visitor that got no cookie counts as new again
        for visitor in _visiting_order(visitors, number) if number else visitors:
            record = self.records[visitor]
            if record.given_up or (not views and self._is_down()):
                continue
            session = record.session
            if number == _COOKIE_ROUND and session and session.cookies:
                returning.add(visitor)
            else:
                language = self._language(visitor, number)
                session = record.session = Session(visitor, visitor.headers(number, language))
            record.attempts += 1
            try:
                views[visitor] = _require_usable(
                    visitor, self._visit(self.url, session, self._site_urls)
                )
            except VisitError as error:
                record.fail(error)
        # If every page that was served reads like a challenge, ignore the wording: the page may
        # simply be about captchas.
        served = (view for view in views.values() if view.status and view.status < 400)
        trust_wording = not all(view.looks_like_challenge for view in served)
        for visitor, view in views.items():
            self._record_view(visitor, view, trust_wording, returning=visitor in returning)

    def _record_view(
        self, visitor: Visitor, view: View, trust_wording: bool, returning: bool
    ) -> None:
        record, status = self.records[visitor], view.status or 0
        challenged = view.challenged or (trust_wording and view.looks_like_challenge)
        self.notes.update(dict.fromkeys(view.notes))
        if visitor.crawler and (challenged or status in _REFUSALS):
            record.refusals.append(view)
            record.error = f"it was refused with status {status}"
        elif view.challenged or (challenged and status < 400):
            record.fail(VisitError(f"it was shown a challenge (status {status})"))
        else:
            record.seen.add(view, returning=returning)
            record.failures_in_a_row = 0

    def _language(self, visitor: Visitor, number: int) -> str:
        """The language to ask for in this round, or an empty string for the usual one.

        Crawlers ask for no language, so they get the site's default. Browsers must see that version
        too, or it would look like cloaking. So they ask for the language that the crawler's page
        declares, or in one round for a rare language.
        """
        for pair in self.pairs:
            crawler_view = self.records[pair.subject].seen.view
            if pair.subject.crawler and pair.browser.device == visitor.device and crawler_view:
                others = self.records[pair.browser].seen.languages - {crawler_view.language}
                if crawler_view.language and others:
                    return crawler_view.language
        return _RARE_LANGUAGE if number == _RARE_LANGUAGE_ROUND and not visitor.from_search else ""


def _require_usable(visitor: Visitor, view: View) -> View:
    status = view.status or 0
    refused = view.challenged or (visitor.crawler and status in _REFUSALS)
    if (status >= 500 or status in _BUSY) and not refused:
        raise VisitError(f"the server answered {status}")
    return view


def _visiting_order(visitors: list[Visitor], number: int) -> list[Visitor]:
    """Order the visitors so that a site's rotating variants do not line up with them.

    In every second round, each visitor moves from an odd turn to an even one or the reverse. That
    handles a rotation of two variants, and the shuffle handles longer ones. Two visitors have too
    few possible orders for a shuffle, so they follow the Thue-Morse sequence, which has no period.
    """
    if len(visitors) == 2:
        return visitors[::-1] if number.bit_count() % 2 else visitors
    order = list(visitors)
    random.Random(number // 2).shuffle(order)
    return [*order[1:], order[0]] if number % 2 and len(order) % 2 == 0 else order
