"""What the release stored still opens, and all of it is used."""

import hashlib
import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import httpx2
import pytest
import redis
from playwright.sync_api import expect
from warcio.archiveiterator import ArchiveIterator

import crawlwise
from crawlwise.crawl.job import Crawl
from crawlwise.net.policy import ForbiddenError, Policy, TryLaterError
from tests.support.servers import redis_server
from tests.web.serving import SHOP, chromium, serving

STORED = Path(__file__).parent / "stored"
SITE = "https://ferns.example"
DAY = 86400

ROBOTS = f"User-agent: *\nDisallow: /private\nSitemap: {SITE}/sitemap.xml\n"
HOME = "".join(f'<a href="/{path}">go</a>' for path in ("2020/01/", "private", "busy", "old", "a"))
PAGES = {
    "/": f'<title>Ferns</title>{HOME}<a rel="nofollow" href="/login">Log in</a>',
    "/2020/01/": '<title>January</title><a href="/b">go</a>',
    "/busy": "<title>Busy</title>",
    "/new": "<title>New</title>",
    "/a": '<title>A</title><a href="/">go</a><a href="/2020/01/">go</a>',
    "/b": "<title>B</title>",
    "/listed": "<title>Listed</title>",
    "/sitemap.xml": f"<urlset><url><loc>{SITE}/listed</loc></url></urlset>",
}


def reply(request):
    path = request.url.path
    if path == "/old":
        return httpx2.Response(301, headers={"Location": "/new"})
    if path.endswith((".txt", ".xml")):
        return httpx2.Response(200, text={**PAGES, "/robots.txt": ROBOTS}[path])
    return httpx2.Response(200, html=PAGES[path])


def resume(folder, agent="FernBot", **options):
    """Gives the records of the resumed crawl, and the paths that it requested."""
    # The state holds the absolute path of its WARC file. The fixture has a placeholder there.
    warc = Path(shutil.copy(STORED / "crawl.warc", folder)).resolve()
    with warc.open("ab") as file:
        file.write(b"WARC/1.1\r\nWARC-Type: resp")  # A kill can leave half a record like this.
    with closing(sqlite3.connect(folder / "crawl.db")) as db:
        db.executescript((STORED / "crawl.sql").read_text().replace("{WARC}", str(warc)))
    asked = []
    transport = httpx2.MockTransport(lambda each: asked.append(each.url.path) or reply(each))
    options |= {"transport": transport, "resolver": lambda host: ["127.0.0.1"], "min_delay": 0}
    return list(Crawl([SITE], agent, state=folder / "crawl.db", warc=warc, **options)), asked


def test_a_stopped_crawl_resumes(tmp_path):
    records, asked = resume(tmp_path, replay=True)
    # /busy gave no answer in the first run, so it is tried again.
    assert sorted(asked) == ["/a", "/b", "/busy", "/listed", "/new", "/robots.txt", "/sitemap.xml"]
    assert sorted(
        (each.url.removeprefix(SITE), each.reason, each.status, each.depth, each.title)
        for each in records
    ) == [
        ("/", "fetched", 200, 0, "Ferns"),
        ("/2020/01/", "fetched", 200, 1, "January"),
        ("/a", "fetched", 200, 1, "A"),
        ("/b", "fetched", 200, 2, "B"),
        ("/busy", "fetched", 200, 1, "Busy"),
        ("/listed", "fetched", 200, 1, "Listed"),
        ("/login", "nofollow", None, 1, None),
        ("/new", "fetched", 200, 1, "New"),
        ("/old", "redirect", 301, 1, None),
        ("/private", "disallowed", None, 1, None),
        ("/sitemap.xml", "fetched", 200, 1, None),
    ]
    by_path = {each.url.removeprefix(SITE): each for each in records}
    assert (by_path["/private"].line, by_path["/old"].location) == (2, f"{SITE}/new")
    assert (by_path["/b"].found_on, by_path["/sitemap.xml"].kind) == (f"{SITE}/2020/01/", "sitemap")

    warc = tmp_path / "crawl.warc"
    assert warc.read_bytes().startswith((STORED / "crawl.warc").read_bytes())
    with warc.open("rb") as file:
        kept = [
            (each.rec_headers["WARC-Target-URI"], each.content_stream().read().decode())
            for each in ArchiveIterator(file, check_digests="raise")
            if each.rec_type == "response"
        ]
    assert sorted(kept) == sorted(
        (SITE + path, body) for path, body in {**PAGES, "/old": ""}.items()
    )


def test_a_resumed_crawl_knows_what_it_delivered_and_how_much_it_requested(tmp_path):
    # Three requests of the first run count. It stopped before its caller had dealt with /old.
    records, asked = resume(tmp_path, max_pages=4)
    assert len([path for path in asked if path != "/robots.txt"]) == 1
    urls = {each.url.removeprefix(SITE) for each in records}
    assert "/old" in urls and not urls & {"/", "/2020/01/", "/private"}


def test_a_stopped_crawl_knows_its_agent(tmp_path):
    with pytest.raises(crawlwise.InputError):
        resume(tmp_path, agent="MossBot")


def moved(value, written_at, age):
    """A JSON value with its times moved, so that it was written `age` seconds ago."""
    if isinstance(value, dict):
        return {key: moved(inner, written_at, age) for key, inner in value.items()}
    if isinstance(value, list):
        return [moved(inner, written_at, age) for inner in value]
    # Only times, in seconds since 1970, are this large.
    is_time = isinstance(value, float) and value > 1e9
    return value - written_at + time.time() - age if is_time else value


