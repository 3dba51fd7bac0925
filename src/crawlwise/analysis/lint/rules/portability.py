"""RB5xx: URLs on which readers disagree, by cause.

A disagreement is a warning only where it rests on tested or documented behaviour of a current
search or AI crawler.
"""

from __future__ import annotations

from collections.abc import Iterator

from crawlwise.analysis.lint.findings import Problem, Severity
from crawlwise.analysis.lint.linted_file import LintedFile
from crawlwise.analysis.lint.portability_fixes import (
    reordered,
    respelt,
    without_blanks,
    without_empty_rule,
)
from crawlwise.analysis.lint.portability_problems import (
    field_between,
    first_blank,
    is_needless,
    other_name,
    problems_of,
    readers_line,
    second_group,
)
from crawlwise.analysis.lint.registry import lint_rule
from crawlwise.analysis.portability import Cause

_ALL = "User-agent: *\n"
_SHOP = _ALL + "Disallow: /shop/\nAllow: /shop/sale\n"
_REWRITE = "`crawlwise rewrite` does this."


@lint_rule("RB501", Severity.INFO, _SHOP)
def allow_not_understood(file: LintedFile) -> Iterator[Problem]:
    """Readers that keep to the rules of 1994 have no Allow, and stay out of what it opens."""
    cure = "Nothing, unless those readers matter: then list what is closed with Disallow alone."
    return problems_of(file, Cause.ALLOW, "Allow came after 1994", cure)


@lint_rule("RB502", Severity.INFO, _ALL + "Disallow: /*.pdf$\n")
def wildcard_not_understood(file: LintedFile) -> Iterator[Problem]:
    """Some readers take `*` and `$` literally, so the rule does nothing for them.

    crawler-commons has wildcards but does not backtrack: `/*.php$` misses `/a.php/b.php`.
    """
    cure = "Use a plain prefix where one will do. A * at the end of a rule is never needed."
    return problems_of(file, Cause.WILDCARD, "Not all readers know * and $", cure)


@lint_rule("RB503", Severity.INFO, _SHOP)
def rule_order(file: LintedFile) -> Iterator[Problem]:
    """RFC 9309 takes the longest matching rule, and older readers the first.

    They agree if each rule stands above the shorter ones that it overrides. Yandex takes the
    longest but does not count `*` and `$`, which no order mends.
    """
    cure = "Put each rule above the shorter ones that it overrides."
    return problems_of(file, Cause.ORDER, "Readers rank rules differently", cure, mend=reordered)


@lint_rule("RB504", Severity.INFO, _ALL + "Disallow: /tmp\n\nDisallow: /cart\n")
def blank_line_in_group(file: LintedFile) -> Iterator[Problem]:
    """A blank line stands inside a group. For older readers it ends the group."""
    cure = "Delete the blank lines inside the group, or start them with #."
    return problems_of(
        file,
        Cause.BLANK_LINE,
        "A blank line ends a group for some",
        cure,
        locate=first_blank,
        mend=without_blanks,
    )


@lint_rule("RB505", Severity.WARNING, _ALL + "Disallow: /tmp\n\n" + _ALL + "Disallow: /cart\n")
def repeated_group(file: LintedFile) -> Iterator[Problem]:
    """One crawler has several groups. RFC 9309 merges them; Mojeek and others read the first."""
    cure = f"Merge the groups; {_REWRITE}"
    return problems_of(
        file,
        Cause.REPEATED_GROUP,
        "Some read only the first group that fits",
        cure,
        locate=second_group,
    )


@lint_rule(
    "RB506",
    Severity.INFO,
    _ALL + "Sitemap: https://example.com/map.xml\nUser-agent: GPTBot\nDisallow: /\n",
)
def line_between_names(file: LintedFile) -> Iterator[Problem]:
    """A field stands between two User-agent lines.

    RFC 9309 and Google carry on with the same group. Bing and some libraries start a new one.
    Where the field is a Crawl-delay or a Content-Signal, RB301 reports it.
    """
    cure = "Move the field below the last User-agent line, or end the first group with a rule."
    return problems_of(
        file,
        Cause.LINE_BETWEEN_NAMES,
        "A field between names splits the group for some",
        cure,
        locate=field_between,
    )


