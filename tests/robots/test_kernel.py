"""The native kernel gives the same results as the Python code. See also benchmarks.fuzz_kernel."""

import os
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest

import crawlwise
from crawlwise.robots.dialects import DIALECTS
from tests.support.engines import engine, reading
from tests.support.generated import generated_files, probes, tokens
from tests.support.programs import shared

PIECES = (
    *("\n", "\n", "\r", "\r\n", " ", "\t", "#", " #", ":", "\0", "\x1f", "\x85", "\xa0", "\u2028"),
    *("\nUser-agent:", "\nUser-agent: *", "\nDisallow:", "\nDisallow: /", "\nallow: /", "\nHost:"),
    *("\nCrawl-Delay:", "\nContent-signal:", "/", "*", "$", "?", "a", "é", "😀", "\udcff"),
    *("%", "%20", "%C3", "%c3", "%2F", "index.htm"),
)


def assert_same(data, reader, urls, agent="FernBot"):
    native, pure = (reading(engine(name), data, reader, urls, agent) for name in ("kernel", "pure"))
    assert native == pure, (data, reader, agent)


def test_generated_files_in_mixed_dialects():
    for number, data in enumerate(generated_files(18, 1500)):
        assert_same(data, number, probes(data))


def test_noise_in_every_dialect():
    rng = random.Random(18)
    for number in range(2500):
        text = "User-agent: *\n" + "".join(rng.choices(PIECES, k=rng.randint(0, 25)))
        data = text.encode("utf-8", "surrogateescape")
        assert_same(data, number % len(DIALECTS), probes(data))


def test_real_files():
    for number, path in enumerate(sorted(shared("corpus/robots").glob("*.txt"))):
        data = path.read_bytes()
        assert_same(data, number % len(DIALECTS), probes(data, 10), tokens(data)[-1])


def test_every_short_rule_against_every_short_path():
    paths = ["/" + "".join(chars) for size in range(5) for chars in product("ab", repeat=size)]
    rules = ["".join(chars) for size in range(5) for chars in product("ab*$", repeat=size)]
    for rule, dialect in product(rules, ("rfc9309", "crawler-commons")):
        data = f"User-agent: *\nAllow: /a*b\nDisallow: /{rule}".encode()
        assert_same(data, list(DIALECTS).index(dialect), paths)


def test_what_the_kernel_takes_as_unchanged_is_so_in_every_spelling():
    texts = [chr(code) for code in range(128)] + [f"%{code:02X}" for code in range(256)]
    texts += ["%c3", "%Aa", "%2", "%G0", "$", "*$", "$$", "//", "?/"]
    places = ("/{}", "/a?{}", "*{}", "/a{}$")
    values = [place.format(text) for place in places for text in texts if text not in "\r\n"]
    urls = values[: len(values) // 2]
    data = "\nDisallow: ".join(["User-agent: *", *values]).encode()
    for reader in range(len(DIALECTS), len(engine("pure").readers), 2 * len(DIALECTS)):
        assert_same(data, reader, urls)
        assert_same(data, reader + 1, urls)


@pytest.mark.parametrize("name", DIALECTS)
def test_no_dialect_changes_the_names_that_it_is_not_asked_about(name):
    assert [list(DIALECTS[name].namer(value)) for value in ("*", "fernbot")] == [["*"], ["fernbot"]]


@pytest.mark.parametrize("reader", range(len(DIALECTS)))
def test_unusual_urls(reader):
    starts = ("", "/", "//", "http", "https", "http:/", "https://", "HTTP://a", "httpsx://a", " ")
    hosts = ("", "a", "a.example:80", "u@a", "[::1]", "bücher.example", "a_b")
    ends = ("", "/", "/a", "//a", "?a", "#/a", "/a#b", "/a ", "/a\n", "/a\0", "/\ud800", "/a%20")
    urls = ["".join(parts) for parts in product(starts, hosts, ends)]
    assert_same(b"User-agent: *\nDisallow: /a$\nDisallow: /$\nDisallow: /*%", reader, urls)


@pytest.mark.parametrize("name", ["kernel", "pure"])
@pytest.mark.parametrize("url", [None, b"/a", 1.5])
def test_a_url_must_be_a_string(name, url):
    with pytest.raises(TypeError, match="string"):
        engine(name).parse("User-agent: *\nDisallow: /a").rules_for("FernBot").allows(url)


@pytest.mark.parametrize("name", ["kernel", "pure"])
def test_threads_may_share_new_rules(name):
    data = "User-agent: *\n" + "".join(f"Disallow: /{number}/\n" for number in range(500))
    rules = engine(name).parse(data).rules_for("FernBot")
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda _: [rules.explain(f"/{n}/").line for n in range(500)], range(4))
    assert list(found) == [list(range(2, 502))] * 4


def test_the_kernel_frees_all_that_it_holds():
    data = "User-agent: A\nUser-agent: b/1\nUser-agent: *\nHost: a\n"
    data += "Disallow: /a*b\nAllow: /é\nodd line\nDisallow: /c # d\nAllow:\n"

    def blocks_after(rounds):
        for _ in range(rounds):
            rules = engine("kernel").parse(data).rules_for("FernBot")
            assert [rules.explain(url).line for url in ("/ab", "/é", "/c")] == [5, 6, 8]
            assert rules.matcher.winner("/é") is None
        return sys.getallocatedblocks()

    before = blocks_after(500)
    assert blocks_after(2000) - before < 500


def python(*arguments, pure, stdin=b""):
    env = {**os.environ, "CRAWLWISE_PURE": pure}
    return subprocess.check_output([sys.executable, *arguments], env=env, input=stdin).decode()


@pytest.mark.parametrize(
    ("pure", "words"), [("1", "pure Python: CRAWLWISE_PURE is set"), ("0", "native kernel")]
)
def test_version_says_which_is_in_use(pure, words):
    engine("kernel")
    shown = python("-m", "crawlwise", "--version", pure=pure)
    assert shown == f"crawlwise {crawlwise.__version__} ({words})\n"


def test_pickled_rules_load_where_there_is_no_kernel():
    rules = crawlwise.parse("User-agent: *\nDisallow: /*.pdf$").rules_for("FernBot")
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).allows_many(['/a', '/a.pdf']))"
    assert python("-c", code, pure="1", stdin=pickle.dumps(rules)) == "[True, False]\n"
