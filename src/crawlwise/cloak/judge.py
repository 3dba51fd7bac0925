"""From a finished inquiry to a verdict, with its evidence in words."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from crawlwise.cloak.compare import Lead
from crawlwise.cloak.results import Difference, PageResult, Verdict, gravest
from crawlwise.cloak.rounds import Rounds
from crawlwise.cloak.side_by_side import versions
from crawlwise.cloak.view import Kind, Role, View
from crawlwise.cloak.visitors import Pair, Visitor
from crawlwise.text import listing, shorten

Allowed = Callable[[Visitor, str], bool | None]

_MOST_ITEMS = 50
_SHELL_WORDS = 30
_WHAT = {
    Kind.STATUS: "this status",
    Kind.REDIRECT: "this redirect",
    Kind.ROBOTS: "these robots directives",
    Kind.CANONICAL: "this canonical",
    Kind.TITLE: "these words in the title",
    Kind.LINKS: "these links",
    Kind.TEXT: "this text",
    Kind.HIDDEN_TEXT: "this hidden text",
    Kind.FILE: "this file",
    Kind.ROBOTS_TXT: "these lines of robots.txt",
}


def judge(rounds: Rounds, allowed: Allowed) -> PageResult:
    """Cloaking that was shown stands even if another visitor failed. Nothing milder does."""
    proven = {pair: _proven(rounds, pair) for pair in rounds.pairs}
    blocked = [pair for pair in rounds.pairs if rounds.is_blocked(pair)]
    differences = [
        *(_difference(lead, pair) for pair, found in proven.items() for lead in found),
        *_sniffing(rounds),
        *(_refusal(rounds, pair, allowed(pair.subject, rounds.url)) for pair in blocked),
    ]
    visits = sum(record.attempts for record in rounds.records.values() if not record.disallowed)
    error = _error(rounds)
    if error and not differences:
        return PageResult(url=rounds.url, error=error, visits=visits)
    shown = [pair for pair in rounds.pairs if proven[pair] or pair in blocked]
    shown = shown or [pair for pair in rounds.pairs if rounds.records[pair.subject].tally.view][:1]
    return PageResult(
        url=rounds.url,
        verdict=gravest(each.verdict for each in differences) or _calm_verdict(rounds),
        differences=tuple(differences),
        ignored=() if differences else tuple(_ignored(rounds)),
        notes=(*_notes(rounds, proven), *([f"Not all visits worked. {error}"] if error else [])),
        visits=visits,
        versions=tuple(versions(rounds, pair, proven[pair]) for pair in shown),
    )


def _proven(rounds: Rounds, pair: Pair) -> list[Lead]:
    if not rounds.is_cloaked(pair) or _ends_at_consent_wall(rounds, pair):
        return []
    found = [lead for lead in rounds.leads[pair] if lead.grave or not lead.sometimes]
    proven = [lead for lead in found if lead.grave]
    # What stood in a replaced thing's place is part of the story, however small.
    kinds = {lead.kind for lead in proven} - {Kind.LINKS, Kind.TEXT, Kind.HIDDEN_TEXT}
    return [lead for lead in found if lead in proven or (lead.kind in kinds and not lead.grave)]


def _ends_at_consent_wall(rounds: Rounds, pair: Pair) -> bool:
    tally = rounds.records[pair.browser].tally
    if not (tally.view and tally.always[Kind.REDIRECT]):
        return False
    if not any(lead.kind is Kind.REDIRECT for lead in rounds.leads.get(pair, [])):
        return False
    return tally.view.word_count(Kind.TEXT, Role.CONSENT) > tally.view.word_count(Kind.TEXT)


def _error(rounds: Rounds) -> str | None:
    browsers = [rounds.records[pair.browser] for pair in rounds.pairs]
    crawlers = [rounds.records[pair.subject] for pair in rounds.pairs if pair.subject.crawler]
    for records in (browsers, crawlers):
        if all(record.disallowed for record in records):
            return f"{(records[0].error or '').rstrip('.')}. If the site is yours, use `own_site`."
    if all(rounds.is_error_page(pair.browser) for pair in rounds.pairs):
        view = rounds.records[rounds.pairs[0].browser].tally.view
        return f"The server answered {view and view.status}, to browsers too."
    if any(_ends_at_consent_wall(rounds, pair) for pair in rounds.pairs):
        return "Browsers are sent to a consent page, so what people see is out of reach."
    return _failures(rounds)


def _failures(rounds: Rounds) -> str | None:
    unsettled = [pair for pair in rounds.pairs if rounds.is_open(pair)]
    causes: dict[str, list[str]] = {}
    for visitor in dict.fromkeys(visitor for pair in unsettled for visitor in pair):
        if cause := rounds.records[visitor].error or "":
            causes.setdefault(cause.rstrip("."), []).append(visitor.name)
    if not causes:
        return "A difference could be neither confirmed nor ruled out." if unsettled else None
    if len(causes) == 1 and not any(record.tally.looks for record in rounds.records.values()):
        return f"The fetch failed: {next(iter(causes))}."
    said = [f"The fetch failed for {listing(who)}: {why}." for why, who in causes.items()]
    if all(_fails_crawler_only(rounds, pair) for pair in unsettled):
        said.append("Browsers were served every time, so a firewall may be turning crawlers away.")
    return " ".join(said)


def _fails_crawler_only(rounds: Rounds, pair: Pair) -> bool:
    subject, browser = (rounds.records[visitor] for visitor in pair)
    never_served = subject.failures == subject.attempts > 1
    return bool(pair.subject.crawler) and never_served and not browser.failures


def _calm_verdict(rounds: Rounds) -> Verdict:
    for pair in rounds.pairs:
        subject, browser = (rounds.records[visitor].tally for visitor in pair)
        if len(subject.looks | browser.looks) > 1:
            return Verdict.DYNAMIC
    return Verdict.SAME


def _difference(lead: Lead, pair: Pair) -> Difference:
    visitor, other = pair if lead.added else reversed(pair)
    message = f"{visitor.name} got {_WHAT[lead.kind]}, and {other.name} did not."
    if lead.sometimes and lead.kind is Kind.REDIRECT:
        message = f"{visitor.name} was sent off the site on some visits, and no plain browser was."
    elif lead.sometimes:
        message = f"{visitor.name} got {_WHAT[lead.kind]} on some visits, and no plain browser did."
    elif lead.rotating:
        message = (
            f"{visitor.name} got more than {other.name} on every visit, such as {_WHAT[lead.kind]}."
        )
    quotes = lead.quotes
    return Difference(
        kind=lead.kind,
        verdict=Verdict.CLOAKED,
        visitor=visitor.name,
        compared_with=other.name,
        message=message,
        items=tuple(shorten(quote, 500) for quote in quotes[:_MOST_ITEMS]),
        more=max(len(quotes) - _MOST_ITEMS, 0),
    )


def _sniffing(rounds: Rounds) -> Iterator[Difference]:
    """The markup is the same for all here: it is the script that tells visitors apart."""
    for pair in rounds.pairs:
        view = rounds.records[pair.subject].tally.view
        if pair.subject.from_search and view and view.sniffed_redirects:
            yield Difference(
                kind=Kind.REDIRECT,
                verdict=Verdict.CLOAKED,
                visitor=pair.subject.name,
                compared_with=pair.browser.name,
                message="A script looks for a search engine in the referrer or the user agent, "
                "then leaves the site. `render` shows whom it sends away.",
                items=view.sniffed_redirects[:_MOST_ITEMS],
            )
            return


def _refusal(rounds: Rounds, pair: Pair, allowed: bool | None) -> Difference:
    refusals = rounds.records[pair.subject].refusals
    view = refusals[-1]
    how = "challenged" if view.challenged or (view.status or 0) < 400 else "refused"
    robots = {True: " robots.txt allows it here.", False: " robots.txt disallows it too.", None: ""}
    return Difference(
        kind=Kind.STATUS,
        verdict=Verdict.BLOCKED,
        visitor=pair.subject.name,
        compared_with=pair.browser.name,
        message=f"{pair.subject.name} was {how} {len(refusals)} times, and {pair.browser.name} was "
        f"served.{robots[allowed]}",
        items=(str(view.status),),
        robots_allows=allowed,
    )


def _ignored(rounds: Rounds) -> Iterator[Difference]:
    """After a single visit to a page that changes anyway, a small lead is mere chance."""
    for pair, found in rounds.leads.items():
        subject = rounds.records[pair.subject].tally
        for lead in found:
            if lead.rotating or lead.sometimes or len(subject.looks) == 1 or subject.visits > 3:
                yield replace(_difference(lead, pair), verdict=Verdict.DYNAMIC)


def _notes(rounds: Rounds, proven: dict[Pair, list[Lead]]) -> Iterator[str]:
    yield from rounds.notes
    for visitor, record in rounds.records.items():
        if record.disallowed:
            yield f"{visitor.name} was left out, as robots.txt disallows it. See `own_site`."
        elif record.refusals and record.tally.visits:
            share = f"{len(record.refusals)} of {record.attempts}"
            yield f"{visitor.name} was refused on {share} visits."
    if any(found and _is_frozen(rounds, pair) for pair, found in proven.items()):
        yield (
            "The crawler got one and the same copy while the page changed for browsers. "
            "If a cache keeps a copy for crawlers, purge it and check again."
        )
    browsers = [rounds.records[pair.browser].tally.view for pair in rounds.pairs]
    if any(view and view.status is None for view in browsers) and not any(proven.values()):
        yield "The page that the redirect leads to was not compared."
    if any(view and _is_shell(view) for view in browsers):
        yield "Browsers get little text and some script. `render` compares what the script builds."


def _is_frozen(rounds: Rounds, pair: Pair) -> bool:
    subject, browser = (rounds.records[visitor].tally for visitor in pair)
    return bool(pair.subject.crawler) and len(subject.looks) == 1 and len(browser.looks) > 3


def _is_shell(view: View) -> bool:
    return view.has_unrun_scripts and view.word_count(Kind.TEXT) < _SHELL_WORDS
