"""Planting changes nothing outside the probe's folder, and removing gives the file back."""

import codecs
import json

import pytest

import crawlwise
from crawlwise import parse, plant_probe, remove_probe
from crawlwise.analysis.rewrite import UnprovedError
from crawlwise.probe.layout import CLOSED, file_of
from crawlwise.probe.planting import make_probe
from crawlwise.probe.proof import changes_outside, openings_inside, readers_of
from crawlwise.robots.dialects import DIALECTS, REQUIRED_SIZE

FOLDER = "/crawlwise-probe-test/"
PLAIN = b"User-agent: *\nDisallow: /a\n"
OUTSIDE = ["/", "/a", "/b", "/a.html", "/?q", "/crawlwise-probe-", FOLDER[:-1]]
# Each file, and the names that the rules must reach under RFC 9309.
FILES = {
    "empty": (b"", "Fern Moss"),
    "comment without a line end": (b"# Nothing", "Fern Moss"),
    "no star group": (b"User-agent: Moss\nDisallow: /a", "Fern Moss"),
    "own group": (PLAIN + b"\nUser-agent: Moss\nCrawl-delay: 3\nDisallow:\n", "Fern Moss"),
    "allow all": (b"User-agent: *\r\nAllow: /\r\n", "Fern Moss"),
    "only a delay": (b"User-agent: *\rCrawl-delay: 5", "Fern Moss"),
    "byte order mark": (codecs.BOM_UTF8 + PLAIN, "Fern Moss"),
    "utf-16": (PLAIN.decode().encode("utf-16"), "Fern Moss"),
    "not utf-8": (PLAIN + b"Disallow: /caf\xe9\n", "Fern Moss"),
    "html is closed": (b"User-agent: *\nDisallow: /*.html\n", "Fern Moss"),
    "all shut out": (b"User-agent: *\nDisallow: /\n", ""),
    "shut out by a wildcard": (b"User-agent: *\nDisallow: /*\nAllow: /b\n", ""),
    "one shut out": (PLAIN + b"\nUser-agent: Moss\nDisallow: /\n", "Fern"),
    "one let in": (b"User-agent: *\nDisallow: /\n\nUser-agent: Moss\nDisallow:\n", "Moss"),
    "shut out by a later group": (PLAIN + b"\nUser-agent: *\nDisallow: /\n", ""),
    "old urllib is shut out": (b"User-agent: *\nDisallow: /?\n", "Fern Moss"),
    "runs on": (b"User-agent: Moss\nCrawl-delay: 9\n\n" + PLAIN, "Fern Moss"),
    "one group in 1994": (b"User-agent: *\nAllow: /\nUser-agent: Moss\nDisallow: /\n", ""),
    "a name alone": (PLAIN + b"\nUser-agent: Moss\n", "Fern"),
    "signals": (
        b"User-agent: *\nContent-Signal: ai-train=no\nAllow: /\n\n"
        b"User-agent: __usage_ai-training\nDisallow: /a\n",
        "Fern Moss",
    ),
}


@pytest.mark.parametrize(("data", "reached"), FILES.values(), ids=FILES)
def test_planting_does_no_harm_and_can_be_undone(data, reached):
    old = parse(data)
    probe = make_probe(old, FOLDER, 0)
    new, layout = probe.robots, probe.layout
    inside = [*layout.paths, *map(file_of, layout.paths)]
    for dialect in DIALECTS:
        for name in ("Fern", "Moss"):
            before, after = old.rules_for(name, dialect), new.rules_for(name, dialect)
            for url in OUTSIDE:
                assert (before.allows(url), before.usage(url)) == (
                    after.allows(url),
                    after.usage(url),
                )
            assert before.crawl_delay == after.crawl_delay
            assert [url for url in inside if after.allows(url) > before.allows(url)] == []
    closed, control = layout.pages_of(CLOSED)[0], layout.links[0].path
    rules = {name: new.rules_for(name) for name in ("Fern", "Moss")}
    tested = [name for name, r in rules.items() if r.allows(control) and not r.allows(closed)]
    assert tested == reached.split()
    assert remove_probe(new).data == data


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        (PLAIN, PLAIN + b"Disallow: /crawlwise\n", "also block /crawlwise"),
        (PLAIN, PLAIN + b"Crawl-delay: 3\n", "Crawl-delay"),
        (PLAIN, PLAIN + b"Content-Signal: search=no\n", "usage signals"),
        (PLAIN, PLAIN + f"\nUser-agent: GPTBot\nDisallow: {FOLDER}a\n".encode(), "open /a"),
    ],
)
def test_the_proof_finds_a_change_outside(old, new, fault):
    assert fault in next(changes_outside(parse(old), parse(new), readers_of(parse(old))))


def test_the_proof_finds_an_opening_for_a_crawler_that_is_shut_out(planted):
    old = parse("User-agent: *\nDisallow: /\n")
    new = parse(f"User-agent: *\nDisallow: /\nAllow: {FOLDER}no-page\n")
    faults = openings_inside(old, new, readers_of(old), planted.probe.layout)
    assert f"also open {FOLDER}no-page" in next(faults)


