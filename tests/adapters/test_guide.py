"""The code of the guide and the example, run as written against a server on loopback."""

import re
import subprocess
import sys

import pytest

from tests.net.polite import assert_polite, shop
from tests.support.programs import ROOT
from tests.support.servers import redis_server

GUIDE = (ROOT / "docs/guides/polite-scraper.md").read_text()
BLOCKS = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
(REFUSED,) = re.findall(r"```text\n(.*?)```", GUIDE, re.DOTALL)


@pytest.mark.parametrize("code", BLOCKS, ids=range(len(BLOCKS)))
def test_the_guide(code, site, tmp_path, capsys):
    server = site(shop(1))
    with redis_server(tmp_path) as (store, _):
        local = code.replace("https://example.com", server.url)
        exec(local.replace("redis://localhost:6379/0", store), {})
    assert capsys.readouterr().out == (REFUSED if "/private" in code else "200\n")
    assert_polite(server, 1, 1)


def test_the_example(site):
    server, down = site(shop(1)), site({"*": (503, "")})
    urls = [f"{server.url}/page", f"{server.url}/private", down.url]
    command = [sys.executable, ROOT / "examples/polite_scraper.py", *urls]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [line.partition(":")[0] for line in lines] == ["200", "forbidden", "try-later"]
    assert_polite(server, 1, 1)
