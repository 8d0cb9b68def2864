"""One high-order symbol's units, bounded over tuples of regions (proofs/soundness.md, "Boxes").

A layer returns bounds of z - b at gain 1, indexed by (slice, side and column, tuple), and says
which (slice, tuple) can occur. Units with the same weights share a column.
"""

import numpy as np

from symta.arrays import Flags, Floats, Indices, distinct_rows
from symta.checker.operations import ProductWeights
from symta.prover.one_hot.bounds.contraction import contraction, matrix_of
from symta.prover.one_hot.bounds.regions import Ranges

# Relative, for each input of a unit. T is widened by this before it is compared with the cuts,
# which is more than float64 or the checker's grid can have moved it.
WIDENING = 2.0**-26


class ProductLayer:
    def __init__(
        self, w: ProductWeights, children: Indices, paired: Indices, partner: int, n: int
    ) -> None:
        """`paired` lists the units whose sum with the `partner` is wanted too."""
        table = np.tile(w.default[:, None], (1, len(w.tuples) + 1))  # The default comes last.
        table[w.units, w.rows] = w.values
        own, self.columns = distinct_rows(table)
        self.pair_columns = len(own) + np.arange(len(paired))
        table = np.concatenate([table[own], table[paired] + table[[partner] * len(paired)]])
        self.width, self._singles = len(table), len(own)
        self._children = children.T.copy()
        self._widening = WIDENING * n * children.shape[1]

        listed, default = table[:, :-1], table[:, -1:]
        excess = listed - default
        coefficients = np.concatenate(
            [
                np.maximum(listed, 0) - np.maximum(default, 0),  # Term by term.
                np.minimum(listed, 0) - np.minimum(default, 0),
                np.maximum(excess, 0),  # By the total.
                np.minimum(excess, 0),
            ]
        )
        # Pairs are bounded by the total alone.
        coefficients.reshape(4, self.width, len(w.tuples))[:2, self._singles :] = 0
        basis, index, scale = _factored(coefficients)
        self._contract = contraction(basis, w.tuples, children)
        self._mix = _mixing(index.reshape(4, -1), scale.reshape(4, -1), default[:, 0], len(basis))
        signed = np.concatenate([default, -default])
        self._by_total = np.hstack([np.maximum(signed, 0), np.minimum(signed, 0)])

    def signed_bounds(self, ranges: Ranges, cuts: tuple[float, ...]) -> tuple[Floats, Flags]:
        count = self._children.shape[1]
        sums = ranges.sums.take(self._children, axis=1).prod(axis=1)
        features = np.concatenate([self._contract(ranges.units), sums[:, None]], axis=1)
        term_by_term, listed = (self._mix @ features.reshape(-1, count)).reshape(2, -1, count)
        term_by_term.reshape(2, -1, count)[:, self._singles :] = -np.inf

        total = ranges.totals.take(self._children, axis=1).prod(axis=1)
        edges = np.array([-np.inf, *cuts, np.inf])[:, None]
        sliced = np.empty((len(cuts) + 1, 2, count))
        np.maximum(total[0] * (1 - self._widening), edges[:-1], out=sliced[:, 0])
        np.minimum(total[1] * (1 + self._widening), edges[1:], out=sliced[:, 1])
        signed = self._by_total @ sliced
        signed += listed
        return np.maximum(signed, term_by_term, out=signed), ~(sliced[:, 0] > sliced[:, 1])


def _factored(rows: Floats) -> tuple[Floats, Indices, Floats]:
    """Write each row as scale * basis[index]. A built network needs few basis rows."""
    least, greatest = rows.min(axis=1, initial=0.0), rows.max(axis=1, initial=0.0)
    scale = np.where(greatest >= -least, greatest, least)
    used = np.flatnonzero(scale)
    normal = rows[used] / scale[used, None] + 0.0  # Adding 0 turns -0 into 0.
    first, among_used = distinct_rows(normal)
    index = np.zeros(len(rows), dtype=np.int64)
    index[used] = among_used
    return normal[first], index, scale


def _mixing(index: Indices, scale: Floats, default: Floats, basis: int) -> Floats:
    """The matrix from (end, basis row or product of sums) to (form, side, column)."""
    width, everything = len(default), np.full(len(default), basis)
    # (form, end that the lower bound takes, feature, coefficient); the upper takes the other end.
    terms = [
        (0, 0, index[0], scale[0]),
        (0, 1, index[1], scale[1]),
        (0, 0, everything, np.maximum(default, 0)),
        (0, 1, everything, np.minimum(default, 0)),
        (1, 0, index[2], scale[2]),
        (1, 1, index[3], scale[3]),
    ]
    entries = [
        (
            sign * value,
            (2 * form + side) * width + np.arange(width),
            (end ^ side) * (basis + 1) + at,
        )
        for form, end, at, value in terms
        for side, sign in enumerate((1, -1))
    ]
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    kept = values != 0
    return matrix_of(values[kept], rows[kept], columns[kept], (4 * width, 2 * (basis + 1)))
