"""The manual says what the program does. `python -m tools.manual` renews it."""

import doctest
import re

import pytest

import crawlwise
from crawlwise.cli.app import COMMANDS
from tools import manual

PAGES = [manual.ROOT / "README.md", *(manual.ROOT / "docs").rglob("*.md")]


def test_generated_pages_are_current():
    pages = manual.generated_pages()
    assert [page.name for page, text in pages.items() if page.read_text("utf-8") != text] == []
    assert set((manual.ROOT / "docs/rules").iterdir()) < set(pages)


@pytest.mark.parametrize("page", manual.pages_with_commands(), ids=lambda page: page.name)
def test_commands_print_what_is_shown(page):
    text = page.read_text("utf-8")
    assert manual.with_real_output(text) == text


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/bulk.md"])
def test_python_examples_run(page):
    blocks = re.findall(r"(?ms)^```pycon\n(.*?)^```", (manual.ROOT / page).read_text("utf-8"))
    test = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)
    failed, tried = doctest.DocTestRunner().run(test)
    assert (failed, tried > 0) == (0, True)


def test_links_lead_somewhere():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links and [link for link in links if not (link[0].parent / link[1]).exists()] == []


def test_every_public_name_is_listed():
    text = (manual.ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in crawlwise.__all__ if f"`{name}" not in text] == []


@pytest.mark.parametrize("command", [name for names in COMMANDS.values() for name in names])
def test_help_has_examples_and_the_manual_has_every_flag(cli, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "200")
    run = cli(command, "--help")
    assert run.status == 0 and f"crawlwise {command} " in run.out.partition("Example")[2]
    text = " ".join(page.read_text("utf-8") for page in PAGES)
    assert {flag for flag in re.findall(r"--[a-z][a-z-]+", run.out) if flag not in text} == set()
