"""RB1xx: User-agent lines that do not match the crawler that their author meant."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from crawlwise.analysis.lint.findings import Problem, Severity
from crawlwise.analysis.lint.linted_file import LintedFile, Scope, quoted
from crawlwise.analysis.lint.registry import lint_rule
from crawlwise.analysis.lint.typos import nearest_typo
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.crawler import Crawler
from crawlwise.robots.names import STAR, product_token
from crawlwise.robots.records import Key, Record

_CLOSED = "\nDisallow: /\n"
_GENERIC = re.compile(r"(?i)(?:web ?)?(?:bot|robot|spider|crawler|scraper)s?|all|any|everyone|ai|")
_PRODUCTS = {"bing": "Bingbot", "msn": "Bingbot", "chatgpt": "GPTBot", "claude": "ClaudeBot",
             "gemini": "Google-Extended", "facebook": "facebookexternalhit"}  # fmt: skip


@cache
def _tokens() -> dict[str, Crawler]:
    """Each token of the catalogue in lower case, with the crawler that lists it earliest."""
    found: dict[str, Crawler] = {}
    for depth in range(3):
        for crawler in catalogue.crawlers():
            for token in crawler.tokens[depth : depth + 1]:
                found.setdefault(token.lower(), crawler)
    return found


def _unknown_names(file: LintedFile) -> Iterator[Record]:
    return (
        record for record in file.fields(Key.USER_AGENT) if record.value.lower() not in _tokens()
    )


def _is_addressed(file: LintedFile, crawler: Crawler, line: int) -> bool:
    """Whether the crawler uses this line's group anyway, through any of the group's names."""
    rules = crawler.read(file.robots)
    own = {record.line for record in file.group_at[line].agents}
    return rules.token != STAR and not own.isdisjoint(rules.group_lines)


@lint_rule(
    "RB101",
    Severity.WARNING,
    "User-agent: Mozilla/5.0 (compatible; Googlebot/2.1)" + _CLOSED,
    Scope.MISTAKE,
)
def header_as_name(file: LintedFile) -> Iterator[Problem]:
    """A User-agent line contains a whole User-Agent header.

    Crawlers look only for their product token, which is a short name such as `Googlebot`. If the
    header starts with `Mozilla/5.0`, the group applies to none of them. If it starts with the
    token, only some crawlers find their name in it.
    """
    for record in _unknown_names(file):
        if re.match(r"(?i)mozilla/.* |\S+/\S+;? \(", record.value):
            token = product_token(record.value)
            meant = _tokens().get(token.lower())
            first = not record.value.lower().startswith("mozilla/")
            effect = "some crawlers do not find the name in it" if first else "it names no crawler"
            yield Problem(
                record.line,
                f"{quoted(record.value)} is a whole header, not a token: {effect}.",
                f"Write {meant.token}." if meant else "Write only the crawler's product token.",
                file.column(record),
                severity=Severity.INFO if first else None,
                crawlers=[meant.name] if meant else (),
                fix=file.with_values(record, token, safe=first) if meant else None,
            )


@lint_rule("RB102", Severity.WARNING, "User-agent: GPTBot, ClaudeBot" + _CLOSED, Scope.MISTAKE)
def several_names(file: LintedFile) -> Iterator[Problem]:
    """One User-agent line lists several crawlers.

    Most crawlers read only the first name, and some read none of the names. An erratum to RFC 9309
    proposes to allow lists, but it has not been accepted.
    """
    for record in _unknown_names(file):
        words = re.split(r"[\s,;|]+", record.value.strip(",;| "))
        known = [_tokens()[word.lower()] for word in words if word.lower() in _tokens()]
        listed = [name.strip() for name in record.value.split(",") if name.strip()]
        if len(known) > 1 or (len(listed) > 1 and not {"(", "["} & set(record.value)):
            yield Problem(
                record.line,
                f"{quoted(record.value)} lists several names, but only the first one can match.",
                "Put each name on its own User-agent line.",
                file.column(record),
                crawlers=[each.name for each in known],
                fix=file.with_values(record, *(listed if len(listed) > 1 else words)),
            )


@lint_rule("RB103", Severity.WARNING, "User-agent: Goglebot" + _CLOSED, Scope.MISTAKE)
def misspelt_name(file: LintedFile) -> Iterator[Problem]:
    """A name differs from a known crawler's name by one typo.

    That crawler does not use the group, and follows the `*` group instead.
    """
    for record in _unknown_names(file):
        name = record.value.lower().partition("/")[0]
        if name in _tokens() or name.rpartition("-")[0] in _tokens() or "*" in name:
            continue  # A name with a version, or a related crawler that is not in the catalogue.
        token = nearest_typo(name, (t for t in _tokens() if t[0] == name[:1]), edits=1)
        if token and not _is_addressed(file, meant := _tokens()[token], record.line):
            correct = next(each for each in meant.tokens if each.lower() == token)
            yield Problem(
                record.line,
                f"{quoted(record.value)} does not match {meant.name}.",
                f"Write {correct}.",
                file.column(record),
                crawlers=[meant.name],
                fix=file.with_values(record, correct),
            )


@lint_rule("RB104", Severity.WARNING, "User-agent: Yahoo" + _CLOSED, Scope.MISTAKE)
def guessed_name(file: LintedFile) -> Iterator[Problem]:
    """A name is a guess: a company, a pattern such as `*bot`, or a word such as `spider`.

    A name must match a crawler's whole token, and wildcards do not work in names. The token can be
    very different from the company's name. For example, Yahoo's crawler is called Slurp.
    """
    for record in _unknown_names(file):
        line, _, name = record
        meant = _by_brand().get(name.lower().strip("*! "))
        if meant and not _is_addressed(file, meant, line):
            message = (
                f"{quoted(name)} does not match {meant.name}, the crawler of {meant.operator}."
            )
            fix = file.with_values(record, meant.token or name)
            yield Problem(
                line,
                message,
                f"Write {meant.token}.",
                file.column(record),
                crawlers=[meant.name],
                fix=fix,
            )
        elif _GENERIC.fullmatch(name.strip("*")) or (name[0] == STAR and name[1] not in " \t"):
            message = (
                f"{quoted(name)} is not a pattern: it matches only a crawler with that exact name."
                if name
                else "An empty name matches no crawler, but in urllib it matches every crawler."
            )
            cure = (
                "Write * for all crawlers, or list each one by its token. "
                "Some tokens, such as Slurp, do not contain `bot`."
            )
            yield Problem(line, message, cure, file.column(record), crawlers=())


@cache
def _by_brand() -> dict[str, Crawler]:
    current = [each for each in catalogue.crawlers() if not each.retired]
    brands = {each.operator.lower(): each for each in reversed(catalogue.best_known_first(current))}
    return brands | {brand: catalogue.crawler(name) for brand, name in _PRODUCTS.items()}


@lint_rule("RB105", Severity.INFO, "User-agent: Scooter" + _CLOSED)
def retired_name(file: LintedFile) -> Iterator[Problem]:
    """A group names a crawler that no longer runs."""
    for record in file.fields(Key.USER_AGENT):
        crawler = _tokens().get(record.value.lower())
        if crawler and crawler.retired:
            successors = [
                c.name for c in file.readers if not c.retired and crawler.token in c.tokens
            ]
            hint = (
                f" {successors[0]} may follow the group if it has none of its own."
                if successors
                else ""
            )
            cure = f"Name {successors[0]} instead." if successors else "Delete the line."
            message = f"{crawler.name} is retired.{hint}"
            yield Problem(
                record.line,
                message,
                cure,
                file.column(record),
                crawlers=[crawler.name, *successors],
            )
