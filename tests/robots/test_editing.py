import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlwise import parse
from crawlwise.robots.editing import replace_lines, replace_text

FILES = st.lists(st.sampled_from([b"\r", b"\n", b"\r\n", b"a", b"\xff"])).map(b"".join)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (codecs.BOM_UTF8 * 2 + b"a\nb\n", codecs.BOM_UTF8 * 2 + b"a\nx\ny\n"),
        ("a\r\nb".encode("utf-16"), "a\r\nx\r\ny".encode("utf-16")),
        ("a\nb\n".encode("utf-16-be"), "a\nx\ny\n".encode("utf-16-be")),
        (b"\xff\nc\r\nd\r\nb", b"\xff\nc\r\nd\r\nx\r\ny"),
    ],
)
def test_a_fix_and_the_editor_write_the_same_bytes(old, new):
    assert replace_lines(old, {parse(old).lines.index("b") + 1: ["x", "y"]}) == new
    assert replace_text(old, "\n".join(parse(new).lines)) == new


def test_deleting_a_line_does_not_join_two_line_ends():
    assert parse(replace_lines(b"a\rb\n\nc", {2: []})).lines == ("a", "", "c")


@given(FILES)
def test_no_edit_changes_no_byte(data):
    assert replace_lines(data, {}) == data
