"""Writes what a probe has shown as a catalogue file, with the grade `observed`.

The file holds crawlers' names, answers and days. It has no address, header or path.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping

from crawlwise.crawlers import catalogue, user_file
from crawlwise.crawlers.facts import Grade
from crawlwise.dates import iso
from crawlwise.errors import InputError
from crawlwise.probe.results import CrawlerResult

_HEAD = f"""# How crawlers read robots.txt, as `crawlwise probe read` observed it.
version = {user_file.VERSION}
"""


def catalogue_text(results: tuple[CrawlerResult, ...]) -> str:
    entries: dict[str, str] = {}
    for each in results:
        if len(entries) < user_file.MAX_CRAWLERS and (entry := _entry(each, len(entries) + 1)):
            entries.setdefault(each.name.lower(), entry)
    return _HEAD + "".join(entries.values())


def new_facts(result: CrawlerResult) -> Mapping[str, str]:
    """The facts that add to the catalogue or correct it.

    In the catalogue, `obeys = "no"` makes every answer "allowed" and frees a crawler from
    `enforce`, so only its operator can say that. A crawler that was seen to disobey, or to obey
    against its operator's word, gets "sometimes".
    """
    facts, known = dict(result.facts), result.crawler
    stated = known.obeys if known else "unknown"
    if result.obeys == "yes":
        facts = {"obeys": "yes" if stated in ("yes", "unknown") else "sometimes", **facts}
    elif result.obeys == "no" and not result.doubt and stated != "no":
        facts = {"obeys": "sometimes"}
    return {
        topic: answer
        for topic, answer in facts.items()
        if not known
        or known.fact(topic).value != answer
        or known.fact(topic).grade.weakness >= Grade.OBSERVED.weakness
    }


def _entry(result: CrawlerResult, number: int) -> str | None:
    """The crawler's tables, or None if it has no new fact or no name that a file could use."""
    facts = new_facts(result)
    if not (facts and result.period):
        return None
    first, last = (iso(time)[:10] for time in result.period)
    source = f"probe-{number}"
    since = f", over the days from {first}" * (first != last)
    unverified = ", with requests that were not verified" * bool(result.unverified_hits)
    title = f"A probe of robots.txt{since}{unverified}"
    tail = "".join(
        f"facts.{topic} = {{ value = {_quoted(answer)}, "
        f'grade = "{Grade.OBSERVED}", source = "{source}" }}\n'
        for topic, answer in facts.items()
    )
    tail += f"\n[sources.{source}]\ntitle = {_quoted(title)}\ndate = {last}\n"
    entries = (f"\n[[crawler]]\n{head}{tail}" for head in _heads(result))
    return next((entry for entry in entries if result.crawler or _is_valid(entry)), None)


def _heads(result: CrawlerResult) -> Iterator[str]:
    """The lines that name the crawler, the best form first."""
    name = f"name = {_quoted(result.name)}\n"
    if result.crawler:
        yield name
    elif result.token and not catalogue.find(result.name):
        if result.token != result.name:
            name += f"token = {_quoted(result.token)}\n"
        yield name
        yield f"{name}user-agents = []\n"  # The name is also a word in other clients' headers.


def _is_valid(entry: str) -> bool:
    try:
        (loaded,) = user_file.with_user_file([], "probe", entry)
    except InputError:
        return False
    return "(" not in loaded.name  # It is our own label, as in "Bingbot (look-alike)".


def _quoted(text: str) -> str:
    """A JSON string is also a TOML string, if it has no escaped surrogates."""
    return json.dumps(text, ensure_ascii=False)
