"""Loads the optional kernel, which scans lines and matches URLs in C. See `kernel/kernel.h`.

Every answer is the same without it. `kernel` may be used only if `HAS_KERNEL` is true.
"""

from __future__ import annotations

import os

_INTERFACE = 1
"""The same number as in `kernel/kernel.h`. A checkout may hold a kernel built from older source."""

_why_not = None
if os.environ.get("CRAWLWISE_PURE", "") not in ("", "0"):
    _why_not = "CRAWLWISE_PURE is set"
else:
    try:
        import crawlwise.robots._kernel as kernel
    except ImportError:
        _why_not = "the kernel was not built"
    else:
        if kernel.INTERFACE != _INTERFACE:
            _why_not = "the kernel is out of date, so install again"

HAS_KERNEL = _why_not is None
ENGINE = f"pure Python: {_why_not}" if _why_not else "native kernel"
__all__ = ["ENGINE", "HAS_KERNEL", "kernel"]
