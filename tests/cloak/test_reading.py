import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlwise.cloak import markup_limits
from crawlwise.cloak.scripts import script_redirects
from crawlwise.cloak.session import VisitError
from crawlwise.cloak.view import Kind, Role, words
from tests.cloak.pages import page, view


def texts(shown, kind):
    return [item.text for item in shown.of(kind)]


def test_inline_markup_does_not_break_a_line():
    shown = view("<p>One <b>two</b>\n three</p><p>Four<script>five()</script><!-- six -->")
    assert texts(shown, Kind.TEXT) == ["One two three", "Four"]


@pytest.mark.parametrize(
    "markup",
    [
        "<p hidden>secret",
        '<div style="DISPLAY: none"><p>secret</div>',
        '<span style="position:absolute;left:-9999px">secret</span>',
        '<span style="font-size:0">secret</span>',
        '<style>.a, #b { visibility: hidden }</style><i id="b">secret</i>',
        "<noscript>secret</noscript>",
        '<meta name="Description" content="secret">',
        '<img alt="secret">',
    ],
)
def test_hidden_text_is_kept_apart(markup):
    shown = view(f'<p style="line-height:0;font-size:0.9em">plain</p>{markup}')
    assert (texts(shown, Kind.TEXT), texts(shown, Kind.HIDDEN_TEXT)) == (["plain"], ["secret"])


@pytest.mark.parametrize(
    ("markup", "role"),
    [
        ('<div id="CybotCookiebotDialog">Your privacy matters</div>', Role.CONSENT),
        ("<div><p>This site uses cookies.</p></div>", Role.CONSENT),
        ('<div class="top-ad">Buy now</div>', Role.PROMOTION),
        ('<div class="header">Read on</div>', Role.CONTENT),
        ('<div class="cookie">cheap pills</div>', Role.CONTENT),
        ('<body class="has-cookie-bar"><p>Our privacy policy</p>', Role.CONTENT),
    ],
)
def test_furniture_is_recognised(markup, role):
    assert [item.role for item in view(markup).of(Kind.TEXT)] == [role]


@pytest.mark.parametrize(
    ("encoding", "headers", "head"),
    [
        ("utf-16", {}, ""),
        ("utf-8-sig", {}, ""),
        ("cp1252", {"content-type": "text/html; charset=ISO-8859-1"}, ""),
        ("mac-roman", {}, "<meta charset=macintosh>"),
        ("cp1252", {"content-type": "text/html; charset=nonsense"}, ""),
        ("ascii", {}, ""),
    ],
)
def test_the_encoding_does_not_matter(encoding, headers, head):
    body = f"{head}<p>Café\u00a0crè\u00adme “ferns”".encode(encoding, "xmlcharrefreplace")
    assert texts(view(body, headers), Kind.TEXT) == ["Café crème “ferns”"]


def test_words_in_any_script():
    assert words("Only €19.99, 日本語 हिन्दी!") == ["only", "19.99", "日", "本", "語", "हिन्दी"]


def test_directives_read_the_same_from_a_tag_and_a_header():
    tag = view(page(head='<meta name="Googlebot" content="NONE, max-snippet: 5, follow">'))
    header = view(page(), {"x-robots-tag": "googlebot: noindex, nofollow, max-snippet:5"})
    expected = ["googlebot: noindex", "googlebot: nofollow", "googlebot: max-snippet:5"]
    assert texts(tag, Kind.ROBOTS) == texts(header, Kind.ROBOTS) == expected


def test_a_canonical_counts_when_it_names_another_page():
    assert not texts(view('<link rel=canonical href="/care/?utm_source=x">'), Kind.CANONICAL)
    shown = view(page(), {"link": '</a.css>; rel=preload, </other>; rel="canonical"'})
    assert texts(shown, Kind.CANONICAL) == ["https://ferns.example/other"]


@pytest.mark.parametrize(
    ("markup", "onward"),
    [
        ("<meta http-equiv=REFRESH content=\"0;URL='/next'\">", "https://ferns.example/next"),
        ('<meta http-equiv=refresh content="300">', None),
        ('<meta http-equiv=refresh content="900; url=/logout">', None),
        ('<noscript><meta http-equiv=refresh content="0; url=/plain"></noscript>', None),
    ],
)
def test_meta_refresh(markup, onward):
    assert view(markup).onward == onward


@pytest.mark.parametrize(
    ("source", "targets"),
    [
        ("window.location.href = '/a'", ["/a"]),
        ('top.location.replace("https:\\/\\/b.example\\/")', ["https://b.example/"]),
        ("setTimeout(function(){location='/c'}, 50)", ["/c"]),
        ("var to = '/d'; location.assign(to)", ["/d"]),
        ("buy.addEventListener('click', () => { track(); location = '/a' })", []),
        ("buy.onclick = function () { track() }; location = '/a'", ["/a"]),
        ("if (location.href == '/a') {}", []),
        ("var location = 'Paris'; shop.location = 'Rome'", []),
        ("/* location = '/a' */\n// location = '/b'", []),
    ],
)
def test_script_redirects(source, targets):
    assert [found.target for found in script_redirects(source)] == targets


@pytest.mark.parametrize(
    "markup", ["<div></span>" * 6_000, f"<p {' '.join(f'a{n}' for n in range(3_000))}>"], ids="12"
)
def test_markup_that_would_stall_the_parser_is_refused(markup):
    with pytest.raises(VisitError, match="limit of"):
        view(markup)


def test_nesting_that_only_a_parser_sees_is_refused_too(monkeypatch):
    monkeypatch.setattr(markup_limits, "MAX_SECONDS", 0.5)
    with pytest.raises(VisitError, match="cannot be parsed within"):
        view("<li><dd>" * 100_000)


def test_a_long_plain_page_is_read():
    assert view("<p>fern</p>" * 5_000).word_count(Kind.TEXT) == 5_000


PIECES = [
    "<a href>", '<a href="//[">', '<a href="http://x:y/">', "<base href=", "<div class=cookie>",
    "<script>", "</script>", "location='", "'", ">", "<style>", "{display:none}", "<frameset>",
    "<meta http-equiv=refresh content=", "0;", "<meta name content>", "<title>", "<svg>", "ß İ",
    "<meta charset=utf-7>", "+2AA-", "<body onload>", "<link rel=canonical href>", "<html lang>",
]  # fmt: skip


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8)), st.binary(max_size=8))
def test_any_markup_reads_the_same_twice(pieces, tail):
    body = "".join(pieces).encode() + tail
    shown = view(body)
    assert shown == view(body)
    assert all(item.text.startswith("http") for item in shown.of(Kind.LINKS))
