"""Finds the tags of a page that can hold a link, a directive or the title.

The result is what `markup.tokens` gives for these tags. But a page has about ten other tags for
each of them, and here one regular expression skips those, also in linear time.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from crawlwise.pages.markup import (
    BOGUS_COMMENT,
    COMMENT,
    ELEMENT,
    RAW_TEXT,
    TAG_NAME,
    TAG_REST,
    Tag,
)

NAMES = frozenset(
    {"a", "area", "base", "frame", "iframe", "link", "meta", "script", "style", "title"}
)

_NOT_SKIPPED = "|".join(sorted({*NAMES, *RAW_TEXT}))
# What follows a `<` that is of no interest. The first two branches only save time on usual tags.
_SKIPPED = (
    r"/[^>=]*+>"
    rf"""|(?!(?:{_NOT_SKIPPED})[ >])[a-z][a-z0-9]*+(?:>|(?: [a-z-]++="[^"]*+"){{1,8}}>)"""
    rf"|(?!(?i:{_NOT_SKIPPED})[\s/>]){TAG_NAME}{TAG_REST}>?"
    rf"|{COMMENT}|{BOGUS_COMMENT}|(?![a-zA-Z])"
)
_OTHER_ATTRIBUTES = r"""(?: (?!href=|rel=)[a-z-]++="[^"]*+"){0,8}"""
_PLAIN_HREF = r' href="([^"&#]*+#|[^"&#]++(?="))[^"]*+"'
_PLAIN_LINK = rf"<a{_OTHER_ATTRIBUTES}{_PLAIN_HREF}{_OTHER_ATTRIBUTES}>"
# A tag that is never closed takes the rest of the page. `ELEMENT` explains the branch `(?!)`.
_NEXT = re.compile(
    rf"[^<]*+(?:<(?:{_SKIPPED})[^<]*+|(?!))*+(?:{_PLAIN_LINK}|{ELEMENT}|.*)", re.ASCII | re.DOTALL
)


def link_tags(page: str) -> Iterator[Tag | str]:
    """The start tags that have one of `NAMES`, in order. Repeated tags may be left out.

    For a plain `<a>` without `rel`, this gives only its `href`, without the text after a `#`.
    """
    for href, name, _, source, content in dict.fromkeys(map(re.Match.groups, _NEXT.finditer(page))):
        if href:
            yield href
        elif name and name.lower() in NAMES:
            yield Tag(name.lower(), source, content)
