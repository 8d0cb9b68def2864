"""Where children that lie in boxes can take their parent.

An image stands for a group of obligations with one symbol, label and output. Its bounds have the
shape (slice, group, side, column); the columns are the state units, the pair, and in a high-order
network the output units. A group that cannot occur in a slice has infinite bounds there.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from symta.arrays import Flags, Floats
from symta.prover.one_hot.bounds.architectures import Bounds
from symta.prover.one_hot.bounds.closed_form import ClosedForm
from symta.prover.one_hot.bounds.pooling import Pooled
from symta.prover.one_hot.bounds.regions import SIDES, Ranges, has_pair
from symta.prover.one_hot.bounds.tuples import Tuples

BATCH = 2**16  # Groups times units. Larger batches leave the processor's cache.


class _Groups:
    """One symbol's tuples, in groups of one label and output or each on its own."""

    def __init__(
        self, bounds: Bounds, block: Tuples, partner: int, cuts: tuple[float, ...], merged: bool
    ) -> None:
        order = np.lexsort((block.outputs, block.labels))
        keys = np.array([np.full(len(order), block.symbol), block.labels, block.outputs])[:, order]
        self._starts = np.flatnonzero(np.append(True, np.diff(keys).any(axis=0) | (not merged)))
        self.keys = np.vstack([keys[:, self._starts], np.diff(self._starts, append=len(order))])
        self._paired = np.flatnonzero(has_pair(self.keys[1], partner))
        paired, which = np.unique(self.keys[1, self._paired], return_inverse=True)
        self._layer = layer = bounds.layer(
            block.symbol, block.children[order], paired, partner, cuts
        )
        self._children, self._n = block.children[order].T.copy(), len(bounds.network.states)
        self._columns, self._pairs = np.insert(layer.columns, self._n, 0), layer.pair_columns[which]
        self._leaf: tuple[Floats, Flags] | None = None

    def signed_bounds(self, ranges: Ranges) -> tuple[Floats, Flags]:
        """Of z - b at gain 1, and which (slice, group) can occur."""
        if self._leaf is not None:
            return self._leaf
        signed, occurs = self._layer.signed_bounds(ranges)
        occurs &= ranges.present[self._children].all(axis=0)
        if len(self._starts) < occurs.shape[1]:
            if not occurs.all():
                np.copyto(signed, np.inf, where=~occurs[:, None])
            signed = np.minimum.reduceat(signed, self._starts, axis=2)
            occurs = np.logical_or.reduceat(occurs, self._starts, axis=1)
        by_column = signed.reshape(len(signed), 2, self._layer.width, -1).transpose(0, 3, 1, 2)
        signed = by_column.take(self._columns, axis=3)
        signed[..., self._n] = -np.inf
        if len(self._paired):
            signed[:, self._paired, :, self._n] = by_column[:, self._paired, :, self._pairs]
        if not len(self._children):  # A leaf reads no region, so once is enough.
            self._leaf = signed, occurs
        return signed, occurs


class Enumerated:
    """The images of listed tuples of regions, under a few symbols."""

    def __init__(self, bounds: Bounds, groups: list[_Groups], partner: int) -> None:
        self._groups, self._partner = groups, partner
        self.symbols, self.labels, self.outputs, self.counts = np.hstack([g.keys for g in groups])
        self._own, self._row = np.unique(self.symbols, return_inverse=True)
        self._n, self._paired = len(bounds.network.states), has_pair(self.labels, partner)
        self._biases = SIDES * bounds.biases[self._own, None]

    def signed_bounds(self, ranges: Ranges, gain: float, slack: Floats) -> Floats:
        """`slack` has a row for each symbol of the network."""
        parts = [groups.signed_bounds(ranges) for groups in self._groups]
        signed, occurs = (np.concatenate(each, axis=1) for each in zip(*parts, strict=True))
        by_symbol = gain * self._biases - slack[self._own, None]
        offsets, rows = np.insert(by_symbol, self._n, 0.0, 2)[self._row], self._row[self._paired]
        if len(rows):
            own = by_symbol[rows, :, self.labels[self._paired]]
            offsets[self._paired, :, self._n] = own + by_symbol[rows, :, self._partner]
        signed *= gain
        signed += offsets
        signed[~occurs] = np.inf
        return signed


def enumerated(
    bounds: Bounds,
    blocks: Iterable[Tuples],
    partner: int,
    cuts: tuple[float, ...],
    *,
    merged: bool = True,
) -> Iterator[Enumerated]:
    """In batches, so that memory does not grow with the alphabet."""
    batch, size = list[_Groups](), 0
    for block in (block for block in blocks if len(block.children)):
        batch.append(_Groups(bounds, block, partner, cuts, merged))
        size += batch[-1].keys.shape[1] * bounds.biases.shape[1] * (len(cuts) + 1)
        if size >= BATCH:
            yield Enumerated(bounds, batch, partner)
            batch, size = [], 0
    if batch:
        yield Enumerated(bounds, batch, partner)


class Unruled:
    """The images of all the tuples to which no rule applies, one a symbol, by Lemma 3."""

    def __init__(self, bounds: Bounds, form: ClosedForm) -> None:
        automaton, count = bounds.problem.automaton, len(bounds.network.symbols)
        self._form, self._n = form, len(bounds.network.states)
        self.symbols, self.counts = np.arange(count), np.ones(count, dtype=np.int64)
        self.labels = np.full(count, automaton.sink)
        self.outputs = np.full(count, automaton.sink_output)

    def signed_bounds(self, ranges: Ranges, gain: float, slack: Floats) -> Floats:
        (low, high), undefined = self._form.bounds(ranges.worst(), self._form.unruled)
        if undefined is not None:
            low, high = np.minimum(low, undefined[0]), np.maximum(high, undefined[1])
        signed = gain * np.stack([low, -high], axis=1)
        never = (signed == np.inf).all(axis=(1, 2))
        signed = np.insert(signed - slack[:, None], self._n, -np.inf, axis=2)
        signed[never] = np.inf
        return signed[None]


Images = Enumerated | Pooled | Unruled
