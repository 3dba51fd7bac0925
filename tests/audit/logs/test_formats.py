"""Every format gives the same hit for the same request."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlwise.audit.engine.database import database
from crawlwise.audit.engine.ingest import hits_in, load
from crawlwise.audit.logs.discovery import find_pieces
from crawlwise.audit.logs.format_strings import from_string
from crawlwise.cli.flags import with_flags
from crawlwise.errors import InputError
from crawlwise.net.verify.proxies import proxy_networks
from tests.audit.lines import GOOGLEBOT as G
from tests.audit.lines import NOON, line

IP, STAMP, ISO = "203.0.113.7", "10/Mar/2026:12:00:00 +0000", "2026-03-10T12:00:00"
TAIL = f'[{STAMP}] "GET /a%20b?c=1 HTTP/1.1" 404 512 "-" "{G}"'
HIT = {"time": NOON, "address": IP, "path": "/a%20b?c=1", "status": 404, "bytes": 512, "agent": G}
COLUMNS = ("time", "address", "host", "path", "status", "bytes", "agent")

CADDY = {
    "level": "info", "ts": NOON, "status": 404, "size": 512,
    "request": {
        "remote_ip": IP, "host": "example.com", "method": "GET", "uri": "/a%20b?c=1",
        "headers": {"User-Agent": [G]},
    },
}  # fmt: skip
TRAEFIK = {
    "ClientAddr": f"{IP}:5123", "ClientHost": IP, "RequestHost": "example.com",
    "RequestPath": "/a%20b?c=1", "DownstreamStatus": 404, "DownstreamContentSize": 512,
    "StartUTC": f"{ISO}.000000000Z", "request_User-Agent": G,
}  # fmt: skip
CLOUDFLARE = {
    "ClientIP": IP, "ClientRequestHost": "example.com", "ClientRequestURI": "/a%20b?c=1",
    "EdgeResponseStatus": 404, "EdgeResponseBytes": 512, "ClientRequestUserAgent": G,
}  # fmt: skip
NGINX = {
    "remote_addr": IP, "host": "Example.com", "status": "404", "body_bytes_sent": "512",
    "http_user_agent": G, "request": "GET /a%20b?c=1 HTTP/2.0", "uri": "/index.php",
}  # fmt: skip
IIS_FIELDS = "date time cs-host cs-uri-stem cs-uri-query c-ip cs(User-Agent) sc-status sc-bytes"
IIS_LINE = f"2026-03-10 12:00:00 example.com /a%20b c=1 {IP} {G.replace(' ', '+')} 404 512"
BALANCED = (
    f"{ISO}.000000Z app/shop/50dc {IP}:2817 10.0.0.1:80 0.000 0.001 0.000 404 404 34 512 "
    f'"GET https://example.com:443/a%20b?c=1 HTTP/1.1" "{G}" - -'
)

WITH_HOST = {
    "virtual host": f"example.com:443 {IP} - - {TAIL}",
    "Caddy": json.dumps(CADDY),
    "Traefik": json.dumps(TRAEFIK),
    "Cloudflare": json.dumps({**CLOUDFLARE, "EdgeStartTimestamp": f"{ISO}Z"}),
    "Cloudflare in nanoseconds": json.dumps(
        {**CLOUDFLARE, "EdgeStartTimestamp": int(NOON) * 10**9}
    ),
    "nginx local time": json.dumps({**NGINX, "time_local": STAMP}),
    "nginx ISO time": json.dumps({**NGINX, "time": "2026-03-10T14:00:00+02:00"}),
    "nginx milliseconds": json.dumps({**NGINX, "msec": f"{NOON:.3f}"}),
    "nginx path and query": json.dumps(
        {**NGINX, "request": None, "uri": "/a%20b", "args": "c=1", "time_local": STAMP}
    ),
    "nginx request as a path": json.dumps(
        {**NGINX, "request": "/a%20b?c=1", "uri": None, "time_local": STAMP}
    ),
    "IIS": f"#Software: IIS\n#Fields: {IIS_FIELDS}\n{IIS_LINE}",
    "CloudFront": (
        "#Version: 1.0\n#Fields: date time x-edge-location sc-bytes c-ip cs(Host) cs-uri-stem "
        "sc-status cs(User-Agent) cs-uri-query x-host-header\n"
        f"2026-03-10\t12:00:00\tIAD89\t512\t{IP}\td1.cloudfront.net\t/a%2520b\t404\t"
        f"{G.replace(' ', '%20')}\tc=1\texample.com"
    ),
    "Application Load Balancer": f'https {BALANCED} arn "Root=1" "example.com" "-" 0',
    "Classic Load Balancer": BALANCED,
}
WITHOUT_HOST = {
    "combined": f"{IP} - - {TAIL}",
    "forwarded": f'{IP} - - {TAIL} "198.51.100.1, 198.51.100.2"',
    "more fields": f'{IP} - - {TAIL} 17 "router@docker" "http://172.17.0.2:80" 3ms',
    "user with a space": f"{IP} - a [b {TAIL}",
    "empty user": f'{IP} - "" {TAIL}',
    "syslog": f"Mar 10 12:00:00 web nginx: {IP} - - {TAIL}",
    "list in front": f"198.51.100.1, {IP} - - {TAIL}",
    "mapped address": f"::ffff:{IP} - - {TAIL}",
    "another zone": f"{IP} - - {TAIL}".replace("12:00:00 +0000", "06:30:00 -0530"),
    "raw space": f"{IP} - - {TAIL}".replace("%20", " "),
}


@pytest.fixture(scope="module")
def read():
    with database() as db:

        def read(text, format=None, trusted=()):
            with db.scratch(".log") as path:
                path.write_bytes(text if isinstance(text, bytes) else text.encode())
                (piece,), _ = find_pieces([path], format and from_string(format), db.folder)
                loaded = load(db, piece, proxy_networks(trusted))
            rows = db.rows(f"SELECT {', '.join(COLUMNS)} FROM {hits_in(loaded.parts)} ORDER BY ALL")
            return [dict(zip(COLUMNS, row, strict=True)) for row in rows]

        yield read


@pytest.mark.parametrize("name", [*WITH_HOST, *WITHOUT_HOST])
def test_detected_formats(read, name):
    host = "example.com" if name in WITH_HOST else ""
    assert read({**WITH_HOST, **WITHOUT_HOST}[name] + "\n") == [{**HIT, "host": host}]


def test_common_format_has_no_agent(read):
    (hit,) = read(f'2001:DB8::1 - - [{STAMP}] "GET / HTTP/1.0" 304 -')
    assert (hit["address"], hit["bytes"], hit["agent"]) == ("2001:db8::1", 0, None)


def test_a_garbled_request_is_still_a_hit(read):
    (hit,) = read(rf'{IP} - - [{STAMP}] "\x16\x03\x01" 400 150 "-" "-"')
    assert (hit["path"], hit["status"], hit["agent"]) == (None, 400, "")


def test_w3c_fields_may_change(read):
    later = "#Fields: c-ip date time sc-status cs-uri-stem\n198.51.100.1 2026-03-11 00:00:00 200 /b"
    hits = read(f"#Fields: {IIS_FIELDS}\n{IIS_LINE}\n{later}\n")
    assert [(hit["address"], hit["path"]) for hit in hits] == [
        (IP, HIT["path"]),
        ("198.51.100.1", "/b"),
    ]


def test_bad_bytes_lose_no_json_line(read):
    text = json.dumps(CADDY).encode().replace(b"c=1", b"c=\xe9")
    assert [hit["path"] for hit in read(text)] == ["/a%20b?c=%E9"]


@pytest.mark.parametrize(
    ("format", "text"),
    [
        (
            "$time_iso8601|$remote_addr|$request_uri|$status|$bytes_sent|$http_user_agent",
            f"{ISO}+00:00|{IP}|/a%20b?c=1|404|512|{G}",
        ),
        (
            """log_format main '$remote_addr - $remote_user [$time_local] "$request" '
                   '$status $body_bytes_sent "$http_referer" "$http_user_agent" $request_time';""",
            f"{IP} - - {TAIL} 0.003",
        ),
        (
            r'LogFormat "%h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\"" combined',
            f"{IP} - - {TAIL}",
        ),
        (
            r"%{%F %T %z}t\t%a\t%m %U%q\t%>s\t%B\t%{User-agent}i 100%%",
            f"2026-03-10 13:00:00 +0100\t{IP}\tGET /a%20b?c=1\t404\t512\t{G} 100%",
        ),
        (
            '%{X-Forwarded-For}i %l %u %t "%r" %>s %b "%{Referer}i" "%{User-Agent}i"',
            f"198.51.100.1, {IP} - - {TAIL}",
        ),
        (
            '{"t":$msec,"a":"$remote_addr","p":"$uri$is_args$args","s":$status,'
            '"b":$bytes_sent,"u":"$http_user_agent"}',
            f'{{"t":{NOON},"a":"{IP}","p":"/a%20b?c=1","s":404,"b":512,"u":"{G}"}}',
        ),
    ],
)
def test_format_strings(read, format, text):
    assert read(text, format) == [{**HIT, "host": ""}]


@pytest.mark.parametrize(
    ("format", "message"),
    [
        ("$remote_addr $status", "lacks the time .* and the request"),
        ("%h %{%j}t %r %s", "cannot be read"),
        ("%h %{\udc99%F %T}t %r %s", "not text, at place 6"),
        ("x" * 5000, "limit"),
    ],
)
def test_unusable_format_strings(format, message):
    with pytest.raises(InputError, match=message):
        from_string(format)


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("10.0.0.1", "66.249.66.1", "66.249.66.1"),
        ("10.0.0.1", "66.249.66.1, 198.51.100.9", "198.51.100.9"),
        ("10.0.0.1", "2001:db8::9, 172.68.0.1", "2001:db8::9"),
        ("10.0.0.1", "-", "10.0.0.1"),
        (IP, "66.249.66.1", IP),
    ],
)
def test_forwarded_addresses_count_only_behind_a_trusted_proxy(read, peer, forwarded, client):
    text = f'{peer} - - {TAIL} "{forwarded}"'
    assert read(text)[0]["address"] == peer
    assert read(text, trusted=["10.0.0.0/8", "cloudflare"])[0]["address"] == client


def escaped(text, apache):
    special = {ord('"'): '\\"', ord("\\"): "\\\\"} if apache else {}
    return "".join(
        special.get(byte)
        or (chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\x{byte:02x}")
        for byte in text.encode()
    )


@settings(max_examples=15)
@given(
    st.lists(st.text("\"\\ x2%+[]-é\n\x1b'", max_size=12), min_size=1, max_size=30), st.booleans()
)
def test_any_escaped_agent_comes_back_as_it_was_sent(read, agents, apache):
    agents = [f"a{agent}" for agent in agents]
    text = "".join(
        line(escaped(a, apache), after=n, referrer=escaped(a, apache)) for n, a in enumerate(agents)
    )
    assert [hit["agent"] for hit in read(text)] == agents


WORDS = [
    "$remote_addr",
    "%h",
    "%t",
    "%r",
    "%>s",
    "%{",
    "}t",
    "%{%d}t",
    "${",
    "(",
    "\\",
    '"',
    "'",
    " ",
]


@settings(max_examples=25)
@given(st.lists(st.sampled_from(WORDS), max_size=6))
def test_any_format_string_is_refused_or_runs(read, words):
    try:
        hits = read("nothing like it", "%h %t %r %>s" + "".join(words))
    except InputError as raised:
        error = with_flags(str(raised))
        assert "--log-format" in str(error)
    else:
        assert hits == []


def test_caddy_keeps_every_forwarded_header(read):
    """The first is the client's own, and may be forged."""
    headers = {"X-Forwarded-For": ["66.249.66.1", "198.51.100.9"]}
    request = {**CADDY["request"], "client_ip": "66.249.66.1", "headers": headers}
    (hit,) = read(json.dumps({**CADDY, "request": request}), trusted=[IP])
    assert (hit["address"], hit["agent"]) == ("198.51.100.9", "")


def test_traefik_logs_no_agent_unless_it_keeps_headers(read):
    bare = {key: value for key, value in TRAEFIK.items() if key != "request_User-Agent"}
    common = f'{IP} - - [{STAMP}] "GET / HTTP/1.1" 200 5 "-" "-" 3 "r@file" "http://a:80" 1ms'
    kept = {**bare, "request_X-Forwarded-Host": "example.com"}
    agents = [read(text)[0]["agent"] for text in (common, json.dumps(bare), json.dumps(kept))]
    assert agents == [None, None, ""]


@pytest.mark.parametrize("client", ["2001:db8::1:2817", "[2001:db8::1]:2817"])
def test_a_load_balancers_port_is_no_part_of_an_address(read, client):
    assert read(BALANCED.replace(f"{IP}:2817", client))[0]["address"] == "2001:db8::1"


def test_cloudfront_encodes_what_a_url_need_not(read):
    (hit,) = read(WITH_HOST["CloudFront"].replace("/a%2520b", "/%7Ea%5B%5D%257E"))
    assert hit["path"] == "/~a[]%7E?c=1"
