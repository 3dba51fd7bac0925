"""The HTML report: one self-contained file that shows each page's versions side by side."""

from __future__ import annotations

from collections.abc import Iterator

from crawlwise.cloak.compare import Excerpt
from crawlwise.cloak.results import CloakReport
from crawlwise.templating import templates_of

_CONTEXT = 240  # characters kept at each end of a long piece of unmarked text


def to_html(report: CloakReport) -> str:
    """Everything from a site is shown as plain text, because it may be spam or malicious."""
    template = templates_of(__package__).get_template("page.html")
    return template.render(report=report, pieces=_pieces)


def _pieces(line: Excerpt) -> Iterator[tuple[str, bool]]:
    """Split the line's text into pieces, and say for each whether it is marked."""
    text, position = line.item.text, 0
    for start, end in (*line.spans, (len(text), len(text))):
        plain = text[position:start]
        if len(plain) > 3 * _CONTEXT:
            plain = f"{plain[:_CONTEXT]} … {plain[-_CONTEXT:]}"
        yield from (piece for piece in ((plain, False), (text[start:end], True)) if piece[0])
        position = end
