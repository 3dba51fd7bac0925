"""What a log format is, and those that are lines of words: each is SQL that takes a line apart."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

FIELDS = (
    "peer", "forwarded", "host", "time", "method", "target", "status", "bytes", "referrer", "agent",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class LogFormat:
    """How to get the `FIELDS`, as text, out of the column `line`.

    Each of `steps` adds columns that later steps and `fields` may use. A field that the format
    does not log is left out. A line is read if it has a peer, a time and a status.
    """

    name: str
    steps: tuple[str, ...]
    fields: Mapping[str, str]
    syntax: Literal["text", "json", "w3c"] = "text"

    def select(self, lines: str) -> str:
        for step in self.steps:
            lines = f"(SELECT *, {step} FROM {lines})"
        columns = (f"CAST({self.fields.get(name, 'NULL')} AS VARCHAR) AS {name}" for name in FIELDS)
        return f"SELECT number, line, {', '.join(columns)} FROM {lines}"


def literal(value: object) -> str:
    """`value` as an SQL string, for the places where DuckDB takes no parameter."""
    return "'" + str(value).replace("'", "''") + "'"


def request_fields(request: str) -> dict[str, str]:
    """The method and target in `request`, a list of the words of a request line."""
    target = f"""CASE WHEN len({request}) <= 3 THEN {request}[2]
        ELSE array_to_string({request}[2:-2], '%20') END"""
    return {"method": f"{request}[1]", "target": target}


def with_query(path: str, query: str) -> str:
    """The target from a path and a query that are logged apart, unless the path has its own."""
    return f"""{path} || CASE WHEN coalesce({query}, '') IN ('', '-') OR contains({path}, '?')
        THEN '' ELSE '?' || ltrim({query}, '?') END"""


# Splitting at quotes is several times as fast as a regular expression. Apache's escaped quotes
# are first respelt as nginx spells them, and its "" for an empty user name is dropped.
_QUOTED = r"""string_split(
    CASE WHEN contains(line, '\') OR contains(line, '"" [')
    THEN replace(replace(replace(line, '\\', '\x5C'), '\"', '\x22'), ' "" [', ' - [')
    ELSE line END, '"') AS part"""

COMBINED = LogFormat(
    "combined",
    steps=(
        _QUOTED,
        """string_split(CASE WHEN contains(part[1], ',') OR starts_with(part[1], ' ')
               THEN replace(trim(part[1]), ', ', ',') ELSE part[1] END, ' ') AS head,
           string_split(part[2], ' ') AS request, string_split(part[3], ' ') AS reply""",
        # The client stands before the unused "ident" field; a virtual host may stand before it.
        """CASE WHEN head[2] = '-' THEN 1
            ELSE coalesce(list_position(head[2:], '-'), 1) END AS place""",
    ),
    fields={
        "peer": """CASE WHEN contains(head[place], ',') THEN split_part(head[place], ',', -1)
            ELSE head[place] END""",
        "forwarded": """CASE WHEN contains(head[place], ',') THEN head[place]
            WHEN part[8] <> '-' AND regexp_matches(part[8], '[0-9][.][0-9]+[.]|:.*:')
            THEN part[8] END""",
        "host": "CASE WHEN place = 2 THEN head[1] END",
        "time": "split_part(split_part(part[1], '[', -1), ']', 1)",
        **request_fields("request"),
        # Any other number of quotes means that the line was cut off.
        "status": "CASE WHEN len(part) = 3 OR len(part) >= 7 THEN reply[2] END",
        "bytes": "reply[3]",
        "referrer": "part[4]",
        "agent": "part[6]",
    },
)

COMMON = replace(COMBINED, name="common")

# Unless told to keep the header, Traefik writes a dash for every user agent.
TRAEFIK_COMMON = replace(
    COMBINED, name="Traefik common", fields={**COMBINED.fields, "agent": "nullif(part[6], '-')"}
)

# The Classic Load Balancer writes the same fields without the first.
LOAD_BALANCER = LogFormat(
    "AWS load balancer",
    steps=(
        _QUOTED,
        "string_split(trim(part[1]), ' ') AS head, string_split(part[2], ' ') AS request",
    ),
    fields={
        # There is always a port, which without brackets would pass for part of an IPv6 address.
        "peer": "regexp_replace(head[-9], ':[0-9]+$', '')",
        "time": "head[-11]",
        **request_fields("request"),
        "status": "CASE WHEN len(part) >= 5 THEN head[-4] END",
        "bytes": "head[-1]",
        "agent": "part[4]",
    },
)
