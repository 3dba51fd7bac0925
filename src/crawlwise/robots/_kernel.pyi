"""The types of the kernel, whose source is in `kernel/`."""

from collections.abc import Callable, Sequence

from crawlwise.robots.groups import Group
from crawlwise.robots.names import AgentLine, NameIndex, Namer
from crawlwise.robots.records import BareRecord, Field, Key, Record
from crawlwise.robots.verdict import Rule

INTERFACE: int

class Patterns:
    def allows(self, url: str) -> bool: ...
    def rule_for(self, url: str) -> Rule | None: ...
    def winner(self, path: str) -> Rule | None: ...

def scan(
    text: str,
    spellings: bytes,
    keys: tuple[Key, ...],
    empty_key: Key,
    odd_record: Callable[[int, str, Callable[[str], Field | None]], BareRecord | None],
    field: Callable[[str], Field | None],
    blanks: str | None,
    /,
) -> list[BareRecord]: ...
def group(
    records: list[BareRecord],
    sealed_by: frozenset[Key],
    ended_by: frozenset[Key],
    keeps_bare: bool,
    keys: tuple[Key, Key, Key, Key, Key],
    group_type: type[Group],
    record_type: type[Record],
    /,
) -> list[Group]: ...
def names(groups: list[Group], namer: Namer, line_type: type[AgentLine], /) -> NameIndex: ...
def patterns(
    records: list[BareRecord],
    own_rules: Sequence[Rule],
    choices: tuple[object, ...],
    compiled: dict[int, list[Rule]],
    /,
) -> Patterns: ...
