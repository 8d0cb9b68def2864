from fractions import Fraction
from itertools import product
from math import inf, log, nan, prod

import mpmath
import numpy as np
import pytest

from symta.errors import InputError
from symta.theory.curve import Curve
from symta.theory.gains import Optimum, gain_for, least_gain
from symta.theory.strategies import ENCODINGS, REACHES, SCALINGS


@pytest.mark.parametrize("activation", REACHES)
def test_no_admissible_tolerance_beats_the_infimum(activation):
    sizes = [(1, 1), (1, 4), (2, 0), (2, 1), (3, 3), (50, 2)]
    for encoding, scaling, size in product(ENCODINGS, SCALINGS, sizes):
        best = least_gain(encoding, scaling, *size, activation)
        widest = float(Curve.of(encoding, scaling, *size, activation).widest())
        shares = [1e-9, 0.01, 0.1, 0.3, 0.6, 1 - 1e-9]
        gains = [gain_for(encoding, scaling, *size, widest * x, activation) for x in shares]
        assert min(gains) >= best.gain * (1 - 1e-14)
        if best.attained:
            there = gain_for(encoding, scaling, *size, best.eps, activation)
            assert there == pytest.approx(best.gain, rel=1e-14)
        else:
            assert best.eps in (0, 0.5)
            assert min(gains) == pytest.approx(best.gain, abs=1e-5)


def test_degenerate_sizes():
    vanishing = Optimum(0, 0.5, attained=False)
    assert least_gain("biasless", "exclusive", 1, 4) == vanishing  # Not the local minimum.
    assert least_gain("biased", "sima", 7, 0) == vanishing
    assert least_gain("biasless", "exclusive", 0, 0) == vanishing
    assert least_gain("biasless", "exclusive", 2, 1) == Optimum(2, 0.5, attained=False)
    assert least_gain("first-order", "sima", 3, 0) == least_gain("first-order", "sima", 3, 1)


def test_tiny_tolerances_do_not_cancel():
    # 1 - (1 - eps)**49 is 0 in floats, but here it takes 4.9e-5 off the denominator.
    found = gain_for("biasless", "exclusive", 10**6, 49, 1e-300)
    assert found == pytest.approx(300 * log(10) / (1 - 49e-6), rel=1e-13)


@pytest.mark.parametrize("eps", [0, -0.1, 0.25, 0.5, 0.9, nan, inf])
def test_an_inadmissible_tolerance_is_refused_with_the_range(eps):
    with pytest.raises(InputError, match=r"0 < eps < 0\.25"):
        gain_for("biasless", "exclusive", 4, 1, eps)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("second-order", "sima", 2, 2), "unknown encoding"),
        (("biased", "tight", 2, 2), "unknown scaling"),
        (("biased", "sima", 2, -1), "rank must be at least 0"),
        (("biased", "sima", 2, 65), "rank must be at most 64"),
        (("biased", "sima", 2.5, 1), "whole number"),
        (("biased", "sima", 2, 1, "signed-tanh"), "unknown activation"),
    ],
)
def test_nonsense_is_refused(arguments, reason):
    with pytest.raises(InputError, match=reason):
        least_gain(*arguments)


@pytest.mark.parametrize(("states", "rank"), [(2, 1), (2, 2), (5, 5), (1000, 3), (10**6, 64)])
def test_lambert_bounds_the_least_gain_on_both_sides(states, rank):
    def s(x):
        return float(-mpmath.lambertw(-1 / (mpmath.e * x), -1).real)

    K = 2 * states**rank
    least = least_gain("biased", "exclusive", states, rank).gain
    assert 2 * s((K - 1) * rank) * (1 - 1e-14) <= least <= 2 * s(K * rank) * (1 + 1e-14)


def test_the_sharper_bound_has_its_known_values():
    sizes = [(5, 2), (5, 5), (10, 5), (40, 2), (13, 11), (109, 11)]
    found = [round(least_gain("biasless", "sharp", *size).gain, 2) for size in sizes]
    assert found == [4.88, 6.03, 6.87, 7.41, 8.09, 10.48]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(("states", "rank"), [(2, 1), (2, 3), (3, 2), (4, 1)])
def test_the_sharper_slack_is_the_worst_case_over_all_corners(encoding, states, rank):
    """Arguments are multilinear, so corners and extreme automata give the exact least slack."""
    eps, half = Fraction(1, 50), Fraction(1, 2)
    corners = list(product((1 - eps, 1), *[(0, eps)] * (states - 1)))
    slacks = []
    for children in product(corners, repeat=rank):
        right, totals = prod(x[0] for x in children), [sum(x) for x in children]
        stray = prod(totals) - right
        slacks += {
            "biasless": [right - stray],
            "biased": [right - half, half - stray],
            "first-order": [sum(x[0] for x in children) + half - rank, rank + half - sum(totals)],
        }[encoding]
    assert Curve.of(encoding, "sharp", states, rank, "logistic").slack_at(eps) == min(slacks)


def test_numpy_numbers_are_accepted():
    found = gain_for("biased", "sima", np.int64(10**6), np.int64(5), np.float32(2.0**-120))
    assert found == gain_for("biased", "sima", 10**6, 5, Fraction(1, 2**120))
