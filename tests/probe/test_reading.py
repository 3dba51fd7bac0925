"""What is concluded from a log, and what is not."""

import gzip
import json
import tomllib

import pytest

import crawlwise
from benchmarks.probe import LOSSES, Study, right_answers
from crawlwise.probe import logs
from crawlwise.probe.layout import TESTS
from tests.audit.lines import CHROME, DAY, FERNBOT, GOOGLEBOT, HOUR, line, moment, named
from tests.probe.conftest import ROBOTS, Planted

RFC = right_answers("rfc9309")
GPTBOT = "Mozilla/5.0 (compatible; GPTBot/1.2; +https://openai.com/gptbot)"


def pages_of(planted, *names):
    tests = [test for test in TESTS if test.name in names]
    return {page for test in tests for page in planted.probe.layout.pages_of(test)}


def outcomes(results):
    return {name: (each.obeys, each.facts) for name, each in results.items()}


def test_lost_requests_leave_topics_undecided_and_seldom_wrong():
    study = Study()
    whole, *lossy = (study.run(lose, rounds=1) for lose in LOSSES.values())
    assert (whole["wrong"], whole["right"]) == (0, whole["possible"])
    stated, wrong, possible = (
        sum(n[key] for n in lossy) for key in ("stated", "wrong", "possible")
    )
    assert wrong < stated / 100 and possible / 2 < stated < possible


def test_a_missing_fetch_needs_the_open_controls_on_both_sides(planted):
    links, star = planted.links, pages_of(planted, "star", "end")
    before = {links[links.index(page) - 1] for page in star}
    result = planted.read(planted.visit(p for p in planted.allowed("wget") if p not in before))
    assert result["FernBot"].facts["wildcards"] == "no"  # A fetch needs no control.
    result = planted.read(planted.visit(p for p in planted.allowed() if p not in before))["FernBot"]
    skipped = [o.skipped for t in result.topics if t.topic == "wildcards" for o in t.outcomes]
    assert skipped == [(), ()]


def test_a_short_visit_says_what_it_is_waiting_for(cli, planted):
    run = cli(
        "probe",
        "read",
        planted.folder,
        planted.log(planted.visit(planted.allowed()[:9])),
        "--offline",
    )
    assert run.status == 3 and run.out.startswith("There are no answers yet for FernBot.")
    assert "Waiting for it to follow more of the links" in run.out


def test_only_a_crawler_that_had_the_planted_file_is_judged(planted):
    old = {"size": planted.probe.original_size}
    lines = planted.page_lines(planted.allowed(), "NoFileBot/1")
    lines += [
        planted.robots_line("OldBot/1", **old),
        *planted.page_lines(planted.links, "OldBot/1"),
    ]
    lines += [planted.robots_line("EarlyBot/1", -DAY, size=77)]
    lines += planted.page_lines(planted.links, "EarlyBot/1")
    lines += [planted.robots_line("ErrorBot/1", status=503)]
    lines += planted.page_lines(planted.links, "ErrorBot/1")
    results = planted.read(lines)
    assert outcomes(results) == dict.fromkeys(results, (None, {})) and len(results) == 4
    assert all("the planted robots.txt" in each.waiting_for for each in results.values())


def test_an_older_copy_before_and_after_the_probe_does_not_spoil_a_visit(planted):
    def with_old_copy(after):
        robots = planted.robots_line(after=after, size=planted.probe.original_size)
        return [robots, *planted.page_lines(planted.links[:30], after=after)]

    lines = [*with_old_copy(0), *planted.visit(planted.allowed(), after=HOUR), *with_old_copy(DAY)]
    assert outcomes(planted.read(lines)) == {"FernBot": ("yes", RFC)}


def test_a_machine_with_an_older_copy_is_not_called_disobedient(planted):
    lines = [planted.robots_line(size=planted.probe.original_size, address="203.0.113.8")]
    lines += planted.visit(planted.allowed(), after=HOUR)
    lines += planted.page_lines(planted.links, after=2 * HOUR, address="203.0.113.8")
    assert outcomes(planted.read(lines)) == {"FernBot": (None, {})}


def test_a_crawler_that_takes_the_closed_control_does_not_obey(planted):
    once = [*planted.allowed(), min(pages_of(planted, "closed"))]
    lines = planted.visit(once) + planted.page_lines(planted.links, "DeafBot/1")
    results = planted.read(lines + planted.page_lines(planted.links, GOOGLEBOT))
    expected = {"FernBot": ("no", {}), "DeafBot": ("no", {}), "Googlebot": (None, {})}
    assert outcomes(results) == expected
    assert results["FernBot"].doubt is None and "copy from before" in results["DeafBot"].doubt


