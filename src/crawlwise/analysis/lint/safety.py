"""Proving that an edit is safe."""

from __future__ import annotations

from crawlwise.analysis.diff import UNNAMED, diff, named_in
from crawlwise.analysis.equivalence.compare import Result, compare
from crawlwise.crawlers import catalogue
from crawlwise.robots.dialects import DIALECTS, RFC_9309
from crawlwise.robots.file import RobotsFile


def is_safe(old: RobotsFile, new: RobotsFile) -> bool:
    """Whether the edit from `old` to `new` is safe.

    No verdict or delay may change under RFC 9309. Another reader may change its verdict for a URL
    only if it then agrees with RFC 9309.
    """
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
