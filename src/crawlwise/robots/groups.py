"""Collects records into groups."""

from __future__ import annotations

from crawlwise.robots import native
from crawlwise.robots.records import BareRecord, Key, Record, with_field_names

# Looking up a member of an enum is slow, so it is done once.
_KEYS = Key.USER_AGENT, Key.ALLOW, Key.DISALLOW, Key.EMPTY, Key.SPACES


class Group:
    """Some User-agent lines and the lines under them. Groups are compared by identity."""

    __slots__ = ("_rules", "agents", "bare_rules", "others")

    def __init__(
        self, agents: list[Record], bare_rules: list[BareRecord], others: list[Record]
    ) -> None:
        # `kernel/group.c` sets the same four slots, without calling this.
        self.agents = agents
        self.bare_rules = bare_rules
        self.others = others
        """Crawl-delay and every other field that is not a User-agent line or a rule."""
        self._rules: list[Record] | None = None

    @property
    def rules(self) -> list[Record]:
        """The Allow and Disallow lines."""
        if self._rules is None:
            self._rules = with_field_names(self.bare_rules)
        return self._rules

    def has_same_lines(self, other: Group) -> bool:
        return (
            self.agents == other.agents
            and self.bare_rules == other.bare_rules
            and self.others == other.others
        )


def read_groups(
    records: list[BareRecord], sealed_by: frozenset[Key], ended_by: frozenset[Key], keeps_bare: bool
) -> list[Group]:
    """Collect records under their User-agent lines. Records outside any group are dropped.

    A line whose key is in `sealed_by` "seals" the group: the next User-agent line then starts a new
    group instead of joining this one. A line whose key is in `ended_by` ends the group immediately.
    A group that was never sealed is dropped, unless `keeps_bare` is true.
    """
    if native.HAS_KERNEL:
        return native.kernel.group(records, sealed_by, ended_by, keeps_bare, _KEYS, Group, Record)
    agent, allow, disallow, empty, spaces = _KEYS
    new = tuple.__new__
    groups: list[Group] = []
    group: Group | None = None
    sealed = False
    for record in records:
        _, key, _ = record
        if (key is disallow or key is allow) and group is not None:
            group.bare_rules.append(record)
            sealed = sealed or key in sealed_by
        elif key is agent:
            if group is None or sealed:
                group, sealed = Group([], [], []), False
                groups.append(group)
            group.agents.append(new(Record, record))
        elif group is None:
            continue
        elif key in ended_by:
            if not (sealed or keeps_bare):
                groups.pop()
            group = None
        elif key is not empty and key is not spaces:
            group.others.append(new(Record, record))
            sealed = sealed or key in sealed_by
    if group and not (sealed or keeps_bare):
        groups.pop()
    return groups
