"""The Python names of the manual, with their parameters and attributes."""

import asyncio
import inspect
import pkgutil
from inspect import Parameter

import httpx2
import pytest
import scrapy
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

import crawlwise
from crawlwise.adapters.requests import PoliteSession
from crawlwise.adapters.scrapy import PoliteMiddleware, RefusedRequest
from crawlwise.analysis.lint import fix
from tests.released.records import API, NEW, OLD, lost_keys
from tests.support.servers import Site

POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


@pytest.mark.parametrize("module", API["names"])
def test_names_can_be_imported(module):
    for name in API["names"][module].split():
        assert pkgutil.resolve_name(f"{module}:{name}")


def test_a_star_import_gives_every_name():
    assert set(API["names"]["crawlwise"].split()) <= set(crawlwise.__all__)


def test_a_name_at_two_paths_is_one_object():
    for module, names in API["names"].items():
        for name in set(names.split()) & set(API["names"]["crawlwise"].split()):
            assert pkgutil.resolve_name(f"{module}:{name}") is getattr(crawlwise, name)


@pytest.mark.parametrize("name", API["bases"])
def test_classes_keep_their_bases(name):
    for base in API["bases"][name].split():
        assert issubclass(pkgutil.resolve_name(name), pkgutil.resolve_name(base))


@pytest.mark.parametrize("name", API["signatures"])
def test_a_released_call_still_fits(name):
    text, function = API["signatures"][name], pkgutil.resolve_name(name)
    assert inspect.iscoroutinefunction(function) == text.startswith("async")
    listed = " ".join(text.removeprefix("async ")[1:-1].split())
    released = inspect.signature(eval(f"lambda {listed}: None")).parameters
    current = inspect.signature(function).parameters
    for position, old in enumerate(released.values()):
        if old.kind in VARIADIC:
            # A later release may spell these keywords out, so they are tested by passing them.
            continue
        assert old.name in current
        new = current[old.name]
        assert new.kind in (old.kind, Parameter.POSITIONAL_OR_KEYWORD), old.name
        if old.kind in POSITIONAL:
            assert list(current).index(old.name) == position, old.name
        if old.default is ...:
            assert new.default is not Parameter.empty, old.name
        elif old.default is not Parameter.empty:
            assert new.default == old.default, old.name
    added = [new for new in current.values() if new.name not in released]
    assert [new for new in added if new.default is new.empty and new.kind not in VARIADIC] == []


def cloaked(request):
    spam = "bot" in request.headers["User-Agent"].lower()
    return "<title>Ferns</title><p>Ferns" + '<a href="https://pills.example/">pills</a>' * spam


def refusal(status, text, **options):
    transport = httpx2.MockTransport(lambda request: httpx2.Response(status, text=text))
    with (
        crawlwise.Policy("FernBot", transport=transport, **options) as policy,
        pytest.raises(crawlwise.RefusedError) as refused,
    ):
        policy.acquire("https://ferns.example/shop/")
    return refused.value


