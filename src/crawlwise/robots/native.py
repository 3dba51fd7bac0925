"""The optional kernel in C, which does the two hottest loops. See `kernel/kernel.h`.

`kernel` is None if it was not built, or if the environment variable CRAWLWISE_PURE turns it off.
Every answer is the same without it.
"""

from __future__ import annotations

import os
from importlib import import_module
from types import ModuleType

_INTERFACE = 1
"""The same number as in `kernel/kernel.h`. A checkout may hold a kernel built from older source."""


def _load() -> tuple[ModuleType | None, str]:
    if os.environ.get("CRAWLWISE_PURE", "") not in ("", "0"):
        return None, "pure Python, because CRAWLWISE_PURE is set"
    try:
        module = import_module("crawlwise.robots._kernel")
    except ImportError:
        return None, "pure Python, because the native kernel was not built"
    if module.INTERFACE != _INTERFACE:
        return None, "pure Python, because the native kernel is out of date; install again"
    return module, "native kernel"


kernel, ENGINE = _load()
"""`ENGINE` says which one is in use, in words."""
