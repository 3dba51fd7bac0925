"""Which range lists speak for which crawler: those a user gave, or else those published."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from crawlwise.crawlers.crawler import Crawler
from crawlwise.net.verify.disk_cache import Published, published_list
from crawlwise.net.verify.ranges import RangeList
from crawlwise.text import listing

_THREADS = 32


class CrawlerLists:
    def __init__(
        self, given: Iterable[tuple[str, RangeList]], crawlers: Iterable[Crawler], *, download: bool
    ) -> None:
        self.given = list(given)
        self._urls = {crawler.name.lower(): tuple(crawler.range_urls) for crawler in crawlers}
        self._given: dict[Hashable, list[RangeList]] = {}
        for name, each in self.given:
            self._given.setdefault(self._key(name), []).append(each)
        self._download = download
        self._published: dict[str, Published] = {}

    def urls(self, name: str) -> tuple[str, ...]:
        return self._urls.get(name.lower(), ())

    def obtain(self, names: Iterable[str]) -> None:
        """Get the published lists of `names`, all at once. The other methods need this first."""
        urls = sorted({url for n in names for url in self._needed(n)} - self._published.keys())
        with ThreadPoolExecutor(_THREADS) as pool:
            lists = pool.map(partial(published_list, download=self._download), urls)
            self._published.update(zip(urls, lists, strict=True))

    def of(self, name: str) -> list[RangeList]:
        given = self._given.get(self._key(name))
        return given or [each for url in self.urls(name) if (each := self._published[url].copy)]

    def against(self, name: str) -> list[tuple[str, list[float | None]]]:
        """The case against an address that is in none of its lists: each reason, with its dates."""
        lists = self.of(name)
        if not self._needed(name):
            return [(f"it is not in {each.source}", [each.obtained]) for each in lists]
        # Of several published lists, the missing one may be the one that holds the address.
        if len(lists) < len(self.urls(name)):
            return []
        sources = listing([each.source for each in lists])
        return [(f"it is not in {sources}", [each.obtained for each in lists])]

    def shortcomings(self, names: Iterable[str]) -> list[str]:
        lacking: dict[str, dict[str, None]] = {}
        for name in names:
            for kept, why in (self._published[url] for url in self._needed(name)):
                if why:
                    what = "Only an older copy of the" if kept else "No"
                    lacking.setdefault(f"{what} address list ({why})", {})[name] = None
        return [f"{what} for {listing(list(whose), 6)}." for what, whose in lacking.items()]

    def _key(self, name: str) -> Hashable:
        """A list given for one crawler serves all for which its operator publishes the same."""
        return self.urls(name) or name.lower()

    def _needed(self, name: str) -> tuple[str, ...]:
        return () if self._key(name) in self._given else self.urls(name)