@pytest.mark.parametrize("size", [REQUIRED_SIZE - 100, REQUIRED_SIZE + 20])
def test_a_file_that_would_lose_a_rule_past_500_kib_is_refused(cli, tmp_path, size):
    last = b"\nDisallow: /b\n" + b"#" * 50
    (tmp_path / "robots.txt").write_bytes((PLAIN + b"#").ljust(size - len(last), b"#") + last)
    run = cli("probe", "plant", tmp_path / "robots.txt", "--output", tmp_path / "out")
    assert (run.status, "500 KiB" in run.err, (tmp_path / "out").exists()) == (3, True, False)


def test_a_file_that_could_not_be_given_back_is_refused():
    with pytest.raises(UnprovedError, match="same bytes"):
        make_probe(parse(PLAIN.decode().encode("utf-16") + b"#"), FOLDER, 0)


@pytest.mark.parametrize(
    ("original", "edit", "expected"),
    [
        (PLAIN, lambda d: d.replace(b"/a\n", b"/b\n"), b"User-agent: *\nDisallow: /b\n"),
        (PLAIN, lambda d: d.replace(b"\n", b"\r\n"), PLAIN.replace(b"\n", b"\r\n")),
        # The owner's new rule needs the group that the probe added.
        (b"", lambda d: d + b"Disallow: /a\n", PLAIN),
        (b"", lambda d: d + b"Sitemap: https://a.example/s\n", b"Sitemap: https://a.example/s\n"),
        # Without any rule, everyone would share the new group's Disallow.
        (
            b"User-agent: *\nCrawl-delay: 5\n",
            lambda d: d + b"\nUser-agent: Moss\nDisallow: /\n",
            b"User-agent: *\nCrawl-delay: 5\nDisallow:\n\nUser-agent: Moss\nDisallow: /\n",
        ),
    ],
)
def test_removing_keeps_the_owners_later_edits(original, edit, expected):
    planted = make_probe(parse(original), FOLDER, 0).robots.data
    assert remove_probe(parse(edit(planted))).data == expected


def test_the_commands_plant_twice_and_remove(cli, tmp_path):
    source, output = tmp_path / "robots.txt", tmp_path / "a/b"
    source.write_bytes(PLAIN)
    start = cli("probe", "plant", source, "--output", output, "--format", "json").json["start"]
    first = (output / "robots.txt").read_bytes()
    for again, folder in ((source, output), (output / "robots.txt", tmp_path / "other")):
        run = cli("probe", "plant", again, "--output", folder)
        assert (run.status, start in run.out) == (0, True)
        assert (folder / "robots.txt").read_bytes() == first
    pages = [page.read_text() for page in output.rglob("*.html")]
    assert pages and all('<meta name="robots" content="noindex">' in page for page in pages)
    assert cli("probe", "remove", "-", stdin=first).out == PLAIN.decode()
    run = cli("probe", "remove", source, "--format", "json")
    assert (run.status, run.json) == (0, {"folders": [], "text": PLAIN.decode()})


def test_a_site_without_a_file_gets_one(site, tmp_path):
    planting = plant_probe(crawlwise.load_robots(site({}).url), tmp_path)
    assert {"*", "Googlebot"} <= set(planting.reached)
    assert "AdsBot-Google" in planting.without_group  # It does not read the * group.
    assert remove_probe(crawlwise.load_robots(tmp_path / "robots.txt")).data == b""


def test_a_closed_site_is_told_that_nobody_can_be_tested(cli, tmp_path):
    run = cli("probe", "plant", "-", "--output", tmp_path, stdin=b"User-agent: *\nDisallow: /\n")
    assert run.out.startswith("No crawler can be tested") and "stay shut out" in run.out


@pytest.mark.parametrize(
    ("source", "flags", "cause"),
    [
        (PLAIN, ["--output", "."], "is not overwritten"),
        (PLAIN, ["--output", "robots.txt"], "it is a file"),
        (PLAIN, ["--output", "out", "--name", "../x"], "--name takes"),
        (b"<!doctype html><html>", ["--output", "out"], "is a web page"),
    ],
)
def test_bad_input_is_refused(cli, tmp_path, monkeypatch, source, flags, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "robots.txt").write_bytes(source)
    run = cli("probe", "plant", "robots.txt", *flags)
    assert (run.status, cause in run.err) == (2, True)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [source]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (None, "has no crawlwise-probe.json"),
        (lambda record: [], "is damaged"),
        (lambda record: {"version": 1}, "lacks the key 'start'"),
        (lambda record: record | {"start": "/"}, "start is not"),
        (lambda record: record | {"robots": 1}, "wrong value"),
        (lambda record: {"version": 2}, "version 2"),
    ],
)
def test_a_bad_record_is_refused(cli, planted, tmp_path, edit, cause):
    record = json.loads((planted.folder / "crawlwise-probe.json").read_text())
    if edit:
        (tmp_path / "crawlwise-probe.json").write_text(json.dumps(edit(record)))
    run = cli("probe", "read", tmp_path, planted.log([]), "--offline")
    assert (run.status, cause in run.err) == (2, True)


def test_planting_under_a_new_name_says_to_delete_the_old_folder(cli, tmp_path):
    plant = ("probe", "plant", "-", "--output", tmp_path / "site", "--name")
    assert "It can test Googlebot" in cli(*plant, "old", stdin=b"").out
    assert "Delete /crawlwise-probe-old/ from the site" in cli(*plant, "new", stdin=b"").out
