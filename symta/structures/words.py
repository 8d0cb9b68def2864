"""Words that end together, the longest first, so that each step reads a prefix of the batch."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from symta.arrays import Indices
from symta.structures.dag import Dag


@dataclass(frozen=True, eq=False)
class Words:
    """A word's letters are the `lengths` labels up to its end. The first label is the leaf's."""

    labels: Indices
    ends: Indices
    lengths: Indices
    starts: Indices  # What precedes each word: 0 for the leaf, or the number of a given vector.
    places: Indices  # Where each input stands among the sorted words.

    @classmethod
    def of(cls, dag: Dag) -> "Words | None":
        """None unless the DAG is words above one kind of leaf, with no more letters than nodes."""
        leaves = dag.word_leaves
        if leaves is None or not len(dag.roots) or (dag.labels[leaves] != dag.labels[0]).any():
            return None
        lengths = dag.roots - leaves[np.searchsorted(leaves, dag.roots, "right") - 1]
        if lengths.sum() >= len(dag):
            return None
        labels = dag.labels.astype(np.min_scalar_type(len(dag.symbols)))  # They get a radix sort.
        return _sorted(labels, dag.roots, lengths, starts=np.zeros_like(lengths))

    def cut(self, length: int) -> tuple[Indices, "Words"]:
        """The nodes at which the words are cut, and the pieces: up to those, then up to the ends.

        A piece starts from the given vector of the cut before it. Only a first piece is short.
        """
        cuts = np.maximum(self.lengths - 1, 0) // length
        word, firsts = np.arange(len(cuts)).repeat(cuts), cuts.cumsum() - cuts
        later = np.arange(len(word)) - firsts[word] + 1  # Pieces between a cut and its word's end.
        handed, word = self.ends[word] - later * length, np.append(word, self.places)
        later = np.append(later, 0 * cuts)
        lengths = np.minimum(self.lengths[word] - later * length, length)
        starts = np.where(later < cuts[word], firsts[word] + later + 1, 0)
        return handed, _sorted(self.labels, self.ends[word] - later * length, lengths, starts)

    def steps(self, part: slice) -> tuple[list[int], Iterator[Indices]]:
        """How many of these words have begun at each step, and their letters there."""
        ends, sizes = self.ends[part], np.bincount(self.lengths[part])[:0:-1].cumsum().tolist()
        steps = enumerate(sizes, 1 - len(sizes))
        return sizes, (self.labels.take(ends[:size] + step) for step, size in steps)


def _sorted(labels: Indices, ends: Indices, lengths: Indices, starts: Indices) -> Words:
    order = np.argsort(-lengths, kind="stable")
    return Words(labels, ends[order], lengths[order], starts[order], np.argsort(order))
