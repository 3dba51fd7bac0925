"""The compatibility table, and facts as text, for the terminal, the docs and the web page."""

from __future__ import annotations

from crawlwise.crawlers.crawler import Crawler
from crawlwise.crawlers.evidence import status_fact
from crawlwise.crawlers.facts import Fact, Grade
from crawlwise.crawlers.topics import PAGE_TITLES, TITLES
from crawlwise.robots.status import outcome

COLUMNS = ("Obeys", "Allow", "Wildcards", "Crawl-delay", "Precedence", "403", "503")

_SHORT = {
    "longest without * and $": "literal",
    "longest matched text": "match",
    "any Disallow": "any",
    "sometimes": "partly",
}
LEGEND = (
    "? means not known, so RFC 9309 is assumed. ~ means reported by a third party. The rest is "
    "documented, tested, or observed by a probe. 403 and 503 show what the crawler does when "
    "robots.txt has that status. "
    "Precedence shows which rule wins: the longest pattern, the longest without * and $ (literal), "
    "the longest matched text (match), the first line, or any Disallow."
)


def cells(crawler: Crawler) -> dict[str, str]:
    """The crawler's row of the table. The keys are the names of the columns."""
    facts = [
        crawler.fact(topic) for topic in ("obeys", "allow", "wildcards", "delay", "precedence")
    ]
    row = [_cell(fact, in_words(fact)) for fact in facts]
    for status in (403, 503):
        row.append(_cell(status_fact(crawler, status), outcome(crawler.dialect.status, status)))
    if crawler.obeys == "no":
        row[1:] = "-" * (len(row) - 1)
    return dict(zip(COLUMNS, row, strict=True))


def _cell(fact: Fact, words: str) -> str:
    if fact.grade is Grade.ASSUMED or not fact.known:
        return "?"
    return _SHORT.get(words, words) + "~" * (fact.grade is Grade.REPORTED)


def in_words(fact: Fact) -> str:
    value = fact.value
    if isinstance(value, dict):
        return "; ".join(f"{key}: {each}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(value)
    if "limit" in fact.details:
        return f"{value} {'at ' if value == 'caps' else '>'}{fact.details['limit']} s"
    if fact.known and fact.topic == "redirects":
        return f"follows {value}"
    if fact.known and fact.topic == "page-size":
        return f"{value / 2**20:g} MiB"
    if isinstance(value, int):
        return f"{value // 86_400} days" if value > 86_400 else f"{value / 3600:g} h"
    return str(value)


def all_facts(crawler: Crawler) -> list[Fact]:
    """A fact for each topic, in order. Unknown ones are included, except for optional topics."""
    optional = (
        "tokens",
        "dialect",
        "request-rate",
        "fetches-from",
        "signature-agent",
        "headers",
        *PAGE_TITLES,
    )
    return [
        crawler.fact(topic) for topic in TITLES if topic in crawler.facts or topic not in optional
    ]
