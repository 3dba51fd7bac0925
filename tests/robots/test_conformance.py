"""The public conformance suites, in full, with the native kernel and without it."""

import base64
import json

import pytest

import crawlwise
from tests.support.engines import engine
from tests.support.programs import shared


def cases(name):
    return [
        json.loads(line) for line in shared(f"conformance/{name}.jsonl").read_bytes().splitlines()
    ]


@pytest.fixture(params=["kernel", "pure"])
def parse(request):
    return engine(request.param).parse


def robots_of(case, parse=crawlwise.parse):
    encoded = case.get("robots_b64")
    return parse(case["robots"] if encoded is None else base64.b64decode(encoded))


@pytest.mark.parametrize(
    ("suite", "dialect", "count"),
    [("google-spec", "google", 400), ("yandex", "yandex", 140), ("reported", "rfc9309", 24)],
)
def test_suite(parse, suite, dialect, count):
    suite = cases(suite)
    wrong = []
    for case in suite:
        rules = robots_of(case, parse).rules_for(case["agent"], dialect=dialect)
        verdict = rules.explain(case["url"])
        got = (rules.allows(case["url"]), verdict.allowed, verdict.line)
        if got != (case["allowed"], case["allowed"], case.get("line", verdict.line)):
            wrong.append((robots_of(case).data, case["agent"], case["url"], got))
    assert wrong == []
    assert len(suite) == count


def test_yandex_through_the_catalogue():
    for case in cases("yandex"):
        rules = crawlwise.crawler(case["agent"]).read(robots_of(case))
        assert rules.allows(case["url"]) == case["allowed"], case["id"]


def test_crawler_commons(parse):
    suite = cases("crawler-commons")
    wrong = []
    for case in suite:
        rules = robots_of(case, parse).rules_for(case["agent"], dialect="crawler-commons")
        blocked = [path for path in case["allowed"] + case["blocked"] if not rules.allows(path)]
        if blocked != case["blocked"]:
            wrong.append((case["robots"], blocked, case["blocked"]))
    assert wrong == []
    assert len(suite) == 600
