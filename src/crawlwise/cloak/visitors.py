"""Who asks for the page, and the headers each one sends."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from crawlwise.crawlers.catalogue import Selection, select
from crawlwise.errors import InputError

if TYPE_CHECKING:
    from crawlwise.crawlers.crawler import Crawler

DEFAULT_CRAWLERS = ("Googlebot",)
SEARCH_ENGINE = "https://www.google.com/"

_NEWEST_CHROME = 156
_DESKTOPS = (
    ("Windows", "Windows NT 10.0; Win64; x64"),
    ("macOS", "Macintosh; Intel Mac OS X 10_15_7"),
    ("Linux", "X11; Linux x86_64"),
)
_PHONE = ("Android", "Linux; Android 10; K")
_BROWSER_ACCEPT = (
    "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,"
    "*/*;q=0.8,application/signed-exchange;v=b3;q=0.7"
)
_CRAWLER_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


@dataclass(frozen=True, slots=True, eq=False)
class Visitor:
    name: str
    device: str
    crawler: Crawler | None = None
    from_search: bool = False

    def headers(self, person: int = 0, language: str = "") -> dict[str, str]:
        """The request headers.

        Each `person` uses a different Chrome version, because some A/B tests choose the variant by
        user agent.
        """
        if self.crawler:
            return {"User-Agent": self.crawler.headers[self.device], "Accept": _CRAWLER_ACCEPT}
        mobile = self.device == "mobile"
        platform, system = _PHONE if mobile else _DESKTOPS[person % len(_DESKTOPS)]
        version = _NEWEST_CHROME - person % 10
        return {
            "User-Agent": f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) "
            f"Chrome/{version}.0.0.0 {'Mobile ' if mobile else ''}Safari/537.36",
            "Accept": _BROWSER_ACCEPT,
            "Accept-Language": language or "en-US,en;q=0.9",
            "Sec-CH-UA": f'"Chromium";v="{version}", "Google Chrome";v="{version}", '
            '"Not_A Brand";v="24"',
            "Sec-CH-UA-Mobile": "?1" if mobile else "?0",
            "Sec-CH-UA-Platform": f'"{platform}"',
            "Upgrade-Insecure-Requests": "1",
            "Sec-Fetch-Site": "cross-site" if self.from_search else "none",
            "Sec-Fetch-Mode": "navigate",
            "Sec-Fetch-User": "?1",
            "Sec-Fetch-Dest": "document",
            **({"Referer": SEARCH_ENGINE} if self.from_search else {}),
        }


class Pair(NamedTuple):
    """A crawler or a search visitor, and the plain browser on the same kind of device."""

    subject: Visitor
    browser: Visitor


def pairs_for(crawlers: Selection) -> list[Pair]:
    """Every comparison for these crawlers or purposes, in the order of the report."""
    devices = ("desktop", "mobile")
    browsers = {device: Visitor(f"browser ({device})", device) for device in devices}
    chosen = select(crawlers)
    subjects = [
        Visitor(f"{crawler.name} ({device})", device, crawler)
        for crawler in chosen
        for device in devices
        if device in crawler.headers
    ]
    if not subjects:
        asked = ", ".join(crawler.name for crawler in chosen) or "no crawler"
        raise InputError(
            f"The catalogue has no User-Agent header for {asked}, so there is nothing to send. "
            "`crawlwise crawlers` lists the others."
        )
    subjects += [Visitor(f"search visitor ({each})", each, from_search=True) for each in devices]
    return [Pair(subject, browsers[subject.device]) for subject in subjects]


def without_header(crawlers: Iterable[Crawler]) -> list[str]:
    """The chosen crawlers that have no User-Agent header in the catalogue."""
    return [crawler.name for crawler in crawlers if not crawler.headers]
