"""Refuses a page that would take too long to parse.

The HTML standard's tree construction takes quadratic time in the depth of nesting and in the number
of a tag's attributes, and selectolax cannot be interrupted. Counting tags finds the simple cases
quickly, but only a parser sees every kind of nesting. So a page that is large enough to be slow is
first parsed in a child process, with limits on time and memory.
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections import Counter

from crawlwise.cloak.session import VisitError
from crawlwise.pages.markup import Tag, tokens

MAX_DEPTH = 5_000
MAX_ATTRIBUTES = 2_000
MAX_SECONDS = 10.0
MAX_MEMORY = 512 * 2**20

_HARMLESS_TAGS, _HARMLESS_SIZE = 1_000, 50_000
_NESTING_TAG = re.compile(r"<(/?)([a-z][\w-]*+)")
_NEVER_NESTED = frozenset({
    "a", "area", "br", "circle", "col", "dd", "dt", "hr", "img", "input", "li", "line", "link",
    "meta", "option", "p", "path", "polygon", "rect", "source", "td", "th", "tr", "use", "wbr",
})  # fmt: skip
_PARSE_SCRIPT = f"""
import contextlib, sys
with contextlib.suppress(ImportError, ValueError, OSError):  # Not every system has this limit.
    import resource
    resource.setrlimit(resource.RLIMIT_AS, ({MAX_MEMORY}, {MAX_MEMORY}))
with contextlib.suppress(ImportError):  # A failed import is not the page's fault.
    from selectolax.lexbor import LexborHTMLParser
    LexborHTMLParser(sys.stdin.buffer.read())
"""


def check_markup(markup: str) -> str:
    """Return `markup` unchanged, or raise VisitError if it is over a limit."""
    _check_counts(markup)
    if len(markup) > _HARMLESS_SIZE or markup.count("<") > _HARMLESS_TAGS:
        _try_parsing(markup)
    return markup


def _check_counts(markup: str) -> None:
    unclosed: Counter[str] = Counter()
    depth = 0
    for closing, name in _NESTING_TAG.findall(markup.lower()):
        if name not in _NEVER_NESTED and (not closing or unclosed[name]):
            step = -1 if closing else 1
            unclosed[name] += step
            depth += step
            if depth > MAX_DEPTH:
                raise VisitError(f"the page nests more than the limit of {MAX_DEPTH:,} elements")
    for tag in tokens(markup):
        if not isinstance(tag, Tag) or len(tag.source) < MAX_ATTRIBUTES:
            continue
        if len(tag.attributes()) > MAX_ATTRIBUTES:
            raise VisitError(f"a tag has more than the limit of {MAX_ATTRIBUTES:,} attributes")


def _try_parsing(markup: str) -> None:
    try:
        subprocess.run(
            [sys.executable, "-P", "-c", _PARSE_SCRIPT],
            input=markup.encode("utf-8", "replace"),
            capture_output=True,
            timeout=MAX_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as error:
        raise VisitError(
            f"the page cannot be parsed within the limit of {MAX_SECONDS:g} s "
            f"and {MAX_MEMORY >> 20} MiB"
        ) from error
