"""One high-order symbol's units, bounded over tuples of regions (proofs/soundness.md, "Boxes").

A layer returns bounds of z - b at gain 1, indexed by (slice, side and column, tuple), and says
which (slice, tuple) can occur. Units with the same weights share a column.
"""

import numpy as np

from symta.arrays import Flags, Floats, Indices, distinct_rows
from symta.prover.one_hot.bounds.contraction import contraction
from symta.prover.one_hot.bounds.regions import Ranges

# Relative, for each input of a unit. T is widened by this before it is compared with the cuts,
# which is more than float64 or the checker's grid can have moved it.
WIDENING = 2.0**-26


class ProductLayer:
    def __init__(
        self,
        table: Floats,
        tuples: Indices,
        children: Indices,
        cuts: tuple[float, ...],
        pairs: Floats | None = None,
    ) -> None:
        """A row holds a unit's weights on the `tuples`, then its default. `pairs` are rows too."""
        own, self.columns = distinct_rows(table)
        table = table[own] if pairs is None else np.concatenate([table[own], pairs])
        self.width, self._singles = len(table), len(own)
        self.pair_columns = np.arange(len(own), len(table))
        self._children, self._edges = children.T.copy(), np.array([-np.inf, *cuts, np.inf])[:, None]
        # Unless pairs or cuts narrow the total, bounding by it never beats term by term.
        self._narrows = pairs is not None or bool(cuts)

        # In each form, what multiplies P⁻ in a column's lower bound, and what multiplies P⁺.
        listed, default = table[:, :-1], table[:, -1:]
        forms = [_by_sign(listed - default)] if self._narrows else []
        if default.any() or not forms:  # With no default the two are the same.
            forms.append(_by_sign(listed[: len(own)]))
            forms[-1] -= _by_sign(default[: len(own)])
        basis, self._features, self._scales = _factored(forms)
        self._contract = contraction(basis, tuples, children)
        self._default = np.hstack(list(_by_sign(np.concatenate([default, -default]))))

    def signed_bounds(self, ranges: Ranges) -> tuple[Floats, Flags]:
        m, count = self._children.shape
        sums = ranges.sums.take(self._children, axis=1).prod(axis=1)
        terms = self._contract(ranges.units).reshape(-1, count).take(self._features, axis=0)
        listed = np.einsum("ek,eko->ko", self._scales, terms)
        if not self._narrows:
            listed += self._default @ sums
            return listed[None], np.ones((1, count), bool)

        total = ranges.totals.take(self._children, axis=1).prod(axis=1)
        widening = WIDENING * ranges.units.shape[1] * m
        sliced = np.empty((len(self._edges) - 1, 2, count))
        np.maximum(total[0] * (1 - widening), self._edges[:-1], out=sliced[:, 0])
        np.minimum(total[1] * (1 + widening), self._edges[1:], out=sliced[:, 1])
        signed = self._default @ sliced
        signed += listed[: 2 * self.width]
        if len(listed) > 2 * self.width:
            term_by_term = listed[2 * self.width :].reshape(2, self._singles, count)
            term_by_term += self._default.reshape(2, -1, 2)[:, : self._singles] @ sums
            singles = signed.reshape(-1, 2, self.width, count)[:, :, : self._singles]
            np.maximum(singles, term_by_term, out=singles)
        return signed, ~(sliced[:, 0] > sliced[:, 1])


def _by_sign(values: Floats) -> Floats:
    parts = np.empty((2, *values.shape))
    np.maximum(values, 0, out=parts[0])
    np.minimum(values, 0, out=parts[1])
    return parts


def _factored(forms: list[Floats]) -> tuple[Floats, Indices, Floats]:
    """Each row of `forms` is a multiple of a basis row, and a built network needs few of those.

    The bound of each (form, side, column) then has two terms: a scale times an (end, basis row).
    """
    rows = np.concatenate(forms, axis=1)
    least, greatest = rows.min(axis=2, initial=0.0), rows.max(axis=2, initial=0.0)
    scale = np.where(greatest >= -least, greatest, least)
    normal = rows[scale != 0] / scale[scale != 0, None] + 0.0  # Adding 0 turns -0 into 0.
    index = np.zeros(scale.shape, np.int64)
    first, index[scale != 0] = distinct_rows(normal)
    basis = normal[first] if len(first) else rows[0, :1]
    ends, starts = np.array([[0], [len(basis)]]), [forms[0].shape[1]]
    # The upper bound takes the other end, and is negated.
    features = [own + end for own in np.hsplit(index, starts) for end in (ends, ends[::-1])]
    scales = [sign * own for own in np.hsplit(scale, starts) for sign in (1, -1)]
    return basis, np.hstack(features), np.hstack(scales)
