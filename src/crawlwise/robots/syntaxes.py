"""How each reader splits text into lines and fields, with the typos it accepts and its bugs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from crawlwise.robots.decoding import as_bytes, raw
from crawlwise.robots.records import FIELDS, Field, Key, Syntax, numbered_lines

Lines = Iterable[tuple[int, str]]

_ASCII_BLANKS = " \t\n\r\v\f"
_JAVA_BLANKS = "".join(map(chr, range(33)))
_GOOGLE_LINE_BYTES = 16_663
_NEVER_CUT = _GOOGLE_LINE_BYTES // 4  # A character takes at most four bytes.

_GOOGLE_TYPOS = {
    **dict.fromkeys(("useragent", "user agent"), Key.USER_AGENT),
    **dict.fromkeys(("dissallow", "dissalow", "disalow", "diasllow", "disallaw"), Key.DISALLOW),
    "site-map": Key.SITEMAP,
}
_GOOGLE_PREFIXES = {
    **{key.lower(): key for key in (Key.USER_AGENT, Key.ALLOW, Key.DISALLOW, Key.SITEMAP)},
    **_GOOGLE_TYPOS,
}
_PROTEGO_KEYS = {
    **{name: FIELDS[name] for name in ("user-agent", "allow", "disallow", "sitemap", "host")},
    **{
        spelling: key
        for key in (Key.CRAWL_DELAY, Key.REQUEST_RATE, Key.VISIT_TIME)
        for spelling in (key.lower(), key.lower().replace("-", " "))
    },
    **_GOOGLE_TYPOS,
    "sitemaps": Key.SITEMAP,
}
_COMMONS_KEYS = {
    **FIELDS,
    **_GOOGLE_TYPOS,
    **dict.fromkeys(("useg-agent", "ser-agent"), Key.USER_AGENT),
    **dict.fromkeys(("desallow", "dssalow", "dsallow"), Key.DISALLOW),
    "crawl delay": Key.CRAWL_DELAY,
}


def _also_broken_at(breaks: str) -> Callable[[str], Lines | None]:
    """A function that splits text at the usual line ends, and also at each character in `breaks`.

    All the parts of a line keep the number of that line.
    """
    pattern = re.compile(f"[{breaks}]")

    def lines(text: str) -> Lines | None:
        if not any(char in text for char in breaks):
            return None
        return ((n, part) for n, line in numbered_lines(text) for part in pattern.split(line))

    return lines


_python_lines = _also_broken_at("\v\f\x1c\x1d\x1e\x85\u2028\u2029")
_java_lines = _also_broken_at("\x85\u2028\u2029")


def _google_lines(text: str) -> Lines | None:
    """Google cuts a line at a NUL or at a size limit, because it is a C string in a buffer."""
    has_long_line = len(text) > _NEVER_CUT and max(map(len, text.split("\n"))) > _NEVER_CUT
    return _cut_lines(text) if has_long_line or "\0" in text else None


def _cut_lines(text: str) -> Lines:
    for number, line in numbered_lines(text):
        if len(line) > _NEVER_CUT:
            line = raw(as_bytes(line)[:_GOOGLE_LINE_BYTES])
        yield number, line.partition("\0")[0] if "\0" in line else line


def _commons_lines(text: str) -> Lines | None:
    """crawler-commons removes HTML tags if the file looks like a web page."""
    if "<" not in text or not re.search(r"(?i)<(?:html|head|body)\s*>", text):
        return _java_lines(text)
    lines = _java_lines(text) or numbered_lines(text)
    return ((number, _without_tags(line)) for number, line in lines)


def _without_tags(line: str) -> str:
    end = line.rfind(">") + 1  # Searching after the last ">" would take quadratic time.
    return re.sub("<[^>]+>", "", line[:end]) + line[end:]


def _wget_lines(text: str) -> Lines | None:
    """For Wget only LF ends a line, so a file that uses only CR is one long line."""
    return _lines_ended_by_lf(text) if text.count("\r") > text.count("\r\n") else None


def _lines_ended_by_lf(text: str) -> Lines:
    number = 1
    for line in text.split("\n"):
        line = line.removesuffix("\r")
        yield number, line
        number += 1 + line.count("\r")


def _strict(blanks: str | None) -> Callable[[str], Field | None]:
    def field(line: str) -> Field | None:
        name, colon, value = line.partition("#")[0].partition(":")
        if not colon:
            return None
        return Field(FIELDS.get(name.strip(blanks).lower(), Key.UNKNOWN), value.strip(blanks))

    return field


def _google_field(line: str) -> Field | None:
    """Google accepts two words without a colon, and any key that starts with a known key."""
    line = line.partition("#")[0].strip(_ASCII_BLANKS)
    name, colon, value = line.partition(":")
    if not colon:
        words = re.split("[ \t]+", line, maxsplit=2)
        if len(words) != 2:
            return None
        name, value = words
    name = name.strip(_ASCII_BLANKS).lower()
    key = next((key for start, key in _GOOGLE_PREFIXES.items() if name.startswith(start)), None)
    key = key or FIELDS.get(name, Key.UNKNOWN)
    return Field(key, value.strip(_ASCII_BLANKS)) if name else None


def _protego_field(line: str) -> Field | None:
    """Protego accepts white space instead of a colon after a known key."""
    line = line.partition("#")[0].strip()
    name, colon, value = line.partition(":")
    name = name.strip().lower()
    if colon and name in _PROTEGO_KEYS:
        return Field(_PROTEGO_KEYS[name], value.strip())
    if not colon or value[:1].strip():
        words = line.split()
        for count in (1, 2):
            if key := _PROTEGO_KEYS.get(" ".join(words[:count]).lower()):
                return Field(key, " ".join(words[count:]))
    return Field(FIELDS.get(name, Key.UNKNOWN), value.strip()) if colon else None


def _commons_field(line: str) -> Field | None:
    line = line.partition("#")[0].strip(_JAVA_BLANKS)
    start = line[:20].lower()
    for name, key in _COMMONS_KEYS.items():
        if start.startswith(name) and (rest := line[len(name) :]).startswith((":", " ", "\t")):
            return Field(key, rest.lstrip(" \t").removeprefix(":").strip(_JAVA_BLANKS))
    return Field(Key.UNKNOWN, line.partition(":")[2].strip(_JAVA_BLANKS)) if ":" in line else None


def _wget_field(line: str) -> Field | None:
    """For Wget, `#` starts a comment only at the start of a line or after white space."""
    line = re.split(r"(?:^|\s)#", line, maxsplit=1, flags=re.ASCII)[0]
    name, colon, value = line.partition(":")
    if not colon:
        return None
    key = FIELDS.get(name.strip(_ASCII_BLANKS).lower(), Key.UNKNOWN)
    return Field(key, value.strip(_ASCII_BLANKS))


STRICT = Syntax(None, _strict(_ASCII_BLANKS), _ASCII_BLANKS)
GOOGLE = Syntax(_google_lines, _google_field, _ASCII_BLANKS)
URLLIB = Syntax(_python_lines, _strict(None), None)
PROTEGO = Syntax(_python_lines, _protego_field, None)
COMMONS = Syntax(_commons_lines, _commons_field, _JAVA_BLANKS)
WGET = Syntax(_wget_lines, _wget_field, _ASCII_BLANKS)
