"""Crawlwise with its native kernel and without it, side by side in one process."""

import importlib
import os
import sys
from copy import copy
from dataclasses import replace
from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

from tests.support.programs import ROOT, missing


def load(source=ROOT / "src", *, pure=False, names=("parse",)):
    """The public `names` of the Crawlwise in `source`, from modules that no one else shares."""
    with (
        patch.dict(os.environ, CRAWLWISE_PURE="1" if pure else ""),
        patch.object(sys, "path", [str(source), *sys.path]),
    ):
        others = _forget()
        package = importlib.import_module("crawlwise")
        found = {name: getattr(package, name) for name in names}
        modules = _forget()
        sys.modules.update(others)
    return SimpleNamespace(**found, module=lambda name: modules[f"crawlwise.{name}"])


def _forget():
    own = [name for name in sys.modules if name.partition(".")[0] == "crawlwise"]
    return {name: sys.modules.pop(name) for name in own}


@cache
def engine(name, source=ROOT / "src"):
    """`name` is "kernel" or "pure". Its `readers` are the dialects, and then mixtures of them."""
    loaded = load(source, pure=name == "pure")
    native = loaded.module("robots.native")
    if name == "kernel" and not native.HAS_KERNEL:
        missing(native.ENGINE)
    assert (name == "kernel") == native.HAS_KERNEL
    loaded.readers = _readers(loaded)
    return loaded


def _readers(loaded):
    """Facts about crawlers and `lint` mix the choices of dialects, so the kernel gets mixtures."""
    dialects = list(loaded.module("robots.dialects").DIALECTS.values())
    spellings = vars(loaded.module("robots.spelling"))
    every = [each for each in spellings.values() if isinstance(each, spellings["Spelling"])]
    every += spellings["WITHOUT_WILDCARDS"].values()
    return dialects + [
        replace(dialect, spelling=spelling, wildcards=wildcards, by_matched_text=False)
        for spelling in every
        for dialect in dialects
        for wildcards in (True, False)
    ]


def reading(loaded, data, reader, urls, agent="FernBot"):
    """All that an engine says about a file, as plain values. `reader` indexes `readers`."""
    dialect = loaded.readers[reader % len(loaded.readers)]
    robots = loaded.parse(data)
    rules = robots.rules_for(agent, dialect)
    matcher = rules.matcher
    # A matcher answers its first URL in another way, so a few URLs also get a new one.
    first = [copy(matcher).rule_for(url) for url in urls[-6:]]
    return {
        "records": robots.records(dialect),
        "groups": [(each.agents, each.bare_rules, each.others) for each in robots.groups(dialect)],
        "names": [
            (name, [(record, group.agents) for record, group in lines])
            for name, lines in robots.names(dialect).items()
        ],
        "first": first,
        "allowed": rules.allows_many(urls),
        "winners": [rules.explain(url).rule for url in urls],
        "as paths": [matcher.winner(url.removeprefix("https://example.com")) for url in urls],
        "rules": matcher.rules,
    }
