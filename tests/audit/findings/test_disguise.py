import pytest

from tests.audit.lines import CHROME, DAY, FIREFOX, HOUR, line, paced
from tests.support.dns import DnsServer

ROBOTS = "User-agent: *\nDisallow: /private/\n"
SITE = "https://example.com/"
UNEVEN = [n * n * 3 % 997 + n * 40 for n in range(30)]


def person(address, paths=None, assets=True):
    paths = paths or [f"/page/{n}" for n in range(30)]
    visit = list(zip(paths, UNEVEN, strict=False))
    visit += [("/style.css", after) for _, after in visit if assets]
    return [line(FIREFOX, path, after, address, referrer=SITE) for path, after in visit]


def test_people_are_not_accused(audit):
    log = [
        *person("198.51.100.1"),
        *person("198.51.100.2", assets=False),  # Everything is in the browser's cache.
        line(FIREFOX, "/robots.txt", 5, "198.51.100.2"),
        line(FIREFOX, "/robots.txt", 5, "198.51.100.3"),
        *(line(FIREFOX, "/robots.txt", after, "198.51.100.4") for after in (0, 30, 70, 200)),
        *person("198.51.100.5", [f"/private/{n}" for n in range(30)]),  # Signed in.
        *(line(FIREFOX, "/scores", n * 60, "198.51.100.6") for n in range(200)),  # An open tab.
        *paced(CHROME, 3, 40, address="172.68.0.1"),  # Many people behind Cloudflare.
    ]
    assert audit(log, robots=ROBOTS)["disguised"] == []


WALK = [line(CHROME, f"/private/{n}", after) for n, after in enumerate(UNEVEN)]
FETCH = line(CHROME, "/robots.txt", -5)


@pytest.mark.parametrize(
    ("log", "confidence", "evidence"),
    [
        (paced(CHROME, 4.5, 30), "medium", ["no style sheet", "29 of 29 gaps"]),
        (WALK, "medium", ["no style sheet", "walked 30 disallowed paths"]),
        ([FETCH, *WALK], "high", ["robots.txt in 1 of 31", "no style sheet", "disallowed"]),
        ([FETCH, *WALK[:6]], "medium", ["robots.txt in 1 of 7", "walked 6 disallowed paths"]),
        ([line(CHROME, "/robots.txt", n * 600) for n in range(5)], "low", ["5 of 5"]),
        (paced(CHROME, 5, 10), "medium", ["no style sheet", "9 of 9 gaps"]),
        ([line(CHROME, "/robots.txt", n * HOUR) for n in range(4)], "medium", ["4 of 4"]),
        ([line(CHROME, f"/{n}", n * n) for n in range(100)], "low", ["no style sheet"]),
    ],
)
def test_machines_are_found_with_their_evidence(audit, log, confidence, evidence):
    bystander = [each.replace(FIREFOX, CHROME) for each in person("198.51.100.1")]
    (found,) = audit(log + bystander, robots=ROBOTS)["disguised"]
    assert (found["user_agent"], found["hits"], found["confidence"]) == (
        CHROME,
        len(log),
        confidence,
    )
    assert all(part in text for part, text in zip(evidence, found["evidence"], strict=True))


def test_a_log_without_assets_goes_by_referrers(audit):
    (found,) = audit(paced(CHROME, 5) + person("198.51.100.1", assets=False))["disguised"]
    assert found["evidence"][0] == "fetched 20 pages without a referrer"


def test_a_browser_at_a_crawlers_listed_address(audit, write):
    listed = write("list.txt", "66.249.64.0/20 2001:4860:4801::/48 2a02:6b8::/48")
    ranges = f"Googlebot={listed}@2026-03-10"
    log = [
        line(CHROME, address="66.249.66.1"),
        line(CHROME, address="2001:4860:4801:10::1"),
        line(CHROME, address="2a02:06b8:0000:0000:0000:0000:0000:0001"),
        line(CHROME, address="66.249.81.1"),
        line(FIREFOX, after=-400 * DAY, address="66.249.66.1"),
    ]
    report = audit(log, "--ranges", ranges)
    assert [
        (d["user_agent"], d["hits"], d["crawler"], d["confidence"]) for d in report["disguised"]
    ] == [
        (CHROME, 3, "Googlebot", "high"),
        (FIREFOX, 1, "Googlebot", "medium"),
    ]
    assert [each["nginx"] for each in report["advice"]] == [None, None]


def test_reverse_names_tell_a_crawler_from_its_operators_proxy_and_staff(audit):
    names = {
        "198.51.100.1": "msnbot-198-51-100-1.search.msn.com",
        "198.51.100.2": "google-proxy-198-51-100-2.google.com",
        "198.51.100.3": "office.yandex.ru",
        "198.51.100.4": "crawl-1.googlebot.com",
    }
    with DnsServer(names, forged=["198.51.100.4"]) as dns:
        (found,) = audit([each for address in names for each in person(address)], dns=dns)[
            "disguised"
        ]
    assert found["crawler"] == "Bingbot"
    assert found["top_addresses"] == [{"value": "198.51.100.1", "hits": 60}]


def test_an_operators_staff_may_open_robots_txt(audit):
    names = {"198.51.100.1": "office.yandex.ru", "198.51.100.2": "research.yandex.ru"}
    with DnsServer(names) as dns:
        log = [line(FIREFOX, "/robots.txt", address=address) for address in names]
        assert audit(log, dns=dns)["disguised"] == []


def test_a_log_without_referrers_does_not_make_a_customer_a_scraper(audit):
    paths = [f"/{folder}/{n}" for n in range(8) for folder in ("page", "private")]
    people = person("198.51.100.1") + person("198.51.100.2", paths, assets=False)
    log = [each.replace(SITE, "-") for each in people] + WALK
    (found,) = audit(log, robots=ROBOTS)["disguised"]
    assert (found["user_agent"], found["confidence"]) == (CHROME, "low")


def test_clockwork_is_found_in_a_log_with_neither_assets_nor_referrers(audit):
    (found,) = audit(paced(CHROME, 5, 20))["disguised"]
    assert (found["confidence"], len(found["evidence"])) == ("low", 1)
