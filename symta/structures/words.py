"""Words that end together, the longest first, so that each step reads a prefix of the batch."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from symta.arrays import Indices
from symta.structures.dag import Dag


@dataclass(frozen=True, eq=False)
class Words:
    labels: Indices
    start: int  # The label of the leaves.
    ends: Indices  # The sorted words' last nodes.
    sizes: list[int]  # How many words have begun at each step.
    places: Indices  # Where each input stands among the sorted words.

    @classmethod
    def of(cls, dag: Dag) -> "Words | None":
        """None unless the DAG is words above one kind of leaf."""
        if not (len(dag.roots) and dag.is_words):
            return None
        leaves = np.flatnonzero(dag.offsets[1:] == dag.offsets[:-1])
        if (dag.labels[leaves] != dag.labels[0]).any():
            return None
        lengths = dag.roots - leaves[np.searchsorted(leaves, dag.roots, "right") - 1]
        order = np.argsort(-lengths, kind="stable")
        sizes = np.bincount(lengths)[:0:-1].cumsum().tolist()
        return cls(dag.labels, int(dag.labels[0]), dag.roots[order], sizes, np.argsort(order))

    def letters(self, numbers: Indices) -> Iterator[Indices]:
        """For each step, `numbers` of its labels."""
        for step, size in enumerate(self.sizes, 1 - len(self.sizes)):
            yield numbers.take(self.labels.take(self.ends[:size] + step))
