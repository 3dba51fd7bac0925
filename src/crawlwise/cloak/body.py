"""Finds the text and links of a document, and which of them are hidden or are boilerplate.

Boilerplate here means adverts, pop-ups and cookie banners.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlwise.cloak import addresses
from crawlwise.cloak.view import Item, Kind, Role, tidy
from crawlwise.urls import resolve

_NOT_TEXT = frozenset({"script", "style", "template", "title"})
_INLINE = frozenset({
    "a", "abbr", "b", "bdi", "cite", "code", "em", "font", "i", "mark", "q", "s", "small",
    "span", "strong", "sub", "sup", "time", "u", "wbr",
})  # fmt: skip
_LINK_ATTRIBUTES = {"a": "href", "area": "href", "iframe": "src", "frame": "src"}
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
# An element above these sizes counts as content, whatever its id or class says.
_MAX_BOILERPLATE_NODES = 400
_MAX_BOILERPLATE_CHARS = 3000
_MAX_BANNER_CHARS = 500


@dataclass(frozen=True, slots=True)
class _Context:
    """What an element inherits. Text nodes with the same `_Context` object form one line."""

    hidden: bool = False
    role: Role = Role.CONTENT


def body_items(tree: LexborHTMLParser, base: str, page: str) -> Iterator[Item]:
    """Lines and links in reading order. Links resolve against `base`."""
    line: list[str] = []
    attached: list[Item] = []
    line_context = _Context()
    for node, context in _walk(tree):
        if node.is_text_node:
            if context is not line_context:
                yield from _line(line, line_context)
                yield from attached
                line, attached, line_context = [], [], context
            line.append(node.text_content or "")
        elif node.tag == "img":
            attached += _line([node.attributes.get("alt") or ""], _Context(True, context.role))
        elif node.tag in _LINK_ATTRIBUTES:
            reference = node.attributes.get(_LINK_ATTRIBUTES[node.tag])
            if reference and (url := resolve(reference, base)):
                attached.append(
                    addresses.link(url, node.text(separator=" ")[:200], page, context.role)
                )
    yield from _line(line, line_context)
    yield from attached


def _line(parts: list[str], context: _Context) -> Iterator[Item]:
    if text := tidy(" ".join(parts)):
        yield Item(Kind.HIDDEN_TEXT if context.hidden else Kind.TEXT, text, role=context.role)


def _walk(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, _Context]]:
    """Visit the nodes in order. This avoids recursion, because a page can nest very deeply."""
    hiding = _hiding_selectors(tree)
    waiting = [(tree.root, _Context())]
    while waiting:
        node, context = waiting.pop()
        if node is None:
            continue
        waiting.append((node.next, context))
        if node.is_text_node:
            yield node, context
        elif node.is_element_node and node.tag not in _NOT_TEXT:
            context = _context_inside(node, context, hiding)
            yield node, context
            waiting.append((node.first_child, context))


def _context_inside(node: LexborNode, outer: _Context, hiding: frozenset[str]) -> _Context:
    attributes = node.attributes
    hidden = outer.hidden or node.tag == "noscript" or _is_hidden(attributes, hiding)
    role = outer.role if outer.role is Role.CONSENT else _role(node, attributes) or outer.role
    inner = _Context(hidden, role)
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
    if _CONSENT_NAME.search(name) and _CONSENT_TOPIC.search(_boilerplate_text(node)):
        return Role.CONSENT
    if _opens_with_consent(node) and 0 < len(_boilerplate_text(node)) <= _MAX_BANNER_CHARS:
        return Role.CONSENT
    if _PROMOTION_NAME.search(name) and _boilerplate_text(node):
        return Role.PROMOTION
    return None


def _opens_with_consent(node: LexborNode) -> bool:
    """Whether the first text is about cookies. This finds banners with no clear id or class."""
    for inner in islice(node.traverse(include_text=True), 5):
        if inner.is_text_node and (text := (inner.text_content or "").strip()):
            return "ookie" in text and bool(_CONSENT_WORDING.search(text[:_MAX_BANNER_CHARS]))
    return False


def _boilerplate_text(node: LexborNode) -> str:
    """The element's text, or an empty string if it cannot be boilerplate.

    It cannot be if it is too large, or if it is or contains one of `_LANDMARKS`. In every other
    case the result has at least a space, so it is true even for an element without text.
    """
    parts = [" "]
    for count, inner in enumerate(node.traverse(include_text=True)):
        if count > _MAX_BOILERPLATE_NODES or inner.tag in _LANDMARKS:
            return ""
        if inner.is_text_node and inner.parent and inner.parent.tag not in _NOT_TEXT:
            parts.append((inner.text_content or "").strip())
    text = " ".join(parts)
    return text if len(text) <= _MAX_BOILERPLATE_CHARS else ""
