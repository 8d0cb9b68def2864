"""Section 4, Boxes: signed bounds on z - b over many tuples of regions at once.

A *block* has one array for each child, of shape (batch, choices). Each row of the batch stands for
every way to choose one region for each child, the first varying fastest. Activations have `SHORT`
bits after the point, and all else has `bits`. The factors are exact, and nonnegative wherever a
rounded value is multiplied again, so rounding down at each child gives a lower bound.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor
from typing import Any, NamedTuple

import numpy as np

from symta.checker.exact import Array, gathered, signed, times
from symta.checker.setting import Products, Sums

SHORT = 30

Block = list[Array]
# For some of a block's tuples: their numbers, then arrays of shape (columns, 2, tuples) that bound
# each column, and of shape (2, tuples) that bounds the pair.
Slice = tuple[Array, Array, Array]


class Ends(NamedTuple):
    """The regions' activations, of shape (units, regions), and their totals."""

    low: Array
    high: Array
    totals: Array  # The lower ends, then the upper.
    t: Fraction  # At least 1, and at least any sum of these ends' absolute values.
    bits: int
    dtype: Any


class Contraction:
    """For each column, Σ_e c[e] Π_p x_p[tuples[e, p]] over its entries e, one child at a time."""

    def __init__(self, tuples: Array, columns: Array, width: int) -> None:
        keys = np.vstack([tuples.T, columns])
        self.order, self.width = np.lexsort(keys), width
        keys, self.stages = keys[:, self.order], []
        while len(keys) > 1:  # Entries that differ only in the first key are neighbours: add them.
            starts = np.flatnonzero(np.diff(keys[1:], prepend=-1).any(axis=0))
            sizes = np.diff(starts, append=keys.shape[1])
            groups = [(size, np.flatnonzero(sizes == size)) for size in set(sizes.tolist())]
            self.stages.append((keys[0], starts, groups))
            keys = keys[1:, starts]
        self.columns = keys[0]

    def __call__(self, c: Array, x: Array, block: Block) -> Array:
        """From c of shape (entries, variants) to shape (columns, variants, tuples)."""
        batch, variants = len(block[0]) if block else 1, c.shape[1]
        sums = c[self.order, :, None, None]  # By entry, variant, row of the batch, choices so far.
        for (index, starts, groups), regions in zip(self.stages, block, strict=True):
            factors, before, choices = x.take(regions, axis=1), sums.shape[3], regions.shape[1]
            result = np.empty((len(starts), variants, batch, choices, before), c.dtype)
            for size, group in groups:
                step = 1 + 2**17 // (size * batch * (choices + variants * before))
                for part in (group[i : i + step] for i in range(0, len(group), step)):
                    rows = starts[part, None] + np.arange(size)
                    left = factors[index[rows]].transpose(0, 2, 3, 1)[:, None]
                    right = sums[rows].transpose(0, 2, 3, 1, 4)
                    result[part] = (left @ right if size > 1 else left * right) >> SHORT
            sums = result.reshape(len(starts), variants, batch, before * choices)
        result = np.zeros((self.width, *sums.shape[1:]), c.dtype)
        result[self.columns] = sums
        return result.reshape(self.width, variants, batch * sums.shape[3])


def _by_sign(c: Array, ends: Array, block: Block) -> Array:
    """A lower bound on c times a product of one factor between its `ends` for each child."""
    result, rises = c.reshape(-1, 1, 1), c.reshape(-1, 1, 1) > 0
    for regions in block:
        factors = np.where(rises, ends[0, regions], ends[1, regions])
        result = result[:, :, None] * factors[..., None] >> SHORT
        result = result.reshape(c.size, len(regions), result.shape[2] * result.shape[3])
    return result.reshape(*c.shape, result.shape[1] * result.shape[2])


def columns(w: Products) -> Array:
    """Each unit's column, numbered as they appear. Units that have only a default share one."""
    listed = np.bincount(w.units, minlength=len(w.default)).tolist()
    keys = [(unit if listed[unit] else -1, d) for unit, d in enumerate(w.default.tolist())]
    number = {key: column for column, key in enumerate(dict.fromkeys(keys))}
    return np.array([number[key] for key in keys], int)


