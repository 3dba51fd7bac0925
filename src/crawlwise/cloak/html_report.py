"""The versions of each page side by side, as one self-contained page of inert text."""

from __future__ import annotations

from collections.abc import Iterator

from crawlwise.cloak.compare import Mark
from crawlwise.cloak.results import CloakReport
from crawlwise.templating import templates_of

_CONTEXT = 240  # characters kept at either end of a long unmarked stretch


def to_html(report: CloakReport) -> str:
    """Nothing from a site becomes markup or a link: it may be spam, or worse."""
    template = templates_of(__package__).get_template("page.html")
    return template.render(report=report, pieces=_pieces)


def _pieces(line: Mark) -> Iterator[tuple[str, bool]]:
    """The line's text in stretches, each with whether it is marked."""
    text, position = line.item.text, 0
    for start, end in (*line.spans, (len(text), len(text))):
        plain = text[position:start]
        if len(plain) > 3 * _CONTEXT:
            plain = f"{plain[:_CONTEXT]} … {plain[-_CONTEXT:]}"
        yield from (piece for piece in ((plain, False), (text[start:end], True)) if piece[0])
        position = end
