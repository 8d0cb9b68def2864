"""The least gain that each strategy's condition allows.

These are floats, for searches and reports; `symta.theory.tables` gives any number of digits.
Every condition is strict, so a usable gain lies above the value returned. Automata are complete:
count the sink of a partial one among the states.
"""

from fractions import Fraction
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

from symta.errors import InputError
from symta.theory.curve import Curve
from symta.theory.exact import exact


class Optimum(NamedTuple):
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
    found = Curve.of(encoding, scaling, states, rank, activation).infimum(digits=20)
    return Optimum(float(found.gain), float(found.eps), found.attained)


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
    if not isinstance(eps, Real):
        raise InputError(f"eps must be a number, not {eps!r}")
    if 0 < eps < 1 and curve.admits(tolerance := exact(eps, "eps")):
        return curve.gain_at(tolerance)
    raise InputError(
        f"eps = {eps} is not admissible at n_X = {curve.states} and M = {curve.rank}: "
        f"this condition needs 0 < eps < {curve.widest().str(6, radius=False)}"
    )
