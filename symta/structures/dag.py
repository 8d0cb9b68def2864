"""Labelled ordered DAGs in flat arrays. Trees, words and batches of them are special cases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from symta.arrays import Indices
from symta.structures.symbol import Symbol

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

    def __len__(self) -> int:
        return len(self.labels)

    def nodes(self) -> list[tuple[str, list[int]]]:
        children, offsets = self.children.tolist(), self.offsets.tolist()
        return [
            (self.symbols[label].name, children[offsets[v] : offsets[v + 1]])
            for v, label in enumerate(self.labels.tolist())
        ]
