"""Writes what a probe has shown as a catalogue file, with the grade `observed`.

The file holds crawlers' names, answers and days. It has no address, header or path.
"""

from __future__ import annotations

import json
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from crawlwise.crawlers import catalogue, user_file
from crawlwise.crawlers.facts import Grade
from crawlwise.dates import iso
from crawlwise.errors import InputError
from crawlwise.probe.results import CrawlerResult
from crawlwise.robots.decoding import as_bytes
from crawlwise.saving import FileName, write_file
from crawlwise.sources.catalogue import MAX_BYTES
from crawlwise.sources.files import read_text
from crawlwise.text import listing, plural

_HEAD = f"""# How crawlers read robots.txt, as `crawlwise probe read` observed it.
version = {user_file.VERSION}
"""
_TABLE = "\n[[crawler]]\n"
_DOUBTFUL = "Left out {}, because the logs do not prove that the planted file was read."
_CONTRADICTING = (
    "Left out {}: the requests contradict the catalogue, but were not verified and may be fake. "
    "Verify them, or give `trust_unverified`."
)
_UNVERIFIED = (
    "The facts about {} come from requests that were not verified and may be fake. Verify them "
    "before you enforce anything with this file."
)
_NAMELESS = "Left out {}, because a catalogue file cannot use the name."
_KNOWN = "Left out {}, because the catalogue already has these facts."


class Entries(NamedTuple):
    texts: dict[str, str]
    """The tables for each crawler, by its name in lower case."""
    notes: list[str]
    """What was left out, and what needs care."""


def catalogue_text(texts: Mapping[str, str]) -> str:
    return _HEAD + "".join(islice(texts.values(), user_file.MAX_CRAWLERS))


def entries_of(results: Sequence[CrawlerResult], trust_unverified: bool) -> Entries:
    texts: dict[str, str] = {}
    noted: defaultdict[str, list[str]] = defaultdict(list)
    for each in results:
        if each.doubt:
            noted[_DOUBTFUL].append(each.name)
        elif each.may_be_fake and each.contradictions and not trust_unverified:
            noted[_CONTRADICTING].append(each.name)
        elif entry := _entry(each):
            texts.setdefault(each.name.lower(), entry)
            if each.may_be_fake:
                noted[_UNVERIFIED].append(each.name)
        elif each.obeys:
            noted[_NAMELESS if _new_facts(each) else _KNOWN].append(each.name)
    return Entries(texts, [note.format(listing(names, 3)) for note, names in noted.items()])


def save_catalogue(
    results: Sequence[CrawlerResult], file: FileName, trust_unverified: bool
) -> list[str]:
    """Logs are rotated away, so the file keeps the earlier entries that this run cannot improve."""
    old, (texts, notes) = _earlier_entries(file), entries_of(results, trust_unverified)
    new = {name: text for name, text in texts.items() if not _says_less(text, old.get(name))}
    if new or not old:
        write_file(file, catalogue_text(old | new).encode())
    if not new:
        return [f"There are no new facts for {file}.", *notes]
    kept = len(old.keys() - new.keys())
    also = f", and kept the earlier facts about {kept:,} more" * bool(kept)
    wrote = f"Wrote facts about {plural(len(new), 'crawler')} to {file}{also}."
    return [f"{wrote} Load the file with `use_catalogue`.", *notes]


def _earlier_entries(file: FileName) -> dict[str, str]:
    text = read_text(file, limit=MAX_BYTES) if Path(file).is_file() else ""
    head, *rest = text.split(_TABLE)
    with suppress(tomllib.TOMLDecodeError, KeyError, AttributeError):
        if not text or head.strip() == _HEAD.strip():
            tables = [_TABLE + each for each in rest]
            return {_table(each)["name"].lower(): each for each in tables}
    raise InputError(
        f"{file} is not as `crawlwise probe read` wrote it, so it is not overwritten. "
        "Give a new name."
    )


def _table(entry: str) -> Any:
    return tomllib.loads(entry)["crawler"][0]


def _says_less(new: str, old: str | None) -> bool:
    """Whether `old` has all the answers of `new`, and more."""

    def answers(entry: str) -> set[tuple[str, str]]:
        facts = _table(entry).get("facts", {})
        return {(topic, str(fact.get("value"))) for topic, fact in facts.items()}

    return old is not None and answers(new) < answers(old)


def _new_facts(result: CrawlerResult) -> Mapping[str, str]:
    """The facts that add to the catalogue or correct it.

    In the catalogue, `obeys = "no"` makes every answer "allowed" and frees a crawler from
    `enforce`, so only its operator can say that. A crawler that was seen to disobey, or to obey
    against its operator's word, gets "sometimes".
    """
    facts, known = dict(result.facts), result.crawler
    stated = known.obeys if known else "unknown"
    if result.obeys == "yes":
        facts = {"obeys": "yes" if stated in ("yes", "unknown") else "sometimes", **facts}
    elif result.obeys == "no" and stated != "no":
        facts = {"obeys": "sometimes"}
    return {
        topic: answer
        for topic, answer in facts.items()
        if not known
        or known.fact(topic).value != answer
        or known.fact(topic).grade.weakness >= Grade.OBSERVED.weakness
    }


def _entry(result: CrawlerResult) -> str | None:
    """The crawler's tables, or None if it has no new fact or no name that a file could use."""
    facts = _new_facts(result)
    if not (facts and result.period):
        return None
    first, last = (iso(time)[:10] for time in result.period)
    source = f"probe-{sha256(as_bytes(result.name.lower())).hexdigest()[:10]}"
    since = f", over the days from {first}" * (first != last)
    unverified = ", with requests that were not verified" * bool(result.unverified_hits)
    title = f"A probe of robots.txt{since}{unverified}"
    tail = "".join(
        f"facts.{topic} = {{ value = {_quoted(answer)}, "
        f'grade = "{Grade.OBSERVED}", source = "{source}" }}\n'
        for topic, answer in facts.items()
    )
    tail += f"\n[sources.{source}]\ntitle = {_quoted(title)}\ndate = {last}\n"
    entries = (f"{_TABLE}{head}{tail}" for head in _heads(result))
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
