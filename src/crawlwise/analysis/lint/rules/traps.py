"""RB3xx: files that are well formed, but do not do what they seem to."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from crawlwise.analysis.check.access import Access, samples
from crawlwise.analysis.equivalence.compare import BUDGET, compare
from crawlwise.analysis.equivalence.overlaps import Budget
from crawlwise.analysis.lint.findings import Fix, Problem, Severity
from crawlwise.analysis.lint.linted_file import LintedFile, Scope, is_major, quoted
from crawlwise.analysis.lint.registry import lint_rule
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.catalogue import named
from crawlwise.robots.groups import Group
from crawlwise.robots.names import STAR
from crawlwise.robots.pacing import PER_CRAWLER
from crawlwise.robots.records import Key, Record
from crawlwise.robots.rules import Rules
from crawlwise.text import listing

_ALL = "User-agent: *\n"


@lint_rule(
    "RB301",
    Severity.ERROR,
    _ALL + "Crawl-delay: 5\n\nUser-agent: GPTBot\nDisallow: /\n",
    Scope.MISTAKE,
)
def group_runs_on(file: LintedFile) -> Iterator[Problem]:
    """A group with no rule runs on into the next one, and gets that one's rules.

    Only Allow and Disallow end a run of User-agent lines. A Crawl-delay, a Content-Signal or a
    blank line does not. Bing and some libraries do stop at such a field, so readers also disagree.
    """
    for group in file.groups:
        blocking = next((r for r in group.rules if r.key is Key.DISALLOW and r.value), None)
        for names, field in _runs_without_rules(group) if blocking else ():
            rules = file.standard(names[0].value or STAR)
            found = samples(rules)
            if blocking is None or found.blocked is None:
                continue
            lines = [record.line for record in names]
            readers = [c for c in file.readers if set(lines) & set(c.read(file.robots).group_lines)]
            spared = [c for c in readers if c.read(file.robots).allows(found.blocked)]
            if readers and readers == spared:
                continue  # only RFC 9309 runs on here, which RB506 notes
            who = listing([record.value for record in names], 2)
            yield Problem(
                field.line,
                f"{field.key} does not end a group, so {quoted(who)} also gets the next group's "
                f"{quoted(f'Disallow: {blocking.value}')} (line {blocking.line}). "
                "Bing and some libraries read it otherwise.",
                "End the group with a rule; `Disallow:` with no path allows everything.",
                severity=None if found.access is Access.CLOSED else Severity.WARNING,
                crawlers=[c.name for c in readers if c not in spared] or [r.value for r in names],
                url=found.blocked,
                fix=Fix({field.line: [file.text(field.line), "Disallow:"]}),
                explains=lines + [r.line for r in group.others if r < group.agents[-1]],
            )


def _runs_without_rules(group: Group) -> Iterator[tuple[list[Record], Record]]:
    """Each run of names that a field other than a rule closes, with the last such field."""
    names: list[Record] = []
    records = sorted([*group.agents, *(r for r in group.others if r.key in PER_CRAWLER)])
    for record, following in pairwise(records):
        if record.key is Key.USER_AGENT:
            names.append(record)
        elif following.key is Key.USER_AGENT:
            yield names, record
            names = []


@lint_rule("RB302", Severity.ERROR, _ALL + "Allow: /\n\n" + _ALL + "Disallow: /\n", Scope.MISTAKE)
def allow_cancels_disallow(file: LintedFile) -> Iterator[Problem]:
    """`Allow: /` cancels `Disallow: /` for the same crawler.

    Groups with one name are merged, and Allow wins a tie. A CDN that puts its own block before
    your file, as Cloudflare's managed robots.txt does, opens a closed site in this way.
    """
    for rules in file.rule_sets:
        winner = rules.explain("/page").rule
        whole = [r for r in rules.matcher.rules if r.pattern in ("/", "/*", "*") and not r.allow]
        if whole and winner and winner.allow and winner.pattern in ("/", "/*", "*"):
            yield Problem(
                winner.line,
                f"{quoted(winner.text)} cancels {quoted(whole[0].text)} on line {whole[0].line}: "
                "the site is open.",
                "Delete the one that you do not mean, or turn off the CDN's managed robots.txt.",
                url="/page",
                explains=[rule.line for rule in whole],
            )


@lint_rule(
    "RB303", Severity.WARNING, _ALL + "Disallow: /cart\n\nUser-agent: Googlebot\nDisallow: /tmp\n"
)
def group_does_not_inherit(file: LintedFile) -> Iterator[Problem]:
    """A named group lacks rules of the `*` group.

    A crawler that finds its name ignores `*` altogether. Nothing is reported where the group says
    outright that all is allowed, or where `*` is closed and the named are let in.
    """
    star, budget = file.standard(), Budget(BUDGET)
    if samples(star).access is not Access.PARTLY_CLOSED:
        return
    for rules in file.rule_sets:
        line = rules.group_lines[0] if rules.agent_lines else 0
        if (
            rules.token == STAR
            or line in file.explained
            or _opens_all(rules)
            or _shares(rules, star)
        ):
            continue
        gaps = compare(star, rules, budget=budget).witnesses
        if gap := next((w for w in gaps if w.after.allowed and w.after.rule is None), None):
            crawlers = [c for c in file.readers if c.name in file.readers_of(line)]
            free = [c for c in crawlers if c.read(file.robots).allows(gap.url) and STAR in c.tokens]
            if crawlers and not free:
                continue
            who = named(free) or quoted(rules.agent_lines[0].record.value)
            yield Problem(
                line,
                f"{who} may fetch {gap.url}: a named "
                f"group does not inherit from *, so {gap.before.why} does not apply.",
                "Repeat the rules of * in this group, if they are meant for it.",
                severity=None if any(map(is_major, free)) else Severity.INFO,
                crawlers=[c.name for c in free] or None,
                url=gap.url,
            )


def _opens_all(rules: Rules) -> bool:
    written = {(key, value) for _, group in rules.agent_lines for _, key, value in group.rules}
    return bool(written) and written <= {(Key.DISALLOW, ""), (Key.ALLOW, ""), (Key.ALLOW, "/")}


def _shares(rules: Rules, star: Rules) -> bool:
    return {g for _, g in star.agent_lines} <= {g for _, g in rules.agent_lines}


@lint_rule("RB304", Severity.WARNING, "User-agent: Googlebot\nDisallow: /\n")
def follows_another_group(file: LintedFile) -> Iterator[Problem]:
    """Applebot follows Googlebot's group when it has none of its own.

    This is a warning where the group closes the whole site, and a note otherwise.
    """
    for crawler in file.readers:
        rules = crawler.read(file.robots)
        owner = catalogue.find(rules.token or "")
        if (
            owner
            and not owner.retired
            and owner.operator != crawler.operator
            and rules.token != crawler.token
        ):
            star = file.robots.rules_for_chain((STAR,), crawler.dialect)
            for witness in compare(star, rules, limit=1).witnesses[:1]:
                verb = "may fetch" if witness.after.allowed else "stays out of"
                yield Problem(
                    rules.group_lines[0],
                    f"{crawler.name} has no group, so it follows {owner.name}'s "
                    f"and {verb} {witness.url}.",
                    f"Give {crawler.name} a group of its own if you mean otherwise.",
                    severity=None if samples(rules).access is Access.CLOSED else Severity.INFO,
                    crawlers=[crawler.name],
                    url=witness.url,
                )


@lint_rule("RB305", Severity.INFO, _ALL + "Disallow: /cart\n")
def ignores_star_group(file: LintedFile) -> Iterator[Problem]:
    """AdsBot-Google and a few others ignore the `*` group, and obey only their own name."""
    star = file.standard()
    free = [c for c in file.readers if STAR not in c.tokens and not c.read(file.robots).agent_lines]
    if free and (url := samples(star).blocked):
        yield Problem(
            star.group_lines[0],
            f"{named(free, 2)} ignore the * group, and may fetch {url}.",
            "Name them if they must stay out. Blocking AdsBot-Google can stop your adverts.",
            crawlers=[each.name for each in free],
            url=url,
        )


@lint_rule("RB308", Severity.WARNING, "User-agent: FeedFetcher-Google\nDisallow: /\n")
def fetcher_ignores_rules(file: LintedFile) -> Iterator[Problem]:
    """A rule is aimed at a fetcher that says, or is reported, to ignore robots.txt.

    It is a note where the fetcher only may ignore it.
    """
    for crawler in catalogue.crawlers():
        rules = crawler.read(file.robots) if crawler.obeys in ("no", "sometimes") else None
        if rules and rules.token == crawler.token and (url := samples(rules).blocked):
            never = crawler.obeys == "no"
            yield Problem(
                rules.group_lines[0],
                f"{crawler.name} {'ignores' if never else 'does not always obey'} robots.txt "
                f"({crawler.fact('obeys').grade}), so this group may not stop it.",
                "Refuse it at the server or the firewall; `crawlwise audit` writes the snippet.",
                severity=None if never else Severity.INFO,
                crawlers=[crawler.name],
                url=url,
            )