def test_days_addresses_compression_rotation_and_json(planted, tmp_path):
    """The server compresses robots.txt, so its size in the log says nothing."""
    paths = planted.allowed("yandex")[::-1]
    (tmp_path / "access.log.2.gz").write_bytes(
        gzip.compress("".join(planted.visit(paths[:30], size=321)).encode())
    )
    second = planted.page_lines(paths[30:60], after=DAY, address="203.0.113.9")
    second += [planted.robots_line(after=DAY, status=304, size=0)]
    (tmp_path / "access.log.1").write_text("".join(second))
    rows = (
        {
            "time": moment(2 * DAY).isoformat(),
            "remote_addr": "2001:db8::1",
            "request": f"GET {path.replace('=', '%3D')} HTTP/1.1",
            "status": 200,
            "http_user_agent": FERNBOT,
        }
        for path in paths[60:]
    )
    (tmp_path / "access.log").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    (result,) = crawlwise.read_probe(planted.folder, tmp_path, offline=True).crawlers
    assert result.facts == right_answers("yandex")


def test_another_url_or_host_is_no_fetch_of_a_link(planted):
    closed, folders = pages_of(planted, "closed"), pages_of(planted, "folder")
    others = [*(page[:-1] for page in folders), *(f"{page}index.html" for page in folders)]
    lines = planted.visit([*planted.allowed(), *others], host="a.example")
    lines += [planted.robots_line(after=5, status=404, host="b.example")]
    lines += planted.page_lines(closed, host="b.example", status=404)
    assert outcomes(planted.read(lines)) == {"FernBot": ("yes", RFC)}


def test_people_and_the_sites_own_monitoring_are_no_crawlers(planted):
    lines = planted.visit(planted.allowed(), "Quill/1.0")
    for agent in (CHROME, "UptimeRobot/2.0", "OurChecker/1"):
        lines += planted.visit(planted.links, agent)
    lines += planted.page_lines(planted.links, "curl/8.5.0", address="127.0.0.1")
    assert outcomes(planted.read(lines, own_traffic="OurChecker")) == {"Quill": ("yes", RFC)}


def test_fakes_never_count_and_unverified_hits_are_marked(planted, tmp_path):
    (tmp_path / "list").write_text("192.0.2.0/24")
    listed = crawlwise.read_range_list(tmp_path / "list", obtained=moment())
    lines = planted.visit(planted.allowed("google"), GOOGLEBOT, address="192.0.2.1")
    lines += planted.visit(planted.links, GOOGLEBOT, address="203.0.113.66")
    lines += planted.visit(planted.allowed(), GPTBOT) + planted.visit(planted.allowed())
    results = planted.read(lines, ranges={"Googlebot": listed, "GPTBot": listed})
    google, fake, fern = (results[name] for name in ("Googlebot", "GPTBot", "FernBot"))
    assert (google.facts, google.contradictions) == (right_answers("google"), ())
    assert (google.unverified_hits, google.fake_hits) == (0, len(planted.links) + 2)
    assert (fake.facts, fake.hits, fake.fake_hits > 0) == ({}, 0, True)
    assert fern.unverified_hits == fern.hits > 0


@pytest.mark.parametrize(
    ("changed", "unfit"),
    [
        (["end"], ["wildcards"]),  # It has * but not $.
        (["tie"], ["precedence"]),  # Disallow wins a tie.
        (["typo"], ["leniency"]),  # It accepts typos, but has no rule for index pages.
    ],
)
def test_it_says_so_if_no_known_answer_fits(planted, changed, unfit):
    paths = set(planted.allowed()) ^ pages_of(planted, *changed)
    result = planted.read(planted.visit(sorted(paths)))["FernBot"]
    assert [each.topic for each in result.topics if each.state == "no-answer-fits"] == unfit
    assert result.facts == {topic: answer for topic, answer in RFC.items() if topic not in unfit}


