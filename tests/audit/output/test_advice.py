"""The snippets, loaded into the real servers, stop the offender and nobody else."""

import pytest

from tests.audit.lines import AHREFSBOT, CHROME, GOOGLEBOT, line, paced
from tests.audit.servers import apache, get
from tests.support.servers import nginx

# An unnamed bot is matched by its whole header, so all of this reaches the configuration.
HOSTILE = """\\"; } return 500; # $host %{HTTP_HOST} ${x} (.*) [F] 'é' http"""
ROBOTS = "User-agent: *\nDisallow: /a.b/\nDisallow: /*.pdf$\nDisallow: /é;$x{y}\nDisallow: /r\n"


@pytest.mark.parametrize("server", ["nginx", "apache"])
def test_refusals(audit, write, tmp_path, server):
    odd_path = "/%C3%A9;$x{y}"
    logged = HOSTILE.replace("\\", "\\\\").replace('"', '\\"')
    log = [
        line(GOOGLEBOT, path, address="127.0.1.1") for path in ("/a.b/c", "/x.pdf", odd_path, "/r")
    ]
    log += [
        line(logged, "/a.b/"),
        line(GOOGLEBOT, address="127.0.9.1"),
        line(GOOGLEBOT, address="::2"),
    ]
    ranges = f"Googlebot={write('list.txt', '127.0.1.0/24')}@2026-03-10"
    advice = audit(log, "--ranges", ranges, robots=ROBOTS)["advice"]
    config = "\n".join(each[server] for each in advice)
    expected = {
        ("/a.b/c", GOOGLEBOT): 403,
        ("/dir/x.pdf", GOOGLEBOT): 403,
        (odd_path, GOOGLEBOT): 403,
        ("/a.b/", HOSTILE): 403,
        ("/robots.txt", GOOGLEBOT): 204,
        ("/aXb/c", GOOGLEBOT): 204,
        ("/x.pdf?y", GOOGLEBOT): 204,
        ("/a.b/c", "Googlebot-Image/1.0"): 204,
        ("/a.b/c", CHROME): 204,
    }
    location = "location / { try_files /none =204; }"
    with (
        nginx(tmp_path, f"{config}\n{location}")
        if server == "nginx"
        else apache(tmp_path, config) as url
    ):
        assert {request: get(url, *request) for request in expected} == expected
        assert [get(url, "/", GOOGLEBOT, a) for a in ("127.0.9.1", "127.0.9.10")] == [403, 204]


def test_slowing_down(audit, tmp_path):
    (advice,) = audit(paced(AHREFSBOT, 1), robots="User-agent: *\nCrawl-delay: 120\n")["advice"]
    assert (advice["robots_txt_helps"], advice["apache"]) == (False, None)
    http, server = advice["nginx"].split("# in the server block")
    with nginx(tmp_path, f"{server}\nlocation / {{ try_files /none =204; }}", http) as url:
        assert [get(url, "/", AHREFSBOT) for _ in range(5)] == [204, 204, 204, 429, 429]
        assert [get(url, "/", CHROME) for _ in range(5)] == [204] * 5


@pytest.mark.parametrize(("proxy", "people"), [("172.68.0.1", 0), ("198.51.100.1", 5)])
def test_a_proxy_is_never_called_fake_or_blocked(audit, write, proxy, people):
    log = [line(f"{CHROME} Edg/{n}.0", "/a.css", address=proxy) for n in range(people)]
    ranges = f"Googlebot={write('list.txt', '66.249.64.0/19')}@2026-03-10"
    report = audit([*log, line(GOOGLEBOT, address=proxy)], "--ranges", ranges)
    assert (report["crawlers"][0]["addresses"]["unknown"], report["advice"]) == (1, [])
    assert "Log the client's own address" in report["warnings"][-1]


def test_a_rule_in_latin_1_keeps_its_byte_in_a_snippet(audit):
    report = audit([line(path="/caf%E9")], robots=b"User-agent: *\nDisallow: /caf\xe9\n")
    assert r"/caf\x25E9" in report["advice"][0]["nginx"]
