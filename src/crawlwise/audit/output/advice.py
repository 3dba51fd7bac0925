"""What to do about each offender: whether robots.txt can help, and if not, what the server can."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from crawlwise.audit.findings.pace import LEAST_GAPS
from crawlwise.audit.output import snippets
from crawlwise.audit.report import Advice, Count, CrawlerReport, Disguised, PaceVerdict, Report
from crawlwise.crawlers.catalogue import find
from crawlwise.crawlers.crawler import Purpose
from crawlwise.text import listing, plural

_RULES_IN_SNIPPET = 10
_URGENCY = ("file", "fake", "disallow", "disguised", "delay")


def advise(report: Report, *, exact_addresses: bool) -> tuple[Advice, ...]:
    """Without `exact_addresses` none is blocked: a masked one would take its neighbours along."""
    advice: list[Advice] = []
    for crawler in report.crawlers:
        advice += _on_disallow(crawler)
        advice += _on_pace(crawler)
        advice += _on_overlooked_delay(crawler)
        if fakes := crawler.addresses["fake"]:
            text = f"Impostors used its name in {plural(fakes, 'request')}. Never block the name."
            blocked = crawler.fake_addresses if exact_addresses else ()
            advice.append(_by_address(crawler.name, "fake", text, blocked))
    advice += (_on_disguise(each, exact_addresses) for each in report.disguised)
    return tuple(sorted(advice, key=lambda each: _URGENCY.index(each.problem)))


def _agent(crawler: CrawlerReport) -> str:
    """A pattern for its name, or if it has none of its own in its header, for that header."""
    for word in filter(None, (crawler.name, crawler.token)):
        if re.search(snippets.named(word), crawler.user_agent, re.IGNORECASE):
            return snippets.named(word)
    return snippets.whole(crawler.user_agent)


def _on_disallow(crawler: CrawlerReport) -> Iterator[Advice]:
    found = crawler.disallow
    if found.rules:
        text = (
            f"robots.txt already disallows {crawler.disallowed_hits:,} of its requests "
            f"({crawler.promise}). The server can refuse those paths; the snippet also refuses "
            "what an Allow line opens within them."
        )
        if found.unverified_hits:
            text += f" {found.unverified_hits:,} of them could be an impostor's (not verified)."
        patterns = [breach.pattern for breach in found.rules[:_RULES_IN_SNIPPET]]
        nginx, apache = snippets.refuse_paths(_agent(crawler), patterns)
        yield Advice(crawler.name, "disallow", False, text, nginx, apache)
    if found.rfc_only:
        lines = listing([str(n) for n in sorted({each.line or 0 for each in found.rfc_only})], 5)
        text = (
            f"The file is at fault: by RFC 9309 line {lines} would stop "
            f"{crawler.rfc_only_hits:,} of its requests, but it reads the file differently. "
            "`crawlwise lint` says why, and how to write it for both."
        )
        yield Advice(crawler.name, "file", True, text)


def _on_pace(crawler: CrawlerReport) -> Iterator[Advice]:
    paces = [pace for pace in crawler.pace if pace.verdict in _PACE]
    if not paces:
        return
    pace = max(paces, key=lambda each: (each.verdict.offends, each.faster_than_asked_hits))
    asked = pace.asked_seconds or 1
    text = _PACE[pace.verdict].format(asked=asked, promised=pace.promised_seconds)
    if pace.verdict is PaceVerdict.BROKE_PROMISE and pace.unverified_hits:
        text += f" {plural(pace.unverified_hits, 'request')} could be an impostor's (not verified)."
    text += " nginx can answer 429 when it comes too soon; Apache needs a third-party module."
    if crawler.purpose == Purpose.SEARCH:
        text += " A search engine that keeps getting 429 may drop pages."
    yield Advice(crawler.name, "delay", False, text, snippets.slow_down(_agent(crawler), asked))


_PACE = {
    PaceVerdict.BROKE_PROMISE: "It promises {promised:g} s between requests and did not keep it.",
    PaceVerdict.TOO_FAST: "It does not wait the {asked:g} s asked, and is not known to promise to.",
    PaceVerdict.IGNORES: "It says that it does not keep to Crawl-delay, so no number will help.",
    PaceVerdict.CAPPED: "It waits {promised:g} s at most, however much more than that is asked.",
}


def _on_overlooked_delay(crawler: CrawlerReport) -> Iterator[Advice]:
    known = find(crawler.name)
    if not known or known.fact("delay").value not in ("obeys", "caps"):
        return
    for pace in crawler.pace:
        hasty = pace.gaps >= LEAST_GAPS and pace.median_gap_seconds < (pace.general_seconds or 0)
        if hasty and pace.verdict is PaceVerdict.NOT_IN_ITS_GROUP:
            text = (
                "It honours Crawl-delay, but reads only its own group, which has none. "
                f"Add one: `crawlwise rewrite --delay {known.name}={pace.general_seconds:g}`."
            )
            yield Advice(crawler.name, "delay", True, text)
            return


def _on_disguise(found: Disguised, exact_addresses: bool) -> Advice:
    owner = find(found.crawler) if found.crawler else None
    if owner and owner.purpose in (Purpose.SEARCH, Purpose.ADS):
        text = (
            f"These requests are {found.crawler}'s own. Do not block them or serve them other "
            "pages: a search engine may take that for cloaking."
        )
        return Advice(found.user_agent, "disguised", False, text)
    text = f"It gives no name that robots.txt could address ({found.confidence} confidence)."
    blocked = found.top_addresses if exact_addresses and found.confidence != "low" else ()
    return _by_address(found.user_agent, "disguised", text, blocked)


def _by_address(who: str, problem: str, text: str, addresses: Sequence[Count]) -> Advice:
    nginx, apache = snippets.refuse_addresses(each.value for each in addresses)
    if nginx:
        text += " The server can refuse the addresses; review them later, as they change hands."
    return Advice(who, problem, False, text, nginx, apache)
