"""The text and links of a document: what is visible, what is hidden, what is only furniture."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlwise.cloak import addresses
from crawlwise.cloak.view import Item, Kind, Role, tidy
from crawlwise.urls import resolve

_SILENT = frozenset({"script", "style", "template", "title"})
_INLINE = frozenset({
    "a", "abbr", "b", "bdi", "cite", "code", "em", "font", "i", "mark", "q", "s", "small",
    "span", "strong", "sub", "sup", "time", "u", "wbr",
})  # fmt: skip
_LINKING = {"a": "href", "area": "href", "iframe": "src", "frame": "src"}
_HIDING = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|(?:left|top|indent)\s*:\s*-\d{3}"
    r"|(?<![\w-])(?:font-size|opacity|(?:max-)?height)\s*:\s*0(?:px|pt|em)?\s*(?:[;!]|$)",
    re.IGNORECASE,
)
_SIMPLE_SELECTOR = re.compile(r"\w*([.#][\w-]+)")
_PROMOTION_NAME = re.compile(
    r"(?<![a-z])(?:ads?|adsbygoogle|adslot|advert\w*|sponsor\w*|promo\w*|banner|newsletter"
    r"|pop-?up|modal|(?:alert)?dialog)(?![a-z])"
)
_CONSENT_NAME = re.compile(r"cookie|consent|gdpr|onetrust|didomi|(?<![a-z])(?:cmp|cc)[-_]")
_CONSENT_TOPIC = re.compile(r"cookie|consent|privacy|datenschutz|tracking|partners", re.IGNORECASE)
_CONSENT_WORDING = re.compile(
    r"\b(?:uses?|using|accept|allow|stores?|places?|sets?"
    r"|verwende\w*|nutz\w*|utili[sz]\w*|usamos|gebruik\w*)\b"
    r".{0,40}\bcookies\b|\bcookies?\b.{0,80}\b(?:consent|accept|agree|policy|settings|experience)",
    re.IGNORECASE,
)
_LANDMARKS = frozenset({"html", "body", "main", "article", "h1"})
# Past these sizes an element is the page itself, whatever it is called.
_FURNITURE_NODES = 400
_FURNITURE_CHARS = 3000
_BANNER_CHARS = 500


@dataclass(frozen=True, slots=True)
class _Setting:
    """What an element inherits. Text that shares one `_Setting` object shares a line."""

    hidden: bool = False
    role: Role = Role.CONTENT


def body_items(tree: LexborHTMLParser, base: str, page: str) -> Iterator[Item]:
    """Lines and links in reading order. Links resolve against `base`."""
    line: list[str] = []
    attached: list[Item] = []
    owner = _Setting()
    for node, setting in _walk(tree):
        if node.is_text_node:
            if setting is not owner:
                yield from _line(line, owner)
                yield from attached
                line, attached, owner = [], [], setting
            line.append(node.text_content or "")
        elif node.tag == "img":
            attached += _line([node.attributes.get("alt") or ""], _Setting(True, setting.role))
        elif node.tag in _LINKING:
            reference = node.attributes.get(_LINKING[node.tag])
            if reference and (url := resolve(reference, base)):
                attached.append(
                    addresses.link(url, node.text(separator=" ")[:200], page, setting.role)
                )
    yield from _line(line, owner)
    yield from attached


def _line(parts: list[str], setting: _Setting) -> Iterator[Item]:
    if text := tidy(" ".join(parts)):
        yield Item(Kind.HIDDEN_TEXT if setting.hidden else Kind.TEXT, text, role=setting.role)


def _walk(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, _Setting]]:
    """Without recursion, since a page decides how deep it nests."""
    hiding = _hiding_selectors(tree)
    waiting = [(tree.root, _Setting())]
    while waiting:
        node, setting = waiting.pop()
        if node is None:
            continue
        waiting.append((node.next, setting))
        if node.is_text_node:
            yield node, setting
        elif node.is_element_node and node.tag not in _SILENT:
            setting = _enter(node, setting, hiding)
            yield node, setting
            waiting.append((node.first_child, setting))


def _enter(node: LexborNode, outer: _Setting, hiding: frozenset[str]) -> _Setting:
    attributes = node.attributes
    hidden = outer.hidden or node.tag == "noscript" or _is_hidden(attributes, hiding)
    role = outer.role if outer.role is Role.CONSENT else _role(node, attributes) or outer.role
    inner = _Setting(hidden, role)
    return outer if node.tag in _INLINE and inner == outer else inner


def _is_hidden(attributes: Mapping[str, str | None], hiding: frozenset[str]) -> bool:
    if "hidden" in attributes or _HIDING.search(attributes.get("style") or ""):
        return True
    classes = [f".{name}" for name in (attributes.get("class") or "").split()]
    return not hiding.isdisjoint([*classes, f"#{attributes.get('id')}"])


def _hiding_selectors(tree: LexborHTMLParser) -> frozenset[str]:
    """The classes and ids that the page's own style elements hide with a plain rule."""
    found = set()
    for style in tree.tags("style"):
        for rule in style.text().split("}"):
            selectors, _, declarations = rule.partition("{")
            if _HIDING.search(declarations):
                matches = (_SIMPLE_SELECTOR.fullmatch(one.strip()) for one in selectors.split(","))
                found.update([match[1] for match in matches if match])
    return frozenset(found)


def _role(node: LexborNode, attributes: Mapping[str, str | None]) -> Role | None:
    labels = (attributes.get(name) for name in ("id", "class", "role", "rel", "aria-label"))
    name = " ".join([node.tag or "", *filter(None, labels)]).lower()
    if _CONSENT_NAME.search(name) and _CONSENT_TOPIC.search(_furniture_text(node)):
        return Role.CONSENT
    if _opens_with_consent(node) and 0 < len(_furniture_text(node)) <= _BANNER_CHARS:
        return Role.CONSENT
    if _PROMOTION_NAME.search(name) and _furniture_text(node):
        return Role.PROMOTION
    return None


def _opens_with_consent(node: LexborNode) -> bool:
    """A banner without a telling name still begins by saying what it is."""
    for inner in islice(node.traverse(include_text=True), 5):
        if inner.is_text_node and (text := (inner.text_content or "").strip()):
            return "ookie" in text and bool(_CONSENT_WORDING.search(text[:_BANNER_CHARS]))
    return False


def _furniture_text(node: LexborNode) -> str:
    """The element's text, never empty; or nothing if it is too large to be furniture."""
    parts = [" "]
    for count, inner in enumerate(node.traverse(include_text=True)):
        if count > _FURNITURE_NODES or inner.tag in _LANDMARKS:
            return ""
        if inner.is_text_node and inner.parent and inner.parent.tag not in _SILENT:
            parts.append((inner.text_content or "").strip())
    text = " ".join(parts)
    return text if len(text) <= _FURNITURE_CHARS else ""
