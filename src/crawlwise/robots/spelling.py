"""How each reader normalises percent-encoding before it compares a URL with a rule.

One path can be written in several ways, such as `/~a` and `/%7Ea`. To "spell" a URL or a rule is to
convert it to the form that one reader compares.

In a pattern that has been spelled, `*` is always a wildcard and a final `$` always means the end of
the URL. For a reader without wildcards, both characters are percent-encoded, in rules and in URLs.
"""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import ParseResult, quote, unquote, urlparse, urlsplit, urlunparse

from crawlwise.robots import requoting
from crawlwise.robots.decoding import as_bytes

Speller = Callable[[str], str]

TOP_LEVEL_DOMAIN = r"(?:[^\W\d_]{2,}|[xX][nN]--[\w-]+)"
DOT_SEGMENT = re.compile(r"/(?:\.|%2[eE]){1,2}(?![^/#])")
"""A `.` or `..` in a path, escaped or not."""
_ORIGIN = re.compile(rf"[A-Za-z][A-Za-z0-9+.-]*://[^/?]*|[\w.-]+\.{TOP_LEVEL_DOMAIN}(?::\d+)?(?=/)")
_GRAPHIC = frozenset(map(chr, range(0x21, 0x7F)))
_UNRESERVED = string.ascii_letters + string.digits + "._~-"


def path_of(url: str) -> str:
    """The path and query of a URL, of `example.com/path`, or of a bare path."""
    url = url.strip().partition("#")[0]
    if not url.startswith("/") and (origin := _ORIGIN.match(url)):
        url = url[origin.end() :]
    return url if url.startswith("/") else f"/{url}"


def on_the_wire(text: str) -> str:
    """`text` with spaces and non-ASCII characters percent-encoded, as any client would send it."""
    return quote(as_bytes(text), safe=string.punctuation)


def needless_escapes_decoded(text: str) -> str:
    """Decode the escapes of characters that never need one, such as `%7E` (RFC 3986, 2.3)."""

    def decoded(match: re.Match[str]) -> str:
        char = chr(int(match[1], 16))
        return char if char in _UNRESERVED else match[0]

    return re.sub("%([0-9A-Fa-f]{2})", decoded, text) if "%" in text else text


class Unchanged(NamedTuple):
    """What a spelling leaves as it is. The kernel matches such text without calling Python."""

    characters: str
    star_at_start: bool
    """A rule that starts with `*`."""
    dollar_at_end: bool
    """A rule that ends with `$`, if the reader has wildcards."""
    escapes: bool
    """`%20`, and `%80` to `%FF`, in upper case."""


@dataclass(frozen=True, eq=False, slots=True)
class Spelling:
    """The functions with which one reader spells URLs and rules."""

    target: Speller
    """Turns a URL into the text that rules are matched against."""
    literal: Speller
    """Spells a part of a rule that has no wildcard in it."""
    readings: Callable[[str], Sequence[str]]
    """Returns the ways in which the reader understands a rule's value. There can be several."""
    plain_url: Callable[[str], re.Match[str] | None]
    """A shortcut: it matches a URL that needs no spelling. Group 1 is then the URL's target."""
    plain_pattern: Callable[[str], re.Match[str] | None]
    """A shortcut: it matches a rule's value that needs no spelling and has no other reading."""
    unchanged: Unchanged
    splits_query: bool = False
    """Whether `?`, `=` and `&` are spelled in one way up to the first `?`, and another after it."""
    double_slash: str = "//"
    """What two slashes at the start of a path become."""


def _spelling(
    literal: Speller,
    plain: str,
    *,
    target: Speller | None = None,
    readings: Callable[[str], Sequence[str]] = lambda value: (value,),
    star_at_start: bool = True,
    dollar_at_end: bool = True,
    escapes: bool = True,
) -> Spelling:
    """Build a `Spelling`. `plain` lists the punctuation that it leaves unchanged.

    The last three arguments are those of `Unchanged`.
    """
    start = r"/(?!/)|\*++(?!//)" if star_at_start else "/(?!/)"
    chars = "A-Za-z0-9._~/\\-" + re.escape(plain)
    no_query = chars.replace("\\?", "")
    # `(?:x|)` means the same as `(?:x)?`, and Python matches it much faster.
    query = rf"(?:\?[{chars.replace('/', '')}*]*+|)" if "?" in plain else ""
    return Spelling(
        target=target or (lambda url: literal(path_of(url))),
        literal=literal,
        readings=readings,
        plain_url=re.compile(rf"(?:https?://[A-Za-z0-9.:-]++|)(/(?!/)[{chars}]*+)").fullmatch,
        plain_pattern=re.compile(rf"(?:{start})[{no_query}*]*+{query}").fullmatch,
        unchanged=Unchanged(f"{_UNRESERVED}/{plain}", star_at_start, dollar_at_end, escapes),
    )


def _normaliser(decoded: frozenset[str], encoded: frozenset[str] = frozenset("*$")) -> Speller:
    """A function that normalises percent-encoding.

    It decodes the escapes of the characters in `decoded`. It encodes the characters in `encoded`,
    spaces, and non-ASCII characters.
    """
    kept = re.escape("".join(sorted(_GRAPHIC - encoded - {"%"})))
    odd = re.compile(
        f"%(?![89A-F][0-9A-F])[0-9A-Fa-f]{{2}}|[^%{kept}]+"
    )  # %80 to %FF never change.

    def respell(match: re.Match[str]) -> str:
        text = match[0]
        if text[0] != "%":
            return "%" + as_bytes(text).hex("%").upper()
        char = chr(int(text[1:], 16))
        return char if char in decoded and char not in encoded else text.upper()

    return lambda text: odd.sub(respell, text)


