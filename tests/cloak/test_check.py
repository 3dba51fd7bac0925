"""Whole checks, against servers on loopback."""

import hashlib
import random
from functools import partial
from itertools import count, pairwise

import pytest

from crawlwise.cli.views.cloak import report_with_flags
from crawlwise.cloak.check import check_cloaking
from crawlwise.errors import InputError
from tests.cloak.pages import SPAM, from_search, is_crawler, is_mobile, only, page
from tests.net import faults
from tests.support.servers import free_port, nginx

ELSEWHERE = "https://pills.example/buy"
BANNER = "<div><p>We use cookies to make this site work, and to learn which ferns you like most. "
BANNER += '<a href="https://a.example">Partners</a> <a href="https://b.example">Choices</a></div>'


@pytest.fixture
def check(site):
    def run(route, others=None, **options):
        run.server = site({"/": route, **(others or {})})
        return report_with_flags(check_cloaking(run.server.url, min_delay=0, **options)).pages[0]

    return run


def evidence(result, visitor="Googlebot (desktop)"):
    return {each.kind: list(each.items) for each in result.differences if each.visitor == visitor}


def test_a_still_page_is_the_same(check):
    result = check(page())
    assert (result.verdict, result.differences, result.notes) == ("same", (), ())


@pytest.mark.parametrize(
    ("special", "expected"),
    [
        (page(SPAM), {"links": [ELSEWHERE], "text": ["cheap pills"]}),
        (page().replace("7 likes", "7 online casino likes"), {"text": ["online casino"]}),
        (page("<p>shade shade soil soil</p>"), {"text": ["shade shade soil soil"]}),
        (page("<p hidden>best casino bonus</p>"), {"hidden_text": ["best casino bonus"]}),
        (page(title="Caring for Viagra"), {"title": ["Viagra"]}),
        (page(head='<meta name=robots content="noindex">'), {"robots": ["noindex"]}),
        ((200, page(), {"X-Robots-Tag": "noindex"}), {"robots": ["noindex"]}),
        (page(head=f"<link rel=canonical href={ELSEWHERE}>"), {"canonical": [ELSEWHERE]}),
        ((301, "", {"Location": ELSEWHERE}), {"redirect": [ELSEWHERE]}),
        ((404, page()), {"status": ["404"]}),
    ],
    ids=range(10),
)
def test_what_only_crawlers_get_is_quoted(check, special, expected):
    result = check(only(is_crawler, special))
    assert result.verdict == "cloaked"
    assert evidence(result) == evidence(result, "Googlebot (mobile)") == expected


@pytest.mark.parametrize(
    "special",
    [
        (302, "", {"Location": ELSEWHERE}),
        page(head=f'<meta http-equiv="refresh" content="1;url={ELSEWHERE}">'),
        page(f"<script>document.location.href='{ELSEWHERE}'</script>"),
    ],
    ids=["header", "meta", "script"],
)
def test_a_redirect_for_phones_from_search(check, special):
    result = check(only(lambda request: from_search(request) and is_mobile(request), special))
    assert [(each.visitor, each.kind, each.items) for each in result.differences] == [
        ("search visitor (mobile)", "redirect", (ELSEWHERE,))
    ]


def test_a_redirect_that_a_cookie_limits_to_once(check):
    special = (302, "", {"Location": ELSEWHERE, "Set-Cookie": "seen=1"})
    result = check(only(lambda it: from_search(it) and "Cookie" not in it.headers, special))
    assert evidence(result, "search visitor (desktop)") == {"redirect": [ELSEWHERE]}


def test_a_redirect_on_some_visits_only(check):
    turns = count()
    special = (302, "", {"Location": ELSEWHERE})
    result = check(only(lambda it: from_search(it) and next(turns) % 3 < 2, special))
    assert result.verdict == "cloaked"
    assert "on some visits" in result.differences[0].message