@pytest.fixture(scope="module")
def results():
    """One real object for each entry of `attributes`, obtained as a user obtains it."""
    robots, progress = crawlwise.parse(OLD), []
    verdict = robots.rules_for("FernBot").explain("/shop/")
    with Site({"/": cloaked}) as site, crawlwise.Policy("FernBot", min_delay=0) as policy:
        report = crawlwise.check_cloaking(site.url, min_delay=0)
        crawl = crawlwise.Crawl([site.url], "FernBot", min_delay=0, on_progress=progress.append)
        limits = {"headers": {"Accept": "*/*"}, "timeout": 60, "max_bytes": 99, "max_redirects": 1}
        yield {
            "RobotsFile": robots,
            "Rules": robots.rules_for("FernBot"),
            "Verdict": verdict,
            "Rule": verdict.rule,
            "Crawler": crawlwise.crawler("Bingbot"),
            "Crawler.delay()": crawlwise.crawler("Bingbot").delay(robots),
            "Crawler.fact()": crawlwise.crawler("Bingbot").fact("delay"),
            "lint()[0]": crawlwise.lint(robots)[0],
            "fix()": fix(robots),
            "rewrite()": crawlwise.rewrite(robots),
            "identify()": crawlwise.identify("Googlebot/2.1"),
            "Policy": policy,
            "Policy.terms()": policy.terms(site.url),
            "Policy.fetch()": policy.fetch(site.url, **limits),
            "ForbiddenError": refusal(200, OLD, over_max="obey"),
            "TryLaterError": refusal(503, ""),
            "DelayTooLongError": refusal(200, "User-agent: *\nCrawl-delay: 99", over_max="skip"),
            "Crawl": crawl,
            "Crawl record": [*crawl][0],  # noqa: RUF015 (The crawl must run to its end.)
            "Crawl progress": progress[-1],
            "check_cloaking()": report,
            "check_cloaking() page": report.pages[0],
            "check_cloaking() difference": report.pages[0].differences[0],
        }


@pytest.mark.parametrize("kind", API["attributes"])
def test_results_keep_their_attributes(results, kind):
    names = API["attributes"][kind].split()
    assert [name for name in names if not hasattr(results[kind], name)] == []
    if kind in crawlwise.__all__:
        assert isinstance(results[kind], getattr(crawlwise, kind))


def test_reasons_keep_their_codes(results):
    assert {name: crawlwise.Reason[name] for name in API["reasons"]} == API["reasons"]
    kinds = ("ForbiddenError", "TryLaterError", "DelayTooLongError")
    assert [results[kind].reason for kind in kinds] == ["forbidden", "try-later", "delay-too-long"]


def test_to_json_has_the_keys_of_the_command(results):
    old, new = crawlwise.parse(OLD), crawlwise.parse(NEW)
    findings = {"findings": [finding.to_json() for finding in crawlwise.lint(old)]}
    only_in_identify = ["$.user_agent", "$.bot", "$.verification", "$.warnings"]
    assert lost_keys(crawlwise.check(old, ["/"]).to_json(), "check", ["$.unmet"]) == []
    assert lost_keys(findings, "lint", ["$.patches", "$.findings[].source"]) == []
    assert lost_keys(crawlwise.diff(old, new, urls=["/blog/"]).to_json(), "diff") == []
    assert lost_keys(crawlwise.rewrite(old, block=["GPTBot"]).to_json(), "rewrite") == []
    assert lost_keys(results["identify()"].to_json(), "identify", only_in_identify) == []
    assert lost_keys(results["Crawl record"].to_json(), "crawl") == []
    assert lost_keys(results["check_cloaking()"].to_json(), "cloak", ["$.pages[].ignored["]) == []


def test_a_session_passes_its_options_to_the_adapter():
    with PoliteSession("FernBot", pool_maxsize=3) as session:
        adapter = session.get_adapter("https://ferns.example/")
        assert adapter.poolmanager.connection_pool_kw["maxsize"] == 3


def test_dialects_keep_their_names():
    for dialect in API["dialects"].split():
        assert not crawlwise.parse(OLD).rules_for("FernBot", dialect=dialect).allows("/shop/a")


def middleware(settings):
    async def build():
        return PoliteMiddleware.from_crawler(Crawler(scrapy.Spider, settings))

    return asyncio.run(build())


@pytest.mark.parametrize("setting", API["scrapy_settings"].split())
def test_scrapy_settings_are_read(setting):
    """A setting that nothing reads would let an unusable value pass."""
    assert middleware({})
    with pytest.raises(crawlwise.InputError):
        middleware({setting: "*"})


def test_a_refused_scrapy_request_carries_its_refusal(results):
    refused = RefusedRequest(results["ForbiddenError"])
    assert isinstance(refused, IgnoreRequest)
    assert refused.refusal is results["ForbiddenError"]
