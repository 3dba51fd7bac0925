"""What a probe has shown about all crawlers, and the sentences that say it."""

from __future__ import annotations

from dataclasses import dataclass

from crawlwise.probe.catalogue_file import catalogue_text
from crawlwise.probe.results import CrawlerResult
from crawlwise.text import listing


@dataclass(frozen=True, slots=True)
class ProbeReport:
    start: str
    crawlers: tuple[CrawlerResult, ...]
    """Those with a finding are first, and those that have not come to the probe are last."""
    warnings: tuple[str, ...] = ()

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
            return (
                f"No crawler has come to the probe yet. Check that your site links to {self.start}"
            )
        learnt = [each.name for each in came if each.facts]
        rude = [each.name for each in came if each.obeys == "no"]
        surprising = [each.name for each in came if each.obeys == "yes" and each.contradictions]
        waiting = [each.name for each in came if not (each.facts or each.obeys == "no")]
        sentences = (
            (rude, "{} did not obey robots.txt."),
            (learnt, "The probe has answers for {}."),
            (surprising, "The catalogue says otherwise for {}."),
            (waiting, "There are no answers yet for {}."),
        )
        return " ".join(text.format(listing(names, 3)) for names, text in sentences if names)

    def to_catalogue(self) -> str:
        """The text of a catalogue file that has the new facts, with the grade `observed`."""
        return catalogue_text(self.crawlers)

    def to_json(self) -> dict[str, object]:
        return {
            "summary": self.summary,
            "start": self.start,
            "crawlers": [each.to_json() for each in self.crawlers],
            "warnings": list(self.warnings),
        }
