import gzip
import io
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlwise.errors import InputError
from crawlwise.sources.files import MIB, decode, read_bytes, read_text

TEXT = "/café\n/prix-€\n"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("layers", [0, 1, 2])
def test_every_way_of_saving_gives_the_same_text(tmp_path, encoding, line_end, layers):
    data = TEXT.replace("\n", line_end).encode(encoding)
    for _ in range(layers):
        data = gzip.compress(data)
    (tmp_path / "list").write_bytes(data)
    named, warnings = encoding if encoding.endswith(("-le", "-be")) else None, []
    assert read_text(tmp_path / "list", limit=MIB, encoding=named, warnings=warnings) == TEXT
    assert bool(warnings) == (encoding == "cp1252")


def test_a_line_in_an_old_encoding_gets_a_warning_that_quotes_the_damage():
    warnings = []
    decode("/a\n/é\n".encode() + "/è\n".encode("cp1252"), "f", warnings=warnings)
    assert "Windows-1252. Line 2 then contains '/Ã©'" in warnings[0]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_wide_text_without_a_mark_asks_for_its_encoding(encoding):
    with pytest.raises(InputError, match="name its encoding with `encoding`"):
        decode("/a\n/новости\n".encode(encoding), "f")


@pytest.mark.parametrize(
    ("saved_as", "named"),
    [
        ("cp1251", "Windows-1251"),
        ("koi8-r", "KOI8-R"),
        ("shift_jis", "sjis"),
        ("iso-2022-jp", "iso-2022-jp"),
        ("utf-16-le", "utf-16"),
        # One option serves all the lists of a run, so it must not garble those that need no help.
        ("utf-8", "windows-1251"),
        ("utf-8-sig", "windows-1251"),
        ("utf-16", "windows-1251"),
    ],
)
def test_a_named_encoding_is_used_without_a_warning(saved_as, named):
    warnings = []
    assert decode("/новости\n".encode(saved_as), "f", named, warnings) == "/новости\n"
    assert warnings == []


@pytest.mark.parametrize(
    ("named", "cause"),
    [("utf-8", "f is not valid utf-8"), ("cyrilic", "takes a name"), ("punycode", "takes a name")],
)
def test_a_wrong_encoding_is_refused(named, cause):
    with pytest.raises(InputError, match=cause):
        decode("/новости".encode("cp1251"), "f", named)


def test_a_byte_that_windows_1252_lacks_is_not_left_to_a_guessing_library():
    warnings = []
    assert decode(b"/caf\xe9\x81", "f", warnings=warnings) == "/café\x81"
    assert "Windows-1252" in warnings[0]


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-32"])
def test_an_empty_file_is_empty_text_and_logs_nothing(caplog, encoding):
    assert (decode("".encode(encoding), "f"), caplog.records) == ("", [])


def test_joined_files_lose_their_inner_byte_order_marks():
    assert decode("/a\n".encode("utf-8-sig") * 2 + b"\x1a", "f") == "/a\n/a\n"


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"/a\r\n"))))
    assert read_text("-", limit=MIB) == "/a\n"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_limit_holds_after_unpacking(tmp_path, pack):
    path = tmp_path / "big"
    path.write_bytes(pack(b"a" * MIB))
    assert len(read_bytes(path, limit=MIB)) == MIB
    path.write_bytes(pack(b"a" * (MIB + 1)))
    with pytest.raises(InputError, match="more than the limit of 1 MiB"):
        read_bytes(path, limit=MIB)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04rest", "Excel"),
        (b"{\\rtf1 /a}", "rich text"),
        (gzip.compress(b"/a\n" * 100, mtime=0)[:-9], "incomplete gzip"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "not a text file"),
        ("/abc".encode("utf-16")[:-1], "not valid UTF-16"),
    ],
)
def test_what_is_not_text_is_named(tmp_path, data, cause):
    (tmp_path / "f").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path / "f", limit=MIB)


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), (".", "directory")])
def test_an_unreadable_path_is_an_input_error(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        read_bytes(tmp_path / name, limit=MIB)


@given(st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf"]), st.binary())
def test_any_bytes_give_clean_text_or_an_input_error(mark, data):
    try:
        text = decode(mark + data, "f")
    except InputError as error:
        assert str(error).startswith("f is ")
    else:
        assert not set(text) & set("\r\x00\ufeff")
        assert text.encode().decode() == text