def _rfc_readings(value: str) -> Sequence[str]:
    """The value, and the other forms of it that also match.

    In a query, `/` and `%2F` are equal (RFC 9309, figure 4). A value that is not valid UTF-8 is
    also read as Windows-1252.
    """
    if "?" not in value and value.isascii():
        return (value,)
    readings = [value]
    if not value.isascii() and any("\udc80" <= char <= "\udcff" for char in value):
        readings.append(as_bytes(value).decode("cp1252", "replace"))
    path, mark, query = value.partition("?")
    if query:
        slashed = re.sub("%2[Ff]", "/", query)
        readings += (path + mark + slashed, path + mark + slashed.replace("/", "%2F"))
    return list(dict.fromkeys(readings))


def _google_target(url: str) -> str:
    """The URL as given, from the first `/`, `?` or `;` after the host."""
    match = re.match(r"(?://)?(?:[^/?;]*?://)?[^/?;]*", url)
    start = match.end() if match else 0
    path = "" if "#" in url[:start] else url[start:].partition("#")[0]
    return path if path.startswith("/") else f"/{path}"


def _google_literal(text: str) -> str:
    """Encode non-ASCII characters and put escapes in upper case. Nothing is decoded."""
    text = re.sub("%[0-9A-Fa-f]{2}", lambda match: match[0].upper(), text)
    return re.sub("[^\0-\x7f]+", lambda match: on_the_wire(match[0]), text)


def marks_encoded(text: str) -> str:
    return text.replace("*", "%2A").replace("$", "%24")


def _with_marks_encoded(spelling: Spelling) -> Spelling:
    return replace(spelling, target=lambda url: marks_encoded(spelling.target(url)))


def _protego_literal(text: str) -> str:
    parts = re.split("(%2[Ff5])", as_bytes(text).decode("utf-8", "replace"))
    parts[0::2] = [unquote(part) for part in parts[0::2]]
    parts[1::2] = [part.upper() for part in parts[1::2]]
    return quote("".join(parts), safe="/%=")


def _protego_target(url: str) -> str:
    try:
        if "/robots.txt" in url and urlparse(url).path == "/robots.txt":
            return "/robots.txt"
        url = url.partition("#")[0]
        parts = urlsplit(url)
        path = _protego_literal(f"{parts.path}?{parts.query}" if "?" in url else parts.path)
    except ValueError:
        path = _protego_literal(path_of(url))
    return path if path.startswith("/") else f"/{path}"


def _protego_readings(value: str) -> Sequence[str]:
    """If a value ends in `$`, Protego also tries `$` as an ordinary character.

    It treats a full URL as a path, by putting `/` before it.
    """
    if value.startswith(("http://", "https://")):
        value = f"/{value}"
    return (value.replace("$", "%24"), value) if value.endswith("$") else (value,)


def _unparsed(parts: ParseResult) -> str:
    """Join the parts of a URL as Python 3.11 does.

    Later versions put another `//` before a path that starts with `//`.
    """
    if parts.scheme or parts.netloc:
        return urlunparse(parts)
    return urlunparse(parts._replace(path=f"x{parts.path}"))[1:]


def _urllib_literal(text: str) -> str:
    """urllib passes a rule through `urlparse`, which drops a final `?`, among other changes."""
    text = unquote(text)
    with suppress(ValueError):
        text = _unparsed(urlparse(text))
    return quote(as_bytes(text))


def _urllib_target(url: str) -> str:
    try:
        path = _unparsed(urlparse(unquote(url))._replace(scheme="", netloc=""))
    except ValueError:
        path = unquote(path_of(url))
    return quote(as_bytes(path)) or "/"


_wget_literal = _normaliser(_GRAPHIC - set("/%#"), frozenset("*$?"))
_PLAIN = "?=&;+,:@!'()"

# Characters that separate the parts of a URL are not decoded, so `%3F` stays different from `?`.
RFC = _spelling(_normaliser(_GRAPHIC - set("/?&=;+%#")), _PLAIN, readings=_rfc_readings)
UNRESERVED_ONLY = _spelling(_normaliser(frozenset(_UNRESERVED)), _PLAIN)
ALL_BUT_SLASH = _spelling(_normaliser(_GRAPHIC - set("/%#")), _PLAIN)
GOOGLE = _spelling(_google_literal, _PLAIN, target=_google_target)
GOOGLE_ON_THE_WIRE = _spelling(
    _google_literal, _PLAIN, target=lambda url: on_the_wire(path_of(url))
)
WITHOUT_WILDCARDS = {each: _with_marks_encoded(each) for each in (GOOGLE, GOOGLE_ON_THE_WIRE)}
"""Each spelling that leaves `*` and `$` in a URL, and its form for a reader without wildcards."""
PROTEGO = _spelling(
    _protego_literal,
    "=",
    target=_protego_target,
    readings=_protego_readings,
    dollar_at_end=False,
    escapes=False,
)
URLLIB_LEGACY = _spelling(_urllib_literal, "", target=_urllib_target, escapes=False)
URLLIB = replace(
    _spelling(lambda text: text, "", target=requoting.target, readings=requoting.readings),
    splits_query=True,
    double_slash=requoting.DOUBLE_SLASH,
)
# Wget matches only the path, without the query. A rule does not have to start with a slash, and it
# ends at the first NUL.
WGET = _spelling(
    _wget_literal,
    "=&,:@!'()+",
    target=lambda url: _wget_literal(path_of(url).partition("?")[0]),
    readings=lambda value: ("/" + value.partition("\0")[0].removeprefix("/"),),
    star_at_start=False,
)
