"""The directives in robots meta tags and X-Robots-Tag headers, such as `noindex`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

ALL_ROBOTS = "robots"

# A date holds spaces and often a comma, so it runs up to a separator or the next directive.
_NEXT_DIRECTIVE = r"\b(?:no(?!v)[a-z]{2}|max-)"
_DATE = rf"(?:(?!{_NEXT_DIRECTIVE})[^,;]|,(?=\s*+\d))*+"
_DIRECTIVE = (
    rf"unavailable_after\s*+:(?P<date>{_DATE})"
    r"|(?P<name>[\w.-]++)(?:\s*+:\s*+(?P<value>[^\s,;]*+))?"
)
_ROBOT_PREFIX = r"(?:^|[,;])\s*+(?!max-|unavailable_after)(?P<robot>[\w.-]++)\s*+:"
_IN_TAG = re.compile(_DIRECTIVE)
_IN_HEADER = re.compile(f"{_ROBOT_PREFIX}|{_DIRECTIVE}")

_RESTRICTIONS = frozenset({"noindex", "nofollow", "noarchive"})


class Directive(NamedTuple):
    """In lower case. `robot` is the name that it addresses, or `ALL_ROBOTS`."""

    robot: str
    name: str
    value: str = ""

    @property
    def text(self) -> str:
        """Such as `noindex` or `googlebot: max-snippet:5`."""
        text = f"{self.name}:{self.value}" if self.value else self.name
        return text if self.robot == ALL_ROBOTS else f"{self.robot}: {text}"


def from_meta(name: str, content: str) -> Iterator[Directive]:
    """The directives of `<meta name=... content=...>`."""
    return _read(_IN_TAG, content, name.strip().lower())


def from_headers(values: Iterable[str]) -> Iterator[Directive]:
    """The directives of X-Robots-Tag headers. `name:` addresses what follows to one robot."""
    return (directive for value in values for directive in _read(_IN_HEADER, value, ALL_ROBOTS))


def restrictions(directives: Iterable[Directive], names: Collection[str]) -> set[str]:
    """Which of noindex, nofollow and noarchive apply to a robot with these lower-case names."""
    ours = (each for each in directives if each.robot == ALL_ROBOTS or each.robot in names)
    return {each.name for each in ours if each.name in _RESTRICTIONS}


def header_directives(values: Iterable[str], names: Collection[str]) -> set[str]:
    """The `restrictions` in X-Robots-Tag headers."""
    return restrictions(from_headers(values), names)


def _read(pattern: re.Pattern[str], text: str, robot: str) -> Iterator[Directive]:
    """Commas, semicolons and spaces all separate directives, since sites use all three."""
    for match in pattern.finditer(text.lower()):
        if match.lastgroup == "robot":
            robot = match["robot"]
        elif match.lastgroup == "date":
            yield Directive(robot, "unavailable_after", match["date"].strip())
        elif match["name"] == "none":
            yield from (Directive(robot, "noindex"), Directive(robot, "nofollow"))
        else:
            yield Directive(robot, match["name"], match["value"] or "")
