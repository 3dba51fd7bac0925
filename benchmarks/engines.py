"""Loads several forms of Crawlwise into one process, so that a benchmark can alternate them."""

import importlib
import os
import sys
from unittest.mock import patch

from tests.support.programs import ROOT


def load(source=ROOT / "src", *, pure=False, names=("parse",)):
    """The public `names` of the Crawlwise in `source`, from modules that no one else shares."""
    with (
        patch.dict(os.environ, CRAWLWISE_PURE="1" if pure else ""),
        patch.object(sys, "path", [str(source), *sys.path]),
    ):
        others = _forget()
        package = importlib.import_module("crawlwise")
        found = [getattr(package, name) for name in names]
        _forget()
        sys.modules.update(others)
    return found


def _forget():
    own = [name for name in sys.modules if name.partition(".")[0] == "crawlwise"]
    return {name: sys.modules.pop(name) for name in own}
