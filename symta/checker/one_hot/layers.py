"""Section 4, Boxes: signed bounds on z - b for each tuple of a block.

Activations have `SHORT` bits after the point, and all else has `Grid.bits`. The factors are exact,
and nonnegative wherever a rounded value is multiplied again, so rounding down at each child gives
a lower bound.
"""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor
from typing import Any

import numpy as np

from symta.checker.architectures import SumWeights
from symta.checker.exact import LONG, Array, above, gathered, signed, times
from symta.checker.one_hot.blocks import BLOCK, Block
from symta.checker.one_hot.regions import Regions
from symta.checker.operations import ProductWeights
from symta.checker.setting import LONG_STEP

SHORT = 30

# The numbers of some of a block's tuples, and their bounds, of shape (columns, 2, tuples).
Slice = tuple[Array, Array]


class Grid:
    """The regions in short integers: machine ones wherever the guard rules out overflow."""

    def __init__(
        self,
        regions: Regions,
        offsets: Iterable[Array],
        spread: Callable[[Fraction, int], Fraction],
    ) -> None:
        """`spread(t, m)` bounds all that a unit's weights multiply, for m children of total t."""
        self.regions, setting, drop = regions, regions.setting, LONG - SHORT
        self.partner = regions.boxes.partner if regions.paired.any() else -1
        low, high = regions.low >> drop, -(-regions.high >> drop)
        totals = np.stack([regions.totals[0] >> drop, -(-regions.totals[1] >> drop)])
        total = np.vstack([np.maximum(-low, high).sum(0), totals]).max(initial=1 << SHORT)
        self.t, m = Fraction(total, 1 << SHORT), max(setting.ranks, default=0)
        # The guard. No coefficient exceeds 2W, so no sum of products exceeds `sums` before it is
        # shifted. Whatever else is formed adds up at most eight numbers below `most`.
        sums = 2 * (ceil(setting.largest_weight) + 1) * ceil(max(self.t, spread(self.t, m)))
        moved = (abs(offset).max(initial=0) >> LONG for offset in offsets)
        most = 1 + max(sums, ceil(abs(regions.edges).max(initial=regions.margin)), *moved)
        self.bits, self.step = 63 - SHORT - sums.bit_length(), 1
        self.dtype: Any = np.int64
        if self.bits < 22 or 8 * most << self.bits >= 2**63:
            self.bits, self.step, self.dtype = 64, LONG_STEP * (1 + most.bit_length() // 64), object
        self.low, self.high, self.totals = (a.astype(self.dtype) for a in (low, high, totals))
        self.edges = above(regions.edges, self.bits, self.dtype)
        self.edges[-1][:, ~regions.paired] = -4 * most << self.bits  # Any bound meets this.
        self.margin = ceil(Fraction(regions.margin) * 2**self.bits)

    def signed(self, weights: Array) -> Array:
        return signed(weights, self.bits, self.dtype).T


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
                step = 1 + BLOCK // (size * batch * (choices + variants * before))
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


def columns(w: ProductWeights) -> Array:
    """Each unit's column, numbered as they appear. Units that have only a default share one."""
    listed = np.bincount(w.units, minlength=len(w.default)).tolist()
    keys = [(unit if listed[unit] else -1, d) for unit, d in enumerate(w.default.tolist())]
    number = {key: column for column, key in enumerate(dict.fromkeys(keys))}
    return np.array([number[key] for key in keys], int)


class ProductLayer:
    """One symbol of a high-order network, bounded term by term, by the total, and in pairs."""

    def __init__(self, w: ProductWeights, column_of: Array, grid: Grid) -> None:
        self.grid, self.column_of, column = grid, column_of, column_of[w.units]
        d = self.default = grid.signed(w.default[np.unique(column_of, return_index=True)[1]])
        values, own = grid.signed(w.values), d[column]
        excess = values - own
        # In each form, this much of w - d multiplies P⁻, and the rest multiplies P⁺.
        forms = [np.maximum(excess, 0)]
        if d.any():  # Otherwise term by term is the same as by the total.
            forms.append(np.maximum(values, 0) - np.maximum(own, 0))
        if grid.partner >= 0:  # What each unit adds to the partner's own sum by the total.
            mine = w.units == grid.partner
            other = gathered(np.add, 0, (len(w.tuples), 2), w.rows[mine], excess[mine])[w.rows]
            forms.append(np.maximum(excess + other, 0) - np.maximum(other, 0))
        self.rising = np.hstack(forms)
        self.falling = np.tile(excess, len(forms)) - self.rising
        self.contract = Contraction(w.tuples[w.rows], column, len(d))

    def bounds(self, block: Block, labels: Array) -> Iterator[Slice]:
        grid, d, count = self.grid, self.default, len(labels)
        listed = self.contract(self.rising, grid.low, block)
        listed += self.contract(self.falling, grid.high, block)
        by_total = listed[:, :2]
        bound = by_total + _by_sign(d, grid.totals, block)
        if d.any():
            sums = np.stack([grid.low.sum(0), grid.high.sum(0)])
            bound = np.maximum(bound, listed[:, 2:4] + _by_sign(d, sums, block))
        pair = np.zeros((2, count), grid.dtype)
        if grid.partner >= 0:  # A label that is not a unit has no pair, so any column will do.
            own, partner = self.column_of.take(labels, mode="clip"), self.column_of[grid.partner]
            paired = listed[own, -2:, np.arange(count)].T + by_total[partner]
            pair = paired + _by_sign(d + d[partner], grid.totals, block)[own, :, np.arange(count)].T
        T = _by_sign(np.array([1 << grid.bits, -1 << grid.bits], grid.dtype), grid.totals, block)
        top = grid.t ** len(block)
        cuts = [Fraction(cut) for cut in grid.regions.boxes.cuts if 0 < cut < top]
        for start, end in pairwise([Fraction(0), *cuts, top]):
            meets = (T[0] <= ceil(end * 2**grid.bits)) & (-T[1] >= floor(start * 2**grid.bits))
            if len(part := np.flatnonzero(meets)):
                confined = times(d.astype(object), start, end).astype(grid.dtype)[:, :, None]
                units = np.maximum(bound[..., part], by_total[..., part] + confined)
                two = pair[:, part]
                if grid.partner >= 0:
                    confined = times((d + d[partner]).astype(object), start, end).astype(grid.dtype)
                    two = np.maximum(two, paired[:, part] + confined[own[part]].T)
                yield part, np.vstack([units, [two]])


class SumLayer:
    """One rank of a first-order network. Each unit is its own column, and the pair's is empty."""

    def __init__(self, w: SumWeights, m: int, pool_of: Array, grid: Grid) -> None:
        n, regions = grid.low.shape
        low, high = (gathered(np.add, 0, x.shape, pool_of, x) for x in (grid.low, grid.high))
        self.start, self.terms = np.zeros((n + 1, 2, 1), grid.dtype), []
        # Rounding a weight down raises its term only if x < 0, by under |x| in the last bit.
        drift = ceil(grid.t) if (low < 0).any() else 0
        every = [np.arange(regions)[None]]
        for at in (w.positions == p for p in range(m)):
            contract = Contraction(w.pools[at, None], w.units[at], n + 1)
            values = grid.signed(w.values[at])
            rising, falling = np.maximum(values, 0), np.minimum(values, 0)
            self.terms.append(contract(rising, low, every) + contract(falling, high, every) - drift)

    def bounds(self, block: Block, labels: Array) -> Iterator[Slice]:
        bound = self.start
        for terms, (regions,) in zip(self.terms, block, strict=True):  # The batch has one row.
            bound = (bound[:, :, None] + terms[:, :, regions, None]).reshape(len(bound), 2, -1)
        yield np.arange(len(labels)), bound
