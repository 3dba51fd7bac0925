"""The private-address guard, on a handed-in resolver and transport. Nothing is connected to."""

import httpx2
import pytest

from crawlwise.crawl.job import Crawl
from tests.crawl.sites import links
from tests.sources.test_url_list import index

PUBLIC, PRIVATE = "93.184.216.34", "10.0.0.5"
DNS = {"site.example": [PUBLIC], "www.site.example": [PRIVATE], "inner.example": [PRIVATE]}


def moved(target):
    return httpx2.Response(302, headers={"Location": target})


def run(starts, pages, resolver=DNS.__getitem__):
    """The reason for each URL, and the requests that got past the guard to a private address."""
    private = []

    def answer(request):
        url = f"http://{request.headers['host']}{request.url.path}"
        if request.url.host != PUBLIC:
            private.append(url)
        page = pages.get(url, "")
        return httpx2.Response(200, html=page) if isinstance(page, str) else page

    transport = httpx2.MockTransport(answer)
    crawl = Crawl(starts, "FernBot", min_delay=0, transport=transport, resolver=resolver)
    return {record.url: record.reason for record in crawl}, private


@pytest.mark.parametrize(
    "target",
    ["http://inner.example/x", f"http://{PRIVATE}/x", "http://127.0.0.1:81/x", "http://[::1]/x"],
)
@pytest.mark.parametrize("way", ["redirect", "sitemap", "index"])
def test_a_public_site_cannot_send_the_crawl_to_a_private_address(target, way):
    pages = {
        "redirect": {"http://site.example/": moved(target)},
        "sitemap": {"http://site.example/robots.txt": f"Sitemap: {target}"},
        "index": {"http://site.example/": index(target)},
    }
    found, private = run(["http://site.example/"], pages[way])
    assert (found[target], private) == ("private-address", [])


def test_nor_can_a_link_within_the_site():
    pages = {"http://site.example/": links("http://www.site.example/x", f"http://{PRIVATE}/x")}
    found, private = run(["http://site.example/"], pages)
    assert (found["http://www.site.example/x"], private) == ("private-address", [])


def test_nor_can_a_name_that_turns_private():
    answers = iter([[PUBLIC], [PUBLIC]])
    pages = {"http://site.example/": links("/x")}
    found, private = run(["http://site.example/"], pages, lambda host: next(answers, [PRIVATE]))
    assert (found["http://site.example/x"], private) == ("private-address", [])


@pytest.mark.parametrize("path", ["/", "/robots.txt"])
def test_nor_can_it_borrow_the_trust_of_another_start_url(path):
    pages = {f"http://site.example{path}": moved("http://inner.example/admin")}
    _, private = run(["http://site.example/", "http://inner.example/"], pages)
    assert private == ["http://inner.example/robots.txt", "http://inner.example/"]


@pytest.mark.parametrize("host", ["inner.example", PRIVATE, "[fd00::1]:8080"])
def test_a_private_site_that_the_user_names_is_crawled_but_not_its_neighbours(host):
    pages = {
        f"http://{host}/": links("/a"),
        f"http://{host}/robots.txt": "Sitemap: http://10.0.0.6/s.xml",
    }
    found, _ = run([f"http://{host}/"], pages)
    assert found[f"http://{host}/a"] == "fetched"
    assert found["http://10.0.0.6/s.xml"] == "private-address"
