import pytest

import crawlwise
from crawlwise.analysis.lint import all_rules, fix
from crawlwise.analysis.lint.safety import is_safe
from crawlwise.robots.dialects import DIALECTS
from tests.support.generated import generated_files, probes

ALL = "User-agent: *\n"


def findings(text, **options):
    return crawlwise.lint(crawlwise.parse(text), **options)


def grave(text):
    return [each.name for each in findings(text) if each.severity != "info"]


def only(text, name):
    (finding,) = findings(text, select=[name])
    return finding


@pytest.mark.parametrize("rule", all_rules(), ids=lambda rule: rule.name)
def test_each_rule_finds_its_example_and_its_fix_mends_it(rule):
    finding = only(rule.example, rule.code)
    assert finding.severity == rule.severity and finding.message and finding.cure
    assert set(grave(rule.example)) <= {rule.name, "closed-to-search"}
    if finding.fixable:
        fixed = fix(
            crawlwise.parse(rule.example), unsafe=finding.fixable == "unsafe", select=[rule.code]
        )
        assert fixed.applied and not fixed.findings


@pytest.mark.parametrize(
    "text",
    [
        "",
        ALL + "Disallow:\n",
        ALL + "Allow: /\n",
        ALL
        + "Disallow: /wp-admin/\nAllow: /wp-admin/admin-ajax.php\n\nSitemap: https://a.example/s",
        ALL + "Crawl-delay: 10\nDisallow: /*?sort=\nDisallow: /*.pdf$\nDisallow: /?q=user/login/\n",
        ALL + "Disallow: /cart\n\nUser-agent: Mediapartners-Google\nDisallow:\n",
        ALL + "Disallow: /cart\n\nUser-agent: GPTBot\nUser-agent: MJ12bot\nDisallow: /\n",
        ALL + "Disallow: /a%3Ab\nDisallow: /*%2b*\nDisallow: /*.json\nDisallow: /$metadata\n",
        ALL + "Content-Signal: search=yes\nContent-Usage: train-ai=n\nAllow: /\nClean-param: ref\n"
        "License: https://example.com/l.xml\nHost: example.com\n",
        "User-agent: Baiduspider\nUser-agent: Sogou web spider\nUser-agent: SemrushBot-SA\n"
        "User-agent: Pingbot\nUser-agent: Yahoo! Slurp\nUser-agent: Yandex\nDisallow: /\n",
    ],
)
def test_ordinary_files_draw_no_warning(text):
    assert grave(text) == []


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        ("User-agent: *bot\nDisallow: /", "guessed-name"),
        ("User-agent: spider\nDisallow: /", "guessed-name"),
        ("User-agent: Google-bot\nDisallow: /a", "misspelt-name"),
        ("User-agent: GTPBot\nDisallow: /", "misspelt-name"),
        ("User-agent: GPTBot CCBot\nDisallow: /", "several-names"),
        ("Useragent: *\nDisallow: /a", "misspelt-key"),
        ("User-agent *\nDisallow: /a", "missing-colon"),
        (ALL + "Dissalow: /a", "misspelt-key"),
        (ALL + "Disallow:\xa0/a", "stray-character"),
        (ALL + "Disallow: /a\u200b", "stray-character"),
        (ALL + "DisallowAITraining: /", "unknown-line"),
        (ALL + "Disallow: /a, /b", "several-paths"),
        (ALL + "Disallow: ^/a/.*\\.pdf", "regex-syntax"),
        (ALL + "Crawl-delay: nan", "bad-delay"),
        (ALL + "Crawl-delay: -1", "bad-delay"),
        (ALL + "Disallow: /a\nAllow: /a", "never-decisive"),
        (ALL + "Disallow: /my files/", "percent-encoding"),
        (ALL + "Content-Signal: ai-train=no\n\nUser-agent: GPTBot\nDisallow: /", "group-runs-on"),
        ("User-agent: Googlebot\nCrawl-delay: 5\nDisallow:", "crawl-delay"),
    ],
)
def test_one_mistake_draws_one_warning(lines, name):
    assert grave(lines) == [name]


def test_one_cause_gives_one_finding():
    finding = only(ALL + "".join(f"Disallow: page{n}\n" for n in range(50)), "path-without-slash")
    assert (finding.line, finding.column, finding.lines) == (2, 11, tuple(range(2, 52)))


