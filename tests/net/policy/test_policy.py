"""The policy against real servers. Long waits pass on a handed-in clock."""

import asyncio
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

import crawlwise
from crawlwise.errors import InputError
from crawlwise.net.policy import (
    DelayTooLongError,
    ForbiddenError,
    Policy,
    StoreError,
    TryLaterError,
    cache,
    store,
)
from tests.net import faults
from tests.net.polite import FakeClock, assert_polite, gaps, shop

RULES = "User-agent: *\nDisallow: /private\n"
DAY = 86400


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def policy(clock):
    with Policy("FernBot", clock=clock) as policy:
        yield policy


def turns(policy, url, count=3):
    """The gaps between `count` turns, on the policy's clock."""
    times = []
    for _ in range(count):
        policy.acquire(url)
        times.append(policy.clock.now())
    return gaps(times)


def everywhere(text):
    return httpx2.MockTransport(lambda request: httpx2.Response(200, text=text))


class TestRobotsTxt:
    def test_a_refusal_carries_its_verdict_even_between_processes(self, site, policy):
        url = site({"/robots.txt": RULES}).url + "/private/a"
        with pytest.raises(ForbiddenError, match="line 2, Disallow: /private") as caught:
            policy.acquire(url)
        refusal = pickle.loads(pickle.dumps(caught.value))
        assert (refusal.url, refusal.verdict.rule.line) == (url, 2)
        assert refusal.to_json()["reason"] == "forbidden"

    @pytest.mark.parametrize("way", ["open/..", "open/%2e%2E", "open/.%2e", "%2e"])
    def test_dot_segments_do_not_lead_round_a_rule(self, site, policy, way):
        with pytest.raises(ForbiddenError):
            policy.acquire(site({"/robots.txt": RULES}).url + f"/{way}/private")

    @pytest.mark.parametrize("agent", ["FernBot/2.1", "FernBot (+https://fern.example)"])
    def test_it_is_fetched_under_the_crawlers_own_name(self, site, clock, agent):
        server = site(shop(1))
        with pytest.raises(ForbiddenError):
            Policy(agent, clock=clock).acquire(f"{server.url}/private")
        assert server.log[0].headers["User-Agent"] == agent

    def test_each_scheme_host_and_port_has_its_own(self, clock):
        asked = []
        transport = httpx2.MockTransport(lambda r: asked.append(str(r.url)) or httpx2.Response(404))
        policy = Policy("FernBot", transport=transport, clock=clock)
        origins = ["http://a.example", "https://a.example", "http://a.example:81"]
        for url in [*origins, "HTTP://A.example:80/x", "https://me@a.example:443?q"]:
            policy.acquire(url)
        assert asked == [f"{origin}/robots.txt" for origin in origins]
        assert policy.ready_at("http://a.example") == policy.ready_at("https://a.example")

    @pytest.mark.parametrize("status", [400, 401, 403, 404, 410])
    def test_4xx_means_no_rules(self, site, policy, status):
        assert policy.fetch(site({"/robots.txt": (status, RULES), "*": ""}).url + "/private").ok

    @pytest.mark.parametrize(
        "reply", [(429, ""), (500, ""), (503, "<h1>Back soon</h1>"), (302, ""), faults.reset]
    )
    def test_an_outage_means_try_later_and_expires(self, site, policy, clock, reply):
        server = site({"/robots.txt": reply, "*": "page"})
        for _ in range(2):
            with pytest.raises(TryLaterError) as caught:
                policy.fetch(f"{server.url}/a")
        assert server.paths == ["/robots.txt"]
        assert caught.value.verdict.reason == "try-later"
        assert policy.ready_at(server.url) == caught.value.retry_at
        server.routes["/robots.txt"] = RULES
        clock.time = caught.value.retry_at
        assert policy.fetch(f"{server.url}/a").ok

    def test_failures_are_tried_less_and_less_often(self, site, policy, clock):
        server, waits = site({"/robots.txt": (500, "")}), []
        for _ in range(11):
            waits.append(policy.terms(server.url).expires_at - clock.time)
            clock.sleep(waits[-1])
        assert waits == [10, 20, 40, 80, 160, 320, 640, 1280, 2560, 3600, 3600]

    def test_retry_after_on_robots_txt_is_obeyed(self, site, policy, clock):
        server = site({"/robots.txt": (503, "", {"Retry-After": 7200})})
        assert policy.terms(server.url).expires_at == clock.time + 7200

    def test_it_is_kept_for_a_day_and_then_revalidated(self, site, policy, clock):
        date = "Mon, 01 Jun 2026 00:00:00 GMT"
        server = site({"/robots.txt": (200, RULES, {"ETag": '"1"', "Last-Modified": date})})
        policy.terms(server.url)
        clock.sleep(DAY - 1)
        policy.terms(server.url)
        assert len(server.log) == 1
        server.routes["/robots.txt"] = (304, "")
        clock.sleep(1)
        terms = policy.terms(server.url)
        asked = server.log[1].headers
        assert (asked["If-None-Match"], asked["If-Modified-Since"]) == ('"1"', date)
        assert (terms.error, terms.rules.allows("/private")) == (None, False)
        server.routes["/robots.txt"] = ""
        clock.sleep(DAY)
        assert policy.terms(server.url).rules.allows("/private")

    def test_the_last_good_copy_serves_for_30_days_of_outage(self, site, policy, clock):
        server = site({"/robots.txt": RULES})
        policy.acquire(server.url)
        server.routes["/robots.txt"] = (503, "")
        clock.sleep(29 * DAY)
        policy.acquire(server.url)
        with pytest.raises(ForbiddenError):
            policy.acquire(f"{server.url}/private")
        assert policy.terms(server.url).error == "status 503"
        clock.sleep(2 * DAY)
        with pytest.raises(TryLaterError):
            policy.acquire(server.url)

    def test_five_redirects_are_followed_even_to_another_host(self, site, policy):
        hops = {f"/{n}": (301, "", {"Location": f"/{n + 1}"}) for n in range(1, 5)}
        other = site({**hops, "/5": RULES})
        server = site({"/robots.txt": (301, "", {"Location": f"{other.url}/1"})})
        with pytest.raises(ForbiddenError):
            policy.acquire(f"{server.url}/private")

    def test_a_redirect_loop_counts_as_no_file(self, site, policy):
        server = site({"/robots.txt": (302, "", {"Location": "/robots.txt"})})
        policy.acquire(server.url)
        assert (policy.terms(server.url).robots.status, len(server.log)) == (404, 6)

    @pytest.mark.parametrize("route", [faults.bomb, faults.endless])
    def test_the_start_of_a_boundless_file_is_obeyed(self, site, policy, route):
        terms = policy.terms(site({"/robots.txt": route(RULES.encode())}).url)
        assert not terms.rules.allows("/private")
        assert len(terms.robots.data) <= 2 * 2**20

    @pytest.mark.parametrize("route", [faults.dripping_headers, faults.dripping_body])
    def test_a_file_that_drips_times_out(self, site, route):
        with pytest.raises(TryLaterError, match="time-out"):
            Policy("FernBot", timeout=0.2).acquire(site({"/robots.txt": route}).url)

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
    def test_a_file_as_windows_saves_it(self, site, policy, encoding):
        server = site({"/robots.txt": RULES.upper().replace("\n", "\r\n").encode(encoding)})
        assert not policy.terms(server.url).rules.allows("/PRIVATE")


