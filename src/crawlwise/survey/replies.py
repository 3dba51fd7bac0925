"""What a site answered, whether that was fetched, read from a file or found in an archive."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from crawlwise.analysis.check.notices import other_kind
from crawlwise.crawlers import catalogue
from crawlwise.robots.decoding import wide_encoding
from crawlwise.robots.dialects import GOOGLE, RFC_9309
from crawlwise.robots.file import RobotsFile
from crawlwise.robots.records import FIELDS
from crawlwise.robots.status import Outcome, outcome
from crawlwise.text import shorten

MISSING = (404, 410)


def says_what_the_file_is(status: int) -> bool:
    return 200 <= status < 300 or status in MISSING


def foreign_kind(robots: RobotsFile) -> str | None:
    """What the file is, such as "JSON", if it has text but not one line of a robots.txt."""
    keys = {each.key for dialect in (RFC_9309, GOOGLE) for each in robots.records(dialect)}
    if not keys.isdisjoint(FIELDS.values()) or wide_encoding(robots.data):
        return None
    if kind := other_kind(robots):
        return kind
    lines = (line.lstrip("\ufeff").strip() for line in robots.lines)
    first = next((line for line in lines if line and not line.startswith("#")), None)
    return first and f"text with no robots.txt line (it starts with {shorten(first, 30)!r})"


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    status: int = 0
    """0 if there was no answer."""
    data: bytes = field(default=b"", repr=False)
    """The file. It is empty unless the status is 2xx."""
    url: str | None = None
    final_url: str | None = None
    error: str | None = None
    notes: tuple[str, ...] = ()
    validators: Mapping[str, str] = field(default_factory=dict)
    """The headers for a conditional request."""
    archived: float | None = None
    """When an archive recorded it."""
    network: str = ""
    """How the site was reached. Two sites with the same value need the same of our network."""
    doubtful: bool = False
    """Whether this is a failure that our own network can cause."""
    unread: bool = False
    """Whether we could not get the reply for a reason that says nothing about the site."""

    @property
    def is_known(self) -> bool:
        """Whether it shows what crawlers get."""
        return bool(self.status) and not (self.unread or self.doubtful)

    @property
    def is_settled(self) -> bool:
        """Whether the site gave its file, or said that it has none."""
        return self.is_known and says_what_the_file_is(self.status)

    def robots(self) -> RobotsFile:
        return RobotsFile(self.data, self.status)

    @property
    def failure(self) -> str:
        """For a status such as 403 or 503: the answer, and what it means to Googlebot."""
        meaning = outcome(catalogue.crawler("Googlebot").dialect.status, self.status)
        effect = "as having no rules" if meaning is Outcome.OPEN else "as closed for now"
        answer = f"answers {self.status}" + (f" with {self.error}" if self.error else "")
        return f"{answer}. If Googlebot gets that too, it treats the site {effect}"
