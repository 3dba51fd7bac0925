"""Blocks a crawler or gives it a delay, without affecting other crawlers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

from crawlwise.analysis.rewrite.layout import Comments, Layout, Line, Section
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.crawler import Crawler, Purpose
from crawlwise.errors import InputError, UnknownNameError, nearest
from crawlwise.robots import pacing
from crawlwise.robots.names import STAR, product_token, value_and_token
from crawlwise.robots.records import Key


def apply_edits(layout: Layout, block: Iterable[str], delays: Mapping[str, float]) -> None:
    for name, seconds in delays.items():
        if not (math.isfinite(seconds) and seconds >= 0):
            raise InputError(f"The delay for {name} must be a number of seconds, not {seconds}.")
        for crawler in _crawlers_named(layout, name, any_token=True):
            section = _own_section(layout, crawler.tokens)
            old = [line for line in section.settings if line.key is Key.CRAWL_DELAY]
            comments = old[0].comments if old else Comments()
            others = [line for line in section.settings if line not in old]
            section.settings = [Line(Key.CRAWL_DELAY, pacing.plain(seconds), comments), *others]
    blocked = {
        c.tokens[0].lower(): c
        for name in block
        for c in _crawlers_named(layout, name, any_token=False)
    }
    if blocked:
        _block(layout, list(blocked.values()))


def _crawlers_named(layout: Layout, names: str, any_token: bool) -> list[Crawler]:
    """The crawlers for a comma-separated list of names.

    A name can be in the catalogue, be in the file, or be `*`. With `any_token`, any other valid
    token is accepted too, unless it looks like a typo of a name in the catalogue.
    """
    found: list[Crawler] = []
    for name in map(str.strip, names.split(",")):
        try:
            chosen = catalogue.select([name])
        except UnknownNameError:
            typo = nearest(name, [*(c.name for c in catalogue.crawlers()), *Purpose], cutoff=0.85)
            is_token = (
                any_token
                and name
                and product_token(name) == name
                and name.isprintable()
                and "#" not in name
            )
            if not (name == STAR or _sections_of(layout, name) or (is_token and not typo)):
                raise
            found.append(catalogue.uncatalogued(name))
        else:
            if not any(each.token for each in chosen):
                raise InputError(f"No token is known for {name}, so robots.txt cannot name it.")
            found += (each for each in chosen if each.token)
    return found


def _addresses(line: Line, token: str) -> bool:
    return token.lower() in value_and_token(line.value.lower())


def _sections_of(layout: Layout, token: str) -> list[Section]:
    return [s for s in layout.sections if any(_addresses(line, token) for line in s.names)]


def _take_name(layout: Layout, token: str) -> Line:
    """Remove the token from its sections. If one has no name left, keep only its comments."""
    taken: list[Line] = []
    for section in _sections_of(layout, token):
        taken += (line for line in section.names if _addresses(line, token))
        section.names = [line for line in section.names if not _addresses(line, token)]
        if not section.names:
            layout.sections.remove(section)
            layout.orphans += (*section.remarks, *(line.comments for line in section.lines))
    layout.orphans += (line.comments for line in taken[1:])
    return Line(Key.USER_AGENT, token, taken[0].comments if taken else Comments())


def _own_section(layout: Layout, tokens: tuple[str, ...]) -> Section:
    """The section that names only the first token.

    If there is none, it is created with a copy of the rules and settings that the crawler followed
    before.
    """
    followed = next(filter(None, (_sections_of(layout, token) for token in tokens)), [])
    if len(followed) == 1 and [line.value.lower() for line in followed[0].names] == [
        tokens[0].lower()
    ]:
        return followed[0]
    settings = [replace(line, comments=Comments()) for each in followed for line in each.settings]
    rules = [replace(line, comments=Comments()) for each in followed for line in each.rules]
    layout.sections.append(Section([_take_name(layout, tokens[0])], settings, rules))
    return layout.sections[-1]


def _block(layout: Layout, blocked: list[Crawler]) -> None:
    tokens = {each.tokens[0].lower(): each.operator for each in blocked}
    # Applebot follows Googlebot's group if it has none of its own. So that blocking Googlebot does
    # not block it too, such a crawler of another operator gets its own section first.
    for other in catalogue.crawlers():
        for token in other.tokens:
            if token.lower() in tokens:
                if (
                    token != other.tokens[0]
                    and token != STAR
                    and tokens[token.lower()] != other.operator
                ):
                    _own_section(layout, other.tokens)
                break
            if _sections_of(layout, token):
                break
    names = [_take_name(layout, each.tokens[0]) for each in blocked]
    layout.sections.append(Section(names, rules=[Line(Key.DISALLOW, "/")]))
