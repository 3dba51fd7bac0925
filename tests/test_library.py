"""A program can do what a command does, gets the same answer, and is never told about a flag."""

import ast
import ipaddress
import pickle
import re
from datetime import date, datetime
from pathlib import Path

import pytest

import crawlwise
from crawlwise.robots.file import RobotsFile
from tests.audit.lines import named
from tests.support.dns import DnsServer
from tests.support.programs import ROOT

LOG, ROBOTS, RANGES = (
    ROOT / "examples" / name for name in ("access.log", "robots.txt", "googlebot-ranges.txt")
)
DAY = date(2026, 3, 10)


def test_load_robots_reads_a_path_and_a_site_alike(site):
    url = site({"/robots.txt": ROBOTS.read_bytes()}).url
    saved, fetched = crawlwise.load_robots(ROBOTS), crawlwise.load_robots(f"{url}/a/page")
    assert isinstance(fetched, crawlwise.RobotsFile) and saved.data == fetched.data
    assert (saved.name, saved.url, saved.warnings) == (str(ROBOTS), None, ())
    assert pickle.loads(pickle.dumps(fetched)).url == f"{url}/robots.txt"


def test_a_path_object_is_never_taken_for_a_site():
    with pytest.raises(crawlwise.InputError, match=r"Cannot read example\.com"):
        crawlwise.load_robots(Path("example.com"))


def test_check_gives_the_warnings_of_the_command(cli, site):
    url, urls = site({"/robots.txt": (403, "")}).url, ["shop", "https://other.example/a", "/b"]
    warnings = crawlwise.check(crawlwise.load_robots(url), urls).to_json()["warnings"]
    assert warnings == cli("check", url, *urls, "--format", "json").json["warnings"]
    causes = ["answered 403", "firewall", "read as /shop", "other.example is another host"]
    assert all(cause in warning for cause, warning in zip(causes, warnings, strict=True))


@pytest.mark.parametrize(
    ("url", "warns"),
    [
        ("https://bücher.example/a", False),
        ("HTTPS://me@XN--bcher-kva.example:443/a", False),
        ("http://bücher.example/a", True),
        ("https://[bücher/a", True),
    ],
)
def test_a_host_is_the_same_in_unicode_and_in_punycode(url, warns):
    robots = RobotsFile(b"", url="https://xn--bcher-kva.example/robots.txt")
    assert len(crawlwise.check(robots, [url]).warnings) == warns


def test_an_error_page_is_neither_linted_nor_rewritten(site):
    gone = crawlwise.load_robots(site({"/robots.txt": (404, "<html>Not found")}).url)
    assert (crawlwise.lint(gone), crawlwise.rewrite(gone).discarded) == ([], None)
    down = crawlwise.load_robots(site({"/robots.txt": (503, "<html>Down")}).url)
    for job in (crawlwise.lint, crawlwise.rewrite):
        with pytest.raises(crawlwise.InputError, match="status is 503"):
            job(down)


@pytest.mark.parametrize("robots", [None, ROBOTS, crawlwise.load_robots(ROBOTS)])
def test_audit_logs_gives_the_json_of_the_command(cli, robots):
    ranges = {"googlebot": crawlwise.read_range_list(RANGES, obtained=DAY)}
    report = crawlwise.audit_logs([LOG], robots=robots, ranges=ranges, offline=True).to_json()
    flags = ["--ranges", f"googlebot={RANGES}@{DAY}", *(["--robots", ROBOTS] if robots else [])]
    run = cli("audit", LOG, *flags, "--offline", "--format", "json")
    assert report == run.json
    assert report["crawlers"][0]["addresses"]["fake"] == 3
    assert "Use --robots" in run.err


def test_audit_logs_takes_versions_by_date():
    def disallowed(since):
        versions = {None: crawlwise.parse(""), since: ROBOTS}
        report = crawlwise.audit_logs(str(LOG), robots=versions, offline=True)
        return named(report.to_json(), "FernBot")["disallowed_hits"]

    assert [disallowed(each) for each in (date(2026, 1, 1), datetime(2026, 4, 1))] == [3, 0]


