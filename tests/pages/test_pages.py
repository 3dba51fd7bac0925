import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from crawlwise.pages.directives import header_directives
from crawlwise.pages.links import read_page
from crawlwise.pages.markup import Tag, page_text, tokens

PIECES = [
    *"<>\"'=/ \n-!x",
    *("<a", "<A ", " href=", " HREF", "<a href=", "</a>", "<p>", "<!--", "-->", "<?", "</"),
    *("<textarea>", "</textarea>", "<style>", "</STYLE ", "&amp;", "&copy=", "&region", "&#47;"),
]


def targets(html):
    return [(link.target, link.kind) for link in read_page(html, ()).links]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_links_are_those_that_a_browsers_parser_finds(html):
    tags = [token for token in tokens(html) if isinstance(token, Tag) and token.name == "a"]
    ours = {tag.attributes().get("href") for tag in tags} - {None}
    assert ours == {node.attrs["href"] or "" for node in LexborHTMLParser(html).css("a[href]")}


def test_each_kind_of_link_is_found():
    html = """<link rel=icon href=/i><link rel="alternate stylesheet" href=/s>
        <link rel=next href=/n>
        <link rel=preload as=script href=/p><style>/* @import "/no"; */ @import "/i.css";</style>
        <script src=/j>"<a href=/no>"</script><meta http-equiv=Refresh content="0; URL='/r'">
        <iframe src=/f></iframe><area href=/m><form action=/no><img src=/no><a name=no>"""
    assert targets(html) == [
        ("/s", "style"), ("/n", "page"), ("/p", "script"), ("/i.css", "style"), ("/j", "script"),
        ("/r", "page"), ("/f", "page"), ("/m", "page"),
    ]  # fmt: skip


def test_the_first_base_counts():
    assert read_page("<base target=x><base href=/a/><base href=/b/>", ()).base == "/a/"


@pytest.mark.timeout(60)
@pytest.mark.parametrize("piece", ["<div>", "<a x", "<a x='", "<!--", "<", "</", "<style>@import "])
def test_no_markup_makes_the_reading_hang(piece):
    assert targets("<a href=/first>" + piece * 200_000)[0] == ("/first", "page")


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (["NONE"], {"noindex", "nofollow"}),
        (["max-image-preview: none, noarchive"], {"noarchive"}),
        (["unavailable_after: Fri, 25 Jun 2010 15:00:00 PST, nofollow"], {"nofollow"}),
        (["otherbot: noindex, nofollow", "noarchive"], {"noarchive"}),
        (["otherbot: noindex, fernbot: nofollow"], {"nofollow"}),
    ],
)
def test_x_robots_tag(headers, expected):
    assert header_directives(headers, {"fernbot"}) == expected


@pytest.mark.parametrize(
    ("prefix", "encoding", "header"),
    [
        ("", "utf-8", ""),
        ("", "utf-16", "text/html; charset=utf-8"),
        ("", "koi8-r", 'text/html; charset="KOI8-R"'),
        ("<meta charset=windows-1251>", "cp1251", "text/html"),
        ("<meta charset=utf-16>", "utf-8", "text/html; charset=zlib"),
    ],
)
def test_pages_are_decoded_as_they_declare(prefix, encoding, header):
    assert page_text(f"{prefix}<p>да".encode(encoding), header) == f"{prefix}<p>да"


@pytest.mark.parametrize("end", [b"\xff", "é".encode()[:1]], ids=["bad byte", "cut off"])
@pytest.mark.parametrize(
    ("head", "header"), [("", "text/html; charset=utf-8"), ("<meta charset=utf-8>", "")]
)
def test_one_bad_byte_does_not_garble_a_page_that_states_its_encoding(head, header, end):
    assert page_text(f"{head}<p>да".encode() + end, header) == f"{head}<p>да\ufffd"
