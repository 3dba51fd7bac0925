"""`crawlwise crawl`: a polite crawl, written as JSON Lines."""

from __future__ import annotations

from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from crawlwise.cli.output import Format, FormatOption, warn
from crawlwise.errors import InputError

OWN_AGENT = "Crawlwise"


class OverMax(StrEnum):
    CLAMP = "clamp"
    SKIP = "skip"
    OBEY = "obey"


def _option(panel: str, help: str, metavar: str | None, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel, **more)


_PACE, _LIMITS, _FILES, _OWN_SITE = "Pace", "Limits", "Files", "On a site of your own"


def command(
    urls: Annotated[list[str], typer.Argument(metavar="URL", help="Where to start.")],
    agent: Annotated[
        str | None, typer.Option(metavar="TOKEN", help="Your crawler's name, such as FernBot.")
    ] = None,
    user_agent: Annotated[
        str | None,
        typer.Option(
            metavar="HEADER", help="The full User-Agent header, if it is more than the name."
        ),
    ] = None,
    min_delay: Annotated[
        float | None,
        _option(_PACE, "The minimum time between requests to a host.", "SECONDS", show_default="1"),
    ] = None,
    max_delay: Annotated[
        float | None,
        _option(_PACE, "The longest Crawl-delay to obey.", "SECONDS", show_default="60"),
    ] = None,
    over_max: Annotated[
        OverMax,
        _option(
            _PACE,
            "What to do if a host asks for more than --max-delay.",
            None,
            case_sensitive=False,
        ),
    ] = OverMax.CLAMP,
    store: Annotated[
        str | None,
        _option(_PACE, "A Redis or Valkey URL, to share the schedule between processes.", "URL"),
    ] = None,
    max_pages: Annotated[int, _option(_LIMITS, "The most URLs to request.", "N", min=1)] = 100_000,
    max_depth: Annotated[
        int, _option(_LIMITS, "The most links to follow in a row from a start URL.", "N", min=0)
    ] = 100,
    max_bytes: Annotated[
        int, _option(_LIMITS, "The most bytes to read from each page.", "N", min=1)
    ] = 10 * 2**20,
    timeout: Annotated[
        float, _option(_LIMITS, "The time limit for each response.", "SECONDS", min=0.01)
    ] = 30,
    follow_traps: Annotated[
        bool,
        _option(
            _LIMITS, "Follow links even where a site's URLs look endless.", None, "--follow-traps"
        ),
    ] = False,
    output: Annotated[
        Path | None, _option(_FILES, "Write all records to this file.", "FILE", "--output", "-o")
    ] = None,
    state: Annotated[
        Path | None, _option(_FILES, "Save the queue in this file, and resume from it.", "FILE")
    ] = None,
    warc: Annotated[
        Path | None, _option(_FILES, "Save the pages in this WARC file.", "FILE")
    ] = None,
    as_crawler: Annotated[
        str | None, _option(_OWN_SITE, "Read robots.txt as this crawler does.", "CRAWLER", "--as")
    ] = None,
    robots: Annotated[
        str | None, _option(_OWN_SITE, "Obey this draft instead of the live robots.txt.", "SOURCE")
    ] = None,
    format: FormatOption = Format.JSON,
) -> None:
    """Crawl a site politely, with a record for each URL fetched or refused.

    Examples:

    crawlwise crawl https://example.com/ --agent FernBot --max-pages 100

    crawlwise crawl https://example.com/ --agent FernBot --state crawl.db -o pages.jsonl

    crawlwise crawl http://localhost:8000/ --as Googlebot --robots draft.txt
    """
    from crawlwise.cli.views.crawl import View
    from crawlwise.crawl.job import Crawl
    from crawlwise.crawlers.catalogue import crawler
    from crawlwise.sources.robots import load_robots

    if not (agent or as_crawler or robots):
        raise InputError("Name your crawler, so that sites can set rules for it: --agent FernBot")
    files = [path.resolve() for path in (output, state, warc, robots and Path(robots)) if path]
    if len(set(files)) < len(files):
        raise InputError("--output, --state, --warc and --robots each need a file of their own.")
    view = View(format, None if output == Path("-") else output, state)
    crawl = Crawl(
        urls,
        agent or OWN_AGENT,
        user_agent=user_agent,
        min_delay=min_delay,
        max_delay=max_delay,
        over_max=over_max.value,
        timeout=timeout,
        store=store,
        max_pages=max_pages,
        max_depth=max_depth,
        max_bytes=max_bytes,
        follow_traps=follow_traps,
        state=state,
        replay=output is not None,
        warc=warc,
        as_crawler=crawler(as_crawler) if as_crawler else None,
        robots=load_robots(robots) if robots else None,
        report=warn,
        on_progress=view.show_progress,
    )
    with view, closing(iter(crawl)) as records:
        for record in records:
            view.show(record)
    raise typer.Exit(view.conclude(crawl))
