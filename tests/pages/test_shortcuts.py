"""The fast ways to read a page give what the tokenizer gives."""

import random

import pytest

from crawlwise.pages.link_tags import NAMES, link_tags
from crawlwise.pages.markup import Tag, text_of, tokens

ROUNDS = 10_000
PIECES = [
    *"<>\"'=/ \n\t\f\0-!?#&xé\N{KELVIN SIGN}\N{LATIN SMALL LETTER LONG S}\N{NO-BREAK SPACE}",
    *("<a", "<A", "<a ", "<abbr", "<area", "<base", "<link", "<META", "<frame", "<p", "<td", "</"),
    *("</a", "</p>", "<p>", "<h1>", '<p id="x">', '">', '="', "<!--", "-->", "--!>", "<?", "<!"),
    *(' href="', ' href="/x"', ' href="x #y"', ' href="#y"', ' href=""', " HREF=y", " href='>'"),
    *(' href="x#&amp;"', ' href="&#35;"', ' rel="nofollow"', ' REL="nofollow"', ' data-rel="x"'),
    *(' id="<a href=y>"', '<a href="/y">', '<a id="x" href="/z#top" class="y">', "&amp;"),
    *("<script", "<script>", "</script>", "</SCRIPT ", "</scripts>", "<Title>", "</title>"),
    *("<style>", "</style/", "<textarea>", "</textarea>", "<iframe src=x>", "</iframe>", "<xmp/>"),
    *("<noembed>", "<titles>", "</\N{LATIN SMALL LETTER LONG S}cript>"),
]


def pages():
    chance = random.Random(18)
    return ("".join(chance.choices(PIECES, k=chance.randrange(24))) for _ in range(ROUNDS))


def meaning(tag):
    """All that a reader of links uses of a tag."""
    if isinstance(tag, str):
        return tag, None
    if tag.name != "a":
        return tag
    attributes = tag.attributes()
    href = attributes.get("href")
    return href and "".join(href.partition("#")[:2]), attributes.get("rel")


def test_the_link_tags_are_those_of_the_tokenizer():
    for page in pages():
        slow = (tag for tag in tokens(page) if isinstance(tag, Tag) and tag.name in NAMES)
        expected, found = (dict.fromkeys(map(meaning, tags)) for tags in (slow, link_tags(page)))
        assert list(found) == list(expected), page


def test_the_text_is_that_of_the_tokenizer():
    for page in pages():
        runs = [token for token in tokens(page) if isinstance(token, str)]
        assert text_of(page).split() == " ".join(runs).split(), page


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "piece", ['<a href="', '<a x="y"', ' x="y"', '<p x="', "</p ", "<script>", "<title></titl", "<"]
)
def test_no_markup_makes_them_hang(piece):
    page = '<a href="/first">one<a' + piece * 100_000
    assert next(link_tags(page)) == "/first"
    assert text_of(page).split()[0] == "one"
