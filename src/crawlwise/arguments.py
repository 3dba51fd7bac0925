"""Lets a public function take one value where it also takes several."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any


def several(values: object) -> tuple[Any, ...]:
    """`values` as a tuple. A string counts as one value, and an empty string or None as none."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(values)
    return () if values in (None, "") else (values,)
