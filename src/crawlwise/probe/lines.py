"""The lines that a probe adds to robots.txt, and how to find them again after other edits."""

from __future__ import annotations

import re
from collections.abc import Iterable

from crawlwise.probe.layout import FOLDER_PREFIX, NAME_PATTERN
from crawlwise.robots.file import RobotsFile

ABOVE_RULES = "# Crawlwise probe: test rules. `crawlwise probe remove` takes them out."
ABOVE_GROUP = "# Crawlwise probe: this group was added for the test rules."
STAR_LINE = "User-agent: *"

_VALUE = re.compile(f"{FOLDER_PREFIX}{NAME_PATTERN}/")
_RULE = re.compile(rf"\s*(?i:allow|disall?ow)\s*:\s*({_VALUE.pattern})")


def is_probe_value(value: str) -> bool:
    """Whether a rule with this value can match only inside a probe's folder."""
    return _VALUE.match(value) is not None


def probe_rules(robots: RobotsFile) -> dict[int, str]:
    """The number of each line that is a probe's rule, with the folder that it is about."""
    found = ((number, _RULE.match(line)) for number, line in enumerate(robots.lines, 1))
    return {number: match[1] for number, match in found if match}


def lines_like(robots: RobotsFile, texts: Iterable[str]) -> list[int]:
    wanted = set(texts)
    return [number for number, line in enumerate(robots.lines, 1) if line.strip() in wanted]
