"""Score the cloaking detector on sites that it was never tuned on.

    python -m benchmarks.cloak_unseen

The sites are model-written and model-labelled. They were written without sight of the detector,
and they must not be used for tuning: once the detector is changed to suit them, this figure no
longer says how it does on unseen sites. The second host of each site is served on 127.0.0.2.
"""

from benchmarks.cloak_unseen_sites import CLOAKED, HONEST, serving
from crawlwise import check_cloaking


def judge(site, label, right):
    """Return the verdict on one site, and print the site if the verdict is not a right one."""
    with serving(site) as url:
        page = check_cloaking(url, min_delay=0).pages[0]
    if page.verdict not in right:
        outcome = page.verdict or f"error ({page.error})"
        print(f"{label} {site.__name__}: {outcome}. {site.__doc__}")
    return page.verdict


def main():
    cloaked = [judge(site, "cloaked", {"cloaked"}) for site in CLOAKED]
    honest = [judge(site, "honest", {"same", "dynamic"}) for site in HONEST]
    accused = honest.count("cloaked") + honest.count("blocked")
    print(f"Cloaked sites found: {cloaked.count('cloaked')} of {len(cloaked)}")
    print(f"Honest sites accused: {accused} of {len(honest)}")
    print(f"Honest sites left with an error: {honest.count(None)} of {len(honest)}")


if __name__ == "__main__":
    main()
