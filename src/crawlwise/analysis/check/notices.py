"""Warnings about a file as a whole, and about the URLs that are checked against it."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from crawlwise.analysis.check.extent import Extent
from crawlwise.crawlers.catalogue import named
from crawlwise.crawlers.crawler import Crawler
from crawlwise.robots.decoding import looks_like_html, wide_encoding
from crawlwise.robots.dialects import GOOGLE, REQUIRED_SIZE
from crawlwise.robots.file import RobotsFile
from crawlwise.robots.records import BLANK_KEYS, Key, Record
from crawlwise.robots.spelling import DOT_SEGMENT, path_of
from crawlwise.text import listing, shorten

_MOST_URL_WARNINGS = 10
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_AUTHORITY = re.compile(r"https?://[^/?#]*", re.IGNORECASE)
_RULE_START = re.compile(r"[^:]{0,20}(?:allow|user-agent)", re.IGNORECASE)
_INVALID_BYTE = re.compile(r"[^#]*?[\udc80-\udcff]")
_DOCUMENTS = {b"{\\rtf": "rich text (RTF)", b"PK\x03\x04": "a Word or ZIP file", b"%PDF-": "a PDF"}
_DATA_FILES = {
    re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*["}]|\[\s*[\[\]{"])'): "JSON",
    re.compile(rb"[^#\n]*\[\d\d/\w{3}/\d{4}:\d\d:|#(?:Software|Version): [\s\S]*#Fields: "): (
        "an access log"
    ),
}


def notices(robots: RobotsFile, crawlers: Sequence[Crawler]) -> Iterator[str]:
    if not robots.has_text:
        return
    readers = [each for each in crawlers if each.obeys != "no"]
    for find in (wrong_kind, wide_text, byte_order_mark, not_utf8, oversize, closed_folders):
        if found := find(robots, readers):
            yield found.message


def url_warnings(robots: RobotsFile, urls: Sequence[str]) -> list[str]:
    """Warn about URLs whose form we had to guess, and URLs that this file does not apply to."""
    unclear = (url for url in urls if not (url.startswith("/") or _SCHEME.match(url)))
    warnings = [
        f"{url!r} is not a URL or a path, so it is read as {path_of(url)}"
        for url in islice(unclear, _MOST_URL_WARNINGS)
    ]
    if dotted := next((url for url in urls if DOT_SEGMENT.search(url.partition("?")[0])), None):
        warnings.append(
            f"{shorten(dotted)!r} is checked as it is written. Most clients resolve its /./ or "
            "/../ first, so check the resolved URL too."
        )
    if robots.url:
        own, *others = dict.fromkeys(_origins([robots.url, *filter(_SCHEME.match, urls)]))
        warnings += (
            f"{other} is another host, port or scheme, so it has a robots.txt of its own. "
            f"This file is for {own}."
            for other in others[:_MOST_URL_WARNINGS]
        )
    elif len(hosts := _hosts(urls)) > 1:
        warnings.append(
            f"The URLs are on {len(hosts):,} hosts ({listing(hosts, 3)}). Each host has its own "
            "robots.txt, but all were checked against this one file."
        )
    return warnings


def _hosts(urls: Sequence[str]) -> list[str]:
    """The hosts of the full URLs. Empty if they all start alike, which saves a slow import."""
    starts = dict.fromkeys(found[0] for found in map(_AUTHORITY.match, urls) if found)
    if len(starts) < 2:
        return []
    from crawlwise.urls import Origin

    return list(dict.fromkeys(shorten(each.host) for each in map(Origin.find, starts) if each))


def _origins(urls: Sequence[str]) -> Iterator[str]:
    """The origin of each URL, or the URL itself if it has none, since `check` only warns here."""
    from crawlwise.urls import Origin, without_password

    for url in urls:
        origin = Origin.find(url)
        yield origin.url if origin else shorten(without_password(url))


class Notice(NamedTuple):
    message: str
    affected: list[Crawler]


def other_kind(robots: RobotsFile) -> str | None:
    """What kind of file this is, such as "a PDF". None if it may be a robots.txt."""
    for start, kind in _DOCUMENTS.items():
        if robots.data.startswith(start):
            return kind
    if b"\0\0" in robots.data[:1024] and not wide_encoding(robots.data):
        return "binary data"
    for pattern, kind in _DATA_FILES.items():
        if pattern.match(robots.data[:1024]) and not robots.groups(GOOGLE):
            return kind
    return "an HTML page" if looks_like_html("\n".join(robots.lines[:200])) else None


def wrong_kind(robots: RobotsFile, crawlers: Sequence[Crawler]) -> Notice | None:
    kind = other_kind(robots)
    if kind is None:
        return None
    affected = [each for each in crawlers if not each.read(robots).agent_lines]
    effect = (
        f"{named(affected)} will find no rules in it"
        if affected
        else "crawlers use any lines that they can read"
    )
    expected = "a robots.txt" if kind in _DATA_FILES.values() else "plain text"
    return Notice(f"The file is {kind}, not {expected}: {effect}.", affected or list(crawlers))


def wide_text(robots: RobotsFile, crawlers: Sequence[Crawler]) -> Notice | None:
    codec = wide_encoding(robots.data)
    if codec is None:
        return None
    affected = [each for each in crawlers if not robots.groups(each.dialect)]
    effect = f"{named(affected)} cannot read it. " if affected else ""
    return Notice(
        f"The file is {codec[:6].upper()}, but robots.txt must be UTF-8. "
        f"{effect}{_unknown_effect(crawlers, affected, 'byte-order-mark')}".strip(),
        affected,
    )


def byte_order_mark(robots: RobotsFile, crawlers: Sequence[Crawler]) -> Notice | None:
    if not robots.data.startswith(codecs.BOM_UTF8):
        return None
    affected = [each for each in crawlers if each.dialect.decode(codecs.BOM_UTF8)]
    first = next(iter(robots.records()), Record(0, Key.EMPTY, ""))
    matters = first.line == 1 and first.key not in BLANK_KEYS
    effect = (
        f"{named(affected)} will miss the first line"
        if affected
        else "some crawlers may miss the first line"
    )
    if not matters:
        effect += ", but that line has no field"
    return Notice(
        f"The file starts with a UTF-8 byte order mark (BOM): {effect}. "
        f"{_unknown_effect(crawlers, affected, 'byte-order-mark') if matters else ''}".strip(),
        affected if matters else [],
    )


def not_utf8(robots: RobotsFile, crawlers: Sequence[Crawler]) -> Notice | None:
    """Bytes that are not UTF-8 in a rule or a User-agent line. In a comment they change no rule."""
    if robots.data.isascii():
        return None
    lines = [
        str(number)
        for number, text in enumerate(robots.lines, 1)
        if not text.isascii() and _RULE_START.match(text) and _INVALID_BYTE.match(text)
    ]
    if not lines or other_kind(robots):
        return None
    which = f"Line {lines[0]} is" if len(lines) == 1 else f"Lines {listing(lines, 3)} are"
    return Notice(
        f"{which} not valid UTF-8, so a rule may miss the URLs that it was written for. "
        "Save the file as UTF-8.",
        list(crawlers),
    )


def oversize(robots: RobotsFile, crawlers: Sequence[Crawler]) -> Notice | None:
    size = len(robots.data)
    if size <= REQUIRED_SIZE:
        return None
    over_limit = [each for each in crawlers if size > (each.dialect.size_limit or size)]
    parts = [f"The file has {size:,} bytes, but a crawler may have a size limit of 500 KiB."]
    if cut := [each for each in over_limit if not each.dialect.drops_oversize]:
        parts.append(f"{named(cut)} will ignore everything after line {last_line_read(robots)}.")
    if dropped := [each for each in over_limit if each.dialect.drops_oversize]:
        parts.append(f"{named(dropped)} will ignore the whole file.")
    return Notice(
        " ".join([*parts, _unknown_effect(crawlers, over_limit, "size")]).strip(), over_limit
    )


def closed_folders(robots: RobotsFile, crawlers: Sequence[Crawler]) -> Notice | None:
    """A summary counts `/*/` as one path, although it can cover nearly every page of a site."""
    engines = [each for each in crawlers if each.name in ("Googlebot", "Bingbot")]
    found = {c: rule for c in engines if (rule := Extent(c.read(robots)).closing_folders)}
    if not found:
        return None
    rule = next(iter(found.values()))
    return Notice(
        f"Line {rule.line}, {shorten(rule.text)}, blocks every URL with a second slash, such as "
        f"/blog/post or /about/, for {named(found)}. On many sites that is nearly every page.",
        list(found),
    )


def last_line_read(robots: RobotsFile) -> int:
    return len(RobotsFile(robots.data[:REQUIRED_SIZE]).lines)


def _unknown_effect(crawlers: Sequence[Crawler], affected: Sequence[Crawler], topic: str) -> str:
    unknown = [each for each in crawlers if each not in affected and not each.fact(topic).known]
    return f"The effect on {named(unknown)} is not known." if unknown else ""
