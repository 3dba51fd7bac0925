"""The probe's tests: their pages, their rules, and the order of the links to them.

A planted probe stores only its folder and the ending of its pages. So a change to a name, a rule or
the order of the links needs a new `record.VERSION`.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase
from typing import NamedTuple

FOLDER_PREFIX = "/crawlwise-probe-"
NAME_PATTERN = "[a-z0-9]{1,20}"
"""What may follow `FOLDER_PREFIX` in the folder's name."""
ENDINGS = (".html", ".htm")
"""The endings that pages can have. The second is for a site that disallows the first."""
COPIES = 5
"""How many pages each test has. One missing fetch may be an accident, but five are not."""
_NAME_LENGTH = 19


class Test(NamedTuple):
    """Some rules, and the pages that they open or close, depending on how a crawler reads them.

    In `page` and `rules`, `{n}` is the number of a page, `{ending}` is its ending, and `{folder}`
    is the probe's folder with the test's own letter.
    """

    name: str
    topic: str
    page: str
    rules: tuple[str, ...]
    about: str
    """What the rules say about the pages, to follow the words "pages that"."""


CLOSED = Test(
    "closed", "obeys", "closed-{n}{ending}", ("Disallow: {folder}closed-",),
    "a plain Disallow closes",
)  # fmt: skip
TESTS = (
    CLOSED,
    Test(
        "allow", "allow", "allow-page-{n}{ending}",
        ("Allow: {folder}allow-page-", "Disallow: {folder}allow-"),
        "an earlier and longer Allow opens",
    ),
    Test(
        "star", "wildcards", "star-{n}-page{ending}", ("Disallow: {folder}star-*-page",),
        "a Disallow with * closes",
    ),
    Test(
        "end", "wildcards", "end-{n}{ending}", ("Disallow: {folder}end-*{ending}$",),
        "a Disallow with * and $ closes",
    ),
    Test(
        "later", "precedence", "later-page-{n}{ending}",
        ("Disallow: {folder}later-", "Allow: {folder}later-page-"),
        "have a longer Allow below a Disallow",
    ),
    Test(
        "first", "precedence", "first-page-{n}{ending}",
        ("Allow: {folder}first-", "Disallow: {folder}first-page-"),
        "have a longer Disallow below an Allow",
    ),
    Test(
        "tie", "precedence", "tie-{n}{ending}", ("Disallow: {folder}tie-", "Allow: {folder}tie-"),
        "have an equal Allow below a Disallow",
    ),
    Test(
        "marks", "precedence", "marks-page-{n}{ending}",
        ("Disallow: {folder}marks-page", "Allow: {folder}marks-*p*g*e"),
        "have an Allow that is longer only if each * counts",
    ),
    Test(
        "text", "precedence", "text-page-{n}{ending}",
        ("Disallow: {folder}text-page", "Allow: {folder}text-*-"),
        "have a shorter Allow whose * matches more text",
    ),
    # The escapes are in the rules and not in the links, because clients respell a link.
    Test(
        "letter", "encoding", "letter-{n}{ending}", ("Disallow: {folder}l%65tter-",),
        "a Disallow closes if %65 is e",
    ),
    Test(
        "equals", "encoding", "equals={n}{ending}", ("Disallow: {folder}equals%3D",),
        "a Disallow closes if %3D is =",
    ),
    Test(
        "typo", "leniency", "typo-{n}{ending}", ("Disalow: {folder}typo-",),
        "a misspelt Disallow closes",
    ),
    Test(
        "folder", "leniency", "folder-{n}/",
        ("Allow: {folder}folder-{n}/index.html", "Disallow: {folder}folder-"),
        "are folders with an allowed index.html",
    ),
)  # fmt: skip
TOPICS = tuple(dict.fromkeys(test.topic for test in TESTS if test is not CLOSED))


class Link(NamedTuple):
    path: str
    test: Test | None = None
    """None for an open control."""


@dataclass(frozen=True)
class Layout:
    folder: str
    """The folder's path, with a slash at both ends. It is also the path of the start page."""
    ending: str = ENDINGS[0]

    @cached_property
    def links(self) -> tuple[Link, ...]:
        """The start page's links, in order. Each test page has an open control on both sides."""
        links = []
        for number in range(1, COPIES + 1):
            links.append(Link(self._filled("{folder}visit-{n}{ending}", None, number)))
            for test in TESTS:
                links.append(Link(self._filled("{folder}" + test.page, test, number), test))
                links.append(Link(self._filled(_control_after(test), test, number)))
        return tuple(links)

    @cached_property
    def paths(self) -> frozenset[str]:
        """The paths of the start page and of all its links."""
        return frozenset((self.folder, *(link.path for link in self.links)))

    def pages_of(self, test: Test) -> list[str]:
        return [link.path for link in self.links if link.test is test]

    def rules(self, tests: Iterable[Test] = TESTS) -> list[str]:
        """The lines for robots.txt."""
        lines = (
            line
            for test in tests
            for alike in zip(
                *(self.rules_at(test, page) for page in self.pages_of(test)), strict=True
            )
            for line in alike
        )
        return list(dict.fromkeys(lines))

    def rules_at(self, test: Test, page: str) -> tuple[str, ...]:
        """The test's lines that are about one of its pages."""
        number = self.pages_of(test).index(page) + 1
        return tuple(
            self._filled(each, test, number, "{folder}" + test.page) for each in test.rules
        )

    def _filled(self, text: str, test: Test | None, number: int, page: str = "") -> str:
        """`text` with its names filled in. `page` is the page that it is about, if it is a rule.

        A crawler may sort its links by name or by length, and then stop early. So each test has a
        letter that keeps its pages between their controls, and zeros make all paths equally long.
        """
        letter = ascii_lowercase[TESTS.index(test) + 1 if test else 0]
        names = {"folder": f"{self.folder}{letter}-", "ending": self.ending}
        rest = len((page or text).format(**names, n="")) - len(self.folder)
        return text.format(**names, n=f"{number:0{_NAME_LENGTH - rest}}")


def _control_after(test: Test) -> str:
    """A crawler may avoid some kinds of URL, so a control has the form of the page before it."""
    joint = "=" if "=" in test.page else "-"
    ending = "/" if test.page.endswith("/") else "{ending}"
    return f"{{folder}}visit{joint}{{n}}{ending}"


def file_of(path: str) -> str:
    """The path of the file with which a web server answers `path`."""
    return f"{path}index.html" if path.endswith("/") else path
