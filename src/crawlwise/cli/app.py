"""The `crawlwise` program: finds the command, runs it, and turns errors into messages."""

from __future__ import annotations

import atexit
import gc
import inspect
import io
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import wraps
from importlib import import_module
from typing import Annotated

import typer

from crawlwise._version import __version__
from crawlwise.cli.output import Exit, fail, warn
from crawlwise.cli.signals import cleaning_up_on_signals
from crawlwise.errors import CrawlwiseError
from crawlwise.robots.native import ENGINE

# The commands, under their headings in the help. Each is the function `command` in the module of
# the same name. If that module has `SUBCOMMANDS`, its `command` only gives the help.
COMMANDS = {
    "What will each crawler do with this file?": (
        "check",
        "inspect",
        "lint",
        "diff",
        "rewrite",
        "survey",
        "crawlers",
        "serve",
    ),
    "What did crawlers really do on my site?": ("identify", "audit", "probe"),
    "How do I make them obey?": ("enforce",),
    "How do I crawl a site properly?": ("crawl", "keys", "cloak"),
}

CatalogueOption = Annotated[
    list[str] | None,
    typer.Option(
        "--catalogue", metavar="FILE", help="A TOML file of your own crawlers. Repeatable."
    ),
]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"crawlwise {__version__} ({ENGINE})")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            callback=_show_version,
            is_eager=True,
            help="Show the version and the engine.",
        ),
    ] = False,
) -> None:
    """robots.txt tools for site owners and for people who write crawlers.

    Exit status: 0 fine; 1 findings, a difference or an unmet expectation;
    2 bad usage or unusable input; 3 undecided.

    Example: crawlwise check robots.txt /shop/cart
    """


def _with_catalogue_option(command: Callable[..., None]) -> Callable[..., None]:
    """`command` with the option --catalogue, which every command has."""

    @wraps(command)
    def run(*, catalogue_files: list[str] | None = None, **arguments: object) -> None:
        if not catalogue_files:
            return command(**arguments)
        from crawlwise.sources.catalogue import use_catalogue

        for warning in use_catalogue(catalogue_files):
            warn(warning)
        try:
            return command(**arguments)
        finally:
            use_catalogue()

    # Typer finds the options in the signature and the annotations.
    own = inspect.signature(command, eval_str=True).parameters.values()
    option = inspect.Parameter(
        "catalogue_files", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=CatalogueOption
    )
    run.__signature__ = inspect.Signature([*own, option])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in (*own, option)}
    return run


def build_app(args: Sequence[str] = ()) -> typer.Typer:
    """The Typer application. Only the command that `args` names is imported, for a quick start."""
    app = typer.Typer(
        name="crawlwise",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    panels = {name: panel for panel, names in COMMANDS.items() for name in names}
    for name in args[:1] if args and args[0] in panels else panels:
        module = import_module(f"crawlwise.cli.{name}")
        if not hasattr(module, "SUBCOMMANDS"):
            app.command(name, rich_help_panel=panels[name])(_with_catalogue_option(module.command))
            continue
        group = typer.Typer(no_args_is_help=True, callback=module.command)
        for each in module.SUBCOMMANDS:
            group.command()(_with_catalogue_option(each))
        app.add_typer(group, name=name, rich_help_panel=panels[name])
    return app


def main(args: Sequence[str] | None = None) -> None:
    """Run the program. It always ends by raising SystemExit."""
    gc.set_threshold(100_000)  # parsing makes many small objects but few reference cycles
    atexit.register(gc.freeze)  # or Python spends a tenth of a short run collecting them at exit
    args = sys.argv[1:] if args is None else list(args)
    reads_logs = "audit" in args[:1] or any(each.startswith("--replay") for each in args)
    reads_logs |= args[:2] == ["probe", "read"]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A terminal gets its own encoding; a file or a pipe gets UTF-8 whatever the locale.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        try:
            with cleaning_up_on_signals() if reads_logs else nullcontext():
                build_app(args)(args, prog_name="crawlwise")
        except SystemExit as ended:
            if isinstance(ended.__context__, BrokenPipeError):  # Typer turned it into status 1
                raise ended.__context__ from None
            raise
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        raise SystemExit(Exit.INTERRUPTED) from None
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does. Redirect stdout, so that Python's final flush
        # does not print an error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(Exit.PIPE_CLOSED) from None
    except CrawlwiseError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        if os.environ.get("CRAWLWISE_DEBUG"):
            raise
        fail(
            f"a bug in Crawlwise ({type(error).__name__}: {error}). "
            "Set CRAWLWISE_DEBUG=1 for a traceback to report."
        )
