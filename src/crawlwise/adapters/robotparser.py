"""A replacement for the standard library's `RobotFileParser`, with RFC 9309 and a time-out.

from crawlwise.adapters.robotparser import RobotFileParser
"""

from __future__ import annotations

import time
from collections.abc import Iterable
from urllib.parse import urlsplit
from urllib.robotparser import RequestRate

from crawlwise.robots.file import RobotsFile, parse
from crawlwise.robots.names import product_token
from crawlwise.robots.rules import Rules
from crawlwise.robots.status import UNREACHABLE

__all__ = ["RequestRate", "RobotFileParser"]

_MAX_BYTES = 8 * 2**20


class RobotFileParser:
    """Like the standard library's class, it allows nothing until `read` or `parse` is called.

    Unlike that class, `read` treats 401 and 403 as "no rules", and does not raise when the site
    cannot be reached. In that case, as after a 5xx or a 429, nothing is allowed until the next
    `read`.
    """

    def __init__(
        self, url: str = "", *, timeout: float = 30.0, user_agent: str | None = None
    ) -> None:
        self.timeout = timeout
        self.user_agent = user_agent
        self.allow_all = False
        self.disallow_all = False
        self.last_checked: float = 0
        self._robots: RobotsFile | None = None
        self.set_url(url)

    def mtime(self) -> float:
        return self.last_checked

    def modified(self) -> None:
        self.last_checked = time.time()

    def set_url(self, url: str) -> None:
        self.url = url
        self.host, self.path = urlsplit(url)[1:3]

    def read(self) -> None:
        from crawlwise.net.http.fetch import USER_AGENT, Fault, fetch

        if self.url.startswith("file:"):
            from urllib.request import urlopen

            with urlopen(self.url) as file:
                return self._set_robots(parse(file.read(_MAX_BYTES)))
        agent = self.user_agent or USER_AGENT
        fetched = fetch(self.url, user_agent=agent, timeout=self.timeout, max_bytes=_MAX_BYTES)
        if fetched.fault is Fault.BAD_URL:
            raise ValueError(f"{self.url!r} is not an http(s) URL; pass one to set_url().")
        status = UNREACHABLE if fetched.status == 429 else fetched.status
        return self._set_robots(parse(fetched.body, status=status))

    def parse(self, lines: Iterable[str]) -> None:
        self._set_robots(parse("\n".join(line.rstrip("\r\n") for line in lines)))

    def can_fetch(self, useragent: str, url: str) -> bool:
        if self.disallow_all or self.allow_all:
            return not self.disallow_all
        return self._robots is not None and self._rules(useragent).allows(url)

    def crawl_delay(self, useragent: str) -> float | None:
        """A whole number of seconds is returned as an int, as in the standard library."""
        seconds = self._rules(useragent).crawl_delay
        return int(seconds) if seconds is not None and seconds.is_integer() else seconds

    def request_rate(self, useragent: str) -> RequestRate | None:
        rate = self._rules(useragent).request_rate
        return RequestRate(rate.requests, rate.seconds) if rate else None

    def site_maps(self) -> list[str] | None:
        return (self._robots.sitemaps or None) if self._robots else None

    def __str__(self) -> str:
        return "\n".join(self._robots.lines).strip() if self._robots else ""

    def _set_robots(self, robots: RobotsFile) -> None:
        self._robots = robots
        self.allow_all = 300 <= robots.status < 500
        self.disallow_all = not 200 <= robots.status < 500
        self.modified()

    def _rules(self, useragent: str) -> Rules:
        robots = self._robots or parse(b"")
        is_named_in_file = useragent.strip().lower() in robots.names()
        return robots.rules_for(
            useragent if is_named_in_file and "/" not in useragent else product_token(useragent)
        )
