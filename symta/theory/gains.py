"""The least gain that each strategy's condition allows.

These are floating-point values for searches and reports. `symta.theory.tables` encloses them.
Every condition is strict, so a usable gain lies above the value returned. Automata are complete:
count the sink of a partial one among the states.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import isfinite
from numbers import Real

import mpmath

from symta.errors import InputError
from symta.theory.curve import SEARCH_BITS, Curve, Shape


@dataclass(frozen=True)
class Optimum:
    """The infimum of H over the admissible tolerances, and where it lies.

    Unless it is `attained`, `eps` is 0 or 1/2, an end of the range that is not itself admissible.
    Where n_X**M passes 1e300, `eps` may underflow to 0 and an algebraic sigmoid's gain overflow.
    """

    gain: float
    eps: float
    attained: bool


@lru_cache(maxsize=4096, typed=True)
def least_gain(
    encoding: str, scaling: str, states: int, rank: int, activation: str = "logistic"
) -> Optimum:
    """The infimum of H for n_X = `states` and M = `rank`."""
    curve = Curve.of(encoding, scaling, states, rank, activation)
    numbers = curve.numbers(SEARCH_BITS)
    if curve.shape is not Shape.VALLEY:
        gain = curve.gain_at_end(numbers)
        return Optimum(float(gain), float(curve.end()), curve.attains_infimum)
    point = curve.minimiser()
    top, _, _, bottom, _, _ = curve.over(numbers)(point)
    return Optimum(float(top / bottom), float(point), attained=True)


@lru_cache(maxsize=16384, typed=True)
def gain_for(
    encoding: str,
    scaling: str,
    states: int,
    rank: int,
    eps: float | Fraction,
    activation: str = "logistic",
) -> float:
    """The infimum of H at the tolerance `eps`, which must be admissible."""
    curve = Curve.of(encoding, scaling, states, rank, activation)
    return float(curve.gain_at(admissible(curve, eps)))


def admissible(curve: Curve, eps: float | Fraction) -> Fraction:
    """The tolerance as an exact number, or an error that gives the admissible range."""
    if not isinstance(eps, Real):
        raise InputError(f"eps must be a number, not {eps!r}")
    if isinstance(eps, Fraction) or isfinite(eps):
        exact = eps if isinstance(eps, Fraction) else Fraction(float(eps))
        if curve.admits(exact):
            return exact
    raise InputError(
        f"eps = {eps} is not admissible with {curve.states} states at rank {curve.rank}: "
        f"this condition needs 0 < eps < {mpmath.nstr(curve.widest(), 6)}"
    )
