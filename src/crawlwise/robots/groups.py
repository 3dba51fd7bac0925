"""Records to groups."""

from __future__ import annotations

from crawlwise.robots.records import Key, Record


class Group:
    """Some User-agent lines and the lines under them. Groups are compared by identity."""

    __slots__ = ("agents", "others", "rules")

    def __init__(self) -> None:
        self.agents: list[Record] = []
        self.rules: list[Record] = []
        """The Allow and Disallow lines."""
        self.others: list[Record] = []
        """Crawl-delay and every other field."""

    def has_same_lines(self, other: Group) -> bool:
        return (self.agents, self.rules, self.others) == (other.agents, other.rules, other.others)


def read_groups(
    records: list[Record], sealed_by: frozenset[Key], ended_by: frozenset[Key], keeps_bare: bool
) -> list[Group]:
    """Gather records under their User-agent lines. Records outside any group are dropped.

    After a key in `sealed_by`, the next User-agent line starts a new group. A key in `ended_by`
    ends the group on the spot. A group that nothing sealed is dropped unless `keeps_bare`.
    """
    agent, allow, disallow = Key.USER_AGENT, Key.ALLOW, Key.DISALLOW
    empty, spaces = Key.EMPTY, Key.SPACES
    groups: list[Group] = []
    group: Group | None = None
    sealed = False
    for record in records:
        key = record.key
        if (key is disallow or key is allow) and group is not None:
            group.rules.append(record)
            sealed = sealed or key in sealed_by
        elif key is agent:
            if group is None or sealed:
                group, sealed = Group(), False
                groups.append(group)
            group.agents.append(record)
        elif group is None:
            continue
        elif key in ended_by:
            if not (sealed or keeps_bare):
                groups.pop()
            group = None
        elif key is not empty and key is not spaces:
            group.others.append(record)
            sealed = sealed or key in sealed_by
    if group and not (sealed or keeps_bare):
        groups.pop()
    return groups
