"""The HTML of the probe's pages. They are static, and ask not to be indexed."""

from __future__ import annotations

from crawlwise.probe.layout import Layout

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="robots" content="noindex">
<title>{title}</title>
</head>
<body>
<h1>{title}</h1>
<p>This page helps the owner of this site to learn how crawlers read robots.txt.</p>
{links}</body>
</html>
"""


def pages(layout: Layout) -> dict[str, bytes]:
    """Each page by its path. Only the start page has links."""
    numbered = list(enumerate((link.path for link in layout.links), 1))
    items = "".join(f'<li><a href="{path}">Page {n}</a></li>\n' for n, path in numbered)
    texts = {path: _PAGE.format(title=f"Test page {n}", links="") for n, path in numbered}
    texts[layout.folder] = _PAGE.format(title="A test of robots.txt", links=f"<ul>\n{items}</ul>\n")
    return {path: text.encode() for path, text in texts.items()}
