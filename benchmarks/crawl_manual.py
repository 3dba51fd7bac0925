"""Pages for each second of CPU time on a real site: the Apache manual, from nginx on loopback.

    python -m benchmarks.crawl_manual [--rounds 5] [--against COMMIT]... [--no-peers] [--site NAME]

It needs Debian's apache2-doc. Each crawler runs as a whole command with no delay. Its CPU time is
that of its process and any children, start-up included. A page is a request in the log of nginx,
other than for robots.txt. The crawlers take turns, and a ratio is the median of the rounds' ratios.

The target is twice the rate of release 0.1.0. The benchmark fails if the records differ from those
of an older commit, or their order does, apart from times and from keys that were added since.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from contextlib import AbstractContextManager, ExitStack
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.release import RELEASE, source_of
from benchmarks.startup import cpu_of_children
from tests.adapters.scrapy.conftest import OFFLINE
from tests.support.programs import ROOT, program
from tests.support.servers import nginx

MANUAL = Path("/usr/share/doc/apache2-doc/manual")
# Every page links to its translations. robots.txt is the one limit that all the crawlers share.
SITES = {
    "English": r"User-agent: *\nAllow: /en/\nDisallow: /\n",
    "All languages": r"User-agent: *\nDisallow:\n",
}
OURS = "this tree"
SPIDER = """
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

class Manual(CrawlSpider):
    name = "manual"
    start_urls = ["{url}/en/"]
    rules = [Rule(LinkExtractor(allow="^{url}/"), "record", follow=True)]
    custom_settings = {"ROBOTSTXT_OBEY": True, "LOG_LEVEL": "ERROR", "TELNETCONSOLE_ENABLED": False}

    def record(self, response):
        yield {"url": response.url, "title": response.css("title::text").get()}
"""


class Command(NamedTuple):
    name: str
    words: list[str]
    env: dict[str, str]
    has_state: bool = False
    is_peer: bool = False


class Run(NamedTuple):
    pages: int
    seconds: float
    output: bytes

    @property
    def rate(self) -> float:
        return self.pages / self.seconds


def own_commands(name: str, source: Path, url: str) -> list[Command]:
    words = [sys.executable, "-m", "crawlwise", "crawl", f"{url}/en/"]
    words += ["--agent", "FernBot", "--min-delay", "0"]
    env = {"PYTHONPATH": str(source)}
    return [Command(name, words, env), Command(name, [*words, "--state", "crawl.db"], env, True)]


def peer_commands(folder: Path, url: str) -> list[Command]:
    spider = folder / "manual_spider.py"
    spider.write_text(SPIDER.replace("{url}", url))
    scrapy = [sys.executable, "-m", "scrapy", "runspider", str(spider), "-o", "-:jsonl"]
    wget = [program("wget"), "-q", "--no-proxy", "-r", "-l", "inf", "--follow-tags=a,area"]
    return [
        Command("Scrapy", scrapy, OFFLINE, is_peer=True),
        Command("Wget", [*wget, f"{url}/en/"], {}, is_peer=True),
    ]


def run(command: Command, folder: Path) -> Run:
    """Every Python crawler runs from compiled bytecode, as an installed package does."""
    log = folder / "access.log"
    log.write_text("")
    env = {**os.environ, **command.env, "PYTHONPYCACHEPREFIX": str(folder)}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    with TemporaryDirectory() as work:
        before = cpu_of_children()
        done = subprocess.run(command.words, env=env, cwd=work, capture_output=True, check=False)
        seconds = cpu_of_children() - before
    # Wget ends with 8 if any page was missing, and the manual has a few broken links.
    if done.returncode not in (0, 8):
        raise SystemExit(f"{command.name} failed: {done.stderr.decode()}")
    pages = sum("/robots.txt" not in line for line in log.read_text().splitlines())
    return Run(pages, seconds, done.stdout)


def check_records(ours: Run, older: Run, name: str) -> None:
    lines = zip_longest(ours.output.splitlines(), older.output.splitlines(), fillvalue=b"{}")
    for new, old in (map(json.loads, pair) for pair in lines):
        if not old or any(new.get(key) != old[key] for key in old if key != "time"):
            raise SystemExit(f"A record differs.\n{name}: {old}\n{OURS}: {new}")


def measure(commands: list[Command], rounds: int, folder: Path) -> None:
    runs: dict[tuple[str, bool], list[Run]] = {(each.name, each.has_state): [] for each in commands}
    for number in range(rounds + 1):
        for command in commands[:: -1 if number % 2 else 1]:
            result = run(command, folder)
            if number:  # The first round compiles the bytecode.
                runs[command.name, command.has_state].append(result)
    for command, theirs in zip(commands, runs.values(), strict=True):
        pairs = list(zip(runs[OURS, command.has_state], theirs, strict=True))
        if not command.is_peer:
            for ours, other in pairs:
                check_records(ours, other, command.name)
        ratios = [ours.rate / other.rate for ours, other in pairs]
        ratio = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(
            f"  {command.name + ' --state' * command.has_state:20}{theirs[0].pages:6,} pages"
            f"{statistics.median(each.seconds for each in theirs):7.2f} s"
            f"{statistics.median(each.rate for each in theirs):7,.0f}/s"
            + f"   our rate is {ratio} times that"
            * (command.name != OURS)
        )
    print("  The records are the same.", flush=True)


def serving(robots: str, folder: Path) -> AbstractContextManager[str]:
    return nginx(
        folder,
        f"root {MANUAL}; access_log {folder}/access.log; types {{ text/html html; }}"
        f'location = /robots.txt {{ return 200 "{robots}"; }}',
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--against", action="append", default=[], help="one more commit")
    parser.add_argument("--no-peers", action="store_true", help="leave out Scrapy and Wget")
    parser.add_argument("--site", choices=SITES, help="measure only this one")
    options = parser.parse_args()
    if not MANUAL.is_dir():
        parser.error(f"{MANUAL} is missing: install apache2-doc")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        sources = {OURS: ROOT / "src"}
        for commit in (RELEASE, *options.against):
            sources[commit] = stack.enter_context(source_of(commit))
        for site in [options.site] if options.site else SITES:
            print(site)
            with serving(SITES[site], folder) as url:
                commands = [each for side in sources.items() for each in own_commands(*side, url)]
                commands.sort(key=lambda command: command.has_state)
                commands += [] if options.no_peers else peer_commands(folder, url)
                measure(commands, options.rounds, folder)


if __name__ == "__main__":
    main()
