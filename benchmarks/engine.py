"""Parsing and matching, in turns with other engines: python -m benchmarks.engine

The peer fastrobots 0.3.0 has a wheel only for Python 3.12, and is left out if it is not installed.
Each figure is CPU time, the best of several rounds. Every engine starts from the file's bytes.
"""

import argparse
import random
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path
from statistics import geometric_mean

from protego import Protego

from benchmarks.corpus import rule_values, size_class, urls_for
from benchmarks.release import RELEASE, source_of
from crawlwise import parse
from tests.support.engines import engine, load
from tests.support.oracles import CORPUS
from tests.support.programs import ROOT

AGENT = "FernBot"
SIZES = ("small", "medium", "large")
PAGE = "<p>Ferns have <a href=/spores>spores</a>, and <em>no</em> seeds.</p>" * 100
ROWS = (
    ("checks", "kernel", "fastrobots", (1.5, 1.5, 1.5)),
    ("checks", "kernel", "Protego", None),
    ("checks", "pure", "release", (1, 1, 1)),
    ("checks", "pure", "Protego", None),
    ("first", "kernel", "Protego", (1.5, 4, 10)),
    ("first", "pure", "Protego", (1, 1.5, 2.5)),
    ("first", "release", "Protego", None),
    ("first", "kernel", "fastrobots", None),
    ("first again", "kernel", "Protego", None),
    ("first again", "pure", "Protego", None),
)
"""What is measured, whose speed it is, as a multiple of whose, and the target for each size."""


def seconds(job):
    started = time.process_time()
    job()
    return time.process_time() - started


def best(job, rounds):
    return min(seconds(job) for _ in range(rounds))


def contenders(release):
    """For each engine, a function from a file's bytes to a function that checks a list of URLs."""

    def ours(parse):
        def start(data):
            rules = parse(data).rules_for(AGENT)
            return lambda urls: [rules.allows(url) for url in urls]

        return start

    def protego(data):
        parser = Protego.parse(data.decode("utf-8", "replace"))
        return lambda urls: [parser.can_fetch(url, AGENT) for url in urls]

    def fastrobots(data):
        agent = Robots.parse(data.decode("utf-8", "replace")).agent(AGENT)
        return lambda urls: [agent.allowed(url_path(url)) for url in urls]

    found = {name: ours(engine(name).parse) for name in ("kernel", "pure")}
    found |= {"release": ours(load(release).parse), "Protego": protego}
    with suppress(ImportError):
        from fastrobots import Robots, url_path

        found["fastrobots"] = fastrobots
    return found


def other_work():
    """A crawler reads pages between two files, which pushes an engine out of the CPU's caches."""
    HTMLParser().feed(PAGE)


def race(engines, data, urls, rounds):
    """The best seconds by (what, engine). No measurement reuses a parse or a URL."""
    times, first, rest = defaultdict(list), urls[:1], urls[1:]
    for _ in range(rounds):
        for name, start in engines.items():
            other_work()
            for what in ("first", "first again"):
                times[what, name].append(seconds(lambda start=start: start(data)(first)))
            check = start(data)
            check(first)
            times["checks", name].append(seconds(lambda check=check: check(rest)))
    return {key: min(values) for key, values in times.items()}


def against_peers(files, count, rounds):
    rng, results = random.Random(1), defaultdict(list)
    with source_of(RELEASE) as release:
        engines = contenders(release)
    for number, data in enumerate(files):
        # fastrobots does not finish on a rule with many wildcards.
        if all(value.count("*") <= 3 for value in rule_values(data)):
            # In every second file, the first URL is one that lies under a rule.
            urls = list(urls_for(data, count + 2, rng))[number % 2 :][: count + 1]
            results[size_class(data)].append(race(engines, data, urls, rounds))
    print(" " * 36, *(f"{len(results[size])} {size}".rjust(11) for size in SIZES))
    for what, one, other, targets in ROWS:
        if other in engines:
            ratios = [
                geometric_mean(each[what, other] / each[what, one] for each in results[size])
                for size in SIZES
            ]
            label = f"{what}: {one} / {other}"
            print(
                f"{label:36}",
                *(f"{each:11.2f}" for each in ratios),
                f"  target {targets}" * bool(targets),
            )


def worst_cases(largest, rounds):
    def first_check(data, url="/a"):
        return best(lambda: parse(data).rules_for(AGENT).allows(url), rounds)

    print(
        f"first 500 KiB of the largest: {first_check(largest[:512_000]) * 1e3:.0f} ms (target 100)"
    )
    stars = b"User-agent: *\nDisallow: /" + b"*a" * 50 + b"*b$"
    print(
        f"50 wildcards, a long URL: {first_check(stars, '/' + 'a' * 2000) * 1e3:.2f} ms (target 5)"
    )
    shapes = {
        "rules": lambda n: b"User-agent: *\n" + b"".join(b"Disallow: /*%d\n" % i for i in range(n)),
        "groups": lambda n: b"User-agent: FernBot\nAllow: /a\n" * n,
        "names": lambda n: b"User-agent: *\n" * n + b"Disallow: /a\n" * n,
        "one line": lambda n: b"User-agent: *\nDisallow: /" + b"%41*\xe9" * n,
        "noise": lambda n: random.Random(1).randbytes(20 * n),
    }
    growth = (
        f"{name} x{first_check(make(100_000)) / first_check(make(10_000)):.0f}"
        for name, make in shapes.items()
    )
    print("time for ten times the input:", ", ".join(growth))


def start_up(rounds):
    def wall(*command):
        def once():
            started = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            return time.perf_counter() - started

        return min(once() for _ in range(2 * rounds))

    bare = wall(sys.executable, "-c", "pass")
    for code in ("import crawlwise", "import crawlwise; crawlwise.parse('')"):
        print(
            f"{code}: {(wall(sys.executable, '-c', code) - bare) * 1000:.0f} ms over a bare Python"
        )
    check = wall(
        Path(sys.executable).with_name("crawlwise"),
        "check",
        ROOT / "examples/robots.txt",
        "/shop/cart",
    )
    print(f"crawlwise check, in all: {check:.2f} s (target 0.4)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1000, help="for each file")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    files = [path.read_bytes() for path in sorted(CORPUS.glob("*.txt"))]
    against_peers(files, options.urls, options.rounds)
    worst_cases(max(files, key=len), options.rounds)
    start_up(options.rounds)


if __name__ == "__main__":
    main()
