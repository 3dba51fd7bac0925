"""Builds crawlers from the TOML files in `data`. `data/schema.json` describes those files."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from crawlwise.crawlers.crawler import Crawler, Purpose
from crawlwise.crawlers.facts import Fact, Grade, weakest
from crawlwise.crawlers.topics import ANSWERS, varied
from crawlwise.robots.dialect import Dialect
from crawlwise.robots.dialects import DIALECTS, RFC_9309
from crawlwise.robots.status import status_policy

DATA = Path(__file__).with_name("data")

Table = Mapping[str, Any]


class Entry(NamedTuple):
    """A crawler as a file states it, before it inherits the facts of its dialect."""

    fields: Table
    operator: str
    facts: Mapping[str, Fact]

    @property
    def name(self) -> str:
        return str(self.fields["name"])

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.fields.get("aliases", ()))


@cache
def read_table(name: str) -> Table:
    return tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8"))


def load_entries() -> Iterator[Entry]:
    for path in sorted((DATA / "operators").glob("*.toml")):
        table = read_table(f"operators/{path.stem}")
        sources = {**read_table("sources"), **table.get("sources", {})}
        common = _facts(table, sources)
        for entry in table["crawler"]:
            operator = entry.get("operator", table["operator"])
            yield Entry(entry, operator, {**common, **_facts(entry, sources)})


@cache
def dialect_facts(name: str) -> Mapping[str, Fact]:
    return _facts(read_table("dialects").get(name, {}), read_table("sources"))


def _facts(table: Table, sources: Table) -> dict[str, Fact]:
    entries = table.get("facts", {})
    return {topic: _fact(topic, sources, **entry) for topic, entry in entries.items()}


def _fact(
    topic: str,
    sources: Table,
    grade: str,
    source: str,
    value: object = None,
    note: str | None = None,
    **details: object,
) -> Fact:
    cited = sources[source]
    address = cited.get("url", cited["title"])
    return Fact(topic, value, Grade(grade), address, cited["date"], cited["title"], note, details)


def name_pattern(name: str) -> str:
    """Matches the name by itself, and not as part of a longer name or of a link to a help page."""
    return rf"(?:^|[^\w./-]){re.escape(name)}(?:[^\w.@-]|$)"


def build_crawler(stated: Entry) -> Crawler:
    entry, own = stated.fields, dict(stated.facts)
    name, control_only = entry["name"], entry.get("control-only", False)
    token = entry.get("token", name)
    tokens = own["tokens"].value if "tokens" in own else [token, "*"] if token else ["*"]
    if "purpose" in own:  # The file gives the purpose once, and this fact says where it is from.
        own["purpose"] = replace(own["purpose"], value=entry["purpose"])
    facts = _with_inherited(own)
    return Crawler(
        name=name,
        operator=stated.operator,
        purpose=Purpose(entry["purpose"]),
        tokens=tuple(tokens),
        dialect=_dialect(own),
        facts=facts,
        aliases=tuple(entry.get("aliases", ())),
        retired=entry.get("retired", False),
        control_only=control_only,
        user_agents=tuple(entry.get("user-agents", () if control_only else (name_pattern(name),))),
        note=entry.get("note"),
    )


def _with_inherited(own: dict[str, Fact]) -> dict[str, Fact]:
    """A crawler's own facts, plus its dialect's facts on the other topics.

    An inherited fact never gets a stronger grade than the fact that the crawler uses that dialect.
    """
    if "dialect" not in own:
        return own
    uses = own["dialect"]
    inherited = {
        topic: fact
        if fact.grade.weakness >= uses.grade.weakness
        else replace(fact, grade=weakest((fact.grade, uses.grade)), note=uses.note)
        for topic, fact in dialect_facts(uses.value).items()
    }
    return {**own, **{topic: fact for topic, fact in inherited.items() if topic not in own}}


def _dialect(own: dict[str, Fact]) -> Dialect:
    dialect = DIALECTS[own["dialect"].value] if "dialect" in own else RFC_9309
    for topic, answers in ANSWERS.items():
        if topic in own and own[topic].known and not _confirms_dialect(own, topic):
            dialect = varied(dialect, answers[own[topic].value])
    if "delay" in own and own["delay"].value != "leaves":
        dialect = varied(dialect, {"closed_past_delay": None})
    if "status" in own:
        dialect = _with_status(dialect, tuple(own["status"].value.items()))
    return dialect


def _confirms_dialect(own: dict[str, Fact], topic: str) -> bool:
    """Whether a probe saw what the crawler's dialect says anyway.

    The dialect then keeps its own choices, which are more exact than those of the general answer.
    """
    stated = dialect_facts(own["dialect"].value).get(topic) if "dialect" in own else None
    fact = own[topic]
    return stated is not None and fact.grade is Grade.OBSERVED and fact.value == stated.value


@cache
def _with_status(dialect: Dialect, changes: tuple[tuple[str, str], ...]) -> Dialect:
    return replace(dialect, status=status_policy(dialect.status, dict(changes)))