@lint_rule("RB507", Severity.WARNING, _ALL + "Disallow: /%7Eann/\n")
def percent_encoding(file: LintedFile) -> Iterator[Problem]:
    """Readers differ on whether an escape such as `%7E` equals the character that it stands for.

    Google compares them as written. That is a warning for a space, which no URL holds, and for an
    escape that is never needed. Otherwise the site's own links probably match the rule.
    """
    cure = "Write a space as %20, and list both spellings of anything else."
    return problems_of(
        file,
        Cause.ENCODING,
        "Readers treat percent-encoding differently",
        cure,
        mend=respelt,
        may_warn=is_needless,
    )


@lint_rule("RB508", Severity.INFO, _ALL + "Disallow: /search?\n")
def query_in_rule(file: LintedFile) -> Iterator[Problem]:
    """A rule has a `?`. Wget matches paths without their query; urllib drops a trailing `?`."""
    cure = "Nothing, unless those readers matter: then block the path without its query."
    return problems_of(
        file,
        Cause.QUERY,
        "Some drop the query or a trailing ?",
        cure,
        locate=readers_line,
        may_warn=lambda _: False,
    )


@lint_rule("RB509", Severity.INFO, _ALL + "Disallow:\nDisallow: /cart\n")
def empty_rule(file: LintedFile) -> Iterator[Problem]:
    """An empty rule stands beside real ones.

    RFC 9309 ignores it. Yandex takes it for `Allow: /`, and first-match readers stop at it.
    """
    cure = "Delete the empty rule."
    return problems_of(
        file,
        Cause.EMPTY_RULE,
        "An empty rule allows everything for some",
        cure,
        locate=readers_line,
        mend=without_empty_rule,
    )


@lint_rule("RB510", Severity.WARNING, _ALL + "Allow: /docs/index.html\nDisallow: /docs/\n")
def index_page(file: LintedFile) -> Iterator[Problem]:
    """A rule for `index.html` also covers its folder's own address, for some readers.

    Google and Protego do this for Allow; crawler-commons for Disallow too.
    """
    cure = "Say what you mean for the folder with a rule such as `Allow: /docs/$`."
    return problems_of(
        file, Cause.INDEX_PAGE, "Some take index.html for its folder", cure, locate=readers_line
    )


@lint_rule("RB511", Severity.INFO, "User-agent: Python\nDisallow: /\n")
def name_matching(file: LintedFile) -> Iterator[Problem]:
    """Readers differ on whom a name addresses.

    Older ones match part of a name, some stumble on a version, and Google ends a name at its first
    digit or space.
    """
    cure = "Write bare tokens, and put a longer name's group above that of a name inside it."
    return problems_of(
        file,
        Cause.NAME,
        "Some match a name inside another, or only part of it",
        cure,
        locate=other_name,
        may_warn=lambda _: False,
    )


@lint_rule("RB512", Severity.INFO, "User-agent: *\rDisallow: /cart\r")
def line_syntax(file: LintedFile) -> Iterator[Problem]:
    """Readers cut a line differently.

    Wget needs LF line ends and a space before `#`. Google cuts a line at 16,663 bytes.
    """
    cure = "End lines with LF or CRLF, keep them short, and put a space before each comment."
    if file.misread:  # a misspelt field, which RB01x has reported, upsets all that follows
        return iter(())
    return problems_of(file, Cause.SYNTAX, "Some cut this line differently", cure)


@lint_rule(
    "RB513",
    Severity.INFO,
    "".join(f"User-agent: fern-{n}\n" for n in range(1001)) + "Disallow: /\n",
)
def undecided(file: LintedFile) -> Iterator[Problem]:
    """The search for disagreements stopped early, so there may be more than those reported.

    It tries 1,000 tokens and has a fixed budget, which rules with many wildcards can spend.
    """
    if not file.portability.complete:
        message = "Undecided: the file is too intricate to rule out further disagreements."
        yield Problem(0, message, "Use fewer names, or fewer wildcards in each rule.", crawlers=())
