"""Real web servers and a Dask cluster on loopback, and a client with any loopback address."""

import http.client
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.programs import missing, program
from tests.support.servers import free_port, running


@contextmanager
def apache(folder, host=""):
    """Apache, with `host` in its virtual host. It answers 204 to all that it does not refuse."""
    binary, port = program("apache2"), free_port()
    modules = Path("/usr/lib/apache2/modules")
    if not modules.is_dir():
        missing("Apache's modules are not where Debian puts them")
    names = ("mpm_prefork", "authz_core", "rewrite")
    config = folder / "apache.conf"
    config.write_text(
        "".join(f"LoadModule {name}_module {modules}/mod_{name}.so\n" for name in names)
        + ("User nobody\nGroup nogroup\n" if os.geteuid() == 0 else "")
        + f"ServerName localhost\nListen 127.0.0.1:{port}\nPidFile {folder}/apache.pid\n"
        f"ErrorLog {folder}/apache-error.log\n"
        f"<VirtualHost *>\n{host}\nRewriteEngine On\nRewriteRule ^ - [R=204]\n</VirtualHost>\n"
    )
    # In a session of its own, because Apache signals its whole process group when it stops.
    command = [binary, "-DFOREGROUND", "-d", folder, "-f", config]
    with running(command, port, start_new_session=True):
        yield f"http://127.0.0.1:{port}"


def get(url, path, agent, address="127.0.0.1", referrer=None):
    """The status of one request."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, source_address=(address, 0))
    headers = {"User-Agent": agent.encode(), **({"Referer": referrer} if referrer else {})}
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


@contextmanager
def dask_cluster(folder):
    """A scheduler's address, and its two workers' processes by name."""
    port, quiet = free_port(), {"stderr": subprocess.DEVNULL, "cwd": folder}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        scheduler = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--port", port]
        stack.enter_context(running([*scheduler, *local], port, **quiet))
        workers = {}
        for name in ("a", "b"):
            worker = [sys.executable, "-m", "distributed.cli.dask_worker", address, *local]
            worker += ["--name", name, "--nthreads", "1", "--no-nanny", "--local-directory", folder]
            workers[name] = stack.enter_context(subprocess.Popen(worker, **quiet))
            stack.callback(workers[name].kill)
        yield address, workers
