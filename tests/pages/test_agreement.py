"""The crawler and the cloaking check read a page in the same way."""

import html

import pytest

from crawlwise.cloak.addresses import same_site
from crawlwise.cloak.view import Kind
from crawlwise.pages.directives import header_directives
from crawlwise.pages.links import read_page
from crawlwise.urls import resolve
from tests.cloak.pages import view

PAGE = "https://ferns.example/care"


@pytest.mark.parametrize(
    ("content", "directives"),
    [
        ("max-snippet:-1; noindex", ["max-snippet:-1", "noindex"]),
        ("max-snippet: -1 NOINDEX", ["max-snippet:-1", "noindex"]),
        ("max-image-preview: none,nofollow", ["max-image-preview:none", "nofollow"]),
        ("none", ["noindex", "nofollow"]),
        (
            "unavailable_after: Fri, 25 Nov 2033 15:00:00 GMT, noarchive",
            ["unavailable_after:fri, 25 nov 2033 15:00:00 gmt", "noarchive"],
        ),
        ("unavailable_after: 2033-11-25 noindex", ["unavailable_after:2033-11-25", "noindex"]),
    ],
)
def test_directives(content, directives):
    tag = f'<meta name=robots content="{content}">'
    for shown in (view(tag), view("<p>", {"x-robots-tag": content})):
        assert [item.text for item in shown.of(Kind.ROBOTS)] == directives
    obeyed = {"noindex", "nofollow", "noarchive"}.intersection(directives)
    assert read_page(tag, ()).directives == header_directives([content], ()) == obeyed


def test_only_a_header_can_address_the_rest_to_another_robot():
    assert header_directives(["revisit: 7, noindex"], ()) == set()
    assert read_page('<meta name=robots content="revisit: 7, noindex">', ()).directives == {
        "noindex"
    }


@pytest.mark.parametrize(
    ("content", "path"),
    [
        ("0 url=/x", "/x"),
        ("0;URL = '/x' ignored", "/x"),
        (' 1.5 , "/x"', "/x"),
        (".5; /x", "/x"),
        ("0; url=/o'brien", "/o'brien"),
        ("0; url=\\x", "/x"),
        ("0", None),
        ("0; url=", None),
        ("; url=/x", None),
        ("0x; url=/x", None),
    ],
)
def test_meta_refresh_is_read_as_the_html_standard_says(content, path):
    tag = f'<meta http-equiv=refresh content="{html.escape(content)}">'
    target = path and f"https://ferns.example{path}"
    assert view(tag).onward == target
    assert [resolve(link.target, PAGE) for link in read_page(tag, ()).links] == [target] * bool(
        path
    )


def test_a_link_in_unicode_stays_on_the_site_that_has_that_name_in_punycode():
    (link,) = view('<a href="https://bücher.example/a">').of(Kind.LINKS)
    assert same_site(link.text, "https://xn--bcher-kva.example/")
