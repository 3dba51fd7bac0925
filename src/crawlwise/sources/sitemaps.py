"""Parses a sitemap in any form that sitemaps.org allows: URL set, index, text, RSS or Atom."""

from __future__ import annotations

import re
from dataclasses import dataclass
from xml.parsers import expat

from crawlwise.errors import InputError
from crawlwise.sources.files import MIB, decode, unpack

# The protocol allows 50 MiB and 50,000 entries. Real sitemaps exceed both.
MAX_SITEMAP_BYTES = 64 * MIB
MAX_ENTRIES = 1_000_000
MAX_ELEMENT_DEPTH = 32
MAX_AMPERSANDS = 10_000_000
# Search engines do not accept an index inside an index, but sites publish them anyway.
MAX_INDEX_DEPTH = 5

# For each root element, the path to the elements that hold a URL.
_ENTRIES = {
    "urlset": ["urlset", "url", "loc"],
    "sitemapindex": ["sitemapindex", "sitemap", "loc"],
    "rss": ["rss", "channel", "item", "link"],
    "feed": ["feed", "entry", "link"],
}
_MARKUP = re.compile(r"\s*<(?![hH][tT][tT][pP][sS]?:|/)")
_HTML = re.compile(r"<(?:!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_CDATA = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});)")


@dataclass(frozen=True, slots=True)
class Sitemap:
    """The URLs in a sitemap, as written. Only an index has `sitemaps`."""

    urls: tuple[str, ...] = ()
    sitemaps: tuple[str, ...] = ()


def parse_sitemap(data: bytes, name: str, warnings: list[str] | None = None) -> Sitemap:
    """Read a sitemap, gzipped or not. Other content raises an InputError that mentions `name`."""
    data = unpack(data, name, limit=MAX_SITEMAP_BYTES)
    return parse_text(decode(data, name, warnings=warnings), name)


def parse_text(text: str, name: str) -> Sitemap:
    if is_markup(text):
        return parse_xml(text, name)
    urls: list[str] = []
    for line in re.finditer(r"^[ \t]*(https?://.*)", text, re.IGNORECASE | re.MULTILINE):
        _add(urls, line[1], name)
    if not urls and text.strip():
        raise InputError(f"{name} is not a sitemap: it is neither XML nor a list of full URLs.")
    return Sitemap(urls=tuple(urls))


def is_markup(text: str) -> bool:
    return _MARKUP.match(text) is not None


def parse_xml(text: str, name: str) -> Sitemap:
    """Read an XML sitemap, accepting two common mistakes: a bare `&`, and leading blank lines."""
    if _HTML.search(text, 0, 200):
        raise InputError(f"{name} is a web page, not a sitemap or a list of URLs.")
    body = text.lstrip()
    reader = _Reader(name)
    try:
        reader.read(_escape_bare_ampersands(body, name))
    except expat.ExpatError as error:
        line = error.lineno + text.count("\n", 0, len(text) - len(body))
        raise InputError(
            f"{name}, line {line}: this is not well-formed XML ({expat.ErrorString(error.code)})."
        ) from error
    found = tuple(reader.found)
    return Sitemap(sitemaps=found) if reader.url_path[0] == "sitemapindex" else Sitemap(urls=found)


def _escape_bare_ampersands(text: str, name: str) -> str:
    if text.count("&") > MAX_AMPERSANDS:
        raise InputError(f"{name} has more than the limit of {MAX_AMPERSANDS:,} '&'. Split it.")
    parts = _CDATA.split(text)
    parts[::2] = [_BARE_AMPERSAND.sub("&amp;", part) for part in parts[::2]]
    return "".join(parts)


def _add(found: list[str], address: str, name: str) -> None:
    if address := address.strip():
        found.append(address)
    if len(found) > MAX_ENTRIES:
        raise InputError(f"{name} has more than the limit of {MAX_ENTRIES:,} entries. Split it.")


class _Reader:
    """Collects URLs from expat's events, so that no tree is built."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.found: list[str] = []
        self.url_path: list[str] = []
        self._path: list[str] = []
        self._text: list[str] = []

    def read(self, text: str) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._doctype
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        parser.Parse(text, True)

    def _doctype(self, _name: str, _system: str | None, _public: str | None, subset: int) -> None:
        # Expat loads no external DTD, so entities can only be declared in an internal subset.
        if subset:
            raise InputError(
                f"{self.name} declares XML entities or a DTD, which no sitemap needs. "
                "Remove its <!DOCTYPE>."
            )

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._path.append(tag.rpartition(":")[2].lower())
        if len(self._path) == 1:
            if self._path[0] not in _ENTRIES:
                raise InputError(
                    f"{self.name} is not a sitemap: it begins with <{tag[:40]}>, "
                    "not <urlset> or <sitemapindex>."
                )
            self.url_path = _ENTRIES[self._path[0]]
        elif len(self._path) > MAX_ELEMENT_DEPTH:
            raise InputError(f"{self.name} nests elements more than {MAX_ELEMENT_DEPTH} deep.")
        elif self._path == self.url_path and attributes.get("rel", "alternate") == "alternate":
            _add(self.found, attributes.get("href", ""), self.name)  # Atom

    def _characters(self, text: str) -> None:
        if self._path == self.url_path:
            self._text.append(text)

    def _end(self, _tag: str) -> None:
        if self._path == self.url_path:
            _add(self.found, "".join(self._text), self.name)
            self._text.clear()
        self._path.pop()