def test_a_delay_says_who_does_what():
    message = only(ALL + "Crawl-delay: 120\n", "crawl-delay").message
    for part in ("720 pages a day", "at 20 s: Bingbot", "Ignores it: Googlebot", "site: Nutch"):
        assert part in message


def test_a_rule_that_only_repeats_another_is_proved_idle():
    text = ALL + "Disallow: /a\nDisallow: /a/b\nDisallow: /c\nAllow: /c/d\nDisallow: /c/d/e\n"
    assert only(text, "never-decisive").lines == (3,)


def test_idle_rules_can_all_be_deleted_and_examples_are_real_disagreements():
    idle = examples = 0
    slurp = crawlwise.crawler("Slurp")
    for data in generated_files("lint", 300, untidy=False):
        robots = crawlwise.parse(data)
        found = crawlwise.lint(robots)
        dead = {line for f in found if f.code in ("RB401", "RB402") for line in f.lines}
        kept = ("Disallow:" if n in dead else text for n, text in enumerate(robots.lines, 1))
        pruned = crawlwise.parse("\n".join(kept))
        idle += len(dead)
        names = ["ExampleBot", "Slurp", "Wget", *robots.names()]
        for name in names:
            before, after = robots.rules_for(name), pruned.rules_for(name)
            assert all(before.allows(url) == after.allows(url) for url in probes(data)), data
        for url in (f.url for f in found if f.code.startswith("RB5")):
            examples += 1
            views = [{robots.rules_for(n, d).allows(url) for d in DIALECTS} for n in names]
            views.append({robots.rules_for("Slurp").allows(url), slurp.read(robots).allows(url)})
            assert {True, False} in views, (data, url)
    assert idle > 50 and examples > 100


@pytest.mark.parametrize(
    ("old", "new", "safe"),
    [
        ("Disallow: /a\nAllow: /a/b", "Allow: /a/b\nDisallow: /a", True),
        ("Allow: /a/b\nDisallow: /a", "Disallow: /a\nAllow: /a/b", False),
        ("Disalow: /a", "Disallow: /a", False),
        ("Disallow: /%7Ea", "Disallow: /%7Ea\nDisallow: /~a", True),
        ("Disallow: /%7Ea", "Disallow: /~a", False),
        ("Crawl-delay: 1", "Crawl-delay: 2", False),
    ],
)
def test_safe_means_that_readers_only_move_towards_the_rfc(old, new, safe):
    assert is_safe(crawlwise.parse(ALL + old), crawlwise.parse(ALL + new)) is safe


def test_a_fix_that_would_mislead_a_reader_is_not_called_safe():
    assert only("\ufeff" + ALL + "Disallow: /a", "byte-order-mark").fixable == "safe"
    text = "\ufeff" + ALL + "Disallow: /a\nAllow: /a/b"  # Wget would begin to keep out of /a/b
    assert only(text, "byte-order-mark").fixable == "unsafe"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("User-agent: Yahoo! Slurp\nDisallow: /", "RB511"),  # no library runs under such a token
        (
            ALL
            + "Crawl-delay: 1\nUser-agent: bingbot\nCrawl-delay: 2\nUser-agent: b\nDisallow: /a",
            "RB506",
        ),
    ],
)
def test_no_second_finding_for_a_cause_that_is_not_there(text, code):
    blamed = [name for each in findings(text, select=[code]) for name in each.crawlers]
    assert set(blamed) <= {"Slurp"}


def test_protego_is_not_said_to_drop_a_query():
    found = findings(ALL + "Allow: /js/\nDisallow: /*?*")
    assert [each.name for each in found if "Scrapy will" in each.message] == ["percent-encoding"]


def test_the_plainest_example_is_given():
    assert only(ALL + "Disallow: /*.pdf$", "wildcard-not-understood").url == "/page.pdf"


def test_ignore_comments():
    def lines(text):
        return [each.lines for each in findings(ALL + text, select=["path-without-slash"])]

    assert lines("Disallow: a # crawlwise: ignore\nDisallow: b") == [(3,)]
    assert lines("# crawlwise: ignore[RB205]\nDisallow: a\nDisallow: b") == [(4,)]
    assert lines("Disallow: a # crawlwise: ignore[RB1]") == [(2,)]
    assert lines("Disallow: a\n# crawlwise: ignore-file[path-without-slash]") == []
