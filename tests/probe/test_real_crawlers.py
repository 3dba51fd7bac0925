"""Real crawlers and parsers, under unknown names, visit a probe that real nginx serves."""

import json
import os
import re
import signal
import subprocess
import sys
from urllib.parse import urljoin, urlsplit
from urllib.request import Request, urlopen
from urllib.robotparser import RobotFileParser

import pytest

import crawlwise
from benchmarks.probe import right_answers
from crawlwise.crawlers.catalogue import uncatalogued
from crawlwise.robots.dialects import DIALECTS
from tests.adapters.scrapy.conftest import OFFLINE
from tests.support import oracles
from tests.support.programs import program
from tests.support.servers import nginx

SPIDER = """
import scrapy

class Spider(scrapy.Spider):
    name = "probe"
    start_urls = [{start!r}]

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def get(url, agent):
    with urlopen(Request(url, headers={"User-Agent": agent})) as reply:
        assert (reply.status, reply.url) == (200, url)
        return reply.read()


def links_on(start, agent):
    return [urljoin(start, path) for path in re.findall('href="(.*?)"', get(start, agent).decode())]


def walk(start, agent, allows):
    for url in links_on(start, agent):
        if allows(agent, url):
            get(url, agent)


@pytest.fixture
def served(cli, planted, tmp_path):
    """The start URL, and a function that gives each crawler's JSON from nginx's log."""
    log = tmp_path / "access.log"

    def read():
        get(f"{url}/crawlwise-probe.json", "Firefox")  # nginx has then logged all the others.
        run = cli("probe", "read", planted.folder, log, "--offline", "--format", "json")
        return {each["name"]: each for each in run.json["crawlers"]}

    server = f"root {planted.folder}; access_log {log};"
    with nginx(tmp_path, server, "types { text/html html htm; }") as url:
        yield url + planted.start, read


def test_wget(served, tmp_path):
    start, read = served
    wget = [program("wget"), "--no-config", "-q", "-r", "-P", tmp_path / "pages", start]
    for flags in (["-U", "Lichen/1.0"], [], ["-U", "Rude/1.0", "-e", "robots=off"]):
        subprocess.run([*wget, *flags], check=True)
    found = read()
    assert found["Lichen"]["facts"] == found["Wget"]["facts"] == right_answers("wget")
    assert found["Wget"]["contradictions"] == []
    assert (found["Rude"]["obeys"], found["Rude"]["facts"]) == ("no", {})


def test_stock_scrapy(served, tmp_path):
    start, read = served
    (tmp_path / "spider.py").write_text(SPIDER.format(start=start))
    settings = ("ROBOTSTXT_OBEY=1", "USER_AGENT=Sorrel/2.0", "TELNETCONSOLE_ENABLED=0")
    command = [sys.executable, "-m", "scrapy", "runspider", "spider.py", "--nolog"]
    command += [f"--set={each}" for each in settings]
    subprocess.run(command, cwd=tmp_path, env=os.environ | OFFLINE, check=True)
    assert read()["Sorrel"]["facts"] == right_answers("protego")


def test_googles_parser(served):
    pytest.importorskip("jwm.robotstxt")
    start, read = served
    walk(start, "Thistle", oracles.google(get(urljoin(start, "/robots.txt"), "Thistle")))
    assert read()["Thistle"]["facts"] == right_answers("google")


@pytest.mark.skipif(not oracles.HAS_LEGACY_URLLIB, reason="this Python has another urllib")
def test_the_old_urllib_which_fetches_the_file_under_its_own_name(served):
    start, read = served
    parser = RobotFileParser(urljoin(start, "/robots.txt"))
    parser.read()
    walk(start, "Yarrow/1.0", parser.can_fetch)
    assert read()["Yarrow"]["facts"] == right_answers("urllib-legacy")


def test_todays_urllib_has_a_precedence_that_no_known_answer_fits(served):
    start, read = served
    data, urls = get(urljoin(start, "/robots.txt"), "Vetch"), links_on(start, "Vetch")
    [[(verdicts, _, _)]] = oracles.urllib([(data, ["Vetch"], urls)])
    walk(start, "Vetch", lambda agent, url: verdicts[urls.index(url)])
    found = read()["Vetch"]
    assert found["facts"] == right_answers("urllib") and found["departures"][0] == "precedence"


def test_our_own_crawler_in_every_dialect(served):
    start, read = served
    names = {
        f"Own{letter}Bot": dialect
        for letter, dialect in zip("abcdefghijklmnop", DIALECTS, strict=False)
    }
    for name, dialect in names.items():
        records = list(
            crawlwise.Crawl([start], name, as_crawler=uncatalogued(name, dialect), min_delay=0)
        )
        assert {record.status for record in records} <= {200, None}
    facts = {name: each["facts"] for name, each in read().items()}
    assert facts == {name: right_answers(dialect) for name, dialect in names.items()}


def test_serve_judges_the_latest_visit_of_each_crawler():
    with crawlwise.serve_probe() as server:
        robots = crawlwise.parse(get(urljoin(server.url, "/robots.txt"), "Fern"))
        walk(server.url, "Fern", lambda agent, url: True)
        assert server.report().crawlers[0].departures == ("obeys",)
        walk(server.url, "Fern", lambda agent, url: robots.rules_for(agent).allows(url))
        (result,) = server.report().crawlers
        assert (result.facts, result.departures) == (right_answers("rfc9309"), ())
        assert urlsplit(server.url).hostname == "127.0.0.1"
        with pytest.raises(crawlwise.InputError, match="Cannot listen"):
            crawlwise.serve_probe(urlsplit(server.url).port).__enter__()


@pytest.mark.parametrize("format", ["text", "json"])
def test_the_serve_command_says_where_wget_departs_from_the_rfc(tmp_path, format):
    wget = program("wget")
    command = [sys.executable, "-m", "crawlwise", "probe", "serve", "--format", format]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r'http://[^"\s]+', process.stdout.readline())[0]
            subprocess.run([wget, "--no-config", "-q", "-r", "-P", tmp_path, url], check=True)
            first = process.stdout.readline()  # It prints while it is still running.
        finally:
            process.send_signal(signal.SIGINT)
        out = first + process.stdout.read()
    assert process.returncode == 130
    if format == "json":
        departures = json.loads(out[out.rindex('{"name"') :])["departures"]
        assert departures == ["wildcards", "precedence", "encoding"]
    else:
        assert "first (RFC 9309: longest)" in out