def test_a_host_in_unicode_is_found_in_a_log(tmp_path):
    lines = LOG.read_text().splitlines(keepends=True)
    (tmp_path / "log").write_text("".join(f"xn--bcher-kva.example:443 {each}" for each in lines))
    options = {"robots": ROBOTS, "hosts": "Bücher.example", "offline": True}
    report = crawlwise.audit_logs(tmp_path / "log", **options)
    assert named(report.to_json(), "FernBot")["disallowed_hits"] == 3


@pytest.mark.parametrize(
    ("address", "when", "obtained", "result"),
    [
        ("192.0.2.1", None, None, "verified"),
        (ipaddress.ip_address("203.0.113.66"), DAY, "2026-03-01", "fake"),
        ("203.0.113.66", date(2026, 6, 1), DAY, "unlisted"),
        ("203.0.113.66", DAY, None, "unlisted"),
        ("10.0.0.1", DAY, DAY, "unknown"),
    ],
)
def test_verify_address_by_a_list(tmp_path, address, when, obtained, result):
    (tmp_path / "list").write_text("192.0.2.0/24")
    ranges = {"Googlebot": crawlwise.read_range_list(tmp_path / "list", obtained=obtained)}
    found = crawlwise.verify_address(
        "Googlebot/2.1", address, when=when, ranges=ranges, offline=True
    )
    assert (found.result, found.crawler) == (result, "Googlebot")
    assert any("has no date" in each for each in found.warnings) == (obtained is None)


def test_verify_address_by_dns_and_offline(cli):
    offline = crawlwise.verify_address("Googlebot/2.1", "192.0.2.1", offline=True)
    run = cli("identify", "Googlebot/2.1", "--ip", "192.0.2.1", "--offline", "--format", "json")
    assert (offline.result, offline.to_json()) == ("unknown", run.json["verification"])
    with DnsServer({"192.0.2.1": "crawl.googlebot.com"}) as dns:
        found = crawlwise.verify_address(
            "Googlebot/2.1", "192.0.2.1", download=False, dns=dns.address
        )
    assert found.result == "verified"


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"log_format": "$status"}, ["--log-format", "$status"]),
        ({"trusted_proxies": "nobody"}, ["--trusted-proxy", "nobody"]),
        ({"dns": "a.example"}, ["--dns", "a.example"]),
        ({"encoding": "none"}, ["--encoding", "none"]),
        ({"git_history": True}, ["--git-history"]),
        ({"robots": {"2026-13-01": ROBOTS}}, ["--robots", f"2026-13-01={ROBOTS}"]),
    ],
)
def test_an_error_names_the_argument_to_a_program_and_the_flag_to_a_person(cli, options, flags):
    with pytest.raises(crawlwise.InputError, match=f"`{next(iter(options))}`"):
        crawlwise.audit_logs(LOG, offline=True, **options)
    run = cli("audit", LOG, "--offline", *flags)
    assert (run.status, flags[0] in run.err, "`" in run.err) == (2, True, False)


