"""Section 4, Boxes: signed bounds on z - b for each tuple of a block.

Activations have `SHORT` bits after the point, and all else has `Grid.bits`.
"""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import chain, pairwise
from math import ceil, floor
from operator import mul
from typing import Any

import numpy as np

from symta.checker.architectures import SumWeights
from symta.checker.exact import LONG, Array, above, gathered, signed, times
from symta.checker.one_hot.blocks import Block, cut, is_list, sizes, tuples
from symta.checker.one_hot.contraction import SHORT, Contraction, sizeable
from symta.checker.one_hot.regions import Regions
from symta.checker.operations import ProductWeights
from symta.checker.setting import LONG_STEP

# Forming a product within a block costs as much as sifting so many, and far less than on its own.
SIFTED, SPARSE = 64, 8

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

    def spend(self, operations: int) -> None:
        self.regions.setting.spend(self.step * operations)

    def signed(self, weights: Array) -> Array:
        return signed(weights, self.bits, self.dtype).T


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


def _partial_sums(w: ProductWeights, n: int, width: int) -> list[int]:
    """The most sums that a contraction holds for a tuple of 0, 1, ..., m - 1 children."""
    m = w.tuples.shape[1]
    return [min(len(w.values), n ** (m - p) * width) for p in range(m)]


def planned(grid: Grid, blocks: list[Block], w: ProductWeights, width: int) -> Iterator[Block]:
    """The same tuples in small blocks, for a layer of `width` columns. Their work is spent now."""
    setting, m, parts = grid.regions.setting, w.tuples.shape[1], []
    grid.spend(8 * grid.edges.size)
    last = width + setting.outputs + m
    sifted = [max(len(w.values), w.count) // SIFTED] * m + [last]
    dense = [*_partial_sums(w, setting.n, width), last]
    # A list is cut first, since a piece of one row is not sifted.
    for block in chain(*(cut([b], sifted) if is_list(b) else [b] for b in blocks)):
        widths, size = sifted if is_list(block) else dense, sizes(block)
        tests = (size[-1] * (widths[-1] + 8) + 1000) * (2 + len(grid.regions.boxes.cuts))
        grid.spend(12 * (sum(map(mul, size[1:], widths)) + tests))
        parts.append(cut([block], widths))
    return chain(*parts)


class ProductLayer:
    """One symbol of a high-order network, bounded term by term, by the total, and in pairs."""

    def __init__(self, w: ProductWeights, column_of: Array, grid: Grid) -> None:
        self.w, self.grid, self.column_of, self.column = w, grid, column_of, column_of[w.units]
        d = self.default = grid.signed(w.default[np.unique(column_of, return_index=True)[1]])
        values, own = grid.signed(w.values), d[self.column]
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

    @cached_property
    def _contract(self) -> Contraction:
        return Contraction(self.w.tuples[self.w.rows], self.column, len(self.default))

    def _listed(self, block: Block) -> Array:
        """The listed tuples' share of each form, of shape (columns, forms, tuples)."""
        grid, w, width = self.grid, self.w, len(self.default)
        if not is_list(block):
            return self._both(self._contract, slice(None), grid.low, grid.high, block)
        # At a high rank most products are tiny. Those left out add up to under one last bit.
        mass = len(w.values) * sum(int(abs(c).max(initial=0)) for c in (self.rising, self.falling))
        children = tuples(block)
        kept = sizeable(w.tuples, grid.high, children, mass.bit_length())
        if SPARSE * np.count_nonzero(kept) > kept.size:
            widths = _partial_sums(w, grid.regions.setting.n, width)
            grid.spend(12 * sum(map(mul, sizes(block)[1:], widths)))
            parts = cut([block], [*widths, width])
            sums = (self._both(self._contract, slice(None), grid.low, grid.high, p) for p in parts)
            return np.concatenate(list(sums), axis=2)
        # Each column at each tuple is a sum of its own, over factors of one unit in one region.
        entry, at = np.divmod(np.flatnonzero(kept.take(w.rows, axis=0)), len(children))
        grid.spend(12 * SPARSE * len(entry) * len(block))
        factors = np.ravel_multi_index((w.tuples[w.rows[entry]], children[at]), grid.low.shape)
        contract = Contraction(factors, at * width + self.column[entry], len(children) * width)
        low, high, whole = grid.low.reshape(-1, 1), grid.high.reshape(-1, 1), np.zeros((1, 1), int)
        listed = self._both(contract, entry, low, high, [whole] * len(block))
        return listed.reshape(len(children), width, -1).transpose(1, 2, 0) - 1

    def _both(
        self, contract: Contraction, entries: Array | slice, low: Array, high: Array, block: Block
    ) -> Array:
        rising, falling = self.rising[entries], self.falling[entries]
        return np.asarray(contract(rising, low, block) + contract(falling, high, block))

    def bounds(self, block: Block, labels: Array) -> Iterator[Slice]:
        grid, d, count = self.grid, self.default, len(labels)
        listed = self._listed(block)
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
        cuts = [Fraction(at) for at in grid.regions.boxes.cuts if 0 < at < top]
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
