"""Finds the usage signals and the licences in a reply's headers and in its HTML."""

from __future__ import annotations

import codecs
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from crawlwise.pages.directives import ALL_ROBOTS, Directive, from_headers, from_meta
from crawlwise.pages.link_header import header_links
from crawlwise.pages.markup import Tag, page_text, tokens
from crawlwise.pages.usage_tdmrep import POLICY, RESERVATION, reservation
from crawlwise.robots.records import Key
from crawlwise.robots.signal_lines import (
    AI_TRAIN,
    EXAMPLES,
    NO,
    VOCABULARIES,
    is_void,
    read_choices,
)
from crawlwise.robots.signals import UNREADABLE, Signal

Headers = Mapping[Any, Any] | Iterable[tuple[Any, Any]]
"""The headers of any client, or pairs of a name and a value. Both may be text or bytes."""

IN_HEADER, IN_TAG = "header", "tag"
RSL = "RSL"

_RSL_TYPE = "application/rsl+xml"
_HEADERS = frozenset(
    {"content-type", "link", "x-robots-tag", RESERVATION, POLICY, *map(str.lower, VOCABULARIES)}
)
_OPT_OUTS = ("noai", "noimageai")
_MISSPELT = ("no-ai", "no_ai")
_WORDS = (re.compile(rb"no(?:image|[-_])?ai"), re.compile(rb"tdm-"), re.compile(rb"rsl\+xml"))
"""A page that has none of these words has no signal, and is not parsed."""
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


class License(NamedTuple):
    """Where a site states its terms. They are reported, and never fetched or interpreted."""

    kind: str
    """`RSL`, or `tdm-policy` for the terms that go with a TDMRep reservation."""
    source: str
    url: str | None
    """As written. None for a licence that is inside the page."""
    line: int | None = None

    def to_json(self) -> dict[str, object]:
        return self._asdict()


def relevant_headers(headers: Headers) -> dict[str, list[str]]:
    """The values of the headers that can hold a signal, by lower-case name."""
    # httpx's `items` joins repeated headers, which would change whom an X-Robots-Tag addresses.
    items = getattr(headers, "multi_items", None) or getattr(headers, "items", None)
    found: dict[str, list[str]] = {}
    for name, value in items() if items else headers:
        if (name := _text(name).lower()) in _HEADERS:
            values = value if isinstance(value, list) else [value]  # Scrapy gives a list.
            found.setdefault(name, []).extend(_text(each).strip() for each in values)
    return found


def _text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def in_headers(
    headers: Mapping[str, list[str]], names: Collection[str]
) -> Iterator[Signal | License]:
    """`names` are the crawler's, in lower case."""
    for key in VOCABULARIES:
        if text := ", ".join(filter(None, headers.get(key.lower(), ()))):
            yield _preference(key, text)
    is_image = _content_type(headers).startswith("image/")
    for directive in _noai(from_headers(headers.get("x-robots-tag", ())), names):
        yield _opt_out(directive, IN_HEADER, f"X-Robots-Tag: {directive.text}", is_image)
    for joined in headers.get(RESERVATION, ()):
        for value in map(str.strip, joined.split(",")):  # Some clients join repeated headers.
            yield reservation(IN_HEADER, f"{RESERVATION}: {value}", value)
    yield from (License(POLICY, IN_HEADER, url) for url in headers.get(POLICY, ()) if url)
    for url, parameters in header_links(headers.get("link", ())):
        if _links_to_rsl(parameters):
            yield License(RSL, IN_HEADER, url)


def _preference(key: Key, text: str) -> Signal:
    signal = Signal(str(key), IN_HEADER, f"{key}: {text}", read_choices(key, text))
    if signal.choices:
        return signal
    cure = f"Write it in this form: {key}: {EXAMPLES[key]}." if is_void(key, text) else None
    return signal._replace(note=UNREADABLE, cure=cure)


def in_body(
    body: bytes | str, headers: Mapping[str, list[str]], names: Collection[str]
) -> Iterator[Signal | License]:
    """The signals in a body's tags. A body whose Content-Type is not HTML has none."""
    content_type = _content_type(headers)
    if (content_type and "html" not in content_type) or not _may_have_signals(body):
        return
    for tag in tokens(body if isinstance(body, str) else page_text(body, content_type)):
        if isinstance(tag, Tag) and tag.name in ("meta", "link", "script"):
            yield from _in_tag(tag, names)


def _may_have_signals(body: bytes | str) -> bool:
    data = body.lower().encode(errors="replace") if isinstance(body, str) else body.lower()
    return data.startswith(_WIDE_MARKS) or any(word.search(data) for word in _WORDS)


def _in_tag(tag: Tag, names: Collection[str]) -> Iterator[Signal | License]:
    attributes = tag.attributes()
    name, content = attributes.get("name", "").strip().lower(), attributes.get("content", "")
    if tag.name == "link":
        if _links_to_rsl(attributes) and (url := attributes.get("href", "").strip()):
            yield License(RSL, IN_TAG, url)
    elif tag.name == "script":
        if _is_rsl(attributes):
            yield License(RSL, IN_TAG, None)
    elif name == RESERVATION:
        yield reservation(IN_TAG, f'<meta name="{name}" content="{content}">', content)
    elif name in ("noai", *_MISSPELT):
        note, cure = "the name must be robots", 'Write <meta name="robots" content="noai">.'
        yield Signal("noai", IN_TAG, f'<meta name="{name}">', note=note, cure=cure)
    elif name == POLICY and content.strip():
        yield License(POLICY, IN_TAG, content.strip())
    else:
        for directive in _noai(from_meta(name, content), names):
            text = f'<meta name="{attributes.get("name")}" content="{directive.name}">'
            yield _opt_out(directive, IN_TAG, text, is_image=False)


def _content_type(headers: Mapping[str, list[str]]) -> str:
    return headers.get("content-type", [""])[-1].lower()


def _noai(directives: Iterable[Directive], names: Collection[str]) -> Iterator[Directive]:
    ours = (each for each in directives if each.robot == ALL_ROBOTS or each.robot in names)
    return (each for each in ours if each.name in _OPT_OUTS + _MISSPELT)


def _opt_out(directive: Directive, source: str, text: str, is_image: bool) -> Signal:
    robot, name, _ = directive
    signal = Signal(name, source, text, robot=None if robot == ALL_ROBOTS else robot)
    if name in _MISSPELT:
        return signal._replace(name="noai", note="it is misspelt", cure="Write noai, as one word.")
    if name == "noai" or is_image:
        return signal._replace(choices=((AI_TRAIN, NO),))
    return signal._replace(note="it covers only images")


def _is_rsl(attributes: Mapping[str, str]) -> bool:
    return attributes.get("type", "").partition(";")[0].strip().lower() == _RSL_TYPE


def _links_to_rsl(attributes: Mapping[str, str]) -> bool:
    return _is_rsl(attributes) and "license" in attributes.get("rel", "").lower().split()
