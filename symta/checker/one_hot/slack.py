"""Lemma 1: how far rounding and disturbance can move a unit's input.

An *offset* is a signed array, b - slack and -b - slack. Added to lower bounds on the weighted sum
and on its negative, it gives lower bounds on the input really computed and on its negative.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from symta.checker import schema
from symta.checker.arithmetics import ROUNDING
from symta.checker.exact import LONG, ONE, Array, above, gathered, signed
from symta.checker.one_hot.settings import FirstOrderSetting, HighOrderSetting
from symta.checker.operations import ProductWeights
from symta.checker.setting import require


class Slack(NamedTuple):
    """The offsets under some claims, where no child's absolute activations sum to more than t."""

    claims: Sequence[schema.Claim]
    n: int
    t: Fraction  # At least 1.

    def high_order(
        self, setting: HighOrderSetting, symbol: int, batch: ProductWeights | None = None
    ) -> Array:
        """For the symbol's units, or for all those of its batch side by side."""
        w, m = batch or setting.network.weights[symbol], setting.ranks[symbol]
        largest = gathered(np.maximum, 0, len(w.default), w.units, abs(w.values))
        biases = np.resize(setting.network.biases[m], len(w.default))
        units = np.column_stack([biases, np.maximum(largest, abs(w.default)), w.default])
        # Units with the same bias, largest weight and default, bit for bit, have the same offset.
        _, first, same = np.unique(units.view("V24")[:, 0], return_index=True, return_inverse=True)
        A, (B, W, D) = setting.terms(symbol) + m * self.n + 2, above(abs(units[first].T))
        return (signed(units[first, 0]) - self._lemma_1(m, m, A, (1, 1), B, W, D))[:, same]

    def first_order(self, setting: FirstOrderSetting, m: int) -> Iterator[tuple[int, Array]]:
        """Each distinct symbol of rank m, with its offset. The label's weight counts as a bias."""
        w = setting.sums[m]
        largest = gathered(np.maximum, 0, (m, setting.n), (w.positions, w.units), abs(w.values))
        B, W, biases = above(abs(w.biases)).sum(0), above(largest).sum(0), signed(w.biases).sum(1)
        A, F = m * setting.n + max(4, len(w.biases)), (max(len(w.biases), 1) + 1, m)
        for symbol in setting.distinct_symbols:
            if setting.ranks[symbol] == m:
                U = setting.network.label_weights[symbol]
                yield symbol, biases + signed(U) - self._lemma_1(m, 1, A, F, B + above(abs(U)), W)

    def readout(self, setting: FirstOrderSetting) -> Array:
        V, c = setting.readout
        B, W = above([abs(c), abs(V).max(axis=1, initial=0)])
        return signed(c) - self._lemma_1(1, 1, self.n + 4, (1, 1), B, W)

    def _lemma_1(
        self, m: int, k: int, A: int, F: tuple[int, int], B: Array, W: Array, D: Array | int = 0
    ) -> Array:
        """The largest slack over the claims. The lemma's F is F[0] + F[1] t̂^k."""
        worst, n = 0 * B, self.n
        for claim in self.claims:
            r = ROUNDING[claim.arithmetic]
            u, u_a, u_s, delta, eta = map(Fraction, (r.u, r.u_a, r.u_s, r.delta, r.eta))
            reach = (self.t * (1 + u_s) + n * (delta + Fraction(claim.activation_radius))) ** k
            theta, underflow = A * u_a + (3 * m + 5) * u, (2 * m + 6) * A * eta
            require(theta < 1 and 8 * underflow <= 1, f"a sum is too long for {claim.arithmetic}")
            gamma, G = theta / (1 - theta), _up(np.maximum(ONE, 3 * W), reach)
            slack = (
                _up(W, reach - self.t**k)
                + ceil(Fraction(claim.weight_radius) * (F[0] + F[1] * reach) * ONE)
                + _up(B + _up(W + 2 * D, reach), gamma)
                + _up(G, (1 + gamma) * underflow)
            )
            fits = r.largest == inf or (_up(B + G, 1 + gamma) + slack <= int(r.largest) * ONE).all()
            require(fits, f"a sum may overflow {claim.arithmetic}")
            worst = np.maximum(worst, slack)
        return worst


def _up(values: Array, factor: Fraction) -> Array:
    """An upper bound on nonnegative values times a factor."""
    return -(values * -ceil(factor * ONE) >> LONG)
