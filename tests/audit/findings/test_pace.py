import json
import random

import pytest

from tests.audit.lines import (
    AHREFSBOT,
    BINGBOT,
    CLAUDEBOT,
    DAY,
    FERNBOT,
    GOOGLEBOT,
    NOON,
    line,
    moment,
    named,
    paced,
)


def delay(seconds):
    return f"User-agent: *\nCrawl-delay: {seconds}\n"


def verdicts(report):
    return {
        crawler["name"]: (crawler["pace"][0]["verdict"], crawler["too_fast_hits"])
        for crawler in report["crawlers"]
    }


def test_each_crawler_is_held_to_what_it_promises(audit):
    semrush, majestic = "SemrushBot/7", "MJ12bot/v1.4.8"
    gaps = {GOOGLEBOT: 1, BINGBOT: 20, AHREFSBOT: 20, CLAUDEBOT: 120, FERNBOT: 5, semrush: 2}
    log = [each for agent, gap in gaps.items() for each in paced(agent, gap)]
    log += paced(majestic, 0, 3)
    random.Random(1).shuffle(log)
    report = audit(log, robots=delay(120))
    assert verdicts(report) == {
        "Googlebot": ("ignores-as-stated", 0),
        "Bingbot": ("kept-its-cap", 0),
        "AhrefsBot": ("broke-promise", 19),
        "SemrushBot": ("broke-promise", 19),
        "ClaudeBot": ("kept", 0),
        "FernBot": ("too-fast", 19),
        "MJ12bot": ("too-few-requests", 0),
    }
    (bing,) = named(report, "Bingbot")["pace"]
    assert (bing["asked_seconds"], bing["promised_seconds"]) == (120, 20)
    assert (bing["median_gap_seconds"], bing["faster_than_asked_hits"]) == (20, 19)
    assert bing["spread"][report["gap_edges_seconds"].index(20)] == 19


def test_a_cap_that_is_only_assumed_is_no_promise(audit):
    report = audit(paced("SemrushBot-BA/1", 2), robots=delay(120))
    assert verdicts(report) == {"SemrushBot-BA": ("too-fast", 19)}


def test_gaps_are_across_addresses_but_for_each_host(audit):
    log = [
        line(agent, f"/{n}", n * 5, f"203.0.113.{n}", host=f"{n % hosts}.example")
        for agent, hosts in ((AHREFSBOT, 1), (CLAUDEBOT, 2))
        for n in range(20)
    ]
    report = audit(log, robots=delay(10))
    assert verdicts(report) == {"AhrefsBot": ("broke-promise", 19), "ClaudeBot": ("kept", 0)}
    assert [p["host"] for p in named(report, "ClaudeBot")["pace"]] == ["0.example", "1.example"]


def test_whole_second_stamps_get_the_benefit_of_the_doubt(audit):
    report = audit(paced(CLAUDEBOT, 2.5) + paced(AHREFSBOT, 1), robots=delay(2.5))
    assert verdicts(report) == {"ClaudeBot": ("kept", 0), "AhrefsBot": ("broke-promise", 19)}
    report = audit(paced(CLAUDEBOT, 0.5) + paced(AHREFSBOT, 0.25), robots=delay(0.5))
    assert verdicts(report) == {"ClaudeBot": ("kept", 0), "AhrefsBot": ("broke-promise", 10)}


def test_finer_stamps_are_used(audit):
    log = [
        json.dumps(
            {"msec": NOON + 0.01 + n * gap, "ip": "::2", "status": 200, "uri": "/", "ua": ua}
        )
        for ua, gap in ((CLAUDEBOT, 0.98), (AHREFSBOT, 0.7))
        for n in range(11)
    ]
    report = audit("\n".join(log), robots=delay(1))
    assert verdicts(report) == {"ClaudeBot": ("kept", 0), "AhrefsBot": ("broke-promise", 10)}


def test_robots_txt_rendering_and_fakes_make_no_gap(audit, write):
    log = paced(CLAUDEBOT, 10, address="198.51.100.1") + paced(CLAUDEBOT, 1)
    for after in range(0, 200, 10):
        log.append(line(CLAUDEBOT, "/robots.txt", after, "198.51.100.1"))
        log.append(
            line(CLAUDEBOT, "/a.css?v=2", after, "198.51.100.1", referrer="https://a.example/")
        )
    ranges = f"ClaudeBot={write('list.txt', '198.51.100.0/24')}@2026-03-10"
    assert verdicts(audit(log, "--ranges", ranges, robots=delay(10))) == {"ClaudeBot": ("kept", 0)}


def test_many_users_of_one_tool_are_not_one_hasty_crawler(audit):
    log = [line("curl/8.5.0", "/", n + k * 60, f"203.0.113.{n}") for n in range(9) for k in (0, 1)]
    assert verdicts(audit(log, robots=delay(10))) == {"curl": ("kept", 0)}


def test_a_new_delay_counts_once_the_cache_time_has_passed(audit, write):
    old, new = write("old.txt", delay(1)), write("new.txt", delay(10))
    log = paced(CLAUDEBOT, 2, start=60) + paced(CLAUDEBOT, 2, 8, start=2 * DAY)
    report = audit(log, "--robots", old, "--robots", f"{moment().isoformat()}={new}")
    assert verdicts(report) == {"ClaudeBot": ("broke-promise", 7)}


def test_a_delay_that_a_crawlers_own_group_hides_is_the_files_to_mend(audit):
    robots = f"{delay(10)}Disallow: /a\nUser-agent: AhrefsBot\nUser-agent: Googlebot\nDisallow: /b"
    report = audit(paced(AHREFSBOT, 1) + paced(GOOGLEBOT, 1), robots=robots)
    assert set(verdicts(report).values()) == {("not-in-its-group", 0)}
    (advice,) = report["advice"]
    assert advice["robots_txt_helps"]
    assert "--delay AhrefsBot=10" in advice["text"]


@pytest.mark.parametrize(
    ("asked", "gap", "expected"),
    [
        (10, 9.7, ("kept", 0)),  # Stamped 9 and 10, and let pass when the stamps are finer.
        (10, 8, ("broke-promise", 19)),
        (2, 1.85, ("kept", 0)),
        (2, 1, ("broke-promise", 19)),
        (1, 0.92, ("kept", 0)),
        (1, 0.2, ("broke-promise", 16)),
    ],
)
def test_a_gap_a_moment_short_is_not_made_a_second_short(audit, asked, gap, expected):
    assert verdicts(audit(paced(CLAUDEBOT, gap), robots=delay(asked))) == {"ClaudeBot": expected}


def test_a_few_short_gaps_are_no_habit_and_no_clean_record(audit):
    log = [line(CLAUDEBOT, after=after) for after in (0, 1, 20, 21, 40)]
    report = audit(log, robots=delay(10))
    assert (verdicts(report), report["advice"]) == ({"ClaudeBot": ("mostly-kept", 2)}, [])


def test_a_broken_promise_says_how_much_may_be_an_impostors(audit, write):
    log = paced(CLAUDEBOT, 10, address="198.51.100.1") + paced(CLAUDEBOT, 1, 12)
    ranges = f"ClaudeBot={write('list.txt', '198.51.100.0/24')}"
    report = audit(log, "--ranges", ranges, robots=delay(10))
    assert named(report, "ClaudeBot")["pace"][0]["unverified_hits"] == 12
    assert "12 requests could be an impostor's" in report["advice"][0]["text"]
