"""`crawlwise enforce`: the summary, the flags, `--emit` and `--listen`."""

import json
import subprocess
import sys
import time

import httpx2
import pytest

from crawlwise import Enforcer, parse
from crawlwise.enforce.emit import configuration
from tests.audit.lines import CLAUDEBOT, GOOGLEBOT, named
from tests.enforce.emit.hosting import OPEN_SITE, Request, statuses
from tests.support.programs import ROOT
from tests.support.servers import free_port, nginx, nginx_command, running

EXAMPLE = ROOT / "examples/robots.txt"


def test_the_summary_fits_a_screen_and_answers_first(cli):
    run = cli("enforce", EXAMPLE)
    lines = run.out.splitlines()
    assert run.status == 0 and len(lines) <= 25 and max(map(len, lines)) <= 80
    assert lines[0].startswith("Enforcing ")
    assert "  Search engines  Googlebot: refused at /shop/cart." in lines


def test_an_allowed_home_page_does_not_hide_that_the_rest_is_refused(cli):
    run = cli("enforce", "-", stdin=b"User-agent: *\nAllow: /$\nDisallow: /\n")
    text = " ".join(run.out.split())
    assert "never refused" not in text and "more: refused everywhere, except /$." in text


def test_the_summary_names_a_search_engine_that_is_shut_out(cli, saved):
    run = cli("enforce", saved("User-agent: Bingbot\nDisallow: /\n"))
    assert "shuts out search engines: Bingbot" in " ".join(run.out.split("\n\n")[0].split())
    assert "would refuse no URL" in " ".join(cli("enforce", saved("")).out.split())


def test_the_summary_as_json(cli):
    flags = ("--slow", "Bingbot", "--max-delay", 30, "--also", "Wget", "--exempt-agent", "ccbot")
    run = cli("enforce", EXAMPLE, *flags, "--format", "json")
    assert named(run.json, "GPTBot") == {
        "name": "GPTBot",
        "purpose": "ai-training",
        "access": "partly-closed",
        "lines": [4, 6],
        "delay_seconds": 30,
        "asked_seconds": 120,
    }
    assert named(run.json, "Bingbot")["delay_seconds"] == 20 and named(run.json, "Wget")["lines"]
    # Applebot reads Googlebot's group, which forbids only what the * group allows.
    assert named(run.json, "Applebot")["access"] == "open"
    assert {"CCBot", "ChatGPT-User"} < set(run.json["not_covered"])
    assert "Bingbot will get 429" in run.err and "429" in run.json["warnings"][0]


def test_text_from_the_file_stays_text(cli, saved):
    run = cli("enforce", saved("User-agent: *\nDisallow: /a\x1b[2Jb\n"), "--all")
    assert "/a\\x1b[2Jb" in run.out and "\x1b" not in run.out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--emit nginx", "needs --output"),
        ("--name shop", "It is for --emit"),
        ("--emit nginx --output out --name My-Shop", "--name takes"),
        ("--emit nginx --output out --name=", "--name takes"),
        ("--output out", "--output does nothing"),
        ("--emit nginx --output out --listen 0 --offline", "cannot be used together"),
        ("--emit nginx --output out --refuse-fakes", "--refuse-fakes does nothing with --emit"),
        ("--replay a.log --offline --report-only", "--report-only does nothing"),
        ("--replay a.log --offline --store redis://127.0.0.1", "It is for --listen"),
        ("--replay a.log --offline --refuse-fakes", "needs --ranges"),
        ("--test http://127.0.0.1:1 --exempt-address 10.0.0.1", "does nothing with --test"),
        ("--test http://127.0.0.1:1 --offline", "uses no network"),
        ("--test http://127.0.0.1:1 --min-delay nan", "--min-delay takes"),
        ("--min-delay 0", "It is for --test"),
        ("a.log", "use --replay"),
        ("--max-delay -1", "--max-delay must be"),
        ("--exempt-address nowhere", "--exempt-address takes"),
        ("--listen 70000 --offline", "--listen takes"),
        ("--listen ::1:80 --offline", "--listen takes"),
    ],
)
def test_bad_flags_are_refused(cli, tmp_path, monkeypatch, flags, words):
    monkeypatch.chdir(tmp_path)
    run = cli("enforce", EXAMPLE, *flags.split())
    assert (run.status, run.out) == (2, "") and words in run.err
    assert list(tmp_path.iterdir()) == []


def test_a_flag_without_effect_gives_a_warning(cli):
    run = cli("enforce", EXAMPLE, "--offline", "--timeout", 3, "--slow", "Googlebot")
    assert run.status == 0
    assert all(f"{flag} does nothing" in run.err for flag in ("--offline", "--timeout", "--slow"))


@pytest.mark.parametrize("server", ["nginx", "apache", "caddy"])
def test_emit_writes_the_files_and_says_how_to_include_them(cli, tmp_path, server):
    folder = tmp_path / "new" / "folder"
    command = ("enforce", EXAMPLE, "--emit", server, "--output", folder, "--slow", "Bingbot")
    run = cli(*command)
    names = configuration(Enforcer(parse("")), server).files
    assert run.status == 0 and run.err.count("Bingbot will get 429") == 1
    assert {path.name for path in folder.iterdir()} == set(names)
    assert all(run.out.count(str(folder / name)) == 2 for name in names)
    again = cli(*command, "--format", "json")
    assert again.json["files"] == [str(folder / name) for name in names] and again.json["warnings"]