class TestPacing:
    @pytest.mark.parametrize(
        ("lines", "options", "gap"),
        [
            ("", {}, 1),
            ("Crawl-delay: 0.25", {}, 1),
            ("Crawl-delay: 10", {}, 10),
            ("Request-rate: 3/1m", {}, 20),
            ("Crawl-delay: 30\nRequest-rate: 1/5", {}, 30),
            ("Crawl-delay: 86400", {}, 60),
            ("Crawl-delay: 7200", {"over_max": "obey"}, 7200),
            ("Crawl-delay: 60", {"over_max": "skip"}, 60),
            ("Crawl-delay: 120", {"max_delay": 0.5}, 0.5),
            ("", {"min_delay": 120}, 120),
            ("", {"min_delay": 0}, 0),
        ],
    )
    def test_the_delay_in_force(self, clock, lines, options, gap):
        transport = everywhere(f"User-agent: *\n{lines}")
        policy = Policy("FernBot", transport=transport, clock=clock, **options)
        assert turns(policy, "http://a.example/") == [gap, gap]

    def test_a_clamp_is_reported_once_for_the_host(self, clock, caplog):
        transport = everywhere("User-agent: *\nCrawl-delay: 120")
        policy = Policy("FernBot", transport=transport, clock=clock)
        for url in ("http://a.example/", "https://a.example/", "http://a.example/"):
            policy.acquire(url)
            clock.sleep(DAY)
        assert caplog.messages == [
            "a.example asks for a Crawl-delay of 120 s; it is clamped to the maximum delay, 60 s."
        ]
        assert policy.terms("http://a.example").clamped

    def test_skip_refuses_the_host(self, site):
        server = site(shop(120))
        with pytest.raises(DelayTooLongError, match="120 s"):
            Policy("FernBot", over_max="skip").fetch(server.url)
        assert server.paths == ["/robots.txt"]

    def test_ready_at_neither_fetches_nor_takes_a_turn(self, site, policy, clock):
        server = site(shop(10))
        assert (policy.ready_at(server.url), server.log) == (clock.time, [])
        policy.acquire(server.url)
        assert policy.ready_at(server.url) == policy.ready_at(server.url) == clock.time + 10

    def test_fast_429_replies_slow_the_crawler_until_one_succeeds(self, site, policy, clock):
        server, times = site({"/robots.txt": "", "*": (429, "")}), []
        for _ in range(11):
            policy.fetch(server.url)
            times.append(clock.time)
        assert gaps(times) == [2, 4, 8, 16, 32, 64, 128, 256, 300, 300]
        server.routes["*"] = "page"
        policy.fetch(server.url)
        policy.record(server.url, 503)
        assert policy.ready_at(server.url) == clock.time + 2

    def test_retry_after_is_obeyed_beyond_max_delay(self, site, policy, clock):
        server = site({})
        policy.acquire(server.url)
        start = clock.time
        policy.record(server.url, 429, {"retry-after": "200"})
        policy.acquire(server.url)
        assert clock.time == start + 200

    def test_a_long_pause_is_refused_instead_of_sat_through(self, site, policy, clock):
        server = site({})
        policy.acquire(server.url)
        policy.record(server.url, 503, {"Retry-After": "3600"})
        with pytest.raises(TryLaterError) as caught:
            policy.acquire(server.url)
        assert caught.value.retry_at == policy.ready_at(server.url) == clock.time + 3600

    def test_a_request_that_is_never_recorded_holds_its_host_only_briefly(self, site, policy):
        server = site({})
        policy.acquire(server.url, hold=True)
        assert turns(policy, server.url) == [1, 1]

    @pytest.mark.parametrize(
        ("lags", "expected"),
        [
            ([6, 6, 6, 6], [16, 10.02, 10.02]),
            ([12, 12, 12, 12], [22, 12, 12]),
            ([0, 6, 0, 0], [10, 16, 10]),  # one slow reply may have been a late request
            ([2, 2, 6, 0], [12, 10.02, 14.02]),
        ],
    )
    def test_a_steadily_slow_servers_time_counts_towards_the_delay(self, clock, lags, expected):
        policy, times = Policy("FernBot", transport=everywhere(""), clock=clock, min_delay=10), []
        for lag in lags:
            policy.acquire("http://a.example/")
            times.append(clock.time)
            clock.sleep(lag)
            policy.record("http://a.example/", 200)
        assert gaps(times) == pytest.approx(expected)

    def test_each_hop_is_checked_and_paced(self, site):
        server = site(shop(0.05))
        with Policy("FernBot", min_delay=0) as policy:
            assert policy.fetch(f"{server.url}/moved").body == b"page"
            with pytest.raises(ForbiddenError, match="by-redirect"):
                policy.fetch(f"{server.url}/trap")
        assert_polite(server, 0.05, 3)

    def test_threads_and_tasks_share_one_fetch_and_one_schedule(self, site):
        routes = shop(0.02)
        server = site({**routes, "/robots.txt": lambda _: time.sleep(0.2) or routes["/robots.txt"]})

        async def main():
            async with Policy("FernBot", min_delay=0) as policy:
                with ThreadPoolExecutor(8) as threads:
                    jobs = [threads.submit(policy.fetch, server.url) for _ in range(8)]
                    tasks = [policy.afetch(server.url) for _ in range(8)]
                    await asyncio.gather(*tasks, *map(asyncio.wrap_future, jobs))

        asyncio.run(main())
        assert_polite(server, 0.02, 16)

    def test_a_slow_host_holds_up_no_other(self, site):
        slow, stuck = site(shop(60)), site({"/robots.txt": faults.dripping_body})
        fast = site(shop(0.01))

        async def main():
            async with Policy("FernBot", min_delay=0, timeout=600) as policy:
                waiting = [asyncio.create_task(policy.afetch(s.url)) for s in [slow, stuck] * 150]
                await asyncio.gather(*(policy.afetch(fast.url) for _ in range(5)))
                assert not any(task.done() for task in waiting)
                for task in waiting:
                    task.cancel()
                await asyncio.wait(waiting)

        asyncio.run(main())
        assert_polite(fast, 0.01, 5)

    def test_cancelled_waiters_leave_the_queue_working(self, site):
        server = site(shop(0.05))

        async def main():
            async with Policy("FernBot", min_delay=0) as policy:
                await policy.aterms(server.url)
                tasks = [asyncio.create_task(policy.aacquire(server.url)) for _ in range(4)]
                await asyncio.sleep(0)
                tasks[2].cancel()
                tasks[0].cancel()
                return await asyncio.gather(tasks[1], tasks[3])

        assert asyncio.run(main()) == [None, None]


