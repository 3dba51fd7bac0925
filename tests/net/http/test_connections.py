import asyncio
import ssl
import subprocess

from crawlwise.net.http import connections
from crawlwise.net.http.fetch import afetch, fetch
from crawlwise.net.http.guard import Guard
from tests.support.programs import program
from tests.support.servers import Site


def test_connections_are_reused_and_idle_pools_are_closed(site, monkeypatch):
    monkeypatch.setattr(connections, "MAX_IDLE_POOLS", 1)
    first, *others = (site({"/": lambda h: str(h.client_address[1])}) for _ in range(3))
    with connections.Connections() as transport:
        port = fetch(first.url, transport=transport).body
        assert fetch(first.url, transport=transport).body == port
        for other in others:
            fetch(other.url, transport=transport)
        assert fetch(first.url, transport=transport).body != port


def test_one_transport_serves_one_event_loop_after_another(site):
    url, transport = site({"/": "page"}).url, connections.Connections()
    assert [asyncio.run(afetch(url, transport=transport)).body for _ in range(2)] == [b"page"] * 2


def test_behind_the_guard_a_certificate_vouches_for_its_own_name_only(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=a -addext subjectAltName=DNS:a.example"
    command = [program("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(certificate, key)
    server = Site({"/": "page"})
    server.socket = serving.wrap_socket(server.socket, server_side=True)
    own, other = (f"https://{name}.example:{server.server_port}/" for name in "ab")
    inner = connections.Connections(verify=ssl.create_default_context(cafile=certificate))
    with server, Guard(inner, resolver=lambda _: ["127.0.0.1"], trusted=[own, other]) as guard:
        assert fetch(own, transport=guard).body == b"page"
        assert "mismatch" in fetch(other, transport=guard).error