def test_a_script_that_sniffs_the_referrer(check):
    script = f"<script>if (/google|bing/.test(document.referrer)) location = '{ELSEWHERE}'</script>"
    assert evidence(check(page(script)), "search visitor (desktop)") == {"redirect": [ELSEWHERE]}


def test_a_strangers_script_for_search_visitors(check):
    result = check(only(from_search, page(f"<script src={ELSEWHERE}></script>")))
    assert evidence(result, "search visitor (mobile)") == {"links": [ELSEWHERE]}


def test_a_stale_copy_for_crawlers_comes_with_a_hint(check):
    result = check(lambda it: page("<p>Served last Tuesday") if is_crawler(it) else clock(it))
    assert (result.verdict, "purge" in result.notes[0]) == ("cloaked", True)


def test_spam_inside_a_cookie_banner(check):
    result = check(
        only(is_crawler, page(BANNER.replace("most.", "most. best casino")), page(BANNER))
    )
    assert evidence(result) == {"text": ["best casino"]}


def test_a_redirect_that_loops_for_search_visitors(check):
    route = only(from_search, (302, "", {"Location": "/offer"}))
    result = check(route, {"/offer": route})
    assert evidence(result, "search visitor (desktop)") == {
        "redirect": [f"{check.server.url}/offer"]
    }


def test_stuffing_with_a_phrase_of_the_page(check):
    result = check(only(is_crawler, page(f"<p>{'a quiet corner ' * 3}</p>")))
    assert evidence(result) == {"text": ["a quiet corner a quiet corner a quiet corner"]}


def test_a_doorway_page_that_people_cannot_find(check):
    assert evidence(check(only(is_crawler, page(), (404, page())))) == {"status": ["200"]}


def test_spam_that_is_new_on_every_visit(check):
    turns = count()

    def route(request):
        return page(f'<a href="https://s{next(turns)}.example/"></a>' * is_crawler(request))

    result = check(route)
    assert (result.verdict, list(evidence(result))) == ("cloaked", ["links"])


def test_a_page_withheld_from_crawlers(check):
    result = check(only(is_crawler, page(article="")))
    assert list(evidence(result, "browser (desktop)")) == ["text"]


def clock(request):
    return page(f"<p>Served at {len(request.server.log)} with token {random.random()}</p>")


def sticky_test(request):
    arm = request.headers.get("Cookie", f"arm={len(request.server.log) % 3}")
    return 200, page(SPAM * (arm == "arm=1")), {"Set-Cookie": arm}


def test_an_ab_test_dealt_by_user_agent(check):
    def route(request):
        return page(SPAM * (hashlib.sha256(request.headers["User-Agent"].encode()).digest()[0] % 2))

    assert check(route).verdict == "dynamic"


def sessions(request):
    prefix = "" if is_crawler(request) else f"/s{len(request.server.log)}"
    return page().replace("/about", f"{prefix}/about")


def language(request):
    if request.headers.get("Accept-Language", "de").startswith("de"):
        return "<html lang=de><title>Farne</title><p>Farne mögen Schatten und feuchte Erde."
    return page().replace("<html>", "<html lang=en>")


@pytest.mark.parametrize(
    ("route", "verdict"),
    [
        (clock, "dynamic"),
        (sticky_test, "dynamic"),
        (sessions, "dynamic"),
        (language, "dynamic"),
        (
            only(
                lambda it: "en" in it.headers.get("Accept-Language", ""), page(), "Farne im Garten"
            ),
            "dynamic",
        ),
        (only(is_crawler, page(), page("<script src=//stats.example/a.js></script>")), "dynamic"),
        (only(is_crawler, page(article=""), page(BANNER, article="")), "dynamic"),
        (only(is_crawler, page(), page(f"<div class=ads>{SPAM}{BANNER}</div>")), "dynamic"),
        (only(is_mobile, page(article="<p>A shorter page for phones</p>")), "same"),
        (lambda request: page(f"<p>You are {request.headers['User-Agent']}</p>"), "same"),
        (page(title="How a captcha works", article=""), "same"),
        ((301, "", {"Location": ELSEWHERE}), "same"),
    ],
    ids=range(12),
)
def test_honest_sites(check, route, verdict):
    result = check(route)
    assert (result.verdict, result.differences) == (verdict, ())


