"""Finds which of many strings a text starts with, by binary search."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import count


class PrefixIndex:
    """A sorted list of prefixes that can be used as a tree.

    A node is a number: the position of a prefix in the sorted list `keys`, or its last position if
    it is there more than once. Node 0 is the root, and comes before all the prefixes.

    Building the index costs only a sort. The parent of a node is found when it is first needed.
    """

    __slots__ = ("_nodes", "_order", "_parents", "_sizes", "keys")

    def __init__(self, prefixes: Sequence[str]) -> None:
        self._order = sorted(range(len(prefixes)), key=prefixes.__getitem__)
        self.keys = ["", *map(prefixes.__getitem__, self._order)]
        self._nodes = dict(zip(self.keys, count(), strict=False))
        self._sizes = sorted(set(map(len, self._nodes)))
        self._parents: dict[int, int] = {}

    def node(self, text: str) -> int:
        """The node of the longest prefix that `text` starts with, or the root if there is none."""
        keys = self.keys
        node = bisect_right(keys, text) - 1
        while not text.startswith(keys[node]):
            parent = self._parents.get(node)
            node = self.parent(node) if parent is None else parent
        return node

    def parent(self, node: int) -> int:
        """The node of the longest shorter prefix that this one starts with, or else the root."""
        if node not in self._parents:
            text, nodes, parent = self.keys[node], self._nodes, 0
            for size in reversed(self._sizes[: bisect_left(self._sizes, len(text))]):
                if text[:size] in nodes:
                    parent = nodes[text[:size]]
                    break
            self._parents[node] = parent
        return self._parents[node]

    def at(self, node: int) -> list[int]:
        """The positions at which the node's prefix occurs in the original, unsorted list."""
        return self._order[bisect_left(self.keys, self.keys[node], 1) - 1 : node]

    def starting(self, text: str) -> list[int]:
        """The positions in the original list of every prefix that `text` starts with, sorted."""
        positions: list[int] = []
        node = self.node(text)
        while node:
            positions += self.at(node)
            node = self.parent(node)
        positions.sort()
        return positions
