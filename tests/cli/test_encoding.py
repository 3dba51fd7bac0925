"""A list in an old encoding is never garbled in silence."""

import pytest

ROBOTS = "User-agent: *\nDisallow: /новости\n"
PATH = "/новости/сегодня"
WARNING = "so it was read as Windows-1252"


def test_check(cli, saved):
    args = ("check", saved(ROBOTS), "-c", "Googlebot", "--format", "json")
    args += ("--urls", saved(PATH.encode("cp1251"), "urls.txt"))
    guessed = cli(*args)
    assert WARNING in guessed.err and "with --encoding" in guessed.json["warnings"][0]
    named = cli(*args, "--encoding", "windows-1251")
    assert [(each["url"], each["allowed"]) for each in named.json["results"]] == [(PATH, False)]
    assert named.err == ""


def test_an_expectations_file(cli, saved):
    table = saved(f"Googlebot;{PATH};blocked".encode("cp1251"), "expected.csv")
    args = ("check", saved(ROBOTS), "--expect-file", table)
    assert WARNING in cli(*args).err
    assert cli(*args, "--encoding", "cp1251").status == 0


def test_diff(cli, saved):
    args = ("diff", saved("", "old.txt"), saved(ROBOTS), "-c", "Googlebot", "--format", "json")
    args += ("--urls", saved(PATH.encode("koi8-r"), "urls.txt"))
    assert WARNING in cli(*args).err
    assert [flip["url"] for flip in cli(*args, "--encoding", "koi8-r").json["flips"]] == [PATH]


def test_cloak(cli, saved, site):
    server = site({"*": "<p>ferns"})
    urls = saved(f"{server.url}/да".encode("cp1251"), "urls.txt")
    assert cli("cloak", "--urls", urls, "--encoding", "cp1251", "--min-delay", "0").status == 0
    assert set(server.paths) == {"/robots.txt", "/%D0%B4%D0%B0"}


@pytest.mark.parametrize(
    ("encoding", "flags", "warns"),
    [("cp1252", (), True), ("utf-16-le", ("--encoding", "utf-16-le"), False)],
)
def test_an_address_list(cli, saved, encoding, flags, warns):
    ranges = saved("# café\n192.0.2.0/24\n".encode(encoding), "ranges.txt")
    args = ("--ip", "192.0.2.1", "--offline", "--ranges", f"Googlebot={ranges}", *flags)
    run = cli("identify", "Googlebot/2.1", *args)
    assert (run.status, WARNING in run.err) == (0, warns)


def test_it_does_not_pretend_to_apply_to_robots_txt(cli, saved):
    run = cli("check", saved(ROBOTS), PATH, "--encoding", "cp1251")
    assert run.status == 2 and "does not apply to robots.txt" in run.err
