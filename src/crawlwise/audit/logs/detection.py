"""Detects a log's format from its first lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from crawlwise.audit.logs.formats import COMBINED, COMMON, LOAD_BALANCER, TRAEFIK_COMMON, LogFormat
from crawlwise.audit.logs.json_formats import json_format
from crawlwise.audit.logs.w3c_format import W3C_HEADER, w3c_format

_REQUEST = r'\S \[[^\]]{10,40}\] ".*" (?:\d{3}|-) '
_FORMAT_PATTERNS = (
    (re.compile(_REQUEST + r'\S+ "-" "-" \d+ "[^"]*" "[^"]*" \d+ms'), TRAEFIK_COMMON),
    (re.compile(_REQUEST + r'\S+ "'), COMBINED),
    (re.compile(_REQUEST), COMMON),
    (re.compile(r'^\s*(?:\w+ )?\d{4}-\d\d-\d\dT\S+ \S+ \S+:\d+ (?:\S+ ){8}"'), LOAD_BALANCER),
)


def detect(lines: Sequence[str]) -> LogFormat | None:
    """The most common known format among a file's first `lines`, or None if there is none."""
    for line in lines:
        if header := W3C_HEADER.match(line):
            return w3c_format(header[1])
    seen = [found for line in lines if (found := _format_of(line))]
    if not seen:
        return None
    commonest = Counter(each.name for each in seen).most_common(1)[0][0]
    return next(each for each in seen if each.name == commonest)


def _format_of(line: str) -> LogFormat | None:
    if line.lstrip().startswith("{"):
        return json_format(line)
    return next((found for regex, found in _FORMAT_PATTERNS if regex.search(line[:8192])), None)