@pytest.fixture
def shared_policy(tmp_path):
    """Gives a policy on the stored Redis values at some age, and the list of its requests."""
    stored, asked = json.loads((STORED / "redis.json").read_text()), []
    transport = httpx2.MockTransport(lambda request: asked.append(request) or httpx2.Response(304))
    with (
        redis_server(tmp_path) as (url, _),
        redis.Redis.from_url(url) as client,
        Policy("FernBot/1.0", store=url, transport=transport) as policy,
    ):

        def load(age):
            for key, text in stored["values"].items():
                client.set(key, json.dumps(moved(json.loads(text), stored["written_at"], age)))
            return policy, asked

        yield load


def test_a_copy_in_redis_is_obeyed_without_a_fetch(shared_policy):
    policy, asked = shared_policy(age=60)
    terms = policy.terms(SITE)
    assert (
        terms.robots.data == b"# Foug\xe8res\nUser-agent: *\nDisallow: /private\nCrawl-delay: 2\n"
    )
    assert (terms.delay, terms.available) == (2, True)
    with pytest.raises(ForbiddenError):
        policy.acquire(f"{SITE}/private")
    assert asked == []


def test_an_old_copy_in_redis_is_revalidated(shared_policy):
    policy, asked = shared_policy(age=2 * DAY)
    assert not policy.terms(SITE).rules.allows("/private")
    (request,) = asked
    assert request.headers["If-None-Match"] == '"fern-1"'
    assert request.headers["If-Modified-Since"] == "Tue, 10 Mar 2026 08:00:00 GMT"


def test_a_pause_in_redis_is_kept(shared_policy):
    # The site asked for a pause of ten hours, and four of them have passed.
    policy, asked = shared_policy(age=4 * 3600)
    with pytest.raises(TryLaterError) as refused:
        policy.acquire(f"{SITE}/a")
    assert (round((refused.value.retry_at - time.monotonic()) / 3600), asked) == (6, [])


def name_for_dns_answers(cli, server):
    """The file name that the released recipe gives with the crawlers of today.

    The name depends on every reverse DNS domain in the catalogue. A new domain rightly makes the
    old answers a miss, because the names under that domain were never confirmed.
    """
    crawlers = cli("crawlers", "--format", "json").json["crawlers"]
    facts = [fact for each in crawlers for fact in each["facts"] if fact["topic"] == "reverse-dns"]
    domains = {name for fact in facts if fact["value"] != "unknown" for name in fact["value"]}
    key = repr((server, (*sorted(domains), "cloudfront.net", "akamaitechnologies.com")))
    return hashlib.sha256(key.encode()).hexdigest()[:24] + ".json"


@pytest.mark.parametrize("server", [("127.0.0.1", 43202), None], ids=["--dns", "system"])
def test_the_verification_cache_answers_offline(cli, server):
    """The answers came from a server on that port. With --offline it is only part of a name."""

    def result(agent, address):
        dns = ["--dns", "{}:{}".format(*server)] if server else []
        run = cli("identify", agent, "--ip", address, "--offline", *dns, "--format", "json")
        return run.json["verification"]["result"]

    claims = {
        ("GPTBot/1.2", "192.0.2.5"): "verified",  # These three are settled by the list.
        ("GPTBot/1.2", "2001:db8::5"): "verified",
        ("GPTBot/1.2", "192.0.2.99"): "fake",
        ("Googlebot/2.1", "203.0.113.1"): "verified",  # Its reverse name leads back to it.
        ("Googlebot/2.1", "203.0.113.2"): "fake",  # Its reverse name does not lead back.
        ("Googlebot/2.1", "203.0.113.3"): "fake",  # It has no reverse name.
    }
    assert {result(*claim) for claim in claims} == {"unknown"}
    folder = Path(os.environ["XDG_CACHE_HOME"], "crawlwise", "verify")
    shutil.rmtree(folder.parent, ignore_errors=True)
    folder.mkdir(parents=True)
    for file in (STORED / "verify").iterdir():
        data = moved(json.loads(file.read_text()), written_at=1798200845, age=3600)
        (folder / file.name).write_text(json.dumps(data))
        if "answers" in data:
            (folder / name_for_dns_answers(cli, server)).write_text(json.dumps(data))
    assert {claim: result(*claim) for claim in claims} == claims


# One draft is an edit of the served file. The other is an edit of a file that the user opened.
DRAFTS = {
    "own": (SHOP + "Disallow: /fougères", "utf-8", "\n"),
    "opened": ("User-agent: *\nDisallow: /a\nDisallow: /fougères", "utf-16", "\r\n"),
}


def test_drafts_are_restored_in_the_browser(tmp_path):
    # The key and the value hold the path of the served file. The fixture has a placeholder there.
    path = tmp_path.resolve() / "robots.txt"
    stored = json.loads((STORED / "drafts.json").read_text("utf-8").replace("{SOURCE}", str(path)))
    with serving(path) as server, chromium() as browser:
        for name, (text, encoding, line_end) in DRAFTS.items():
            origin = {"origin": server.url.rstrip("/"), "localStorage": stored[name]}
            page = browser.new_context(storage_state={"origins": [origin]}).new_page()
            page.set_default_timeout(60_000)
            page.goto(server.url)
            expect(page.locator("#text")).to_have_value(text, timeout=60_000)
            expect(page.locator("#urls")).to_have_value("/fougères\n/shop/cart")
            expect(page.locator("#name")).to_have_text(str(path) if name == "own" else "moss.txt")
            expect(page.locator("#edited")).to_be_visible()
            with page.expect_download() as download:
                page.locator("#download").click()
            assert download.value.path().read_bytes().decode(encoding) == text.replace(
                "\n", line_end
            )
        assert path.read_text() == SHOP
