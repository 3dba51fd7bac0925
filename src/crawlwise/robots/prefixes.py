"""Finds which of many strings a text starts with, by binary search."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence


class PrefixIndex:
    """A sorted list of prefixes that can be used as a tree.

    A node is a number: the position of a prefix in the sorted list `keys`, or its last position if
    it is there more than once. Node 0 is the root, and comes before all the prefixes.
    The parent of a node is the node of the longest shorter prefix that it starts with.
    """

    __slots__ = ("_order", "keys", "parents")

    def __init__(self, prefixes: Sequence[str]) -> None:
        self._order = sorted(range(len(prefixes)), key=prefixes.__getitem__)
        self.keys = keys = ["", *map(prefixes.__getitem__, self._order)]
        self.parents = parents = [0]
        for node, key in enumerate(keys[1:]):  # `node` starts as the one before `key`.
            while not key.startswith(keys[node]):
                node = parents[node]
            parents.append(parents[node] if key == keys[node] else node)

    def node(self, text: str) -> int:
        """The node of the longest prefix that `text` starts with, or the root if there is none."""
        keys = self.keys
        node = bisect_right(keys, text) - 1
        while not text.startswith(keys[node]):
            node = self.parents[node]
        return node

    def at(self, node: int) -> list[int]:
        """The positions at which the node's prefix occurs in the original, unsorted list."""
        keys = self.keys
        first = bisect_left(keys, keys[node], 1) if keys[node - 1] == keys[node] else node
        return self._order[first - 1 : node]

    def starting(self, text: str) -> list[int]:
        """The positions in the original list of every prefix that `text` starts with, sorted."""
        positions: list[int] = []
        node = self.node(text)
        while node:
            positions += self.at(node)
            node = self.parents[node]
        positions.sort()
        return positions
