"""Finds the User-agent lines that address a crawler.

A dialect chooses two functions for this. Its `Namer` turns the value of a User-agent line into the
names that the line stands for. Its `Finder` looks up a crawler's token among all those names. Both
work in lower case.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import unquote

from crawlwise.robots import native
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
    """Whether this is a whole User-Agent header that starts with `Mozilla/`, as a browser's does.

    The first product in such a header is not the crawler's name.
    """
    return agent[:8].lower() == "mozilla/" and " " in agent


def product_token(header: str) -> str:
    """The crawler's own name in a User-Agent header: `FernBot` in `FernBot/2.1 (+https://...)`.

    If the header starts like a browser's, the name is the first product that browsers do not send.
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
    if native.HAS_KERNEL:
        return native.kernel.names(groups, namer, AgentLine)
    index: NameIndex = {}
    new = tuple.__new__  # This takes half as long as calling AgentLine().
    for group in groups:
        for record in group.agents:
            value = record.value
            # All readers take `*`, and a name of only letters, as it is.
            is_plain = value == STAR or (value.isalpha() and value.isascii())
            for name in (value.lower(),) if is_plain else namer(value.lower()):
                line = new(AgentLine, (record, group))
                if name in index:
                    index[name].append(line)
                else:
                    index[name] = [line]
    return index


def groups_of(agent_lines: Iterable[AgentLine]) -> tuple[Group, ...]:
    """The groups that these lines belong to, in order and without duplicates."""
    return tuple({each.group: None for each in agent_lines})


def whole_value(value: str) -> Iterable[str]:
    return (value,) if value else ()


def whole_value_even_if_empty(value: str) -> Iterable[str]:
    return (value,)


def value_and_token(value: str) -> Iterable[str]:
    """A line stands for its whole value, and also for the token that the value starts with.

    So `FernBot/2.1` addresses FernBot, and `Sogou web spider` still matches that whole name.
    """
    token = None if value == STAR or value.isalnum() else _LEADING_TOKEN(value)
    return (value, token[0]) if token and token[0] != value else (value,)


def value_and_named_token(value: str) -> Iterable[str]:
    """Like `value_and_token`, but for crawler-commons, where `*` with more text is not `*`."""
    return (value,) if value.startswith(STAR) else value_and_token(value)


def leading_letters(value: str) -> Iterable[str]:
    """For Google, the name ends at the first character that RFC 9309 does not allow in a token."""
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
    """Like `exact`, but if the caller passes `FernBot/2.1`, it looks up FernBot."""
    if "/" in token:
        token = token.partition("/")[0].strip()
    return index.get(token, [])


def exact_unless_after_star(index: NameIndex, token: str) -> list[AgentLine]:
    """Like `exact`, but it ignores a name that comes after `*` in the same group.

    Wget stops reading a group's names at the first one that matches, and `*` always matches.
    """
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
    """Like `name_within_token`, but it skips the groups that have a `*` line.

    urllib treats such a group only as the default group, even if it also has other names.
    """
    starred = {group for _, group in index.get(STAR, [])}
    return [found for found in name_within_token(index, token) if found.group not in starred]


def exact_or_first_within_token(index: NameIndex, token: str) -> list[AgentLine]:
    """The lines that have exactly this name. If there are none, a name inside the token will do.

    urllib merges the groups of each name. It then takes the first of these merged groups whose
    parts all have one and the same name that is inside the token, in the same upper and lower case.
    """
    if token in index:
        return index[token]
    by_value: dict[str, dict[Group, AgentLine]] = {}
    for found in name_within_token(index, token):
        by_value.setdefault(found.record.value, {}).setdefault(found.group, found)
    in_group: dict[Group, list[dict[Group, AgentLine]]] = {}
    for fitting in by_value.values():
        for group in fitting:
            in_group.setdefault(group, []).append(fitting)
    for lines in index.values() if in_group else ():
        for fitting in in_group.get(lines[0].group, ()):
            if all(each.group in fitting for each in lines):
                return [fitting[group] for group in groups_of(lines)]
    return []


def token_within_name(index: NameIndex, token: str) -> list[AgentLine]:
    return _in_file_order(index, (name for name in index if token in name))


def longest_at_word_start(index: NameIndex, token: str) -> list[AgentLine]:
    """For Protego, the longest name that is found at the start of a word in `token` wins.

    So the name `Fern` matches `FernBot`, but `Bot` does not. `*` counts as a name of length 1.
    """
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
    """The tokens that a crawler looks for in Yandex's dialect.

    Yandex's crawlers fall back to `Yandex` and then to `*`. The two YandexAdditional crawlers read
    only their own group.
    """
    if token.lower().startswith("yandexadditional"):
        return (token,)
    return (token, "Yandex", STAR) if token.lower().startswith("yandex") else (token, STAR)
