"""Lets Scrapy's own robots.txt middleware use the Crawlwise parser."""

from __future__ import annotations

from typing import Self

from scrapy import robotstxt
from scrapy.crawler import Crawler
from scrapy.utils.python import to_unicode

from crawlwise.robots.file import parse
from crawlwise.robots.names import product_token
from crawlwise.robots.rules import Rules


class RobotParser(robotstxt.RobotParser):
    """For ROBOTSTXT_PARSER. Scrapy gives a parser no HTTP status, and applies no Crawl-delay."""

    def __init__(self, robotstxt_body: bytes) -> None:
        self._robots = parse(robotstxt_body)

    @classmethod
    def from_crawler(cls, crawler: Crawler, robotstxt_body: bytes) -> Self:
        return cls(robotstxt_body)

    def allowed(self, url: str | bytes, user_agent: str | bytes) -> bool:
        return self._rules(user_agent).allows(to_unicode(url, errors="surrogateescape"))

    def crawl_delay(self, user_agent: str | bytes) -> float | None:
        return self._rules(user_agent).crawl_delay

    def _rules(self, user_agent: str | bytes) -> Rules:
        return self._robots.rules_for(product_token(to_unicode(user_agent, errors="replace")))
