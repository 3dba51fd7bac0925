"""The geometry of the page's charts. Positions are percentages, and y counts from the top."""

import pytest
from selectolax.lexbor import LexborHTMLParser

import crawlwise
from crawlwise.audit.output import charts
from crawlwise.audit.output.page import render


@pytest.fixture
def report(write):
    def report(hits, robots=None):
        """`hits` gives, for each bot, the seconds after noon at which it came."""
        log = [
            f'192.0.2.1 - - [10/Mar/2026:12:{at // 60:02}:{at % 60:02} +0000] "GET /a HTTP/1.1" '
            f'200 5 "-" "{name}/1.0"\n'
            for name, times in hits.items()
            for at in times
        ]
        return crawlwise.audit_logs(write("a.log", log), robots=robots, offline=True)

    return report


def test_the_timeline_stacks_the_busiest_crawler_at_the_bottom(report):
    audited = report({"FernBot": [0, 1, 2, 180, 181], "MossBot": [3, 60]})
    chart = charts.timeline(audited)
    assert (chart.peak, chart.legend, chart.unit) == (4, ("FernBot", "MossBot"), "minute")
    boxes = [(0, 25, 75), (0, 0, 25), (25, 75, 25), (75, 50, 50)]
    assert [(bar.x, bar.y, bar.height) for bar in chart.bars] == boxes
    assert [bar.series for bar in chart.bars] == [0, 1, 1, 0]

    drawn = LexborHTMLParser(render(audited)).css_first("svg").css("rect")
    sizes = [[rect.attributes[name] for name in ("x", "y", "height")] for rect in drawn]
    assert [tuple(float(size.rstrip("%")) for size in each) for each in sizes] == boxes


def test_the_least_busy_crawlers_share_the_top_of_the_stack(report):
    chart = charts.timeline(report({f"Fern{letter}Bot": [0] for letter in "ABCDEFGHIJ"}))
    assert chart.legend[charts.SERIES :] == ("All others",)
    assert [bar.height for bar in chart.bars] == [10] * 7 + [30]
    assert [bar.y for bar in chart.bars] == [90, 80, 70, 60, 50, 40, 30, 0]


def test_gaps_under_the_delay_have_their_own_colour(report):
    robots = crawlwise.parse("User-agent: *\nCrawl-delay: 10\n")
    (pace,) = report({"FernBot": [0, 6, 12, 18, 24, 34, 44]}, robots).crawlers[0].pace
    chart = charts.gaps(pace)
    fast, slow = (bar for bar in chart.bars if bar.height)
    assert (fast.title, fast.y, fast.height, fast.series) == ("4 from 5s to 10s", 0, 100, 1)
    assert (slow.title, slow.y, slow.height, slow.series) == ("2 from 10s to 20s", 50, 50, 0)
    assert chart.marks == ((slow.x, "asked"),)
