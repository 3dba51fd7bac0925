"""Editing a file's lines, and proving that an edit is safe."""

from __future__ import annotations

import codecs
import re
from collections.abc import Mapping, Sequence

from crawlwise.analysis.diff import UNNAMED, diff, named_in
from crawlwise.analysis.equivalence.compare import Result, compare
from crawlwise.crawlers import catalogue
from crawlwise.robots.decoding import as_bytes, sniffing, wide_encoding
from crawlwise.robots.dialects import DIALECTS, RFC_9309
from crawlwise.robots.file import RobotsFile


def edited(data: bytes, edits: Mapping[int, Sequence[str]], recode: bool = False) -> bytes:
    parts = [*re.split(r"(\r\n|\r|\n)", sniffing(data)), ""]
    usual = parts[1] or "\n"
    text = "".join(
        (end or usual).join(edits[number]) + end * bool(edits[number])
        if number in edits
        else line + end
        for number, (line, end) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1)
    )
    if recode:
        return as_bytes(text)
    if codec := wide_encoding(data):
        return ("\ufeff" * data.startswith("\ufeff".encode(codec)) + text).encode(codec, "replace")
    return codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8) + as_bytes(text)


def is_safe(old: RobotsFile, new: RobotsFile) -> bool:
    """No verdict or delay changes under RFC 9309, and other readers only move towards it."""
    named = [*named_in(old, new), UNNAMED]
    if diff(old, new, named, limit=1).result is not Result.EQUIVALENT:
        return False
    readers = [(each.tokens, each.dialect) for each in catalogue.crawlers()]
    readers += [(each.tokens, dialect) for each in named for dialect in DIALECTS.values()]
    tried = set()
    for tokens, dialect in readers:
        before, after = old.rules_for_chain(tokens, dialect), new.rules_for_chain(tokens, dialect)
        standard = new.rules_for_chain(tokens, RFC_9309)
        if (key := (before.matcher, after.matcher, standard.matcher)) not in tried:
            tried.add(key)
            if compare(before, after, limit=1, referee=standard).result is not Result.EQUIVALENT:
                return False
    return True
