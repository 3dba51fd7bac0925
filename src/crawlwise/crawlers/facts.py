"""A claim about a crawler, with its source, its date and its grade."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

UNKNOWN = "unknown"


class Grade(StrEnum):
    """How strong the evidence for a claim is. The strongest grade is first."""

    TESTED = "tested"
    """The reader's own code is run, and its answers are compared with ours."""
    DOCUMENTED = "documented"
    """Its operator says so."""
    OBSERVED = "observed"
    """A probe on a site saw it behave so. That is one site at one time, and not a promise."""
    REPORTED = "reported"
    """A third party says so."""
    ASSUMED = "assumed"
    """Nothing is known, so RFC 9309 is applied."""

    @property
    def weakness(self) -> int:
        return _WEAKNESS[self]


_WEAKNESS = {grade: index for index, grade in enumerate(Grade)}


def weakest(grades: Iterable[Grade]) -> Grade:
    return max(grades, key=_WEAKNESS.__getitem__)


@dataclass(frozen=True, slots=True)
class Fact:
    topic: str
    value: Any = UNKNOWN
    grade: Grade = Grade.ASSUMED
    source: str | None = None
    """A URL, or a description if the source has no URL. None only if no source was found."""
    date: datetime.date | None = None
    title: str | None = None
    note: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    """Extra details of the value, such as the `limit` of a delay that is capped."""

    @property
    def known(self) -> bool:
        return bool(self.value != UNKNOWN)

    def to_json(self) -> dict[str, object]:
        return {
            "topic": self.topic,
            "value": self.value,
            **self.details,
            "grade": str(self.grade),
            "source": self.source,
            "title": self.title,
            "date": self.date.isoformat() if self.date else None,
            "note": self.note,
        }
