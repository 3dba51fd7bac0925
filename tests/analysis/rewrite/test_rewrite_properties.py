"""What holds for any file: a rewrite keeps its meaning, and fixes settle."""

import re

import pytest

import crawlwise
from crawlwise.analysis.lint import fix
from tests.support import oracles
from tests.support.generated import generated_files, probes, tokens


def verdicts(robots, original, dialect):
    rule_sets = [robots.rules_for(token, dialect) for token in tokens(original)]
    return [
        (rules.crawl_delay, [rules.allows(url) for url in probes(original)]) for rules in rule_sets
    ]


def comments(data):
    return set(re.findall(r"#\s?(?:why|a comment)", data.decode()))


@pytest.mark.parametrize("dialect", ["rfc9309", "google"])
def test_a_rewrite_keeps_every_verdict_and_is_idempotent(dialect):
    for data in generated_files(dialect, 250):
        old = crawlwise.parse(data)
        text = crawlwise.rewrite(old, dialect=dialect).text
        new = crawlwise.parse(text)
        assert verdicts(new, data, dialect) == verdicts(old, data, dialect), data
        assert crawlwise.rewrite(new, dialect=dialect).text == text, data
        assert comments(new.data) >= comments(data), data
        assert dialect == "google" or set(new.sitemaps) == set(old.sitemaps), data


@pytest.mark.skipif(not oracles.HAS_LEGACY_URLLIB, reason="needs the urllib of Python 3.11")
def test_after_a_rewrite_urllib_and_google_differ_only_for_a_reported_cause():
    agreed = 0
    for data in generated_files("portable", 400):
        result = crawlwise.rewrite(crawlwise.parse(data))
        if {each.cause for each in result.unportable} <= {"allow"}:
            agreed += 1
            new = result.text.encode()
            google, urllib = oracles.google(new), oracles.urllib_legacy(new)
            urls = [url for url in probes(new) if re.fullmatch(r"[\w:/.~?=-]+", url, re.ASCII)]
            names = ["ExampleBot", *tokens(new)[2:]]
            differing = [(t, u) for t in names for u in urls if google(t, u) != urllib(t, u)]
            assert [case for case in differing if "//" not in case[1][8:]] == [], result.text
    assert agreed > 50


@pytest.mark.parametrize("unsafe", [False, True])
def test_fixes_settle_in_one_pass(unsafe):
    changed = 0
    for data in generated_files("fixes", 200):
        old = crawlwise.parse(data)
        new = fix(old, unsafe=unsafe).robots
        changed += new.data != data
        assert fix(new, unsafe=unsafe).robots.data == new.data, data
        assert comments(new.data) >= comments(data), data
        if not unsafe:
            assert verdicts(new, data, "rfc9309") == verdicts(old, data, "rfc9309"), data
    assert changed > 20
