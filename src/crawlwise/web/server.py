"""Opens the listening socket and runs the server."""

from __future__ import annotations

import errno
import os
import socket

import uvicorn
from starlette.types import ASGIApp

from crawlwise.errors import InputError

PORT = 9309


def listen(host: str, port: int | None) -> socket.socket:
    """A listening socket. Without `port` it uses `PORT`, or any free port if that is in use."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, PORT if port is None else port), family=family)
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
        if port is None and getattr(error, "errno", None) == errno.EADDRINUSE:
            return listen(host, 0)
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}, port {PORT if port is None else port}: {cause}. "
            "Give another --port or --host."
        ) from error
    # Connections inherit this. Without it each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def make_server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        ws="none",
        lifespan="on",
        log_config=None,
        log_level="error" if os.environ.get("CRAWLWISE_DEBUG") else "critical",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    return uvicorn.Server(config)


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until interrupted."""
    # Workers start with `python -m`. Without this they would import modules from the user's current
    # folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    make_server(app).run([listener])
