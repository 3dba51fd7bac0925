"""What the tests of politeness share: a clock, a site, and the judge of a log."""

import asyncio
from itertools import pairwise

from crawlwise.net.policy import Clock


class FakeClock(Clock):
    """Sleeping moves it on at once."""

    def __init__(self):
        self.time = 1000.0

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += seconds

    async def asleep(self, seconds):
        self.time += seconds
        await asyncio.sleep(0)


def shop(delay):
    """Routes with a closed folder, a redirect into it, and a harmless redirect."""
    return {
        "/robots.txt": f"User-agent: FernBot\nDisallow: /private\nCrawl-delay: {delay}\n",
        "/trap": (302, "", {"Location": "/private/by-redirect"}),
        "/moved": (301, "", {"Location": "/page/new"}),
        "*": "page",
    }


def gaps(times):
    return [later - earlier for earlier, later in pairwise(sorted(times))]


def assert_polite(server, delay, requests):
    """By the server's log. `requests` does not count the one for robots.txt."""
    assert server.paths[0] == "/robots.txt"
    assert server.paths.count("/robots.txt") == 1
    assert not [path for path in server.paths if path.startswith("/private")]
    assert len(server.log) == requests + 1
    assert min(gaps(hit.time for hit in server.log)) >= 0.95 * delay
    assert {hit.headers["User-Agent"].partition("/")[0] for hit in server.log} == {"FernBot"}