class TestOwnSite:
    def test_a_draft_and_another_crawlers_rules(self, site, clock):
        server = site(shop(30))
        draft = crawlwise.parse("User-agent: Other\nDisallow: /a\n\nUser-agent: *\nCrawl-delay: 3")
        policy = Policy(
            "FernBot",
            clock=clock,
            drafts={server.url: draft},
            rules=lambda robots: robots.rules_for("Other"),
        )
        with pytest.raises(ForbiddenError):
            policy.acquire(f"{server.url}/a")
        assert (turns(policy, f"{server.url}/private"), server.log) == ([3, 3], [])

    def test_pacing_without_rules(self, site, clock):
        policy = Policy("FernBot", clock=clock, pace_only=True)
        assert turns(policy, site(shop(5)).url + "/private") == [5, 5]
        assert turns(policy, site({"*": (500, "")}).url) == [1, 1]


class TestBounds:
    def test_forgetting_a_file_does_not_forget_a_pause(self, clock):
        policy = Policy("FernBot", transport=everywhere(""), clock=clock, max_hosts=2)
        first = policy.terms("http://first.example")
        policy.record("http://first.example", 429, {"Retry-After": "86400"})
        for number in range(3000):
            policy.record(f"http://{number}.example", 200)
            clock.sleep(1)
        for host in "ab":
            policy.acquire(f"http://{host}.example")
        with pytest.raises(TryLaterError) as caught:
            policy.acquire("http://first.example")
        assert caught.value.retry_at == first.expires_at
        assert len(policy._store._schedules) <= 1024

    def test_large_files_are_forgotten_sooner(self, site, policy, monkeypatch):
        monkeypatch.setattr(cache, "MAX_CACHED_BYTES", 1500)
        first, second = (site({"/robots.txt": "#" * 1000}) for _ in range(2))
        for server in (first, second, second, first):
            policy.terms(server.url)
        assert (len(first.log), len(second.log)) == (2, 1)

    def test_too_many_waiting_hosts_is_a_clear_refusal(self, policy, monkeypatch):
        monkeypatch.setattr(store, "MAX_SCHEDULES", 1000)
        with pytest.raises(StoreError, match="Redis"):
            for number in range(2000):
                policy.record(f"http://{number}.example", 200)

    @pytest.mark.parametrize(
        "options",
        [
            {"agent": ""},
            {"agent": "*"},
            {"agent": "Mozilla/5.0 (compatible; FernBot/1)"},
            {"user_agent": "a\nb"},
            {"min_delay": -1},
            {"max_delay": float("nan")},
            {"max_delay": "60"},
            {"min_delay": 5, "max_delay": 2},
            {"over_max": "ignore"},
            {"max_hosts": 0},
            {"timeout": 0},
            {"store": "localhost:6379"},
        ],
    )
    def test_bad_options(self, options):
        with pytest.raises(InputError):
            Policy(**{"agent": "FernBot", **options})

    @pytest.mark.parametrize("url", ["/a", "example.com", "ftp://example.com/", "http://", ""])
    def test_bad_urls(self, policy, url):
        with pytest.raises(InputError, match="not a full URL"):
            policy.acquire(url)
