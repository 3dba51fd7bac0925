"""The catalogue of crawlers, loaded on first use."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from crawlwise.arguments import several
from crawlwise.crawlers.crawler import Crawler, Purpose
from crawlwise.crawlers.loading import dialect_facts, load_crawlers
from crawlwise.errors import InputError, UnknownNameError
from crawlwise.robots.dialect import Dialect
from crawlwise.robots.dialects import dialect_named
from crawlwise.robots.file import parse
from crawlwise.text import listing

_BEST_KNOWN = (
    "Googlebot", "Bingbot", "Applebot", "YandexBot", "Baiduspider", "DuckDuckBot", "GPTBot",
    "ClaudeBot", "CCBot", "OAI-SearchBot", "PerplexityBot", "ChatGPT-User", "AhrefsBot",
    "SemrushBot", "MJ12bot", "AdsBot-Google", "Slurp", "Wget", "Scrapy",
)  # fmt: skip
_RANK = {name: rank for rank, name in enumerate(_BEST_KNOWN)}
_HINT = f"`crawlwise crawlers` lists them. The purposes are {', '.join(Purpose)}."

Selection = Crawler | str | Iterable[Crawler | str]
"""One or several crawlers, each given as an object, by its name or by its purpose."""


@cache
def crawlers() -> tuple[Crawler, ...]:
    """All crawlers, sorted by purpose and then with the best known first. Retired ones are last."""
    purposes = list(Purpose)
    known_first = best_known_first(load_crawlers())
    return tuple(sorted(known_first, key=lambda each: (each.retired, purposes.index(each.purpose))))


def named(some: Iterable[Crawler], most: int | None = 3) -> str:
    """The crawlers' names for a message, such as "Googlebot, Bingbot, GPTBot and 12 more"."""
    return listing(
        [each.name + " (retired)" * each.retired for each in best_known_first(some)], most
    )


def best_known_first(some: Iterable[Crawler]) -> list[Crawler]:
    """Sort crawlers for a message that can name only a few of them. Retired ones come last."""
    return sorted(some, key=lambda each: _RANK.get(each.name, len(_RANK) + each.retired))


@cache
def _by_name() -> dict[str, Crawler]:
    return {name.lower(): each for each in crawlers() for name in (each.name, *each.aliases)}


def find(name: str) -> Crawler | None:
    return _by_name().get(name.strip().lower())


def crawler(name: str) -> Crawler:
    """The crawler in the catalogue that has this name. Upper and lower case are the same."""
    if found := find(name):
        return found
    raise UnknownNameError.among("crawler", name, (each.name for each in crawlers()), _HINT)


def select(selection: Selection) -> tuple[Crawler, ...]:
    """The selected crawlers, each once.

    One string may hold several names or purposes, separated by commas. A purpose does not select
    retired crawlers.
    """
    chosen: list[Crawler] = []
    for each in several(selection):
        chosen += [each] if isinstance(each, Crawler) else _with_names(str(each))
    return tuple(dict.fromkeys(chosen))


def _with_names(names: str) -> list[Crawler]:
    chosen: list[Crawler] = []
    for name in map(str.strip, names.split(",")):
        if found := find(name):
            chosen.append(found)
        elif name.lower() in tuple(Purpose):
            chosen += (c for c in crawlers() if c.purpose == name.lower() and not c.retired)
        else:
            known = [*(each.name for each in crawlers()), *Purpose]
            raise UnknownNameError.among("crawler or purpose", name, known, _HINT)
    return chosen


def uncatalogued(token: str, dialect: str | Dialect = "rfc9309") -> Crawler:
    """A crawler that is not in the catalogue. Only its token and its dialect are known."""
    reader = dialect_named(dialect)
    parse(b"").rules_for(token, reader)  # This raises if it needs a token but gets a whole header.
    tokens = tuple(dict.fromkeys(reader.chain(token)))
    return Crawler(name=token, tokens=tokens, dialect=reader, facts=dialect_facts(reader.name))


def choose(
    names: Iterable[str] = (), agent: str | None = None, dialect: str | None = None
) -> tuple[Crawler, ...]:
    """The crawlers that `names` selects, plus `agent` as a crawler that reads in `dialect`."""
    if agent is None and dialect is not None:
        raise InputError(
            "`dialect` needs `agent`, because each crawler in the catalogue has its own dialect."
        )
    other = () if agent is None else (uncatalogued(agent, dialect or "rfc9309"),)
    return (*select(names), *other)
