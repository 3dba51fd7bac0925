"""Changes to a robots.txt."""

from __future__ import annotations

import difflib
import re

from crawlwise.robots.decoding import sniffing


def patch(old: bytes, new: bytes, name: str) -> str:
    """A unified diff; empty only if the bytes are the same."""
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", sniffing(data)) for data in (old, new))
    lines = difflib.unified_diff(before, after, name, name)
    text = "".join(s if s.endswith("\n") else f"{s}\n\\ No newline at end of file\n" for s in lines)
    if not text and old != new:
        return f"{name}: the same text, saved as UTF-8 without a byte order mark\n"
    return text
