"""How many cloaked sites does `cloak` find, and how many honest ones does it accuse?

The sites are synthetic, generated from a seed and served on loopback. The detector was developed
with them, so this only shows that a change broke nothing. `benchmarks.cloak_unseen` measures its
accuracy. `--tune` tries other thresholds, with other seeds and page templates.

    python -m benchmarks.cloak [--sites 240] [--seed 2002]
    python -m benchmarks.cloak --tune [--sites 96]
"""

import argparse
import statistics
from collections import Counter
from dataclasses import replace
from unittest.mock import patch

from benchmarks.cloak_sites import generate
from benchmarks.cloak_templates import SCORED, TUNING
from crawlwise.cloak import check
from crawlwise.cloak.compare import Thresholds
from tests.support.servers import Site

TUNING_SEED, SCORED_SEED = 1, 2002
FOUND_TARGET, ALARM_TARGET = 0.95, 0.01
ALTERNATIVES = {
    "added_words": (1, 4),
    "withheld_words": (4,),
    "withheld_share": (0.0,),
    "withheld_links": (1,),
    "visits": (4,),
    "visits_if_changing": (4, 10),
}


def run(templates, seed, number):
    """Each site with its result."""
    sites = list(generate(templates, seed, number))
    with Site({f"/{index}": site.reply for index, site in enumerate(sites)}) as server:
        urls = [f"{server.url}/{index}" for index in range(len(sites))]
        report = check.check_cloaking(urls, min_delay=0, max_pages=len(urls))
    return list(zip(sites, report.pages, strict=True))


def rates(results):
    """The shares found and falsely accused. An error counts against us on either side."""
    found = [page.verdict == "cloaked" for site, page in results if site.trick]
    alarms = [page.verdict not in ("same", "dynamic") for site, page in results if not site.trick]
    return statistics.mean(found), statistics.mean(alarms)


def tune(number):
    chosen = Thresholds()
    trials = [{}, *({name: value} for name, values in ALTERNATIVES.items() for value in values)]
    print(f"{chosen}\n\n{'change':28}{'found':>8}{'false alarms':>14}")
    for change in trials:
        with patch.object(check, "Thresholds", return_value=replace(chosen, **change)):
            found, alarms = rates(run(TUNING, TUNING_SEED, number))
        print(f"{change or 'none'!s:28}{found:8.1%}{alarms:14.1%}", flush=True)


def score(seed, number):
    results = run(SCORED, seed, number)
    print(f"{number} cloaked and {number} honest synthetic sites, seed {seed}\n")
    groups = {}
    for site, page in results:
        name = f"{site.trick}{', changing' if site.habits else ''}" if site.trick else "honest"
        groups.setdefault(name, []).append(page)
    for name, pages in sorted(groups.items()):
        verdicts = Counter(str(page.verdict or "error") for page in pages)
        visits = statistics.median(page.visits for page in pages)
        print(f"{name:28}{visits:4.0f} visits (median)  {dict(verdicts)}")
    for site, page in results:
        if page.error or (page.verdict == "cloaked") != bool(site.trick):
            what = f"{site.template.name}, {site.trick or 'honest'}, {sorted(site.habits)}"
            print(f"wrong: {page.verdict or page.error} for {what}")
    found, alarms = rates(results)
    print(f"\nfound        {found:6.1%} (target: at least {FOUND_TARGET:.0%})")
    print(f"false alarms {alarms:6.1%} (target: at most {ALARM_TARGET:.0%})")
    return found >= FOUND_TARGET and alarms <= ALARM_TARGET


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sites", type=int, help="of each kind (240, or 96 with --tune)")
    parser.add_argument("--seed", type=int, default=SCORED_SEED, help="of the scored sites")
    parser.add_argument("--tune", action="store_true", help="compare thresholds instead")
    options = parser.parse_args()
    if options.tune:
        tune(options.sites or 96)
    elif not score(options.seed, options.sites or 240):
        raise SystemExit("A target was missed.")


if __name__ == "__main__":
    main()
