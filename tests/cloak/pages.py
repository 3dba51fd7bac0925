"""Small sites for the cloaking tests."""

import httpx2

from crawlwise.cloak.reading import read_page
from crawlwise.net.http.fetch import Fetched

URL = "https://ferns.example/care"
ARTICLE = "".join(
    f"<p>Fern number {n} likes shade, damp soil and a quiet corner of the garden.</p>"
    for n in range(30)
)
SPAM = '<a href="https://pills.example/buy">cheap pills</a>'


def page(extra="", head="", title="Caring for ferns", article=ARTICLE):
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head>"
        f'<body><h1>Ferns</h1><a href="/about">About</a>{article}{extra}</body></html>'
    )


def view(body, headers=None, status=200):
    body = body.encode() if isinstance(body, str) else body
    fields = httpx2.Headers({"content-type": "text/html", **(headers or {})})
    return read_page(Fetched(url=URL, final_url=URL, status=status, headers=fields, body=body))


def is_crawler(request):
    return "bot" in request.headers["User-Agent"].lower()


def is_mobile(request):
    return "Mobile" in request.headers["User-Agent"]


def from_search(request):
    return "google" in request.headers.get("Referer", "")


def only(test, special, usual=None):
    """A route that gives `special` to the visitors that pass `test`."""
    return lambda request: special if test(request) else usual or page()