def test_the_sites_own_rules_are_not_taken_for_a_crawlers_habits(tmp_path):
    robots = (
        "User-agent: *\nDisallow: /*=\nDisallow: /*.html$\n\nUser-agent: MossBot\nDisallow: /c\n"
    )
    planted = Planted(tmp_path / "site", robots)
    results = planted.read([*planted.visit(planted.allowed()), planted.robots_line("MossBot/1")])
    fern = results["FernBot"]
    assert fern.facts.items() < RFC.items() and "encoding" not in fern.facts
    assert fern.waiting_for is None and "own rules hide" in fern.topics[3].why
    assert "keep it out" in results["MossBot"].remark


def test_a_crawler_that_may_not_see_the_rules_is_not_accused(tmp_path):
    planted = Planted(tmp_path / "site", "\ufeffUser-agent: *\nDisallow: /a\n")
    result = planted.read(planted.visit(planted.allowed("wget")))["FernBot"]
    assert (result.obeys, result.facts) == (None, {}) and "some dialects" in result.remark


def test_a_contradiction_is_a_finding_and_why_shows_the_requests(cli, planted):
    log = planted.log(planted.visit(planted.allowed("wget"), GOOGLEBOT))
    run = cli("probe", "read", planted.folder, log, "--offline", "--why")
    assert run.status == 1 and "Wildcards: the catalogue says 'yes' (tested)" in run.out
    assert f"{min(pages_of(planted, 'star'))}  unverified" in run.out
    printed = cli("probe", "read", planted.folder, log, "--offline", "--format", "json").json
    assert printed == crawlwise.read_probe(planted.folder, log, offline=True).to_json()
    assert named(printed, "Googlebot")["contradictions"][0]["topic"] == "wildcards"


def test_check_uses_the_observed_facts(cli, planted, tmp_path):
    lines = planted.visit(planted.allowed(), GPTBOT) + planted.visit(planted.allowed("wget"))
    lines += planted.visit(planted.allowed("google"), GOOGLEBOT)
    lines += planted.visit(planted.links, "RudeBot/1") + planted.visit(planted.allowed(), "")
    lines += planted.visit(planted.allowed(), r"Odd\x1B[2J\x22Bot'\x5C/1 (me@odd.example)")
    file, log = tmp_path / "observed.toml", planted.log(lines)
    run = cli("probe", "read", planted.folder, log, "--offline", "--output", file)
    assert "\x1b" not in run.out
    robots = b"User-agent: *\nDisallow: /shop/\nAllow: /shop/cart\nDisallow: /*.pdf$\n"
    check = ("check", "-", "/shop/cart", "/a.pdf", "--format", "json", "--crawler")

    def answers(name, *flags):
        results = cli(*check, name, *flags, stdin=robots).json["results"]
        return [(each["allowed"], each["evidence"]) for each in results]

    assert answers("GPTBot") == [(True, "assumed"), (False, "assumed")]
    assert answers("GPTBot", "--catalogue", file) == [(True, "observed"), (False, "observed")]
    assert answers("FernBot", "--catalogue", file) == [(False, "observed"), (True, "observed")]
    assert answers("Googlebot", "--catalogue", file) == answers("Googlebot")
    text = file.read_text()
    written = {each["name"]: each["facts"] for each in tomllib.loads(text)["crawler"]}
    assert written.keys() == {"GPTBot", "FernBot", "RudeBot", "Odd"}
    assert {topic: fact["value"] for topic, fact in written["RudeBot"].items()} == {
        "obeys": "sometimes"
    }
    assert "date = 2026-03-10" in text
    assert [each for each in ("203.0", "Mozilla", ".example", planted.start) if each in text] == []


def test_an_observation_that_confirms_a_dialect_does_not_make_it_less_exact(cli, tmp_path):
    """Wget decodes escapes, and also ignores the query, which the general answer does not say."""
    fact = 'facts.encoding = { value = "decoded", grade = "observed" }'
    (file := tmp_path / "mine.toml").write_text(f'[[crawler]]\nname = "Wget"\n{fact}')
    check = ("check", "-", "/a?b", "--crawler", "Wget", "--expect", "allowed", "--catalogue", file)
    assert cli(*check, stdin=b"User-agent: *\nDisallow: /a?b").status == 0


@pytest.mark.parametrize(
    "lines", [[], [line(CHROME)], [line(path="/robots.txt", size=len(ROBOTS))]]
)
def test_logs_without_a_visit_give_a_file_that_loads(cli, planted, tmp_path, lines):
    file = tmp_path / "observed.toml"
    run = cli("probe", "read", planted.folder, planted.log(lines), "--offline", "--output", file)
    assert run.status == 3 and run.out.startswith("No crawler has come")
    assert ("did not get the planted file" in run.err) == ("robots" in "".join(lines))
    assert cli("crawlers", "GPTBot", "--catalogue", file).status == 0


