"""Turns a reply into its record and the URLs to visit next. Nothing here uses the network."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from typing import NamedTuple

from crawlwise.crawl import traps
from crawlwise.crawl.media import media_type_of
from crawlwise.crawl.records import Kind, Reason, Record
from crawlwise.crawl.sites import site_of
from crawlwise.crawl.state import Entry
from crawlwise.crawl.trust import passes_trust
from crawlwise.errors import InputError
from crawlwise.net.http.fetch import Fault, Fetched
from crawlwise.pages.directives import header_directives
from crawlwise.pages.links import Link, Page, read_page, style_imports
from crawlwise.pages.markup import page_text, text_of
from crawlwise.pages.xhtml import as_html, is_xhtml
from crawlwise.sources.sitemaps import MAX_INDEX_DEPTH, looks_like_sitemap, parse_sitemap
from crawlwise.text import plural, shorten
from crawlwise.urls import resolve

MAX_REDIRECTS = 10
MAX_SITEMAP_HOSTS = 100
# How many levels past `max_depth` a page's styles, scripts and imported styles may be.
ASSET_DEPTH = 4

_ASSETS = (Kind.STYLE, Kind.SCRIPT)
_HTML_TYPES = ("text/html", "")
_SNIFFED_BYTES = 8192


class Followed(NamedTuple):
    record: Record
    entries: Iterable[Entry] = ()
    links: Iterable[str] = ()
    """The pages that the reply links to, on any site, whether they are followed or not."""


@dataclass(kw_only=True, eq=False)
class Follower:
    names: Collection[str]
    """The lower-case crawler names whose meta tags and X-Robots-Tag headers this crawl obeys."""
    max_depth: int
    assets: bool
    follow_traps: bool
    count_fingerprint: Callable[[bytes], int]
    was_queued: Callable[[str, int], bool]
    """True if another link to this URL, at this depth, would change nothing."""
    report: Callable[[str], object]
    _sitemap_hosts: set[str] = field(default_factory=set)

    def follow(self, entry: Entry, fetched: Fetched) -> Followed:
        if fetched.hops:
            return self._redirect(entry, fetched)
        if fetched.fault:
            reason = Reason.NETWORK if fetched.fault is Fault.BAD_URL else Reason(fetched.fault)
            return Followed(
                entry.record(reason, status=fetched.status or None, detail=fetched.error)
            )
        media_type = media_type_of(fetched.headers)
        from_headers = header_directives(fetched.headers.get_list("x-robots-tag"), self.names)
        record = entry.record(
            Reason.FETCHED,
            status=fetched.status,
            content_type=shorten(media_type) or None,
            bytes=len(fetched.body),
            truncated=fetched.truncated,
            directives=tuple(sorted(from_headers)),
        )
        if not fetched.ok:
            return Followed(record)
        if entry.kind is Kind.SITEMAP or _is_sitemap(entry, fetched):
            return self._sitemap(entry, fetched, replace(record, kind=Kind.SITEMAP))
        if entry.kind is Kind.STYLE:
            return Followed(
                record, self._links(entry, Page(links=list(style_imports(_text(fetched)))))
            )
        is_xml = is_xhtml(media_type, fetched.body)
        if entry.kind is Kind.PAGE and (is_xml or media_type in _HTML_TYPES):
            html = as_html(_text(fetched)) if is_xml else _text(fetched)
            page = read_page(html, self.names)
            page.directives |= from_headers
            record = replace(record, title=page.title, directives=tuple(sorted(page.directives)))
            base = _base(entry, page)
            links = (resolve(link.target, base) for link in page.links if link.kind is Kind.PAGE)
            return Followed(record, self._links(entry, page, html), filter(None, links))
        return Followed(record)

    def sitemaps(self, parent: Entry, targets: Iterable[str], found_on: str) -> Iterator[Entry]:
        """Entries for the sitemaps in `targets`.

        A site may keep its sitemaps on another host, but the pages in them must be on the site.
        """
        if not self.max_depth:
            return
        for url in filter(None, map(partial(resolve, base=found_on), targets)):
            entry = _child(parent, url, Kind.SITEMAP, depth=1)
            entry = entry._replace(found_on=found_on, nesting=parent.nesting + 1)
            if parent.nesting > MAX_INDEX_DEPTH:
                entry = _hold(
                    entry, Reason.TRAP, f"sitemap indexes are nested over {MAX_INDEX_DEPTH} deep"
                )
            yield self._hold_if_off_site(entry)

    def _redirect(self, entry: Entry, fetched: Fetched) -> Followed:
        url, chain = resolve(fetched.hops[-1].location), (*entry.redirects, entry.url)
        record = partial(entry.record, status=fetched.status, location=url)
        if url is None:
            return Followed(record(Reason.BAD_REDIRECT, detail="the target is not a usable URL"))
        if url in chain:
            return Followed(record(Reason.REDIRECT_LOOP, detail="the redirects lead in a circle"))
        if len(chain) > MAX_REDIRECTS:
            detail = f"more than {MAX_REDIRECTS} redirects in a row"
            return Followed(record(Reason.TOO_MANY_REDIRECTS, detail=detail))
        target = _child(entry, url, entry.kind, entry.depth)
        target = target._replace(redirects=chain, nesting=entry.nesting)
        # If a start URL redirects, its target is the site that the user meant.
        if entry.depth == 0:
            target = target._replace(site=site_of(url))
        return Followed(record(Reason.REDIRECT), [self._hold_if_off_site(target)])

    def _hold_if_off_site(self, entry: Entry) -> Entry:
        site = site_of(entry.url)
        if site == entry.site or entry.held:
            return entry
        if entry.kind is Kind.SITEMAP:
            if len(self._sitemap_hosts) < MAX_SITEMAP_HOSTS:
                self._sitemap_hosts.add(site)
            if site in self._sitemap_hosts:
                return entry
        return _hold(entry, Reason.OFF_SITE, f"it is outside {entry.site}")

    def _sitemap(self, entry: Entry, fetched: Fetched, record: Record) -> Followed:
        warnings: list[str] = []
        try:
            if fetched.truncated:
                raise InputError(f"It is over the limit of {len(fetched.body):,} bytes.")
            sitemap = parse_sitemap(fetched.body, "The sitemap", warnings, entry.url)
        except InputError as error:
            return Followed(replace(record, reason=Reason.BAD_SITEMAP, detail=str(error)))
        details = ["it is not UTF-8, so it was read as Windows-1252"] if warnings else []
        urls = (resolve(target, entry.url) for target in sitemap.urls)
        own = [url for url in urls if url and site_of(url) == entry.site]
        if others := len(sitemap.urls) - len(own):
            details.append(f"left out {plural(others, 'URL')} outside {entry.site}")
        if sitemap.problems:
            details.append(" ".join(sitemap.problems))
        for problem in sitemap.problems:
            self.report(f"{entry.url}, {problem}")
        pages = (self._hold_if_too_deep(_child(entry, url, Kind.PAGE, depth=1)) for url in own)
        return Followed(
            replace(record, detail="; ".join(details) or None),
            itertools.chain(self.sitemaps(entry, sitemap.sitemaps, entry.url), pages),
            own,
        )

    def _links(self, parent: Entry, page: Page, html: str = "") -> Iterator[Entry]:
        base, depth = _base(parent, page), parent.depth + 1
        similar_pages = self._count_similar_pages(parent, html)
        for link in dict.fromkeys(page.links):
            if link.kind in _ASSETS and not self.assets:
                continue
            url = resolve(link.target, base)
            if url is None or self.was_queued(url, depth) or site_of(url) != parent.site:
                continue
            entry = _child(parent, url, link.kind, depth)
            if nofollow := _nofollow(link, page):
                yield _hold(entry, Reason.NOFOLLOW, nofollow)
            elif not self.follow_traps and (
                trap := traps.trap_reason(url, similar_pages, date.today().year)
            ):
                yield _hold(entry, Reason.TRAP, trap)
            else:
                yield self._hold_if_too_deep(entry)

    def _count_similar_pages(self, entry: Entry, html: str) -> int:
        """How many pages with a date in their URL have had the same words. 0 without a date."""
        if self.follow_traps or entry.kind is not Kind.PAGE or not traps.is_dated(entry.url):
            return 0
        return self.count_fingerprint(traps.fingerprint(entry.site, text_of(html)))

    def _hold_if_too_deep(self, entry: Entry) -> Entry:
        extra_depth = ASSET_DEPTH if entry.kind in _ASSETS else 0
        if entry.depth <= self.max_depth + extra_depth:
            return entry
        detail = f"more than {plural(self.max_depth, 'link')} from the start"
        return _hold(entry, Reason.TOO_DEEP, detail)


def _base(entry: Entry, page: Page) -> str:
    return (page.base and resolve(page.base, entry.url)) or entry.url


def _child(parent: Entry, url: str, kind: Kind, depth: int) -> Entry:
    return Entry(url, parent.site, kind, depth, parent.url, passes_trust(parent, url))


def _hold(entry: Entry, reason: Reason, detail: str) -> Entry:
    return entry._replace(held=reason, detail=detail)


def _nofollow(link: Link, page: Page) -> str | None:
    """Why the link must not be followed, if so. A page's nofollow exempts styles and scripts."""
    if link.nofollow:
        return "the link is marked rel=nofollow"
    if "nofollow" in page.directives and link.kind in (Kind.PAGE, Kind.SITEMAP):
        return "the page that links to it says nofollow"
    return None


def _text(fetched: Fetched) -> str:
    return page_text(
        fetched.body, fetched.headers.get("content-type", ""), truncated=fetched.truncated
    )


def _is_sitemap(entry: Entry, fetched: Fetched) -> bool:
    """Detect a sitemap by its content, for one that is a start URL or the target of a link."""
    if fetched.body.startswith(b"\x1f\x8b"):
        return fetched.url.endswith(".xml.gz")
    if entry.depth == 0:
        return looks_like_sitemap(fetched.body, any_format=True)
    return looks_like_sitemap(fetched.body[:_SNIFFED_BYTES], any_format=False)
