"""The Scrapy add-on, and a queue that stops slow hosts from delaying the others."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.pqueues import DownloaderAwarePriorityQueue, DownloaderInterface
from scrapy.settings import Settings
from scrapy.utils.httpobj import urlparse_cached

from crawlwise.adapters.scrapy.middleware import PoliteMiddleware, seconds

_AFTER_THE_CACHE = 950


class Addon:
    """Replaces Scrapy's robots.txt middleware. Limits that the project sets take priority."""

    def update_settings(self, settings: Settings) -> None:
        middlewares = "DOWNLOADER_MIDDLEWARES"
        settings.set_in_component_priority_dict(middlewares, RobotsTxtMiddleware, None)
        settings.setdefault_in_component_priority_dict(
            middlewares, PoliteMiddleware, _AFTER_THE_CACHE
        )
        settings.set("SCHEDULER_PRIORITY_QUEUE", PoliteQueue, "addon")
        # Scrapy counts a request that waits for its turn as a download.
        settings.set("CONCURRENT_REQUESTS", 256, "addon")
        if seconds(settings, "CRAWLWISE_MIN_DELAY") != 0:
            settings.set("CONCURRENT_REQUESTS_PER_DOMAIN", 2, "addon")


class PoliteQueue(DownloaderAwarePriorityQueue):
    """Holds back a host's requests while it has CONCURRENT_REQUESTS_PER_DOMAIN in the downloader.

    Requests that only wait for their turn count too. Scrapy's own queue would let one slow host
    fill all of CONCURRENT_REQUESTS.
    """

    def __init__(self, crawler: Crawler, *arguments: Any, **options: Any) -> None:
        super().__init__(crawler, *arguments, **options)
        self._downloader_interface = _HostsWithRoom(crawler)


class _HostsWithRoom(DownloaderInterface):
    def stats(self, possible_slots: Iterable[str]) -> list[tuple[int, str]]:
        active = Counter(map(self.get_slot_key, self.downloader.active))
        limit = self.downloader.domain_concurrency
        return [(active[host], host) for host in possible_slots if active[host] < limit]

    def get_slot_key(self, request: Request) -> str:
        return urlparse_cached(request).netloc.rpartition("@")[2].lower()
