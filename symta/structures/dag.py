"""Labelled ordered DAGs in flat arrays. Trees, words and batches of them are special cases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from symta.arrays import Indices
from symta.errors import InputError
from symta.structures.symbol import START, Symbol, why_unknown

Node = tuple[str, Sequence[int]]  # A symbol's name and the indices of its children.


@dataclass(frozen=True, eq=False)
class Dag:
    """Node v has symbol `symbols[labels[v]]` and children `children[offsets[v]:offsets[v + 1]]`.

    Every child comes before its parents. Each of `roots` is one input.
    """

    symbols: tuple[Symbol, ...]
    labels: Indices
    offsets: Indices
    children: Indices
    roots: Indices
    expected: tuple[str | None, ...] = ()  # Each input's label in its data set, if any has one.

    @classmethod
    def from_nodes(cls, nodes: Iterable[Node], symbols: tuple[Symbol, ...]) -> "Dag":
        """One input, from nodes listed children first and root last."""
        nodes = list(nodes)
        index = {symbol: k for k, symbol in enumerate(symbols)}
        labels = [index[Symbol(name, len(below))] for name, below in nodes]
        return cls(
            symbols,
            np.array(labels, dtype=np.int64),
            np.cumsum([0, *(len(below) for _, below in nodes)]),
            np.array([child for _, below in nodes for child in below], dtype=np.int64),
            np.array([len(nodes) - 1]),
        )

    @classmethod
    def from_labels(cls, labels: Indices, symbols: tuple[Symbol, ...]) -> "Dag":
        """Words laid end to end, each from its start leaf."""
        inner = labels != symbols.index(START)
        ends = np.flatnonzero(~np.append(inner, False)[1:])
        return cls(symbols, labels, np.append(0, inner.cumsum()), np.flatnonzero(inner[1:]), ends)

    @classmethod
    def union(cls, dags: Sequence["Dag"]) -> "Dag":
        """The inputs of one or more DAGs over the same symbols, in order."""
        if len(dags) == 1:
            return dags[0]
        shifts = np.cumsum([0, *map(len, dags[:-1])])
        ranks = np.concatenate([[0], *(dag.offsets[1:] - dag.offsets[:-1] for dag in dags)])
        labelled = dags if any(dag.expected for dag in dags) else []
        return cls(
            dags[0].symbols,
            np.concatenate([dag.labels for dag in dags]),
            np.cumsum(ranks),
            np.concatenate([dag.children + s for dag, s in zip(dags, shifts, strict=True)]),
            np.concatenate([dag.roots + s for dag, s in zip(dags, shifts, strict=True)]),
            tuple(x for dag in labelled for x in dag.expected or [None] * len(dag.roots)),
        )

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def word_leaves(self) -> Indices | None:
        """The leaves, if this is words laid end to end: a node's only child is the one before it.

        No child comes later than that, so the children's sum decides.
        """
        is_leaf = self.offsets[1:] == self.offsets[:-1]
        if np.count_nonzero(is_leaf) + len(self.children) != len(self):
            return None
        leaves = np.flatnonzero(is_leaf)
        latest = len(self) * (len(self) - 1) // 2 - leaves.sum() - len(self.children)
        return leaves if self.children.sum() == latest else None

    def over(self, symbols: tuple[Symbol, ...]) -> "Dag":
        """The same DAG, with labels that index `symbols`."""
        if symbols == self.symbols:
            return self
        index = {symbol: k for k, symbol in enumerate(symbols)}
        labels = np.array([index.get(s, -1) for s in self.symbols], dtype=np.int64)[self.labels]
        if (labels < 0).any():
            raise InputError(why_unknown(self.symbols[self.labels[labels.argmin()]], symbols))
        return replace(self, symbols=symbols, labels=labels)

    def below(self, nodes: Indices) -> Indices:
        """The children of each of `nodes`, laid end to end."""
        starts = self.offsets[nodes]
        ranks = self.offsets[1:][nodes] - starts
        places = np.repeat(starts + ranks - np.cumsum(ranks), ranks)
        places += np.arange(len(places))
        return self.children[places]

    def rooted_at(self, root: int) -> "Dag":
        """One input: the nodes below `root`, left to right and children first."""
        number: dict[int, int] = {}
        stack = [(root, False)]
        while stack:
            node, expanded = stack.pop()
            if expanded:
                number.setdefault(node, len(number))
            elif node not in number:
                below = self.children[self.offsets[node] : self.offsets[node + 1]].tolist()
                stack += [(node, True), *((child, False) for child in reversed(below))]
        nodes = np.array(list(number))
        offsets = np.cumsum([0, *(self.offsets[nodes + 1] - self.offsets[nodes])])
        children = np.array([number[child] for child in self.below(nodes).tolist()], np.int64)
        return Dag(self.symbols, self.labels[nodes], offsets, children, np.array([len(nodes) - 1]))

    def nodes(self) -> list[tuple[str, list[int]]]:
        children, offsets = self.children.tolist(), self.offsets.tolist()
        return [
            (self.symbols[label].name, children[offsets[v] : offsets[v + 1]])
            for v, label in enumerate(self.labels.tolist())
        ]
