"""RB3xx: files that are valid, but do not do what they seem to do."""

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
    """A group with no rule becomes part of the next group, and gets that group's rules.

    Only Allow and Disallow end a list of User-agent lines. A Crawl-delay, a Content-Signal or a
    blank line does not. Bing and some libraries do end the list at such a field, so crawlers also
    disagree about the file.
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
            unaffected = [c for c in readers if c.read(file.robots).allows(found.blocked)]
            if readers and readers == unaffected:
                continue  # Only RFC 9309 joins the groups here, and RB506 reports that.
            who = listing([record.value for record in names], 2)
            yield Problem(
                field.line,
                f"{field.key} does not end a group, so {quoted(who)} also gets the next group's "
                f"{quoted(f'Disallow: {blocking.value}')} (line {blocking.line}). "
                "Bing and some libraries read it differently.",
                "End the group with a rule. `Disallow:` with no path allows everything.",
                severity=None if found.access is Access.CLOSED else Severity.WARNING,
                crawlers=[c.name for c in readers if c not in unaffected]
                or [r.value for r in names],
                url=found.blocked,
                fix=Fix({field.line: [file.text(field.line), "Disallow:"]}),
                explains=lines + [r.line for r in group.others if r < group.agents[-1]],
            )


def _runs_without_rules(group: Group) -> Iterator[tuple[list[Record], Record]]:
    """Find names that have fields such as Crawl-delay, but no rule, before the next name.

    Each list of such names is yielded with the last of those fields.
    """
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

    Groups with the same name are merged, and Allow wins if two rules have the same length. This can
    open a closed site when a CDN adds its own rules before your file, as Cloudflare's managed
    robots.txt does.
    """
    for rules in file.rule_sets:
        winner = rules.explain("/page").rule
        whole = [r for r in rules.matcher.rules if r.pattern in ("/", "/*", "*") and not r.allow]
        if whole and winner and winner.allow and winner.pattern in ("/", "/*", "*"):
            yield Problem(
                winner.line,
                f"{quoted(winner.text)} cancels {quoted(whole[0].text)} on line {whole[0].line}: "
                "the site is open.",
                "Delete the rule that you do not want, or turn off the CDN's managed robots.txt.",
                url="/page",
                explains=[rule.line for rule in whole],
            )


@lint_rule(
    "RB303", Severity.WARNING, _ALL + "Disallow: /cart\n\nUser-agent: Googlebot\nDisallow: /tmp\n"
)
def group_does_not_inherit(file: LintedFile) -> Iterator[Problem]:
    """A named group is missing some rules of the `*` group.

    A crawler that finds a group with its own name ignores the `*` group completely. Nothing is
    reported if the named group explicitly allows everything, or if the `*` group blocks the whole
    site and the named crawlers are the exceptions.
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
            allowed = [
                c for c in crawlers if c.read(file.robots).allows(gap.url) and STAR in c.tokens
            ]
            if crawlers and not allowed:
                continue
            who = named(allowed) or quoted(rules.agent_lines[0].record.value)
            yield Problem(
                line,
                f"{who} can fetch {gap.url}. A named group does not inherit from the * group, "
                f"so this rule does not apply: {gap.before.why}.",
                "Copy the rules of the * group into this group, if they should apply here too.",
                severity=None if any(map(is_major, allowed)) else Severity.INFO,
                crawlers=[c.name for c in allowed] or None,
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

    This is a warning if the group blocks the whole site. Otherwise it is a note.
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
                verb = "can fetch" if witness.after.allowed else "will not fetch"
                yield Problem(
                    rules.group_lines[0],
                    f"{crawler.name} has no group, so it follows {owner.name}'s group "
                    f"and {verb} {witness.url}.",
                    f"Give {crawler.name} a group of its own if you do not want this.",
                    severity=None if samples(rules).access is Access.CLOSED else Severity.INFO,
                    crawlers=[crawler.name],
                    url=witness.url,
                )


@lint_rule("RB305", Severity.INFO, _ALL + "Disallow: /cart\n")
def ignores_star_group(file: LintedFile) -> Iterator[Problem]:
    """AdsBot-Google and a few others ignore the `*` group, and obey only groups that name them."""
    star = file.standard()
    allowed = [
        c for c in file.readers if STAR not in c.tokens and not c.read(file.robots).agent_lines
    ]
    if allowed and (url := samples(star).blocked):
        yield Problem(
            star.group_lines[0],
            f"{named(allowed, 2)} will ignore the * group, and can fetch {url}.",
            "To block them, name them in a group. Blocking AdsBot-Google can stop your ads.",
            crawlers=[each.name for each in allowed],
            url=url,
        )


@lint_rule("RB308", Severity.WARNING, "User-agent: FeedFetcher-Google\nDisallow: /\n")
def fetcher_ignores_rules(file: LintedFile) -> Iterator[Problem]:
    """A rule is meant for a fetcher that ignores robots.txt.

    Either its operator says so, or others have reported it. This is only a note if the fetcher
    ignores robots.txt just some of the time.
    """
    for crawler in catalogue.crawlers():
        rules = crawler.read(file.robots) if crawler.obeys in ("no", "sometimes") else None
        if rules and rules.token == crawler.token and (url := samples(rules).blocked):
            never = crawler.obeys == "no"
            yield Problem(
                rules.group_lines[0],
                f"{crawler.name} {'ignores' if never else 'does not always obey'} robots.txt "
                f"({crawler.fact('obeys').grade}), so this group may not stop it.",
                "Block it in your server or firewall. `crawlwise audit` writes the configuration.",
                severity=None if never else Severity.INFO,
                crawlers=[crawler.name],
                url=url,
            )