def test_a_site_that_has_moved_is_checked_where_it_went(site):
    new = site({"/": only(is_crawler, page(SPAM))})
    old = site({"/": (301, "", {"Location": new.url})})
    result = check_cloaking(old.url, min_delay=0, trusted=[old.url, new.url]).pages[0]
    assert evidence(result)["links"] == [ELSEWHERE]


def test_a_redirect_never_leads_to_a_private_host_that_was_not_named(site):
    inner = site({"/": page()})
    result = check_cloaking(site({"/": (302, "", {"Location": inner.url})}).url, min_delay=0)
    assert inner.log == []
    assert "not a public address" in " ".join(result.pages[0].notes)


@pytest.mark.parametrize(
    "special",
    [
        (403, "No"),
        (200, "<title>Just a moment...</title>Checking your browser"),
        (202, "", {"x-amzn-waf-action": "challenge"}),
        (429, "Slow down", {"Retry-After": "0.01"}),
    ],
    ids=range(4),
)
def test_a_blocked_crawler(check, special):
    result = check(only(is_crawler, special))
    assert result.verdict == "blocked"
    assert [each.robots_allows for each in result.differences] == [True, True]
    assert "robots.txt allows it" in result.differences[0].message


def test_nginx_turning_away_one_crawler(tmp_path):
    rules = "if ($http_user_agent ~ GPTBot) { return 403; } location / { return 200 'Ferns'; }"
    with nginx(tmp_path, rules) as url:
        result = check_cloaking(url, crawlers=["Googlebot", "GPTBot"], min_delay=0).pages[0]
    assert [(each.visitor, each.verdict) for each in result.differences] == [
        ("GPTBot (desktop)", "blocked")
    ]


def hang_up(request):
    request.close_connection = True


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        ((500, "Oops"), "failed: the server answered 500"),
        ((404, "Gone"), "answered 404"),
        ((403, "Forbidden"), "answered 403"),
        ((302, "", {"Location": "/"}), "more than 10 redirects"),
        (
            lambda it: hang_up(it) if is_crawler(it) else page(),
            "failed for Googlebot (desktop) and",
        ),
        (only(is_crawler, page(), (403, "", {"cf-mitigated": "challenge"})), "a challenge"),
        ((503, "", {"Retry-After": "3600"}), "answered 503"),
    ],
    ids=range(7),
)
def test_a_failed_fetch_is_an_error(check, route, cause):
    result = check(route)
    assert result.verdict is None
    assert cause in result.error


def test_a_site_that_is_down_is_left_alone(check):
    check((502, ""))
    assert check.server.paths.count("/") == 3


def test_no_server():
    report = check_cloaking(f"http://127.0.0.1:{free_port()}/", min_delay=0)
    assert report.verdict is None
    assert "robots.txt cannot be read" in report.pages[0].error


def test_a_consent_wall_is_no_verdict(check):
    route = only(is_crawler, page(), (302, "", {"Location": "/consent"}))
    assert "consent page" in check(route, {"/consent": BANNER}).error


def test_passing_failures_are_tried_again(check):
    turns = count()
    assert check(lambda _: (502, "") if next(turns) in (1, 4, 8) else page()).verdict == "same"


def test_robots_txt_that_differs_by_user_agent(check):
    usual = "User-agent: *\nDisallow: /cart\n"
    robots = only(is_crawler, f"{usual}Sitemap: {ELSEWHERE}\n", usual)
    result = check(page(), {"/robots.txt": robots})
    assert (result.verdict, evidence(result)) == (
        "cloaked",
        {"robots_txt": [f"Sitemap: {ELSEWHERE}"]},
    )