def test_unverified_requests_do_not_replace_the_catalogues_facts(cli, planted, tmp_path):
    lines = planted.visit(planted.allowed("wget"), GOOGLEBOT) + planted.visit(
        planted.allowed(), GPTBOT
    )
    read = ("probe", "read", planted.folder, planted.log(lines), "--offline", "--output")
    run = cli(*read, tmp_path / "a.toml")
    assert "Left out Googlebot" in run.err and "--trust-unverified" in run.err
    assert "facts about GPTBot come from requests that were not verified" in run.err
    assert names_in(tmp_path / "a.toml") == ["GPTBot"]
    cli(*read, tmp_path / "b.toml", "--trust-unverified")
    assert names_in(tmp_path / "b.toml") == ["GPTBot", "Googlebot"]


def names_in(file):
    return sorted(each["name"] for each in tomllib.loads(file.read_text())["crawler"])


def test_a_later_run_loses_no_facts_and_no_other_file(cli, planted, tmp_path):
    def read(lines, file=tmp_path / "observed.toml"):
        return cli("probe", "read", planted.folder, planted.log(lines), "--offline", "-o", file)

    read(planted.visit(planted.allowed()))
    first = (tmp_path / "observed.toml").read_text()
    for lines in ([], planted.visit(planted.allowed()[:34])):
        assert "no new facts" in read(lines).err
        assert (tmp_path / "observed.toml").read_text() == first
    run = read(
        planted.visit(planted.allowed(), "MossBot/1")
        + planted.page_lines(planted.links, "DeafBot/1")
    )
    assert "kept the earlier facts about 1 more" in run.err and "Left out DeafBot" in run.err
    assert run.out.startswith("DeafBot fetched closed pages, but may not have had")
    assert "--also DeafBot" in " ".join(run.out.split())
    assert names_in(tmp_path / "observed.toml") == ["FernBot", "MossBot"]
    assert cli("crawlers", "MossBot", "--catalogue", tmp_path / "observed.toml").status == 0
    (other := tmp_path / "robots.txt").write_text(ROBOTS)
    run = read(planted.visit(planted.allowed()), other)
    assert (run.status, "not overwritten" in run.err, other.read_text()) == (2, True, ROBOTS)


def test_a_compressed_old_file_does_not_make_a_crawler_look_rude(planted):
    old = planted.visit(planted.links, size=len(gzip.compress(ROBOTS.encode())))
    report = crawlwise.read_probe(planted.folder, planted.log(old), offline=True)
    assert report.crawlers[0].obeys is None and "did not get the planted" in report.warnings[0]
    new = planted.visit(planted.allowed(), size=len(gzip.compress(planted.probe.robots.data)))
    assert planted.read(new)["FernBot"].facts == RFC


def test_the_summary_names_the_users_mistake(planted):
    def summary(lines):
        return crawlwise.read_probe(planted.folder, planted.log(lines), offline=True).summary

    not_uploaded = [planted.robots_line(), *planted.page_lines([], status=404)]
    assert summary(not_uploaded).startswith("The site does not serve the probe's pages.")
    assert "another probe, at /crawlwise-probe-old/" in summary(
        [line(path="/crawlwise-probe-old/a")]
    )
    assert "These logs end at 2026-03-10" in summary([line()])


def test_each_departure_has_its_page_and_its_rules(cli, planted):
    tie, end = pages_of(planted, "tie"), pages_of(planted, "end")
    log = planted.log(planted.visit(sorted(set(planted.allowed()) ^ tie ^ end)))
    out = " ".join(cli("probe", "read", planted.folder, log, "--offline", "--why").out.split())
    rule = f"{planted.start}h-tie-"
    assert (
        f"skipped {min(tie)}, which RFC 9309 allows. The rules: Disallow: {rule} Allow: {rule}"
        in out
    )
    assert f"It fetched {min(end)}, which RFC 9309 forbids." in out
    assert out.count("The rules:") == 2


def test_too_many_requests_are_refused(planted, monkeypatch):
    monkeypatch.setattr(logs, "MAX_HITS", 10)
    with pytest.raises(crawlwise.InputError, match="limit of 10 requests"):
        planted.read(planted.visit(planted.allowed()))
