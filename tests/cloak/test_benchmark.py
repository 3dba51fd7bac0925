"""A small run of the benchmark's sites, on the tuning templates."""

from benchmarks.cloak import run
from benchmarks.cloak_sites import TRICKS
from benchmarks.cloak_templates import SCORED, TUNING


def test_every_trick_is_found_and_no_honest_site_accused():
    results = run(TUNING, seed=7, number=len(TRICKS))
    assert {site.trick for site, page in results if page.verdict == "cloaked"} == set(TRICKS)
    assert {page.verdict for site, page in results if not site.trick} <= {"same", "dynamic"}


def test_the_scored_templates_share_no_words_with_those_for_tuning():
    tuning, scored = (
        {part for each in group for part in each.alphabet} for group in (TUNING, SCORED)
    )
    assert tuning.isdisjoint(scored)
