"""Where the page's files come from: the command line, the example, and sites."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import httpx2

from crawlwise.errors import InputError
from crawlwise.net.http.connections import Connections
from crawlwise.net.http.guard import Guard, PrivateAddressError, Resolver, resolve
from crawlwise.robots.file import RobotsFile
from crawlwise.sources.files import STDIN
from crawlwise.sources.robots import (
    TIMEOUT,
    fetch_robots,
    load_robots,
    names_a_site,
    robots_url,
)
from crawlwise.web.documents import within_limit

EXAMPLE_URLS = ("/shop/sale", "/guide.pdf", "/drafts/plan")


def example() -> RobotsFile:
    return RobotsFile(files(__package__).joinpath("example.txt").read_bytes(), name="Example")


@dataclass(frozen=True, slots=True, kw_only=True)
class SiteLoader:
    """Fetches a site's robots.txt. Tests can replace `transport` and `resolver`."""

    allow_private: bool = False
    timeout: float = TIMEOUT
    transport: httpx2.BaseTransport | None = None
    resolver: Resolver = resolve

    def fetch(self, site: str) -> RobotsFile:
        if not site.strip():
            raise InputError("Give a site, such as example.com.")
        with self._transport() as transport:
            return fetch_robots(robots_url(site), timeout=self.timeout, transport=transport)

    def _transport(self) -> httpx2.BaseTransport:
        if self.allow_private:
            return self.transport or Connections()
        return _GuardWithHint(self.transport, resolver=self.resolver)


class _GuardWithHint(Guard):
    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            return super().handle_request(request)
        except PrivateAddressError as error:
            hint = "To fetch from your own network, start `serve` with --allow-private"
            raise PrivateAddressError(f"{error}. {hint}") from error


@dataclass(frozen=True, slots=True)
class Start:
    """The robots.txt that the page shows first."""

    robots: RobotsFile
    path: Path | None = None
    """Set if it came from a local file, which can be read again and saved."""

    @classmethod
    def of(cls, source: str, fetcher: SiteLoader) -> Start:
        robots = fetcher.fetch(source) if names_a_site(source) else load_robots(source)
        within_limit(robots)
        is_file = not robots.url and source != STDIN and Path(source).is_file()
        return cls(robots, Path(source).resolve() if is_file else None)

    def current(self) -> RobotsFile:
        """The file as it is now, since another program may have changed it."""
        if self.path is None:
            return self.robots
        try:
            return RobotsFile(load_robots(self.path).data, name=self.robots.name)
        except InputError as error:
            warning = f"{error} The page shows the file as it was when the server started."
            return RobotsFile(self.robots.data, name=self.robots.name, warnings=(warning,))
