"""Redirects that can be read in a script without running it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

_LITERAL = r"""["'`](?P<address>[^"'`\s<>]{1,2000})["'`]"""
_REDIRECT = re.compile(
    r"""(?<![\w$.-])(?:(?:window|document|top|self|parent)\.){0,3}location"""
    r"""(?:(?:\.href|\[["']href["']\])?\s{0,9}=|\.(?:replace|assign)\s{0,9}\()"""
    rf"""\s{{0,9}}(?:{_LITERAL}|(?P<variable>\w{{1,40}}))"""
)
_ASSIGNMENT = re.compile(rf"\b(?P<variable>\w+)\s*=\s*{_LITERAL}")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|^[ \t]*//[^\n]*", re.DOTALL | re.MULTILINE)
_DECLARATION = re.compile(r"\b(?:var|let|const)\s+\Z")
# Matches if the text ends inside a click, submit or change handler.
_ON_CLICK = re.compile(r"""(?:["'.]|on)(?:click|submit|change)\b[^};]*(?:\{[^}]*)?\Z""")
_IN_FUNCTION = re.compile(r"function\s+\w+\s*\([^}]*\Z")
_READS_VISITOR = re.compile(r"document\.referrer|navigator\.userAgent")
_SEARCH_ENGINE = re.compile(
    r"\b(?:google|bing|yahoo|baidu|yandex|duckduckgo|sogou)(?:bot)?\b|\bbot\b|spider",
    re.IGNORECASE,
)
_LOOK_BACK = 400
_MAX_REDIRECTS = 100


@dataclass(frozen=True, slots=True)
class ScriptRedirect:
    target: str
    in_function: bool  # it is inside a function, which may never be called
    # The code before it looks for a search engine in the referrer or the user agent.
    checks_for_search_engine: bool


def script_redirects(source: str) -> Iterator[ScriptRedirect]:
    """Find literal URLs that the script gives to `location` without waiting for a click.

    A URL that the script builds can only be found by running it in a browser.
    """
    if "location" not in source:
        return
    source = _COMMENT.sub(" ", source)
    for match, _ in zip(_REDIRECT.finditer(source), range(_MAX_REDIRECTS), strict=False):
        before = source[max(0, match.start() - _LOOK_BACK) : match.start()]
        variables = {each["variable"]: each["address"] for each in _ASSIGNMENT.finditer(before)}
        target = match["address"] or variables.get(match["variable"])
        if target and not (_DECLARATION.search(before) or _ON_CLICK.search(before)):
            yield ScriptRedirect(
                target=target.replace("\\/", "/"),
                in_function=bool(_IN_FUNCTION.search(before)),
                checks_for_search_engine=bool(
                    _READS_VISITOR.search(before) and _SEARCH_ENGINE.search(before)
                ),
            )
