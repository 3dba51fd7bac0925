"""A write that fails leaves the old file whole, and the error names the file."""

import resource
import subprocess
import sys

import pytest

from tests.support.programs import ROOT

LOG, ROBOTS = ROOT / "examples/access.log", ROOT / "examples/robots.txt"


def crawlwise(*args, most_bytes=resource.RLIM_INFINITY, **options):
    """With `most_bytes`, the system refuses to let any file grow past that size."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    command = [sys.executable, "-B", "-m", "crawlwise", *map(str, args)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run(command, preexec_fn=limit, text=True, **options)


@pytest.mark.parametrize("command", ["audit", "cloak", "crawl", "rewrite"])
def test_a_full_disk(site, tmp_path, command):
    url, target = site({"/": "<p>ferns"}).url, tmp_path / "last"
    target.write_text("the last report")
    args, most_bytes = {
        # DuckDB's own temporary files have to fit.
        "audit": ((LOG, "--robots", ROBOTS, "--offline", "--html"), 16_000),
        "cloak": ((url, "--min-delay", "0", "--html"), 100),
        "crawl": ((url, "--agent", "FernBot", "--min-delay", "0", "--output"), 100),
        "rewrite": ((ROBOTS, "--output"), 100),
    }[command]
    run = crawlwise(command, *args, target, most_bytes=most_bytes)
    assert (run.returncode, target.read_text()) == (2, "the last report")
    assert f"Cannot write {target}: File too large" in run.stderr
    assert list(tmp_path.iterdir()) == [target]
    if command == "audit":
        assert "78 requests" in run.stdout


def test_a_warc_file_that_cannot_grow_is_named(site, tmp_path):
    url, warc = site({"/": "ferns " * 1000}).url, tmp_path / "pages.warc"
    args = ("crawl", url, "--agent", "FernBot", "--min-delay", "0", "--warc", warc)
    run = crawlwise(*args, most_bytes=2000)
    assert (run.returncode, f"Cannot write {warc}" in run.stderr) == (2, True)


def test_standard_output_is_written_to_and_not_replaced(site, tmp_path):
    url = site({"/": "<a href=/a>", "/a": ""}).url
    args = ("crawl", url, "--agent", "FernBot", "--min-delay", "0", "--output", "/dev/stdout")
    assert len(crawlwise(*args).stdout.splitlines()) == 2
    with (tmp_path / "out").open("w") as file:
        crawlwise(*args, stdout=file)
    assert len((tmp_path / "out").read_text().splitlines()) == 2
    assert "<svg" in crawlwise("audit", LOG, "--offline", "--html", "/dev/stdout").stdout


def test_a_temporary_file_of_an_audit_that_cannot_be_written_is_named():
    run = crawlwise("audit", LOG, "--offline", most_bytes=4000)
    assert run.returncode == 2
    assert "Cannot write /" in run.stderr and "File too large. Set TMPDIR" in run.stderr
