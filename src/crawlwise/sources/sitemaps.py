"""Parses a sitemap in any form that sitemaps.org allows: URL set, index, text, RSS or Atom."""

from __future__ import annotations

import re

from crawlwise.errors import InputError
from crawlwise.sources.files import MIB, decode, unpack
from crawlwise.sources.sitemap_entries import FULL_URL, Entries
from crawlwise.sources.sitemap_entries import Sitemap as Sitemap
from crawlwise.sources.sitemap_xml import HTML_TAG, PREFIX, ROOT_TAG, read_xml

# The protocol allows 50 MiB and 50,000 entries. Real sitemaps exceed both.
MAX_SITEMAP_BYTES = 64 * MIB
# Search engines do not accept an index inside an index, but sites publish them anyway.
MAX_INDEX_DEPTH = 5

# A list may put its URLs and paths in angle brackets, and an export may mention a tag in a cell.
_STARTS_AS_MARKUP = re.compile(r"\s*+<(?!https?:|/)", re.IGNORECASE)
_ROOT_ELEMENT = rf"{ROOT_TAG}(?:[^<>]*+>\s*+<|\s++xmlns)"
_MARKUP_BEHIND_A_NOTICE = re.compile(
    rf"(?=<)(?:{_ROOT_ELEMENT}|<{PREFIX}loc>\s*+(?:http|<)|(?<=\n)(?:<\?xml\s|{HTML_TAG}))",
    re.IGNORECASE,
)
_ROOT_OR_PAGE = re.compile(
    rf"<!--.*?(?:-->|\Z)|{HTML_TAG}.*?(?:</html>|\Z)|{_ROOT_ELEMENT}", re.IGNORECASE | re.DOTALL
)
_ONLY_URLS = re.compile(r"(?:\s*+https?://\S++)++\s*+", re.IGNORECASE | re.ASCII)


def parse_sitemap(
    data: bytes, name: str, warnings: list[str] | None = None, url: str | None = None
) -> Sitemap:
    """Read a sitemap, gzipped or not. Other content raises an InputError that mentions `name`.

    `warnings` is told if the encoding is a guess. Relative links are resolved against `url`.
    """
    data = unpack(data, name, limit=MAX_SITEMAP_BYTES)
    return parse_text(decode(data, name, warnings=warnings), name, url)


def parse_text(text: str, name: str, url: str | None = None) -> Sitemap:
    entries = Entries(name, url or "")
    if is_markup(text):
        read_xml(text, entries)
        return entries.sitemap()
    line, position = 1, 0
    for found in re.finditer(r"\S.*", text):
        line += text.count("\n", position, found.start())
        position, value = found.start(), found[0].strip()
        if value[0] != "#" and not (FULL_URL.match(value) and entries.add_page(line, value)):
            entries.leave_out(line, "{} is not a full URL", value)
    sitemap = entries.sitemap()
    if not sitemap.urls and text.strip():
        raise InputError(f"{name} is not a sitemap: it is neither XML nor a list of full URLs.")
    return sitemap


def is_markup(text: str) -> bool:
    """Whether `text` is XML or HTML, perhaps behind a server's notice, and so is not a list."""
    if _STARTS_AS_MARKUP.match(text):
        return True
    return "<" in text and _MARKUP_BEHIND_A_NOTICE.search(text) is not None


def looks_like_sitemap(data: bytes, *, any_format: bool) -> bool:
    """Whether `data` is a URL set or an index or, with `any_format`, a feed or a text sitemap.

    A root element that is inside a web page does not count.
    """
    # Only the ASCII characters matter here, and this finds them in UTF-8, UTF-16 and UTF-32.
    text = data.decode("ascii", "ignore").replace("\x00", "")
    if not (any_format or "urlset" in (lower := text.lower()) or "sitemapindex" in lower):
        return False  # A crawl asks this about every page.
    root = next(filter(None, (found["root"] for found in _ROOT_OR_PAGE.finditer(text))), "")
    if any_format:
        return bool(root or _ONLY_URLS.fullmatch(text))
    return root.lower() in ("urlset", "sitemapindex")
