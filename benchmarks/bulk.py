"""Many URLs on many sites, against a plain loop in release 0.1.0: python -m benchmarks.bulk

Each job runs in a process of its own. Its time is CPU time, with its imports, and without making
the URLs and files. Its memory is how far the process's peak rises above what those take.
"""

import argparse
import json
import logging
import os
import random
import resource
import subprocess
import sys
import time
import zlib
from functools import partial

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
    logging.disable()  # The corpus has some HTML pages, about which the index warns.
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
    with source_of(RELEASE) as release:
        jobs = {
            "plain loop, release": partial(run, plain_loop, source=release),
            "index, kernel": partial(run, index),
            "index, pure Python": partial(run, index, pure="1"),
        }
        rounds = [[job(options.urls) for job in jobs.values()] for _ in range(options.rounds)]
        assert len({answers for each in rounds for _, _, answers in each}) == 1
        best = [min(runs) for runs in zip(*rounds, strict=True)]
        for (name, job), (spent, grown, _) in zip(jobs.items(), best, strict=True):
            more_spent, more_grown, _ = job(10 * options.urls)
            print(
                f"{name:20} {spent:5.2f} s ({spent / best[0][0]:.2f} of the loop), {grown:.0f} MiB;"
                f" ten times the job: x{more_spent / spent:.1f} the time, {more_grown:.0f} MiB",
                flush=True,
            )


if __name__ == "__main__":
    main()
