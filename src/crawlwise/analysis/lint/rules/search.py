"""RB306 and RB307: what is closed to search engines."""

from __future__ import annotations

import re
from collections.abc import Iterator

from crawlwise.analysis.check.access import Access, samples
from crawlwise.analysis.lint.findings import Problem, Severity
from crawlwise.analysis.lint.linted_file import LintedFile, quoted
from crawlwise.analysis.lint.registry import lint_rule
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.catalogue import named
from crawlwise.crawlers.crawler import Crawler, Purpose
from crawlwise.robots.names import STAR
from crawlwise.robots.rules import Rules
from crawlwise.text import grouped

_ALL = "User-agent: *\n"
_ASSET_WORDS = re.compile("css|js|assets|static|_next|wp-")
_ASSETS = (
    "/style.css", "/app.js", "/css/style.css", "/js/app.js", "/assets/style.css", "/assets/app.js",
    "/static/style.css", "/static/app.js", "/_next/static/app.js", "/wp-includes/js/app.js",
    "/wp-content/themes/site/style.css",
)  # fmt: skip


def _search_engines(file: LintedFile) -> dict[Rules, list[Crawler]]:
    engines = (c for c in file.readers if c.purpose is Purpose.SEARCH and not c.retired)
    alike = grouped(engines, lambda crawler: crawler.read(file.robots).matcher).values()
    return {some[0].read(file.robots): some for some in alike}


def _has_google_or_bing(crawlers: list[Crawler]) -> bool:
    return any(each.name in ("Googlebot", "Bingbot") for each in crawlers)


@lint_rule("RB306", Severity.WARNING, _ALL + "Disallow: /\n")
def closed_to_search(file: LintedFile) -> Iterator[Problem]:
    """The whole site is closed to search engines.

    This is right for a staging site, but very harmful if the same file is copied to the live site.
    It is only a note if Googlebot and Bingbot are allowed, and only the search engines that the
    file does not name are blocked.
    """
    closed = [
        crawler
        for rules, some in _search_engines(file).items()
        if samples(rules).access is Access.CLOSED
        for crawler in some
        if crawler.read(file.robots).token == STAR or _has_google_or_bing([crawler])
    ]
    line = closed and catalogue.best_known_first(closed)[0].read(file.robots).explain("/").line
    if line and line not in file.misread and not _is_explained_by_rb301(file, line):
        yield Problem(
            line,
            f"The whole site is closed to {named(closed)}, so its pages will drop out of search.",
            "Delete the rule unless that is what you want.",
            severity=None if _has_google_or_bing(closed) else Severity.INFO,
            crawlers=[each.name for each in closed],
            url="/",
        )


def _is_explained_by_rb301(file: LintedFile, line: int) -> bool:
    """Whether RB301 has already explained why this rule applies to too many crawlers."""
    group = file.group_at.get(line)
    return group is not None and any(
        r.line in file.mistakes for r in group.others if r.line < group.agents[-1].line
    )


@lint_rule("RB307", Severity.WARNING, _ALL + "Disallow: /*.css$\n")
def assets_closed(file: LintedFile) -> Iterator[Problem]:
    """Styles or scripts are blocked, so search engines cannot see pages as people do.

    This rule tests only the usual locations of such files. To find the blocked files on your own
    site, run `crawlwise crawl --as Googlebot`.
    """
    google = catalogue.crawler("Googlebot").read(file.robots)
    for url in _ASSETS:
        rule = google.explain(url).rule
        if rule and not rule.allow and _ASSET_WORDS.search(rule.pattern):
            blocked = [
                c
                for rules, some in _search_engines(file).items()
                if not rules.allows(url)
                for c in some
            ]
            yield Problem(
                rule.line,
                f"{quoted(rule.text)} blocks files such as {url} for {named(blocked, 2)}, so pages "
                "that need them will not render correctly in search.",
                "Allow the styles and scripts that public pages load.",
                crawlers=[each.name for each in blocked],
                url=url,
            )
