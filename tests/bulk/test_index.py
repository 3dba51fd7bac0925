"""RobotsIndex and allows_many."""

import gzip
import pickle
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import crawlwise
from crawlwise import InputError, RobotsIndex, parse, survey_sites
from crawlwise.bulk import index as index_module
from tests.support.generated import probes
from tests.support.programs import ROOT, shared
from tests.survey.test_archives import REPLIES, warc

CART = b"User-agent: *\nDisallow: /cart\n"
CLOSED = b"User-agent: *\nDisallow: /\n"


def carts(index, *sites):
    return index.allows_many([f"{site}/cart" for site in sites], "FernBot")


def test_the_rules_of_one_site():
    rules = parse(CART).rules_for("FernBot")
    assert rules.allows_many(iter(["/a", "https://a.example/cart", "/%63art"])) == [
        True,
        False,
        False,
    ]
    assert rules.allows_many([]) == []
    with pytest.raises(InputError, match="not one string"):
        rules.allows_many("/cart")


@pytest.mark.parametrize("agent", ["FernBot", crawlwise.crawler("Applebot")], ids=str)
def test_real_files_give_the_answers_of_a_plain_loop(agent):
    folder, expected = shared("corpus/robots"), {}
    for path in sorted(folder.glob("*.*.txt")):
        robots = parse(path.read_bytes())
        rules = robots.rules_for(agent) if isinstance(agent, str) else agent.read(robots)
        for url in probes(robots.data, 3):
            expected[url.replace("example.com", path.stem.replace("_", ":"), 1)] = rules.allows(url)
    urls = random.Random(1).sample(list(expected), len(expected))
    index = RobotsIndex(folder)
    assert index.allows_many(urls, agent) == [expected[url] for url in urls]
    assert len(index) == 251
    left_out = [each for each in index.warnings if "so it allows every URL" not in each]
    assert len(left_out) == 1 and "ai-robots-txt.txt is not named after" in left_out[0]
    assert any("www.visa.com.txt is an HTML page" in each for each in index.warnings)


@pytest.mark.parametrize(
    ("url", "answer"),
    [
        ("https://a.example/cart", False),
        ("HTTPS://A.Example:443/cart", False),
        ("https://me:secret@a.example/cart", False),
        ("  https://a.example/cart\n", False),
        ("https://a.example/x/../cart", False),
        ("https://a.example/x/%2E%2e/cart", False),
        ("https://a.example/cart/../x", False),
        ("https://a.example/.well-known/x", True),
        ("https://other.example\\@a.example/", None),
        ("https://a.example", True),
        ("https://a.example?/cart", True),
        ("https://a.example#/cart", True),
        ("https://bücher.example/cart", False),
        ("https://xn--bcher-kva.example/cart", False),
        ("http://[::1]:81/cart", False),
        ("http://a.example/cart", None),
        ("https://a.example:8443/cart", None),
        ("https://www.a.example/cart", None),
        ("https://a.example@other.example/cart", None),
        ("https://a.example:99999/cart", None),
        ("ftp://a.example/cart", None),
        ("a.example/cart", None),
        ("/cart", None),
        ("", None),
        (None, None),
        (float("nan"), None),
    ],
)
def test_which_site_a_url_is_on(url, answer):
    sites = ("https://a.example/robots.txt", "https://BÜCHER.example/", "http://[::1]:81")
    assert RobotsIndex(dict.fromkeys(sites, CART)).allows(url, "FernBot") is answer


def test_a_host_counts_for_both_schemes_unless_one_has_its_own_file():
    index = RobotsIndex({"a.example": CART, "b.example:80": CART, "http://b.example": ""})
    sites = ("http://a.example", "https://a.example", "http://b.example", "https://b.example")
    assert carts(index, *sites, "http://a.example:81") == [False, False, True, False, None]


def test_statuses_and_dialects():
    files = {
        "a.example": parse(CLOSED, status=404),
        "b.example": parse("", status=503),
        "c.example": None,
        "d.example": "User-agent: *\nDisallow: /c*t",
    }
    index, urls = RobotsIndex(files), [f"https://{site}/cart" for site in files]
    assert index.allows_many(urls, "FernBot") == [True, False, None, False]
    assert index.allows_many(urls, "FernBot", "wget") == [True, True, None, True]
    assert index.rules_for(urls[2], "FernBot") is None


