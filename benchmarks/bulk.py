"""Many URLs on many sites, against a plain loop in release 0.1.0: python -m benchmarks.bulk

Each job runs in a process of its own. Its time is CPU time, with its imports, and without making
the URLs and files. Its memory is how far the process's peak rises above what those take.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import time
import zlib
from collections import defaultdict

from benchmarks.corpus import urls_for
from benchmarks.release import RELEASE, source_of
from tests.support.programs import ROOT, SHARED

AGENT = "FernBot"
URLS_PER_SITE = 200


def job_of(count):
    """Sites that take the corpus's files in turn, no two the same, and their shuffled URLs."""
    rng, sites = random.Random(1), count // URLS_PER_SITE
    corpus = [path.read_bytes() for path in sorted((SHARED / "corpus/robots").glob("*.txt"))]
    samples = [list(urls_for(data, URLS_PER_SITE, rng)) for data in corpus]
    files = {
        f"https://www.site-{site}.example": corpus[site % len(corpus)] + b"\n# %d\n" % site
        for site in range(sites)
    }
    urls = list(range(count))
    rng.shuffle(urls)
    for place, number in enumerate(urls):  # So they lie in memory as if read from a file.
        page, site = divmod(number, sites)
        url = samples[site % len(corpus)][page]
        urls[place] = url.replace("www.example.com", f"www.site-{site}.example", 1)
    return files, urls


def plain_loop(files, urls):
    """The quickest loop that a user would write: it does not even call urlsplit."""
    from crawlwise import parse

    rules = {site: parse(data).rules_for(AGENT) for site, data in files.items()}
    return [rules[url[: url.find("/", 8)]].allows(url) for url in urls]


def index(files, urls):
    from crawlwise import RobotsIndex

    return RobotsIndex(files).allows_many(urls, AGENT)


def measure(job, count):
    files, urls = job_of(count)
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    answers = job(files, urls)
    spent = time.process_time() - started
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    print(json.dumps([spent, grown, zlib.crc32(bytes(answers))]))


def run(job, count, source=ROOT / "src", pure=""):
    code = f"from benchmarks.bulk import *; measure({job.__name__}, {count})"
    env = {**os.environ, "PYTHONPATH": str(source), "CRAWLWISE_PURE": pure}
    return json.loads(subprocess.check_output([sys.executable, "-c", code], env=env, cwd=ROOT))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    results = defaultdict(list)
    with source_of(RELEASE) as release:
        for _ in range(options.rounds):
            results["plain loop, release"].append(run(plain_loop, options.urls, release))
            results["index, kernel"].append(run(index, options.urls))
            results["index, pure Python"].append(run(index, options.urls, pure="1"))
    assert len({answers for runs in results.values() for _, _, answers in runs}) == 1
    best = {name: min(runs) for name, runs in results.items()}
    for name, (spent, grown, _) in best.items():
        share = spent / best["plain loop, release"][0]
        print(f"{name:20} {spent:6.2f} s, {share:.2f} of the loop (target 0.33), {grown:.0f} MiB")
    spent, grown, _ = run(index, 10 * options.urls)
    small = best["index, kernel"]
    print(
        f"ten times the URLs and sites: {spent:.1f} s (x{spent / small[0]:.1f}),"
        f" {grown:.0f} MiB (x{grown / small[1]:.1f})"
    )


if __name__ == "__main__":
    main()
