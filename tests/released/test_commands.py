"""The flags, JSON keys, CSV columns and lint codes of the commands, and the stable web routes."""

import csv
import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import crawlwise
from crawlwise.cli.app import build_app
from tests.released.records import COMMANDS, NEW, OLD, lost_keys
from tests.web.serving import b64, serving

BROWSER = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/140.0 Safari/537.36"
RANGES = "--offline --ranges Googlebot=ranges.txt@2026-03-10"
# Each command has the exit status that it gave for these arguments.
RUNS = {
    "check": (1, "old.txt /shop/ --crawler Bingbot,Wget --expect allowed"),
    "lint": (1, "old.txt --diff"),
    "diff": (1, "old.txt new.txt --urls urls.txt"),
    "rewrite": (0, "old.txt --block GPTBot"),
    "crawlers": (0, ""),
    "identify": (1, f"Googlebot/2.1 --ip 203.0.113.66 --date 2026-03-10 {RANGES}"),
    "audit": (1, f"access.log --robots old.txt {RANGES}"),
    "crawl": (0, "{site} --agent FernBot --min-delay 0 --max-pages 1"),
    "cloak": (1, "{site} /honest --min-delay 0"),
}


def parameters_of(name):
    """The words that hold for each flag and argument, as commands.toml explains them."""
    program = typer.main.get_command(build_app())
    command = program if name == "crawlwise" else program.commands[name]
    context = command.context_class(command, **program.context_settings)
    found, position = {}, 0
    for each in command.get_params(context):
        if each.param_type_name == "argument":
            position += 1
            names, words = [f"#{position}"], []
        else:
            names, words = each.opts + each.secondary_opts, ["switch" if each.is_flag else "value"]
        words += ["repeats"] * (each.multiple or each.nargs == -1) + ["required"] * each.required
        # The oldest Typer that we support has only `make_metavar`.
        shown = each.display_type if hasattr(each, "display_type") else each.make_metavar
        if choices := re.search(r"[\w-]+(\|[\w-]+)+", shown(context)):
            words += choices[0].split("|") + [f"default={each.default}"] * bool(each.default)
        found |= dict.fromkeys(names, names + words)
    return found


@pytest.mark.parametrize("command", COMMANDS["flags"])
def test_flags(command):
    released = {words[0]: words for words in map(str.split, COMMANDS["flags"][command])}
    current = parameters_of(command)
    for name, words in released.items():
        assert set(words) - {"required"} <= set(current.get(name, ()))
    for name, words in current.items():
        assert "required" not in words or "required" in released.get(words[0], ()), name


def access_log():
    """A fake, a disguise, a malformed line, and hits against each kind of rule."""
    hits = [("203.0.113.66", "/shop/", "Googlebot/2.1"), ("192.0.2.7", "/a.pdf", "Wget/1.21")]
    hits += [("192.0.2.8", f"/shop/{n}", "FernBot/1.0") for n in range(6)]
    hits += [("198.51.100.9", f"/shop/{n}", BROWSER) for n in range(16)]
    line = '{} - - [10/Mar/2026:08:00:{:02} +0000] "GET {} HTTP/1.1" 200 9 "-" "{}"\n'
    lines = (line.format(ip, 2 * n, path, agent) for n, (ip, path, agent) in enumerate(hits))
    return "".join(lines) + "This line is damaged.\n"


def page(request):
    """Crawlers get spam on /, which counts. People get a cookie banner, which does not."""
    spam = '<a href="https://pills.example/">cheap pills</a>' * (request.path == "/")
    banner = '<div class="cookie-banner">We use cookies. Accept all cookies?</div>'
    extra = spam if "bot" in request.headers["User-Agent"].lower() else banner
    return f"<title>Ferns</title><p>{'Ferns like shade and damp soil. ' * 30}</p>{extra}"


@pytest.fixture
def output(cli, site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"old.txt": OLD, "new.txt": NEW, "urls.txt": "/blog/\n", "access.log": access_log()}
    for name, text in {**files, "ranges.txt": "192.0.2.0/30\n"}.items():
        Path(name).write_text(text)

    def run(command, form):
        status, arguments = RUNS[command]
        arguments = arguments.format(site=site({"/": page, "/honest": page}).url).split()
        result = cli(command, *arguments, "--format", form)
        assert result.status == status, result.err
        return result.out

    return run


@pytest.mark.parametrize("command", RUNS)
def test_json_keys(output, command):
    assert lost_keys(json.loads(output(command, "json")), command) == []


def test_json_keys_of_serve():
    arguments = ["serve", "--port", "0", "--no-open", "--format", "json"]
    command = [sys.executable, "-m", "crawlwise", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            text = ""
            while not text.rstrip().endswith("}") and (line := process.stdout.readline()):
                text += line
        finally:
            process.send_signal(signal.SIGINT)
    assert lost_keys(json.loads(text), "serve") == []


@pytest.mark.parametrize("command", COMMANDS["csv"])
def test_csv_columns_keep_their_places(output, command):
    released = COMMANDS["csv"][command].split(",")
    header, *rows = csv.reader(output(command, "csv").splitlines())
    assert header[: len(released)] == released
    assert {len(row) for row in rows} == {len(header)}


def test_lint_codes_keep_their_names(cli):
    listed = cli("lint", "--rules").out
    for code, name in COMMANDS["lint"].items():
        assert re.search(rf"{code}\W+{name}(?![\w-])", listed), code
        assert not crawlwise.lint(crawlwise.parse(NEW), select=[code], ignore=[name])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("site") / "robots.txt") as running:
        yield running


FILE = {"data": b64(OLD.encode()), "text": OLD, "status": 200, "url": "https://ferns.example/"}
WHO = {"crawlers": ["Bingbot"], "agent": "FernBot", "dialect": "google"}
RULES = {"select": ["RB"], "ignore": ["RB001"]}
EDITS = {"as": "rfc9309", "block": ["GPTBot"], "delays": {"AhrefsBot": 10}}
# Each route has its required fields, its optional fields, and the shapes of its answer.
ROUTES = {
    "check": ({"robots": FILE}, {"urls": ["/shop/"], **WHO}, ["check"]),
    "lint": ({"robots": OLD}, RULES, ["lint"]),
    "fix": ({"robots": OLD}, {"unsafe": True, **RULES}, ["lint", "applied", "file", "patch"]),
    "diff": ({"old": FILE, "new": NEW}, {"urls": ["/blog/"], "limit": 5, **WHO}, ["diff", "patch"]),
    "rewrite": ({"robots": OLD}, EDITS, ["rewrite", "file", "patch"]),
    "identify": ({"user_agent": "Googlebot/2.1"}, {}, ["identify"]),
}
ONLY_IN_COMMANDS = ("$.unmet", "$.patches", "$.findings[].source", "$.verification.")


@pytest.mark.parametrize("route", ROUTES)
def test_web_routes(server, route):
    required, optional, shapes = ROUTES[route]
    assert server.ask(route, **required)
    answer = server.ask(route, **required, **optional)
    assert [key for shape in shapes for key in lost_keys(answer, shape, ONLY_IN_COMMANDS)] == []
    if "file" in shapes:
        assert server.ask("lint", robots=answer["file"])
    refused = server.post(route)
    assert (refused.status_code, "error" in refused.json()) == (400, True)


def test_the_web_route_of_crawlers(server):
    assert lost_keys(server.client.get("/api/crawlers").json(), "crawlers") == []