def test_a_folder(tmp_path):
    files = {
        "a.example.txt": CART,
        "B.example": CART,
        "c.example_8080.txt": CART,
        "mirror/d.example/robots.txt": CART,
        "e.example.robots.txt.gz": gzip.compress(CART),
        "f.example.txt": CART.decode().encode("utf-16"),
        "g.example.txt.gz": gzip.compress(CART)[:-9],
        "h.warc": warc(("h.example/robots.txt", 200, CART)),
        "notes.txt": CLOSED,
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    index = RobotsIndex(str(tmp_path))
    sites = [f"https://{name}.example" + ":8080" * (name == "c") for name in "abcdefhg"]
    assert carts(index, *sites) == [False] * 7 + [None]
    assert ["damaged" in index.warnings[0], "notes.txt" in index.warnings[1]] == [True, True]


def test_a_warc_file(tmp_path):
    (tmp_path / "a.warc.gz").write_bytes(warc(*REPLIES, zipped=True))
    index = RobotsIndex(tmp_path / "a.warc.gz")
    urls = ["http://a.example/", *(f"https://{name}.example/" for name in "abcdeg")]
    assert index.allows_many(urls, "FernBot") == [True, True, False, True, False, None, False]
    assert "elsewhere.example/robots.txt, which is not in the archive" in index.warnings[0]


def test_a_survey_state_keeps_the_file_from_before_an_outage(site, tmp_path):
    routes, state = {"/robots.txt": CART.decode()}, tmp_path / "state.db"
    failing, missing = site(routes), site({})
    (tmp_path / "a b").mkdir()
    (file := tmp_path / "a b" / "a.example.txt").write_bytes(CART)
    sources = [failing.url, missing.url.removeprefix("http://"), file]
    survey_sites(sources, state=state)
    routes["/robots.txt"] = (503, {}, "")
    assert survey_sites(sources, state=state).sites[0].status == 503
    index = RobotsIndex(state)
    assert carts(index, failing.url, missing.url, "https://a.example") == [False, True, False]
    assert index.allows(f"{failing.url}/a", "FernBot") is True


@pytest.mark.parametrize("status", [304, 403, 429, 503])
def test_a_later_failure_does_not_replace_a_file(tmp_path, status):
    (good := tmp_path / "1.warc").write_bytes(warc(("a.example/robots.txt", 200, CART)))
    (bad := tmp_path / "2.warc").write_bytes(
        warc(("a.example/robots.txt", status, ""), day="2026-04-01")
    )
    for source in (
        [good, bad],
        [bad, good],
        [good, {"https://a.example": parse("", status=status)}],
    ):
        urls = ["https://a.example/cart", "https://a.example/"]
        assert RobotsIndex(source).allows_many(urls, "FernBot") == [False, True]


def test_a_failure_of_one_scheme_does_not_hide_the_hosts_file():
    refused = parse("", status=403)
    files = {"a.example": CART, "https://a.example": refused, "https://b.example": refused}
    assert carts(RobotsIndex(files), "https://a.example", "https://b.example") == [False, True]


def test_a_folder_may_lie_inside_a_sites_own_folder(tmp_path):
    (stored := tmp_path / "mine.example" / "stored").mkdir(parents=True)
    (stored.parent / "robots.txt").write_bytes(CLOSED)
    (stored / "a.example.txt").write_bytes(CART)
    for source in (stored, stored / "a.example.txt"):
        assert carts(RobotsIndex(source), "https://a.example") == [False]
    assert carts(RobotsIndex(stored.parent), "https://a.example") == [None]


def test_a_site_that_only_answered_429_is_unknown(tmp_path):
    replies = ("a.example/robots.txt", 429, ""), ("b.example/robots.txt", 200, CART)
    (tmp_path / "a.warc").write_bytes(warc(*replies))
    index = RobotsIndex(tmp_path)
    assert carts(index, "https://a.example") == [None] and "only answered 429" in index.warnings[0]


def test_content_that_is_no_robots_txt_gets_a_warning(caplog):
    files = {
        "a.example": "robots/a.example.txt",
        "b.example": str(CART),
        "c.example": parse("", status=429),
        "d.example": gzip.compress(CART),
        "e.example": "# Nothing here",
    }
    index = RobotsIndex(files)
    assert carts(index, "https://d.example") == [False]
    assert [re.search(r"(\w)\.example", each)[1] for each in index.warnings] == ["a", "b", "c"]
    assert "starts with 'robots/a.example.txt'), so it allows every URL" in caplog.text


def test_only_files_that_are_named_after_a_site_count(tmp_path):
    odd = ("https_b.example.txt", "c.example.txt.bz2", "z.example/robots.txt.1")
    (tmp_path / "z.example/links").mkdir(parents=True)
    (tmp_path / "z.example/links/a.example").write_text("<html>")
    for name in ("a.example.txt", "z.example/robots.txt", *odd):
        (tmp_path / name).write_bytes(CART)
    index = RobotsIndex(tmp_path)
    assert (len(index), carts(index, "https://a.example")) == (2, [False])
    assert [sum(name in each for each in index.warnings) for name in odd] == [1, 1, 1]


def test_check_says_that_it_does_not_resolve_dot_segments():
    assert crawlwise.check(parse(CART), ["/.a/b..", "/a?/../"]).warnings == ()
    assert "resolve" in crawlwise.check(parse(CART), ["/a/../cart"]).warnings[0]
    assert "resolve" in crawlwise.check(parse(CART), ["/a/%2e%2E/cart"]).warnings[0]


def test_the_later_source_wins_and_says_so(tmp_path):
    (tmp_path / "a.example.txt").write_bytes(CLOSED)
    (tmp_path / "b.example.txt").write_bytes(CART)
    index = RobotsIndex([tmp_path, {"a.example": "", "b.example": CART}])
    assert carts(index, "https://a.example", "https://b.example") == [True, False]
    assert index.warnings == (
        "The robots.txt of a.example replaces an earlier file for a.example.",
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"a.example.txt": CART}, "'a.example.txt' is not a site"),
        ({None: CART}, "'None' is not a site"),
        ({"a.example": ROOT}, "is a PosixPath"),
        ({"a.example": b"#" * (8 * 2**20 + 1)}, "limit of 8 MiB"),
        ("https://a.example", "There is no file or folder"),
        ("", "There is no file or folder"),
        (CART, "It got a bytes"),
        (None, "It got a NoneType"),
        (ROOT / "examples/robots.txt", "No robots.txt of a site was found"),
    ],
    ids=range(9),
)
def test_an_unusable_source(source, message):
    with pytest.raises(InputError, match=message):
        RobotsIndex(source)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("https://a.example/", "FernBot"), "not one string"),
        (([None, b"https://a.example/"], "FernBot"), "item 1 is a bytes"),
        (([], "Mozilla/5.0 (compatible; FernBot/1)"), "whole User-Agent header"),
        (([], "FernBot", "gogle"), "google"),
        (([], " "), "is empty"),
        ((SimpleNamespace(columns=["url"]), "FernBot"), "one column"),
        (([], None), "takes a name or a Crawler"),
        (([], crawlwise.crawler("Bingbot"), "google"), "dialect of its own"),
    ],
)
def test_an_unusable_question(arguments, message):
    with pytest.raises(InputError, match=message):
        RobotsIndex({}).allows_many(*arguments)


