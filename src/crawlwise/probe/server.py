"""Serves a probe on loopback, so that the author of a crawler can test it against RFC 9309."""

from __future__ import annotations

import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote

from crawlwise.crawlers.identity import Identity, identify
from crawlwise.errors import InputError
from crawlwise.probe.inference import gravest_first, judge
from crawlwise.probe.layout import FOLDER_PREFIX
from crawlwise.probe.pages import pages
from crawlwise.probe.planting import make_probe
from crawlwise.probe.readings import Readings
from crawlwise.probe.report import ProbeReport
from crawlwise.probe.visits import ROBOTS_TXT, Hit, visits_of
from crawlwise.robots.file import parse

HOST = "127.0.0.1"
MAX_CLIENTS = 100
"""How many names are kept. The one that has been quiet for longest is forgotten first."""

_BROWSER = Identity(name="A client with a browser's header", source="empty")


class ProbeServer:
    """A running probe. `serve_probe` makes one."""

    def __init__(self, port: int) -> None:
        self._probe = probe = make_probe(parse(b""), f"{FOLDER_PREFIX}local/", time.time())
        self._readings = Readings(probe)
        self._files = {**pages(probe.layout), ROBOTS_TXT: probe.robots.data}
        self._hits: dict[str, dict[str, Hit]] = {}
        self._lock = threading.Lock()
        self.url = f"http://{HOST}:{port}{probe.layout.folder}"
        """Where a crawler should start."""
        self.requests = 0
        """How many requests have come for robots.txt and the probe's pages."""

    def report(self) -> ProbeReport:
        """What the latest visit of each crawler shows so far."""
        with self._lock:
            hits = [hit for own in self._hits.values() for hit in own.values()]
        # This server never had another robots.txt, so no crawler can hold an older copy.
        results = judge(self._probe, visits_of(self._probe, hits, online=0), self._readings)
        return ProbeReport(self._probe.layout.folder, gravest_first(results))

    def reply(self, target: str, user_agent: str) -> tuple[int, dict[str, str], bytes]:
        """Record a request. Return the status, the headers and the body of its reply."""
        path, start = unquote(target), self._probe.layout.folder
        if path == "/":
            return 302, {"Location": start}, b""
        if (body := self._files.get(path)) is None:
            return 404, {"Content-Type": "text/plain"}, b"Not found\n"
        client = identify(user_agent) or _BROWSER
        with self._lock:
            own = self._hits.pop(client.name, {})
            if path == start and start in own:  # Its author has changed it, and runs it again.
                own = {key: hit for key, hit in own.items() if key == ROBOTS_TXT}
            own.setdefault(path, Hit(client, time.time(), path, HOST, 200, len(body)))
            self._hits[client.name] = own
            if len(self._hits) > MAX_CLIENTS:
                del self._hits[next(iter(self._hits))]
            self.requests += 1
        kind = "text/plain" if path == ROBOTS_TXT else "text/html"
        return 200, {"Content-Type": f"{kind}; charset=utf-8", "Cache-Control": "no-cache"}, body


@contextmanager
def serve_probe(port: int = 0) -> Iterator[ProbeServer]:
    """Serve a probe on 127.0.0.1 until the block ends. With port 0, any free port is used."""
    try:
        listener = _Listener((HOST, port), _Handler)
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot listen on port {port}: {cause}. Give another `port`.") from error
    with listener:
        listener.probe = ProbeServer(listener.server_address[1])
        threading.Thread(target=listener.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield listener.probe
        finally:
            listener.shutdown()


class _Listener(socketserver.ThreadingTCPServer):
    """Unlike `HTTPServer`, it does not look up its own name in DNS."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = 256
    probe: ProbeServer

    def handle_error(self, request: object, client_address: object) -> None:
        """A crawler may hang up at any time."""


class _Handler(BaseHTTPRequestHandler):
    server: _Listener
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 30

    def do_GET(self) -> None:
        agent = self.headers.get("User-Agent", "")
        status, headers, body = self.server.probe.reply(self.path, agent)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: object) -> None:
        """The report takes the place of a log."""