class ProductLayer:
    """One symbol of a high-order network, bounded term by term, by the total, and in pairs."""

    def __init__(self, w: Products, ends: Ends, partner: int, cuts: list[float]) -> None:
        self.ends, self.column_of, self.cuts = ends, columns(w), cuts
        self.partner = self.column_of[partner] if partner >= 0 else -1
        firsts = np.unique(self.column_of, return_index=True)[1]
        d = self.default = signed(w.default[firsts], ends.bits, ends.dtype).T
        column = self.column_of[w.units]
        values, own = signed(w.values, ends.bits, ends.dtype).T, d[column]
        excess = values - own
        # In each form, this much of w - d multiplies P⁻, and the rest multiplies P⁺.
        forms = [np.maximum(excess, 0)]
        if d.any():  # Otherwise term by term is the same as by the total.
            forms.append(np.maximum(values, 0) - np.maximum(own, 0))
        if partner >= 0:  # What each unit adds to the partner's own sum by the total.
            mine = w.units == partner
            other = gathered(np.add, 0, (len(w.tuples), 2), w.rows[mine], excess[mine])[w.rows]
            forms.append(np.maximum(excess + other, 0) - np.maximum(other, 0))
        self.rising = np.hstack(forms)
        self.falling = np.tile(excess, len(forms)) - self.rising
        self.contract = Contraction(w.tuples[w.rows], column, len(d))

    def bounds(self, block: Block, labels: Array) -> Iterator[Slice]:
        (low, high, totals, t, bits, dtype), d = self.ends, self.default
        listed = self.contract(self.rising, low, block) + self.contract(self.falling, high, block)
        by_total = listed[:, :2]
        termwise = by_total
        if d.any():
            termwise = listed[:, 2:4] + _by_sign(d, np.stack([low.sum(0), high.sum(0)]), block)
        bound = np.maximum(termwise, by_total + _by_sign(d, totals, block))
        if self.partner >= 0:  # A label that is not a unit has no pair, so any column will do.
            own = self.column_of[labels.clip(0, len(low) - 1)], slice(None), np.arange(len(labels))
            both = d + d[self.partner]
            paired = listed[:, -2:][own].T + by_total[self.partner]
            pair = paired + _by_sign(both, totals, block)[own].T
        T = _by_sign(np.array([1 << bits, -1 << bits], dtype), totals, block)
        top = t ** len(block)
        cuts = [Fraction(cut) for cut in self.cuts if 0 < cut < top]
        for start, end in pairwise([Fraction(0), *cuts, top]):
            meets = (T[0] <= ceil(end * 2**bits)) & (-T[1] >= floor(start * 2**bits))
            if len(part := np.flatnonzero(meets)):
                confined = times(d.astype(object), start, end).astype(dtype)[:, :, None]
                sliced = np.maximum(bound[:, :, part], by_total[:, :, part] + confined)
                sum_of_two = np.zeros((2, len(part)), dtype)
                if self.partner >= 0:
                    confined = times(both.astype(object), start, end).astype(dtype)[own[0][part]]
                    sum_of_two = np.maximum(pair[:, part], paired[:, part] + confined.T)
                yield part, sliced, sum_of_two


class SumLayer:
    """One rank of a first-order network. Each unit is its own column."""

    def __init__(self, w: Sums, m: int, pool_of: Array, ends: Ends) -> None:
        (n, regions), pools = ends.low.shape, pool_of.max(initial=-1) + 1
        low, high = (gathered(np.add, 0, (pools, regions), pool_of, x) for x in ends[:2])
        self.column_of, self.dtype, self.terms = np.arange(n), ends.dtype, []
        # Rounding a weight down raises its term only if x < 0, by under |x| in the last bit.
        drift = ceil(ends.t) if (low < 0).any() else 0
        every = [np.arange(regions)[None]]
        for at in (w.positions == p for p in range(m)):
            contract = Contraction(w.pools[at, None], w.units[at], n)
            values = signed(w.values[at], ends.bits, ends.dtype).T
            rising, falling = np.maximum(values, 0), np.minimum(values, 0)
            self.terms.append(contract(rising, low, every) + contract(falling, high, every) - drift)

    def bounds(self, block: Block, labels: Array) -> Iterator[Slice]:
        n, count = len(self.column_of), len(labels)
        bound = np.zeros((n, 2, 1), self.dtype)
        for terms, (regions,) in zip(self.terms, block, strict=True):  # The batch has one row.
            size = bound.shape[2] * len(regions)
            bound = (bound[:, :, None] + terms[:, :, regions, None]).reshape(n, 2, size)
        yield np.arange(count), bound, np.zeros((2, count), self.dtype)