def test_it_forgets_parsed_files_but_parses_each_once_in_a_call(monkeypatch):
    parsed, real = [], index_module.RobotsFile
    monkeypatch.setattr(index_module, "_PARSED_BYTES", 2000)
    monkeypatch.setattr(index_module, "RobotsFile", lambda *it: parsed.append(it) or real(*it))
    sites = [f"https://s{number}.example" for number in range(50)]
    index = RobotsIndex(dict.fromkeys(sites, CART))
    assert carts(index, *sites, *map(str.upper, sites)) == [False] * 100
    assert len(parsed) == 50
    assert carts(index, sites[3]) == [False]
    assert len(parsed) == 50
    assert carts(index, *sites[10:20]) == [False] * 10
    assert carts(index, sites[3]) == [False]
    assert len(parsed) == 61


def test_a_pickle_needs_no_source_and_threads_share_it(tmp_path):
    (file := tmp_path / "a.example.txt").write_bytes(CART)
    index = RobotsIndex(tmp_path)
    unused = pickle.dumps(index)
    assert carts(index, "https://a.example") == [False]
    assert pickle.dumps(index) == unused
    file.unlink()
    copy = pickle.loads(unused)
    with ThreadPoolExecutor(4) as threads:
        answers = threads.map(lambda _: carts(copy, "https://a.example"), range(50))
    assert list(answers) == [[False]] * 50


@pytest.mark.parametrize(
    ("heading", "output"), [("Polars", "allowed.csv"), ("Dask", "allowed-0.txt")]
)
def test_the_manuals_programs(tmp_path, heading, output):
    page = (ROOT / "docs/bulk.md").read_text("utf-8")
    (tmp_path / "job.py").write_text(re.search(rf"(?s)## {heading}.*?```python\n(.*?)```", page)[1])
    (tmp_path / "robots").mkdir()
    (tmp_path / "robots/a.example.txt").write_bytes(CART)
    urls = "https://a.example/cart\nhttps://a.example/ferns\n\nhttps://b.example/\n"
    (tmp_path / "urls.txt").write_text(urls)
    (tmp_path / "urls.csv").write_text(f"url\n{urls}")
    subprocess.run([sys.executable, "job.py"], cwd=tmp_path, check=True)
    assert re.findall(r"https[^,\n]*", (tmp_path / output).read_text()) == [
        "https://a.example/ferns"
    ]
