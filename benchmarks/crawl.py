"""Do the time and memory of a crawl, and of reading --urls, grow no faster than the job?

Each job runs in a process of its own, at one size and at ten times that. The site is synthetic,
on loopback, and crawled with no delay. Times are that process's CPU time, without its imports.

    python -m benchmarks.crawl [--pages 2000] [--urls 100000]
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from crawlwise.crawl.job import Crawl
from crawlwise.sources.url_list import read_urls
from tests.support.servers import Site

MENU = "".join(f'<li><a class="menu" href="/{page}">Section {page}</a></li>' for page in range(30))
TEXT = "<p>Ferns reproduce by <em>spores</em>, and have neither seeds nor flowers.</p>" * 100
# What comes before the URLs, each URL, and what comes after.
FILES = {
    "list": ("", "https://example.com/page/{0}\n", ""),
    "export": ("Title;Address\n", "Page {0};https://example.com/page/{0}\n", ""),
    "sitemap": ("<urlset>", "<url><loc>https://example.com/page/{0}</loc></url>\n", "</urlset>"),
}


def crawl(url, folder):
    return sum(1 for _ in Crawl([url], "FernBot", min_delay=0, max_pages=10**9, state=folder / "s"))


def read(path):
    return len(read_urls(path).urls)


def measured(job, *arguments):
    started = time.process_time()
    count = job(*arguments)
    seconds = time.process_time() - started
    return count, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def apart(job, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as pool:
        return pool.submit(measured, job, *arguments).result()


def measure_crawl(size, folder):
    def page(request):
        first = int(request.path[1:]) * 10 + 1
        children = range(first, min(first + 10, size))
        return MENU + TEXT + "".join(f'<a href="/{child}">More</a>' for child in children)

    with Site({"/robots.txt": "User-agent: *\nDisallow: /private", "*": page}) as site:
        return apart(crawl, f"{site.url}/0", folder)


def measure_file(kind, size, folder):
    head, line, tail = FILES[kind]
    with (folder / kind).open("w") as file:
        file.write(head)
        file.writelines(map(line.format, range(size)))
        file.write(tail)
    return apart(read, folder / kind)


def compare(name, size, measure):
    results = []
    for each in (size, size * 10):
        with tempfile.TemporaryDirectory() as folder:
            count, seconds, peak = measure(each, Path(folder))
        assert count == each, f"{name} gave {count} of {each}"
        results.append((seconds, peak))
        print(f"{name:8} {each:>10,} {seconds:8.2f} s {each / seconds:>10,.0f}/s {peak:6.0f} MiB")
    (time_before, peak_before), (time_after, peak_after) = results
    print(f"{'':8} time x{time_after / time_before:.1f}, memory x{peak_after / peak_before:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pages", type=int, default=2_000, help="at least 30")
    parser.add_argument("--urls", type=int, default=100_000)
    options = parser.parse_args()
    compare("crawl", options.pages, measure_crawl)
    for kind in FILES:
        compare(kind, options.urls, lambda *job, kind=kind: measure_file(kind, *job))


if __name__ == "__main__":
    main()
