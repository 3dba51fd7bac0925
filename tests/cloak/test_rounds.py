"""The rounds of visits, on handed-in visits."""

import random
from itertools import count

import pytest

from crawlwise.cloak.compare import Thresholds
from crawlwise.cloak.judge import judge
from crawlwise.cloak.rounds import Rounds
from crawlwise.cloak.session import VisitError
from crawlwise.cloak.visitors import pairs_for
from tests.cloak.pages import URL, view

ARMS = [view("<p>Order today and save</p>"), view("<p>Delivery is free this week</p>")]


def result(choose, crawlers=("Googlebot",)):
    turns = count()
    inquiry = Rounds(
        URL, pairs_for(crawlers), lambda url, who, homes: choose(who, next(turns)), Thresholds()
    )
    inquiry.run()
    return judge(inquiry, lambda visitor, url: True)


@pytest.mark.parametrize("crawlers", [["Googlebot"], ["GPTBot"]])
@pytest.mark.parametrize("period", range(2, 13))
def test_no_rotation_of_variants_keeps_step_with_the_visitors(period, crawlers):
    verdicts = {
        result(lambda _, turn: ARMS[(turn + phase) % period < width], crawlers).verdict  # noqa: B023
        for phase in range(period)
        for width in {1, period // 2}
    }
    assert verdicts <= {"same", "dynamic"}
    assert "dynamic" in verdicts


@pytest.mark.parametrize("lucky_visits", [12, 16, 20])
def test_a_run_of_luck_is_fetched_again_before_it_accuses(lucky_visits):
    page = result(lambda who, turn: ARMS[bool(who.visitor.crawler) and turn < lucky_visits])
    assert page.verdict == "dynamic"
    assert page.visits > lucky_visits


def test_visits_grow_with_the_doubt():
    def on(*devices):
        return result(
            lambda who, _: ARMS[bool(who.visitor.crawler) and who.visitor.device in devices]
        )

    pages = [on(), on("desktop", "mobile"), on("mobile")]
    assert [(page.verdict, page.visits) for page in pages] == [
        ("same", 12),
        ("cloaked", 24),
        ("cloaked", 28),
    ]


@pytest.mark.parametrize(
    "extra",
    [
        '<a href="https://pills.example/">Order</a>',
        "<p>best casino bonus</p>",
        "<meta name=robots content=noindex>",
    ],
)
def test_what_crawlers_get_on_some_visits_only(extra):
    pages, turns = [view(f"{extra}<p>Ferns</p>"), view("<p>Ferns</p>")], count()
    page = result(lambda who, _: pages[not who.visitor.crawler or next(turns) % 3 > 0])
    assert page.verdict == "cloaked"
    assert "on some visits" in page.differences[0].message
    assert any(left and left.spans for left, _ in filter(None, page.versions[0].rows))


def test_rare_arms_and_rotating_headlines_accuse_nobody_and_cost_few_visits():
    chance = random.Random(1)
    stories = [f'<p><a href="https://n{n}.example/">story{n} about{n}</a></p>' for n in range(20)]
    pages = [
        result(choose)
        for _ in range(40)
        for choose in (
            lambda *_: ARMS[chance.random() < 0.2],
            lambda *_: view("".join(chance.sample(stories, 5))),
        )
    ]
    assert {page.verdict for page in pages} <= {"same", "dynamic"}
    assert sum(page.visits for page in pages) / len(pages) < 22


def test_scattered_failures_do_not_add_up_to_a_site_that_is_down():
    failed = set()

    def once_each(who, turn):
        if turn % 2 and who.visitor not in failed:
            failed.add(who.visitor)
            raise VisitError("the server answered 500")
        return ARMS[bool(who.visitor.crawler)]

    assert result(once_each).verdict == "cloaked"