def emit_sites(cli, saved, folder, texts, *flags):
    """The command that runs nginx with a site for each robots.txt, and its port."""
    port, lines = free_port(), []
    for n, text in enumerate(texts):
        out = folder / str(n) / "crawlwise"
        assert cli("enforce", saved(text), "--emit", "nginx", "--output", out, *flags).status == 0
        lines.append(
            f"server {{ listen 127.0.0.1:{port}; server_name site{n}.test; "
            f"include {out}/server.conf; {OPEN_SITE['nginx']} }} include {out}/http.conf;"
        )
    return nginx_command(folder, "\n".join(lines)), port


TWO_FILES = ("User-agent: *\nDisallow: /a\n", "User-agent: *\nDisallow: /\n")


@pytest.mark.parametrize("delay", ["", "Crawl-delay: 10\n"])
def test_two_folders_work_in_one_nginx(cli, saved, tmp_path, delay):
    command, port = emit_sites(cli, saved, tmp_path, [each + delay for each in TWO_FILES])
    requests = [Request(path, GOOGLEBOT, n) for n in (0, 1) for path in ("/", "/a")]
    with running(command, port):
        assert statuses(f"http://127.0.0.1:{port}", requests) == [204, 403, 403, 403]


@pytest.mark.parametrize(
    ("more", "flags"), [("", []), ("Crawl-delay: 10\n", []), ("", ["--report-only"])]
)
def test_nginx_rejects_two_files_of_one_name(cli, saved, tmp_path, more, flags):
    texts = [each + more for each in TWO_FILES]
    command, _ = emit_sites(cli, saved, tmp_path, texts, "--name", "shop", *flags)
    done = subprocess.run([*command, "-t"], capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "shop is included twice" in done.stderr
    assert "--name" in done.stderr


def test_a_folder_keeps_its_name_and_lines_with_it_are_printed(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link").symlink_to(tmp_path)
    command = ("enforce", EXAMPLE, "--emit", "nginx", "--output")
    folders = ("out", tmp_path / "out", "link/out")
    (name,) = {cli(*command, each, "--format", "json").json["name"] for each in folders}
    assert f"  add_header Cache-Control ${name}_cache always;\n" in cli(*command, "out").out
    assert f" combined if=${name}_refuse;\n" in cli(*command, "out", "--report-only").out


@pytest.mark.parametrize("server", ["nginx", "apache", "caddy"])
def test_emit_warns_only_about_this_file_and_these_flags(cli, saved, tmp_path, server):
    robots = saved("User-agent: *\nDisallow: /a\n" + "Crawl-delay: 1\n" * (server == "nginx"))
    run = cli("enforce", robots, "--emit", server, "--output", tmp_path / "out")
    assert (run.status, run.err) == (0, "") and "cannot verify addresses" in run.out


def test_emit_names_flags_in_its_warnings_and_headers(cli, saved, tmp_path):
    robots = saved(
        "User-agent: *\nDisallow: /`slow`\nCrawl-delay: 5\nUser-agent: Googlebot\nAllow: /\n"
    )
    flags = ("--report-only", "--slow", "Googlebot", "--output", tmp_path)
    run = cli("enforce", robots, "--emit", "nginx", *flags)
    header, _, rules = (tmp_path / "http.conf").read_text().partition("\n\n")
    for text in (run.err, header):
        assert all(each in text for each in ("--report-only", "--replay", "--slow"))
    assert "slow" in rules and "--slow" not in rules


def test_emit_keeps_a_file_that_is_not_ours(cli, saved, tmp_path):
    own = saved("listen 80;\n", "server.conf")
    run = cli("enforce", EXAMPLE, "--emit", "nginx", "--output", tmp_path)
    assert run.status == 2 and list(tmp_path.iterdir()) == [own]
    assert cli("enforce", EXAMPLE, "--emit", "nginx", "--output", own).status == 2
    assert own.read_text() == "listen 80;\n"


def test_listen_serves_on_loopback_and_follows_the_file(saved):
    robots = saved("User-agent: *\nDisallow: /old\n")
    command = [sys.executable, "-m", "crawlwise", "enforce", robots, "--listen", "0", "--offline"]
    with subprocess.Popen([*command, "--format", "json"], stdout=subprocess.PIPE) as process:
        try:
            url = json.loads(b"".join(iter(process.stdout.readline, b"}\n")) + b"}")["url"]

            def status(path):
                headers = {"User-Agent": CLAUDEBOT, "X-Forwarded-Uri": path}
                return httpx2.get(url, headers=headers).status_code

            assert url.startswith("http://127.0.0.1:")
            assert (status("/old"), status("/new")) == (403, 200)
            robots.write_text("User-agent: *\nDisallow: /new\n")
            deadline = time.monotonic() + 60
            while status("/new") != 403 and time.monotonic() < deadline:
                time.sleep(0.1)
            assert (status("/old"), status("/new")) == (200, 403)
        finally:
            process.terminate()


def test_a_site_with_the_emitted_configuration_passes_the_test(cli, site, tmp_path):
    assert cli("enforce", EXAMPLE, "--emit", "nginx", "--output", tmp_path).status == 0
    origin = site({"/robots.txt": EXAMPLE.read_text(), "/": "Home"})
    server = f"include {tmp_path}/server.conf; location / {{ proxy_pass {origin.url}; }}"
    with nginx(tmp_path, server, f"include {tmp_path}/http.conf;") as url:
        run = cli("enforce", EXAMPLE, "--test", url, "--min-delay", 0)
    assert run.status == 0 and "agrees with the file" in run.out and "warning" not in run.err
