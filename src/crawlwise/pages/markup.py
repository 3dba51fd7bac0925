"""Splits an HTML page into tags and text, in time that is linear in its size.

A crawler reads untrusted pages. Building the standard tree takes quadratic time in the depth of
nesting and in the number of a tag's attributes. A few megabytes of `<div>` keep selectolax busy for
hours, and Ctrl-C does not stop it. Finding links needs no tree, so this module implements only the
tokenizer of the HTML standard.
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from html.entities import html5
from typing import NamedTuple

from crawlwise.charsets import declared_encoding, marked_encoding, to_text, web_encoding

_ATTRIBUTE = r"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"([^"]*+)"?+|'([^']*+)'?+|([^\s>]*+)))?+"""
ATTRIBUTES = re.compile(_ATTRIBUTE, re.ASCII)
# Each branch runs to the end of the page if it is never closed, so nothing is scanned twice.
TAG_NAME = r"/?[a-zA-Z][^\s/>]*+"
TAG_REST = rf"(?:[\s/]++|{_ATTRIBUTE.replace('([', '(?:[')})*+"
COMMENT = r"!--(?:-?>|.*?(?:--!?>|\Z))"
BOGUS_COMMENT = r"[!?/][^>]*+>?"
TAG = rf"<(?P<name>{TAG_NAME})(?P<rest>{TAG_REST})(?P<closed>>)?"
_TOKEN = re.compile(rf"<{COMMENT}|{TAG}|<{BOGUS_COMMENT}", re.ASCII | re.DOTALL)
RAW_TEXT = ("script", "style", "textarea", "title", "xmp", "iframe", "noembed")
_RAW_TEXT_ENDS = {
    name: re.compile(rf"(?=</{name}[\s/>])|\Z", re.IGNORECASE | re.ASCII) for name in RAW_TEXT
}
# A whole tag and any raw text behind it. The groups are the name, `raw`, the rest and the text.
# The branch `(?!)` never matches. Without it, Python before 3.11.5 may go on at the wrong place
# after a possessive repeat.
ELEMENT = (
    rf"<((?P<raw>(?i:{'|'.join(RAW_TEXT)}))(?=[\s/>])|{TAG_NAME})({TAG_REST})>"
    r"((?(raw)(?:[^<]++|<(?!/(?i:(?P=raw))[\s/>])|(?!))*+))"
)
_NOT_TEXT = rf"<{COMMENT}|{ELEMENT}|<{TAG_NAME}.*|<{BOGUS_COMMENT}"
_REFERENCE = re.compile(r"&(?:#[0-9]{1,8}+;?|#[xX][0-9a-fA-F]{1,8}+;?|(\w++(?:;|(?!=))))", re.ASCII)
_NOT_ASCII = bytes(range(0x80, 0x100))
_CHARSET = re.compile(r"""charset\s{0,9}=\s{0,9}["']?([\w-]{1,30})""", re.IGNORECASE)


class Tag(NamedTuple):
    """A start tag. `content` is the text of an element that holds no markup, such as `<style>`."""

    name: str
    source: str
    content: str = ""

    def attributes(self) -> dict[str, str]:
        """The attributes by lower-case name. If a name is repeated, the first one counts."""
        found: dict[str, str] = {}
        for attribute in ATTRIBUTES.finditer(self.source):
            name, double, single, bare = attribute.groups("")
            found.setdefault(name.lower(), unescape(double or single or bare))
        return found


def tokens(page: str, *, end_tags: bool = False) -> Iterator[Tag | str]:
    """Start tags and runs of text, in order. The name of an end tag starts with a slash."""
    position = 0
    while token := _TOKEN.search(page, position):
        if token.start() > position:
            yield page[position : token.start()]
        position = token.end()
        if token["closed"] and (end_tags or not token["name"].startswith("/")):
            name, start = token["name"].lower(), position
            if name in _RAW_TEXT_ENDS and (end := _RAW_TEXT_ENDS[name].search(page, start)):
                position = end.start()
            yield Tag(name, token["rest"], page[start:position])
    yield page[position:]


def text_of(page: str) -> str:
    """The runs of text that `tokens` gives, with spaces between them."""
    return re.sub(_NOT_TEXT, " ", page, flags=re.ASCII | re.DOTALL)


def unescape(value: str) -> str:
    """Decode character references as in an attribute: `?a=1&copy=2` and `&region` stay as is."""
    if "&" not in value:
        return value
    return _REFERENCE.sub(
        lambda found: html5.get(found[1], found[0]) if found[1] else html.unescape(found[0]), value
    )


def page_text(body: bytes, content_type: str, *, truncated: bool = False) -> str:
    """Decode as a browser does: by the byte order mark, the header or a `<meta>`, in that order.

    In XML, only the XML declaration counts, and not a `<meta>`.
    """
    in_header = _CHARSET.search(content_type)
    stated = (
        marked_encoding(body)
        or (in_header and web_encoding(in_header[1]))
        or declared_encoding(body, is_html="xml" not in content_type.lower())
    )
    if not stated:
        # A character that the size limit cut in two would make the whole page invalid UTF-8.
        return to_text(body.rstrip(_NOT_ASCII) if truncated else body, "utf-8").text
    # `to_text` would drop the stated encoding after one bad byte, which would corrupt the links.
    return body.decode(stated, "replace").removeprefix("\ufeff")
