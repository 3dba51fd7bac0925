"""The result of identifying one request and verifying its address."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from crawlwise.crawlers.identity import FACTS, Identity


class AddressStatus(StrEnum):
    VERIFIED = "verified"
    FAKE = "fake"
    UNLISTED = "unlisted"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Verification:
    address: str
    result: AddressStatus
    reason: str
    crawler: str | None
    """The crawler that was claimed or, for a browser, the one whose address this is."""
    warnings: tuple[str, ...] = ()
    """What could not be checked, and why."""

    def to_json(self) -> dict[str, Any]:
        return {
            "address": self.address,
            "result": str(self.result),
            "reason": self.reason,
            "crawler": self.crawler,
        }


@dataclass(frozen=True, slots=True)
class Identification:
    user_agent: str
    identity: Identity | None
    verification: Verification | None = None

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.verification.warnings if self.verification else ()

    def to_json(self) -> dict[str, Any]:
        return {
            "user_agent": self.user_agent,
            "bot": self.identity is not None,
            **(self.identity.to_json() if self.identity else dict.fromkeys(FACTS)),
            "verification": self.verification.to_json() if self.verification else None,
            "warnings": list(self.warnings),
        }