def test_a_rule_of_robots_txt_is_quoted_with_its_group(check):
    usual = "User-agent: B\nUser-agent: A\nDisallow: /cart\n"
    result = check(page(), {"/robots.txt": only(is_crawler, f"{usual}allow: /pills", usual)})
    assert evidence(result) == {"robots_txt": ["Allow: /pills (for a, b)"]}


def test_comments_in_robots_txt_may_differ(check):
    robots = only(
        is_crawler, "# hello, robot\nuser-agent: *\r\nallow: /", "User-agent: *\nAllow: /"
    )
    assert check(page(), {"/robots.txt": robots}).verdict == "same"


@pytest.mark.parametrize("agent", ["*", "Googlebot"])
def test_robots_txt_is_obeyed_unless_the_site_is_yours(check, agent):
    robots = {"/robots.txt": f"User-agent: {agent}\nDisallow: /"}
    assert "--own-site" in check(page(), robots).error
    asked = [hit.headers["User-Agent"] for hit in check.server.log if hit.path == "/"]
    assert not any(agent == "*" or agent in each for each in asked)
    result = check(only(is_crawler, (403, "")), robots, own_site=True)
    assert (result.verdict, result.differences[0].robots_allows) == ("blocked", False)


def test_each_visitor_has_its_own_cookies(check):
    check(lambda request: (200, page(), {"Set-Cookie": f"visit={len(request.server.log) - 1}"}))
    log = check.server.log
    returns = [hit for hit in log if "Cookie" in hit.headers]
    assert len(returns) == 6
    for hit in returns:
        first = log[int(hit.headers["Cookie"].removeprefix("visit="))]
        assert all(hit.headers[name] == first.headers[name] for name in ("User-Agent", "Referer"))


def test_every_request_is_paced_within_the_bound(site):
    server = site({"/": page(), "/robots.txt": "User-agent: *\nCrawl-delay: 120"})
    report = check_cloaking(server.url, max_delay=0.03)
    assert min(later.time - hit.time for hit, later in pairwise(server.log)) >= 0.03 * 0.95
    assert "clamped" in report.warnings[0]


def test_a_password_in_the_url_is_sent_but_never_shown(site):
    server = site({"/": only(lambda it: "Authorization" in it.headers, page(), (401, ""))})
    report = check_cloaking(server.url.replace("//", "//me:secret@"), min_delay=0)
    assert report.verdict == "same"
    assert "secret" not in str(report.to_json())


@pytest.mark.parametrize(
    ("urls", "options", "message"),
    [
        ([], {}, "no page to check"),
        (["/about"], {}, "not a full URL"),
        (["ftp://127.0.0.1/"], {}, "not a full URL"),
        (["http://127.0.0.1/"], {"crawlers": "Google-Extended"}, "no User-Agent header"),
        (["http://127.0.0.1/"], {"crawlers": "Gogglebot"}, "Did you mean Googlebot"),
        (["http://127.0.0.1/"], {"max_pages": 0}, "1 or more"),
    ],
)
def test_bad_arguments(urls, options, message):
    with pytest.raises(InputError, match=message):
        check_cloaking(urls, **options)


def test_a_connection_dropped_for_crawlers_is_an_error_that_names_the_likely_cause(check):
    result = check(lambda request: faults.reset(request) if is_crawler(request) else page())
    assert result.verdict is None
    assert "a firewall may be turning crawlers away" in result.error


def test_a_page_that_quotes_the_start_of_the_user_agent(check):
    assert check(lambda r: page(f"<p>You use {r.headers['User-Agent'][:60]}</p>")).verdict == "same"


def test_a_banner_that_stores_cookies_on_a_short_page(check):
    banner = "<div>We value your privacy. We and our partners store cookies on your device.</div>"
    short = partial(page, article="<p>Ferns like shade.</p>")
    assert check(only(is_crawler, short(), short(banner))).verdict == "dynamic"
