"""Lemma 1: how far rounding and disturbance can move a unit's input.

An *offset* is a signed array, b - slack and -b - slack. Added to lower bounds on the weighted sum
and on its negative, it gives lower bounds on the input really computed and on its negative.
"""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil
from typing import NamedTuple

import numpy as np

from symta.checker import schema
from symta.checker.exact import LONG, ONE, Array, above, gathered, signed
from symta.checker.setting import Products, Setting, require


class Rounding(NamedTuple):
    u: Fraction
    u_a: Fraction
    u_s: Fraction
    delta: Fraction
    eta: Fraction
    largest: int | None


def _powers(*exponents: int | None, largest: int | None) -> Rounding:
    u, u_a, u_s, delta, eta = (Fraction(1, 2**e) if e else Fraction(0) for e in exponents)
    return Rounding(u, u_a, u_s, delta, eta, largest)


ROUNDING = {
    "real": _powers(None, None, None, None, None, largest=None),
    "float64": _powers(53, 53, None, 50, 1022, largest=2**1023),
    "float32": _powers(24, 24, None, 21, 126, largest=2**127),
    "float16": _powers(11, 24, 11, 20, 25, largest=65504),
    "bfloat16": _powers(8, 24, 8, 20, 126, largest=2**127),
}


def admits_dense(n: int, m: int, listed: int) -> bool:
    """Whether the evaluation scheme covers a sum over every tuple, and not only those listed."""
    return m <= 1 or n**m <= max(2**14, 4 * listed)


class Slack(NamedTuple):
    """The offsets under some claims, where no child's absolute activations sum to more than t."""

    setting: Setting
    claims: list[schema.Claim]
    t: Fraction  # At least 1.

    def high_order(self, w: Products) -> Array:
        (listed, m), n = w.tuples.shape, self.setting.n
        terms = n**m if admits_dense(n, m, listed) else listed
        largest = gathered(np.maximum, 0, len(w.default), w.units, abs(w.values))
        B, W, D = above([abs(w.biases), np.maximum(largest, abs(w.default)), abs(w.default)])
        return signed(w.biases) - self._lemma_1(m, m, terms + m * n + 2, (1, 1), B, W, D)

    def first_order(self, m: int) -> Iterator[tuple[int, Array]]:
        """Each distinct symbol of rank m, with its offset. The label's weight counts as a bias."""
        setting, w = self.setting, self.setting.sums[m]
        assert isinstance(setting.network, schema.FirstOrder)
        largest = gathered(np.maximum, 0, (m, setting.n), (w.positions, w.units), abs(w.values))
        B, W, biases = above(abs(w.biases)).sum(0), above(largest).sum(0), signed(w.biases).sum(1)
        A, F = m * setting.n + max(4, len(w.biases)), (max(len(w.biases), 1) + 1, m)
        for symbol in setting.distinct_symbols:
            if setting.ranks[symbol] == m:
                U = np.array(setting.network.label_weights[symbol])
                yield symbol, biases + signed(U) - self._lemma_1(m, 1, A, F, B + above(abs(U)), W)

    def readout(self) -> Array:
        V, c = self.setting.readout
        B, W = above([abs(c), abs(V).max(axis=1, initial=0)])
        return signed(c) - self._lemma_1(1, 1, self.setting.n + 4, (1, 1), B, W)

    def _lemma_1(
        self, m: int, k: int, A: int, F: tuple[int, int], B: Array, W: Array, D: Array | int = 0
    ) -> Array:
        """The largest slack over the claims. The lemma's F is F[0] + F[1] t̂^k."""
        worst, n = 0 * B, self.setting.n
        for claim in self.claims:
            u, u_a, u_s, delta, eta, largest = ROUNDING[claim.arithmetic]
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
            fits = largest is None or (_up(B + G, 1 + gamma) + slack <= largest * ONE).all()
            require(fits, f"a sum may overflow {claim.arithmetic}")
            worst = np.maximum(worst, slack)
        return worst


def _up(values: Array, factor: Fraction) -> Array:
    """An upper bound on nonnegative values times a factor."""
    return -(values * -ceil(factor * ONE) >> LONG)
