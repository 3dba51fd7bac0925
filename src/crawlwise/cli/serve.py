"""`crawlwise serve`: runs the robots.txt editor as a local web page."""

from __future__ import annotations

import sys
import threading
from typing import Annotated

import typer

from crawlwise.cli import options
from crawlwise.cli.output import Format, FormatOption, note, print_json, warn
from crawlwise.errors import needs_extra
from crawlwise.sources.robots import TIMEOUT


def command(
    source: Annotated[
        str | None, typer.Argument(metavar="SOURCE", help=options.SOURCE_HELP)
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=65535,
            help="The port. The default is 9309, or a free port if that is in use.",
        ),
    ] = None,
    host: Annotated[
        str,
        typer.Option(
            "--host",
            metavar="ADDRESS",
            help="The address to listen on; 0.0.0.0 lets other machines connect.",
        ),
    ] = "127.0.0.1",
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
    allow_private: Annotated[
        bool, typer.Option("--allow-private", help="Fetch sites at private addresses too.")
    ] = False,
    timeout: options.TimeoutOption = TIMEOUT,
    output: FormatOption = Format.TEXT,
) -> None:
    """Edit a robots.txt in a local web page, and see what each crawler will do as you type.

    With no SOURCE it opens an example. A file changes only if you press Save and confirm.

    \b
    Examples:
      crawlwise serve robots.txt
      crawlwise serve example.com
      crawlwise serve --port 8080 --no-open
    """
    import webbrowser

    with needs_extra("web", "crawlwise serve"):
        from crawlwise.web.app import create_app
        from crawlwise.web.opening import SiteLoader, Start
        from crawlwise.web.security import is_loopback
        from crawlwise.web.server import listen, serve, url_of

    fetcher = SiteLoader(allow_private=allow_private, timeout=timeout)
    start = None if source is None else Start.of(source, fetcher)
    for warning in start.robots.warnings if start else ():
        warn(warning)
    with listen(host, port) as listener:
        url = url_of(listener)
        if not is_loopback(host):
            warn(f"Anyone who can reach {host} can use the page and read its file. Saving is off.")
        if output is Format.JSON:
            print_json({"url": url})
        else:
            print(url)
        sys.stdout.flush()
        note("Crawlwise is serving that address. Press Ctrl-C to stop.")
        if not no_open:  # use a thread, because a text-mode browser blocks until it is closed
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        serve(create_app(start, host=host, fetcher=fetcher), listener)
