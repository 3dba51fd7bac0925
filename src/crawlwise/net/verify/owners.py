"""Which crawler an address belongs to, whatever the request from it called itself."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from crawlwise.crawlers.crawler import Crawler, Purpose
from crawlwise.net.verify.ranges import Address, RangeList
from crawlwise.net.verify.reverse_dns import ReverseNames, is_under

_FOR_PEOPLE = re.compile("proxy|translat|turbo|cache")
_FOR_CRAWLING = re.compile("bot|crawl|spider|(?<!re)search")


@dataclass(frozen=True, slots=True)
class Owner:
    """The crawler whose address this is. `sure` is false if it may only be its operator's."""

    name: str
    how: str
    obtained: float | None
    sure: bool = True


def acts_for_people(crawler: Crawler) -> bool:
    return crawler.purpose is Purpose.USER_TRIGGERED


def owner_by_list(address: Address | None, lists: Iterable[tuple[str, RangeList]]) -> Owner | None:
    for name, published in lists:
        if address in published.addresses:
            return Owner(name, "in its published ranges", published.obtained)
    return None


def owner_by_name(answer: ReverseNames, crawlers: Sequence[Crawler]) -> Owner | None:
    for name in answer.confirmed:
        if _FOR_PEOPLE.search(name):
            return None
        for crawler in crawlers:
            domain = next((each for each in crawler.reverse_dns if is_under(name, each)), None)
            if domain and not acts_for_people(crawler):
                how = f"confirmed reverse name in {domain.strip('.')}"
                return Owner(crawler.name, how, answer.obtained, bool(_FOR_CRAWLING.search(name)))
    return None
