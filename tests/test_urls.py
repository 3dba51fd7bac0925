import random

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlwise.crawl.sites import site_of, start_url
from crawlwise.urls import Origin, _resolve, origin_of, resolve, web_url

BASE = "https://example.com/a/b?q=1"


@pytest.mark.parametrize(
    ("link", "url"),
    [
        ("", BASE),
        (" ../c\n#top ", "https://example.com/c"),
        ("?p=%2f%7e\\", "https://example.com/a/b?p=%2F~\\"),
        ("HTTP://me:secret@EXAMPLE.com:80", "http://example.com/"),
        ("//bücher.example/é f", "https://xn--bcher-kva.example/%C3%A9%20f"),
        ("http://[::1]:81/x", "http://[::1]:81/x"),
        ("javascript:void(0)", None),
        ("http://example.com:99999/", None),
        ("http://[", None),
    ],
)
def test_a_link_has_one_spelling(link, url):
    assert resolve(link, BASE) == url


def test_a_site_spans_schemes_and_www_but_not_ports():
    assert site_of("http://www.example.com/") == site_of(start_url("example.com"))
    assert site_of("http://example.com:81/") != site_of("http://example.com/")


PIECES = [*"/\\.:@?#%[] aé1", "..", "%2e", "%25", "http://", "//", "xn--", "\x00", "\ud800"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_the_url_that_is_judged_is_the_one_that_is_sent(link):
    if url := resolve(link, BASE):
        sent = httpx2.URL(url)
        assert url == origin_of(url) + sent.raw_path.decode()
        assert resolve(url) == url


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("https://Bücher.example:443/a", "https://xn--bcher-kva.example"),
        ("https://XN--bcher-kva.example?a", "https://xn--bcher-kva.example"),
        ("HTTP://me:secret@example.com:80#a", "http://example.com"),
        ("http://[::1]:81/x", "http://[::1]:81"),
        ("https://example.com:80/", "https://example.com:80"),
    ],
)
def test_an_origin_has_one_spelling(url, origin):
    assert origin_of(url) == origin


@pytest.mark.parametrize(
    "url", ["/a", "ftp://example.com/", "http://[", "http://a:b/", "http://a b/"]
)
def test_what_is_no_web_url_has_no_origin(url):
    assert Origin.find(url) is None


@pytest.mark.parametrize("link", ["..\\c", "/a\n/b", "//Bücher.example/é#f", "?q", "mailto:a@b"])
def test_a_redirect_and_a_link_lead_to_the_same_url(link):
    redirected = web_url(link, httpx2.URL(BASE))
    assert (redirected and str(redirected)) == resolve(link, BASE)


ROUNDS = 10_000
LINK_PIECES = [
    *"/.?#&=+~-_:;@%\\ \né",
    *("a", "B.html", "a/", "a/", "../", "../", "./", "..", "//", "?a=1", "%2e", "%2F", "%7e"),
]
LINK_STARTS = ["", "", "", "", "/", "http:", "http://", "https://example.com/", "http://EX.com:80/"]
BASE_STARTS = ["https://example.com/"] * 4 + ["http://me:pw@Ex.com:81", "http://", "ftp://x/", ""]


def test_a_plain_link_is_resolved_as_any_other_is():
    chance = random.Random(18)

    def made(starts):
        return chance.choice(starts) + "".join(chance.choices(LINK_PIECES, k=chance.randrange(6)))

    for _ in range(ROUNDS):
        link, base = made(LINK_STARTS), made(BASE_STARTS)
        assert resolve(link, base) == _resolve(link, base), (link, base)