def test_no_message_of_the_library_names_a_flag():
    """Advice may quote a whole command. A lone flag is an argument for git or a value in JSON."""
    named = [
        (path.name, node.value)
        for path in (ROOT / "src/crawlwise").rglob("*.py")
        if not {"cli", "web"} & set(path.relative_to(ROOT).parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if re.search(
            r"[ (`]--[a-z]|^--[a-z-]+ ", re.sub(r"`(crawlwise|python) [^`]*", "", node.value)
        )
    ]
    assert named == []


def test_one_value_stands_for_a_list_and_names_stand_for_crawlers():
    robots, google = crawlwise.load_robots(ROBOTS), crawlwise.crawler("Googlebot")
    expected = crawlwise.check(robots, ["/shop/cart"], [google]).to_json()
    assert [each["allowed"] for each in expected["results"]] == [False]
    for urls, crawlers in (("/shop/cart", "googlebot"), (iter(["/shop/cart"]), google)):
        assert crawlwise.check(robots, urls, crawlers).to_json() == expected
    assert crawlwise.check(robots, None, None).to_json() == crawlwise.check(robots).to_json()
    assert [finding.code for finding in crawlwise.lint(robots, select="RB303")] == ["RB303"]
    text = crawlwise.rewrite(robots, block=["CCBot"]).text
    for block in ("CCBot", [crawlwise.crawler("CCBot")]):
        assert crawlwise.rewrite(robots, block=block).text == text
    changes = crawlwise.diff(robots, crawlwise.parse(text), "ai-training", urls="/a").to_json()
    assert [(each["crawler"], each["url"]) for each in changes["flips"]] == [("CCBot", "/a")]


def test_a_purpose_selects_the_same_crawlers_as_in_the_command(cli):
    report = crawlwise.check(crawlwise.load_robots(ROBOTS), "/a", "ai-training").to_json()
    printed = cli("check", ROBOTS, "/a", "--crawler", "ai-training", "--format", "json").json
    assert len(report["results"]) > 1 and report["results"] == printed["results"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: crawlwise.check("robots.txt"), "`robots` takes a RobotsFile, not a str"),
        (lambda: crawlwise.lint(ROBOTS), r"Use load_robots\(\)"),
        (lambda: crawlwise.rewrite(b"User-agent: *"), r"or parse\(\) for text"),
        (lambda: crawlwise.diff(crawlwise.parse(""), "new.txt"), "`new` takes a RobotsFile"),
        (lambda: crawlwise.audit_logs(LOG, robots=["a", "b"], offline=True), "dates to files"),
        (lambda: crawlwise.audit_logs(LOG, log_format="combined", offline=True), "format's name"),
        (
            lambda: crawlwise.audit_logs(
                LOG, ranges=[crawlwise.read_range_list(RANGES)], offline=True
            ),
            "crawlers' names to their lists",
        ),
    ],
)
def test_a_usual_mistake_with_an_argument_says_what_to_pass(call, message):
    with pytest.raises(crawlwise.InputError, match=message):
        call()


def test_read_urls_gives_the_urls_and_the_warnings(tmp_path):
    (path := tmp_path / "list").write_bytes("/новости\n".encode("cp1251"))
    assert "`encoding`" in crawlwise.read_urls(path).warnings[0]
    found = crawlwise.read_urls(path, encoding="windows-1251")
    assert (found.urls, found.warnings) == (("/новости",), ())


@pytest.mark.parametrize("host", ["пример.рф", "xn--e1afmkfd.xn--p1ai", "bücher.example:8080"])
def test_an_international_host_needs_no_scheme(tmp_path, host):
    rules = crawlwise.parse("User-agent: *\nDisallow: /a").rules_for("FernBot")
    assert not rules.allows(f"{host}/a")
    (path := tmp_path / "list").write_text(f"{host}/a\n", "utf-8")
    assert crawlwise.read_urls(path).urls == (f"https://{host}/a",)


@pytest.mark.parametrize(("given", "doubt"), [(None, "has no date"), (DAY, "more than 30 days")])
def test_an_unlisted_address_says_what_is_wrong_with_the_date(given, doubt):
    ranges = {"Googlebot": crawlwise.read_range_list(RANGES, obtained=given)}
    found = crawlwise.verify_address(
        "Googlebot/2.1", "9.9.9.9", when="2020-01-01", ranges=ranges, offline=True
    )
    assert (found.result, doubt in found.reason) == ("unlisted", True)


@pytest.mark.parametrize("status", [301, 403, 429, 503, 0])
def test_lint_and_rewrite_take_an_error_status_that_the_commands_refuse(cli, site, status):
    robots = crawlwise.parse("<html><body>No</body></html>", status=status)
    assert crawlwise.rewrite(robots, block="GPTBot").text == "User-agent: GPTBot\nDisallow: /\n"
    if status in (503, 0):
        with pytest.raises(crawlwise.InputError, match="no text to read"):
            crawlwise.lint(robots)
    else:
        assert [finding.code for finding in crawlwise.lint(robots)] == ["RB001"]
    if status >= 400:
        url = site({"/robots.txt": (status, "No")}).url
        for run in (cli("lint", url), cli("rewrite", url, "--block", "GPTBot")):
            assert (run.status, run.out, "no text to read" in run.err) == (2, "", True)
