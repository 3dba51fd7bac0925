"""`crawlwise cloak`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crawlwise.cli.output import Exit, Format, FormatOption, console, note, print_json, warn
from crawlwise.errors import InputError
from crawlwise.text import plural, printable, shorten

if TYPE_CHECKING:
    from rich.console import Console

    from crawlwise.cloak.results import CloakReport, Difference, PageResult

_STYLES = {"same": "green", "dynamic": "green", "blocked": "yellow", "cloaked": "red"}
_MOST_ITEMS = 5


def command(
    urls: Annotated[
        list[str] | None, typer.Argument(metavar="URL", help="The pages to check.")
    ] = None,
    url_list: Annotated[
        str | None,
        typer.Option("--urls", metavar="FILE", help="A list or a sitemap: a file, - or a URL."),
    ] = None,
    crawler: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A crawler or a purpose, in place of Googlebot."),
    ] = None,
    own_site: Annotated[
        bool, typer.Option("--own-site", help="The site is yours: fetch what robots.txt disallows.")
    ] = False,
    render: Annotated[
        bool, typer.Option("--render", help="Compare what headless Chromium shows.")
    ] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the versions side by side.")
    ] = None,
    min_delay: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="The least gap between requests to a host (default 1)."
        ),
    ] = None,
    max_delay: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The longest Crawl-delay kept (default 60)."),
    ] = None,
    max_pages: Annotated[int, typer.Option(metavar="N", help="Check no more pages.")] = 100,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For each request.")] = 30,
    format: FormatOption = Format.TEXT,
) -> None:
    """Find out whether a site shows crawlers something else than it shows people.

    Each page is fetched as Googlebot, as a browser and as a visitor from a
    search result, on desktop and mobile. Cloaking by IP address cannot be seen.

    Exit status: 0 same or dynamic; 1 blocked or cloaked; 2 no page could be
    fetched; 3 some could not.

    Examples:

    crawlwise cloak https://example.com/

    crawlwise cloak --urls https://example.com/sitemap.xml --html cloak.html

    crawlwise cloak https://example.com/app --crawler Bingbot --render
    """
    from crawlwise.cloak.check import check_cloaking
    from crawlwise.cloak.html_report import to_html
    from crawlwise.cloak.targets import gather
    from crawlwise.cloak.visitors import DEFAULT_CRAWLERS

    if html and (html.is_dir() or not html.parent.is_dir()):
        raise InputError(f"Cannot write {html}: name a file in a folder that exists.")
    wanted = gather(urls or [], url_list)
    for warning in wanted.warnings:
        warn(warning)
    with console(stderr=True).status("Visiting each page a dozen times or more…"):
        report = check_cloaking(
            wanted.urls,
            crawlers=crawler or DEFAULT_CRAWLERS,
            own_site=own_site,
            render=render,
            min_delay=min_delay,
            max_delay=max_delay,
            max_pages=max_pages,
            timeout=timeout,
            trusted=wanted.trusted,
            progress=_show_progress,
        )
    for warning in report.warnings:
        warn(warning)
    if format is Format.JSON:
        print_json(report.to_json())
    else:
        _print_report(report)
    if html:
        html.write_text(to_html(report), encoding="utf-8")
    raise typer.Exit(_exit_status(report))


def _show_progress(page: PageResult, number: int, total: int) -> None:
    if page.error:
        note(f"error: {page.url}: {page.error}")
    elif total > 1:
        note(f"{number}/{total} {page.verdict} {page.url}")


def _exit_status(report: CloakReport) -> Exit:
    if any(page.differences for page in report.pages):
        return Exit.FINDINGS
    if report.verdict is None:
        return Exit.UNUSABLE
    return Exit.UNDECIDED if any(page.error for page in report.pages) else Exit.FINE


def _print_report(report: CloakReport) -> None:
    if report.verdict is None:
        return
    out = console()
    for page in report.pages:
        out.print(f"{page.verdict or 'error':8}", style=_STYLES.get(page.verdict or ""), end="")
        visits = "" if page.error else f" ({plural(page.visits, 'visit')})"
        out.print(printable(page.url) + visits, soft_wrap=True)
        _print_differences(out, page.differences, "")
        _print_differences(out, page.ignored, "Not counted: ")
        for line in filter(None, (page.error, *page.notes)):
            _print_indented(out, line)
    out.print()
    for caveat in report.caveats:
        _print_indented(out, caveat, indent="", style="dim")


def _print_differences(out: Console, differences: tuple[Difference, ...], prefix: str) -> None:
    """Where several visitors got the same thing, it is quoted once."""
    messages: dict[tuple[str, tuple[str, ...], int], list[str]] = {}
    for difference in differences:
        evidence = (difference.kind, difference.items, difference.more)
        messages.setdefault(evidence, []).append(difference.message)
    for (_, items, more), group in messages.items():
        for message in group:
            _print_indented(out, prefix + message)
        for item in items[:_MOST_ITEMS]:
            out.print(f"      {printable(shorten(item, 200))}", style="bold", soft_wrap=True)
        if left := len(items[_MOST_ITEMS:]) + more:
            out.print(f"      and {left:,} more")


def _print_indented(out: Console, text: str, indent: str = "  ", style: str = "") -> None:
    import textwrap

    lines = textwrap.fill(
        printable(text),
        max(out.width, 40),
        initial_indent=indent,
        subsequent_indent=indent * 2,
        break_long_words=False,
        break_on_hyphens=False,
    )
    out.print(lines, style=style, soft_wrap=True)
