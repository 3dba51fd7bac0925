"""From a keystroke to the updated page, in Chromium: python -m benchmarks.web

The time runs from the input event to the first frame after the verdicts, the findings and the diff
have all been drawn. Files are taken from the corpus by size. The page of release 0.1.0 runs beside
this one, and each keystroke goes to one and then to the other. The targets are 200 ms for the
median file, and half the release's time for the file of 10 KB.
Then a small request is timed alone, and while the largest file is being linted several times over.
"""

import argparse
import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from string import ascii_lowercase
from subprocess import DEVNULL

import httpx2

from benchmarks.release import RELEASE, source_of
from tests.support.programs import ROOT, SHARED
from tests.support.servers import free_port, running
from tests.web.serving import b64, chromium

URLS = "/\n/search?q=shoes\n/admin/login\n/images/logo.png\n/fern/leaf"
HEAVY_REQUESTS = 4
TIME_NEXT_UPDATE = """() => {
  window.update = new Promise((done) => addEventListener("input", ({ timeStamp }) => {
    new MutationObserver((_, observer) => {
      if (document.querySelector("[aria-busy=true]")) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => done(performance.now() - timeStamp)));
    }).observe(document.body, { subtree: true, attributeFilter: ["aria-busy"] });
  }, { once: true, capture: true }));
}"""


def editing(browser, url, path):
    """A page with the file open, and the caret at the end of a new rule."""
    page = browser.new_page(viewport={"width": 1360, "height": 860})
    page.set_default_timeout(300_000)
    page.goto(url)
    page.wait_for_selector(".cell")
    page.set_input_files("#picker", path)
    page.get_by_role("heading", name=path.name).wait_for()
    page.fill("#urls", URLS)
    page.press("#text", "Control+End")
    page.evaluate(TIME_NEXT_UPDATE)
    page.keyboard.insert_text("\nUser-agent: *\nDisallow: /fern")
    page.evaluate("() => window.update")
    return page


def keystroke(page, key):
    page.evaluate(TIME_NEXT_UPDATE)
    page.keyboard.press(key)
    taken = page.evaluate("() => window.update")
    if page.locator(".notice.error").count():
        raise SystemExit(page.locator(".notice.error").first.text_content())
    return taken


def race(browser, urls, path, count):
    """Each server's milliseconds for `count` keystrokes. Each of them flips a URL's verdict."""
    pages = [editing(browser, url, path) for url in urls]
    keys = (key for letter in cycle(ascii_lowercase) for key in (letter, "Backspace"))
    times = [[keystroke(page, key) for page in pages] for key in islice(keys, count)]
    for page in pages:
        page.close()
    return list(zip(*times, strict=True))


@contextmanager
def serving(source):
    """The address of a server that runs the code in the folder `source`."""
    port, env = free_port(), {**os.environ, "PYTHONPATH": str(source)}
    command = [sys.executable, "-m", "crawlwise", "serve", "--no-open", "--port", port]
    with running(command, port, env=env, stdout=DEVNULL, stderr=DEVNULL):
        yield f"http://127.0.0.1:{port}/"


def lint_time(client, path):
    started = time.perf_counter()
    client.post("/api/lint", json={"robots": {"data": b64(path.read_bytes())}}).raise_for_status()
    return (time.perf_counter() - started) * 1000


def under_load(url, small, large):
    with httpx2.Client(base_url=url, timeout=300) as client, ThreadPoolExecutor() as threads:
        alone = statistics.median(lint_time(client, small) for _ in range(20))
        heavy = [threads.submit(lint_time, client, large) for _ in range(HEAVY_REQUESTS)]
        beside = []
        while not all(each.done() for each in heavy):
            beside.append(lint_time(client, small))
            time.sleep(0.2)
    median = statistics.median(beside)
    print(
        f"Linting {small.name}: {alone:.0f} ms alone; beside {HEAVY_REQUESTS} lints of "
        f"{large.name} (the last took {max(each.result() for each in heavy) / 1000:.1f} s), "
        f"{median:.0f} ms ({median / alone:.1f} times), at worst {max(beside):.0f} ms"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=SHARED / "corpus/robots")
    parser.add_argument("--keys", type=int, default=30, help="keystrokes for each file")
    parser.add_argument("--quick", action="store_true", help="leave out the largest file")
    options = parser.parse_args()
    files = sorted(options.folder.glob("*.txt"), key=lambda path: path.stat().st_size)
    if not files:
        parser.error(f"{options.folder} holds no .txt file")
    median = files[len(files) // 2]
    cases = [
        ("median", median, options.keys),
        ("90th percentile", files[len(files) * 9 // 10], options.keys),
    ]
    cases += [("largest", files[-1], 1)] * (not options.quick)
    with source_of(RELEASE) as old, serving(old) as old_url, serving(ROOT / "src") as url:
        with chromium() as browser:
            for title, path, count in cases:
                times, old_times = race(browser, [url, old_url], path, count)
                now, before = statistics.median(times), statistics.median(old_times)
                print(
                    f"{title} ({path.name}, {path.stat().st_size:,} bytes): {now:,.0f} ms an "
                    f"update, at worst {max(times):,.0f} ms; {now / before:.2f} of the release's "
                    f"{before:,.0f} ms"
                )
        if not options.quick:
            under_load(url, median, files[-1])


if __name__ == "__main__":
    main()
