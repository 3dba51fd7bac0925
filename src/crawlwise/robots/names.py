"""Which User-agent lines address a crawler.

Two choices decide it: the names that a line's value stands for, and how a crawler's token is
looked up among all those names. Both work in lower case.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import unquote

from crawlwise.robots.groups import Group
from crawlwise.robots.records import Record

STAR = "*"


class AgentLine(NamedTuple):
    """A User-agent line and the group that it belongs to."""

    record: Record
    group: Group


NameIndex = dict[str, list[AgentLine]]
Namer = Callable[[str], Iterable[str]]
Finder = Callable[[NameIndex, str], list[AgentLine]]

_LEADING_TOKEN = re.compile(r"[A-Za-z0-9_.-]+|\*(?=\s|$)").match
_LEADING_LETTERS = re.compile(r"[A-Za-z_-]+|\*(?=\s|$)", re.ASCII).match
_COMPATIBLE = re.compile(r"compatible[;,]\s*([A-Za-z][A-Za-z0-9_.-]*)", re.IGNORECASE)
_PRODUCT = re.compile(r"(?<![\w.:/+@-])([A-Za-z][A-Za-z0-9_.-]*)(?![\w.-]*[:@])")
_BROWSER_PARTS = (
    "mozilla", "applewebkit", "chrome", "headlesschrome", "safari", "gecko", "firefox", "version",
    "mobile", "edg", "opr", "msie", "trident",
)  # fmt: skip


def is_browser_style(agent: str) -> bool:
    """Whether this is a whole User-Agent header whose first product is not the crawler's name."""
    return agent[:8].lower() == "mozilla/" and " " in agent


def product_token(header: str) -> str:
    """The crawler's own name in a User-Agent header: `FernBot` in `FernBot/2.1 (+https://...)`.

    Headers that start like a browser's are searched for the first product that no browser has.
    """
    header = header.strip()
    if is_browser_style(header):
        outside_brackets = re.sub(r"\([^()]*\)", " ", header)
        for name in (*_COMPATIBLE.findall(header), *_PRODUCT.findall(outside_brackets)):
            if name.lower() not in _BROWSER_PARTS:
                return str(name)
    token = _LEADING_TOKEN(header)
    return token[0] if token else header


def index_names(groups: list[Group], namer: Namer) -> NameIndex:
    index: NameIndex = {}
    new = tuple.__new__  # half the cost of AgentLine(...)
    for group in groups:
        for record in group.agents:
            for name in namer(record.value.lower()):
                line = new(AgentLine, (record, group))
                if name in index:
                    index[name].append(line)
                else:
                    index[name] = [line]
    return index


def groups_of(agent_lines: Iterable[AgentLine]) -> tuple[Group, ...]:
    """The groups of these lines, in order, each once."""
    return tuple({each.group: None for each in agent_lines})


def whole_value(value: str) -> Iterable[str]:
    return (value,) if value else ()


def value_and_token(value: str) -> Iterable[str]:
    """`FernBot/2.1` addresses FernBot, and `Sogou web spider` still addresses its whole name."""
    token = None if value == STAR or value.isalnum() else _LEADING_TOKEN(value)
    return (value, token[0]) if token and token[0] != value else (value,)


def value_and_named_token(value: str) -> Iterable[str]:
    """crawler-commons: a star followed by anything is no star."""
    return (value,) if value.startswith(STAR) else value_and_token(value)


def leading_letters(value: str) -> Iterable[str]:
    """Google: the name ends at the first character that RFC 9309 bars from a token."""
    token = _LEADING_LETTERS(value)
    return (token[0] if token else "",)


def without_version(value: str) -> Iterable[str]:
    return whole_value(value.partition("/")[0].strip())


def unquoted(value: str) -> Iterable[str]:
    return (unquote(value).lower(),)


def with_and_without_stars(value: str) -> Iterable[str]:
    return [name for name in dict.fromkeys((value, value.replace(STAR, ""))) if name]


def exact(index: NameIndex, token: str) -> list[AgentLine]:
    return index.get(token, [])


def exact_or_product(index: NameIndex, token: str) -> list[AgentLine]:
    """The caller's `FernBot/2.1` is FernBot too."""
    if "/" in token:
        token = token.partition("/")[0].strip()
    return index.get(token, [])


def exact_unless_after_star(index: NameIndex, token: str) -> list[AgentLine]:
    """Wget stops reading a group's names at the first that fits, and `*` fits."""
    first_star = {group: record.line for record, group in reversed(index.get(STAR, []))}
    return [
        found
        for found in exact(index, token)
        if found.record.line <= first_star.get(found.group, found.record.line)
    ]


def name_within_token(index: NameIndex, token: str) -> list[AgentLine]:
    token = token.partition("/")[0]
    return _in_file_order(index, (name for name in index if name != STAR and name in token))


def name_within_token_unless_starred(index: NameIndex, token: str) -> list[AgentLine]:
    """urllib files a group that has a `*` line as the default, whatever else it names."""
    starred = {group for _, group in index.get(STAR, [])}
    return [found for found in name_within_token(index, token) if found.group not in starred]


def token_within_name(index: NameIndex, token: str) -> list[AgentLine]:
    return _in_file_order(index, (name for name in index if token in name))


def longest_at_word_start(index: NameIndex, token: str) -> list[AgentLine]:
    """Protego: `Fern` fits `FernBot` but `Bot` does not. `*` competes as a name of one letter."""
    fitting = [name for name in index if name == STAR or _starts_a_word(name, token)]
    best = max(fitting, key=len, default=STAR)
    return [] if best == STAR else index[best]


def _starts_a_word(name: str, text: str) -> bool:
    return name in text and re.search(rf"(?<![\w-]){re.escape(name)}", text) is not None


def _in_file_order(index: NameIndex, names: Iterable[str]) -> list[AgentLine]:
    return sorted(
        (found for name in names for found in index[name]), key=lambda found: found.record.line
    )


def own_then_star(token: str) -> tuple[str, ...]:
    return (token, STAR)


def yandex_family(token: str) -> tuple[str, ...]:
    """Yandex's crawlers fall back to `Yandex`; the YandexAdditional pair reads its own group."""
    if token.lower().startswith("yandexadditional"):
        return (token,)
    return (token, "Yandex", STAR) if token.lower().startswith("yandex") else (token, STAR)
