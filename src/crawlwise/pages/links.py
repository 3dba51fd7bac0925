"""Finds a page's links, and the directives that it gives to robots."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from crawlwise.pages.directives import ALL_ROBOTS, from_meta, restrictions
from crawlwise.pages.link_tags import link_tags
from crawlwise.pages.markup import Tag, unescape
from crawlwise.text import shorten


class Kind(StrEnum):
    """What a link leads to."""

    PAGE = "page"
    SITEMAP = "sitemap"
    STYLE = "style"
    SCRIPT = "script"


_REFRESH = re.compile(
    r"\s*+(?=[\d.])(?P<seconds>\d*+)[\d.]*+(?=[;,\s])\s*+[;,]?+\s*+(?:url\s*+=\s*+)?+"
    r"""(?:"(?P<double>[^"]*)|'(?P<single>[^']*)|(?P<bare>.+))""",
    re.IGNORECASE | re.ASCII | re.DOTALL,
)
_CSS_COMMENT_OR_IMPORT = re.compile(
    r"""/\*.*?(?:\*/|\Z)|@import\s*+(?:url\(\s*+)?["']?([^"')\s;]+)""", re.IGNORECASE | re.DOTALL
)
_PRELOADED = {"style": Kind.STYLE, "script": Kind.SCRIPT}


class Link(NamedTuple):
    """A link on a page. `target` may be relative, and may lack the text after its `#`."""

    target: str
    kind: Kind = Kind.PAGE
    nofollow: bool = False


@dataclass(frozen=True, slots=True)
class Refresh:
    """A refresh: after `seconds`, a browser loads `target`."""

    seconds: float
    target: str


@dataclass(slots=True)
class Page:
    title: str | None = None
    base: str | None = None
    links: list[Link] = field(default_factory=list)
    directives: set[str] = field(default_factory=set)


def read_page(html: str, names: Collection[str]) -> Page:
    """Read a page. Meta tags count if they are for all robots or for the lower-case `names`."""
    page = Page()
    for tag in link_tags(html):
        if isinstance(tag, str):
            page.links.append(Link(tag))
        elif tag.name == "style":
            page.links += style_imports(tag.content)
        elif tag.name != "title":
            _read_tag(page, tag, names)
        elif page.title is None:
            page.title = shorten(" ".join(unescape(tag.content[:2000]).split()), 300)
    return page


def _read_tag(page: Page, tag: Tag, names: Collection[str]) -> None:
    attributes = tag.attributes()
    if tag.name == "meta":
        _read_meta(page, attributes, names)
        return
    target = attributes.get("src" if tag.name in ("frame", "iframe", "script") else "href")
    relations = set(attributes.get("rel", "").lower().replace(",", " ").split())
    if target is None:
        return
    if tag.name == "base":
        page.base = target if page.base is None else page.base
    elif kind := _kind(tag.name, relations, attributes):
        page.links.append(Link(target, kind, "nofollow" in relations))


def _kind(tag: str, relations: set[str], attributes: dict[str, str]) -> Kind | None:
    if tag == "script" or (tag == "link" and "modulepreload" in relations):
        return Kind.SCRIPT
    if tag != "link":
        return Kind.PAGE
    if "stylesheet" in relations:
        return Kind.STYLE
    if "preload" in relations:
        return _PRELOADED.get(attributes.get("as", "").lower())
    if "sitemap" in relations:
        return Kind.SITEMAP
    return Kind.PAGE if relations & {"next", "prev"} or "hreflang" in attributes else None


def _read_meta(page: Page, attributes: dict[str, str], names: Collection[str]) -> None:
    name, content = attributes.get("name", "").strip().lower(), attributes.get("content", "")
    if name == ALL_ROBOTS or name in names:
        page.directives |= restrictions(from_meta(name, content), names)
    elif attributes.get("http-equiv", "").lower() == "refresh" and (to := read_refresh(content)):
        page.links.append(Link(to.target))


def read_refresh(content: str) -> Refresh | None:
    """A meta refresh or a Refresh header, as the HTML standard reads it. None if it has no URL."""
    match = _REFRESH.match(content)
    if match is None or not (target := match["double"] or match["single"] or match["bare"]):
        return None
    return Refresh(float(match["seconds"] or 0), target)


def style_imports(css: str) -> Iterator[Link]:
    for found in _CSS_COMMENT_OR_IMPORT.finditer(css):
        if found[1]:
            yield Link(found[1], Kind.STYLE)
