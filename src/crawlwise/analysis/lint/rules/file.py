"""RB00x: the file as a whole."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from crawlwise.analysis.check import notices
from crawlwise.analysis.lint.findings import Fix, Problem, Severity
from crawlwise.analysis.lint.linted_file import LintedFile, Scope
from crawlwise.analysis.lint.registry import lint_rule
from crawlwise.crawlers.crawler import Crawler
from crawlwise.robots.file import RobotsFile

_EXAMPLE = "User-agent: *\nDisallow: /cart\n"
_RECODE = Fix(safe=True, recodes=True)


def _notice(
    file: LintedFile, find: Callable[[RobotsFile, Sequence[Crawler]], notices.Notice | None]
) -> Iterator[tuple[str, list[str]]]:
    if found := find(file.robots, file.readers):
        yield found.message, [each.name for each in found.affected]


@lint_rule(
    "RB001",
    Severity.ERROR,
    "<!doctype html><html><body>Page not found</body></html>\n",
    Scope.MISREAD,
)
def not_plain_text(file: LintedFile) -> Iterator[Problem]:
    """The file is a web page or a document, not plain text.

    Many sites return their home page for every URL, including /robots.txt. Crawlers find no rules
    in it, so they treat the whole site as allowed.
    """
    for message, crawlers in _notice(file, notices.wrong_kind):
        cure = "Serve plain text at /robots.txt, or return status 404 if there are no rules."
        yield Problem(
            1, message, cure, crawlers=crawlers, explains=range(len(file.robots.lines) + 1)
        )


@lint_rule("RB002", Severity.ERROR, _EXAMPLE.encode("utf-16"))
def wide_encoding(file: LintedFile) -> Iterator[Problem]:
    """The file is saved as UTF-16 or UTF-32.

    Windows editors call this "Unicode". Google's parser and some others find no rules in such a
    file.
    """
    for message, crawlers in _notice(file, notices.wide_text):
        yield Problem(0, message, "Save it as UTF-8.", crawlers=crawlers, fix=_RECODE)


@lint_rule("RB003", Severity.INFO, _EXAMPLE.encode("utf-8-sig"))
def byte_order_mark(file: LintedFile) -> Iterator[Problem]:
    """The file starts with a UTF-8 byte order mark (BOM).

    Google skips this invisible mark. Some other crawlers read it as part of the first line, and so
    they miss the first group.
    """
    for message, crawlers in _notice(file, notices.byte_order_mark):
        yield Problem(0, message, "Save it as UTF-8 without a BOM.", crawlers=crawlers, fix=_RECODE)


@lint_rule("RB004", Severity.ERROR, _EXAMPLE + "# filler\n" * 60_000)
def too_large(file: LintedFile) -> Iterator[Problem]:
    """The file is larger than 500 KiB.

    Google ignores everything after the first 500 KiB. Yandex is reported to ignore the whole file.
    """
    for message, crawlers in _notice(file, notices.oversize):
        cure = "Block folders instead of single pages, or use wildcards."
        yield Problem(notices.last_line_read(file.robots), message, cure, crawlers=crawlers)
