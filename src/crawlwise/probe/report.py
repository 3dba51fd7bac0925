"""What a probe has shown about all crawlers, and the sentences that say it."""

from __future__ import annotations

from dataclasses import dataclass

from crawlwise.probe.catalogue_file import catalogue_text, entries_of, save_catalogue
from crawlwise.probe.results import CrawlerResult
from crawlwise.saving import FileName
from crawlwise.text import grouped, listing

_SENTENCES = _RUDE, _DOUBTFUL, _SURPRISING, _DEPARTING, _AGREEING, _WAITING = (
    "{} did not obey robots.txt.",
    "{} fetched closed pages, but may not have had the planted robots.txt.",
    "{} did not read the rules as the catalogue says.",
    "{} obeyed, but departed from RFC 9309.",
    "{} obeyed, and agreed with RFC 9309 on all that is decided.",
    "There are no answers yet for {}.",
)


def _sentence(result: CrawlerResult) -> str:
    if result.obeys == "no":
        return _DOUBTFUL if result.doubt else _RUDE
    if result.contradictions:
        return _SURPRISING
    if result.departures:
        return _DEPARTING
    return _AGREEING if result.facts else _WAITING


@dataclass(frozen=True, slots=True)
class ProbeReport:
    start: str
    crawlers: tuple[CrawlerResult, ...]
    """Those with a finding are first, and those that have not come to the probe are last."""
    warnings: tuple[str, ...] = ()
    obstacle: str | None = None
    """Why the logs cannot show anything, if that is known."""

    @property
    def has_findings(self) -> bool:
        return any(each.obeys == "no" or each.contradictions for each in self.crawlers)

    @property
    def is_undecided(self) -> bool:
        """Whether nothing at all is decided."""
        return not any(each.obeys for each in self.crawlers)

    @property
    def summary(self) -> str:
        came = [each for each in self.crawlers if each.pages]
        if not came:
            advice = self.obstacle or f"Check that your site links to {self.start}"
            return f"No crawler has come to the probe{'' if self.obstacle else ' yet'}. {advice}"
        if self.obstacle:
            return self.obstacle
        by_sentence = grouped(came, _sentence)
        return " ".join(
            text.format(listing([each.name for each in by_sentence[text]], 3))
            for text in _SENTENCES
            if text in by_sentence
        )

    def to_catalogue(self, *, trust_unverified: bool = False) -> str:
        """The text of a catalogue file that has the new facts, with the grade `observed`."""
        return catalogue_text(entries_of(self.crawlers, trust_unverified).texts)

    def save_catalogue(self, file: FileName, *, trust_unverified: bool = False) -> list[str]:
        """Add the new facts to `file`. Returns sentences on what was written and left out.

        Args:
            trust_unverified: Let requests that may be fake replace what the catalogue says.
        """
        return save_catalogue(self.crawlers, file, trust_unverified)

    def to_json(self) -> dict[str, object]:
        return {
            "summary": self.summary,
            "start": self.start,
            "crawlers": [each.to_json() for each in self.crawlers],
            "warnings": list(self.warnings),
        }
