"""Three encodings times three scalings: the slack that each leaves a unit.

Every condition has the form H > reach / slack. The reach is how far from zero a unit's argument
must be for its output to lie within eps of a limit. The slack is how far from zero the argument
is sure to be at H = 1, when the children are within eps of one-hot.

Each formula is written once, for any kind of number: the lemmas call it with sympy's symbols, and
the minimiser with fractions and Arb's power series. So `certify` never loads sympy.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from symta.errors import InputError

T = TypeVar("T")
Number = Any

# The inverse at 1 - eps of each activation, rescaled to (0, 1); `f` has log and cot_pi.
REACHES: dict[str, Callable[[Number, Any], Number]] = {
    "logistic": lambda eps, f: f.log((1 - eps) / eps),
    "tanh": lambda eps, f: f.log((1 - eps) / eps) / 2,
    "arctan": lambda eps, f: f.cot_pi(eps),
    "softsign": lambda eps, f: (1 - 2 * eps) / (2 * eps),
    "hard-sigmoid": lambda eps, f: 3 - 6 * eps,
}

# The denominators of eqs. 25 and 33, from the margin xi and the drift n delta W. No encoding has
# an argument of zero, so the least |W_0 + W_i| of eq. 33 is xi.
SCHEMES: dict[str, Callable[[Number, Number], Number]] = {
    "sima": lambda xi, drift: xi / 2 - drift,
    "exclusive": lambda xi, drift: xi - drift,
}
SCALINGS = (*SCHEMES, "sharp")


class Unit(NamedTuple):
    """A threshold unit of section 3, at a node of rank m in a network of n state units."""

    bias: Number
    sums: tuple[Number, Number]  # Of exact inputs: where it should fire, and at most where not.
    sharp_sums: tuple[Number, Number]  # Bounds on the two with inexact inputs.
    fan_in: Number  # The inputs that carry an error (footnotes 4 and 5).
    tolerance: Number  # The error of each (eqs. 35 and 36).


def _biasless(n: Number, m: Number, eps: Number) -> Unit:
    least = 2 * (1 - eps) ** m - (1 + (n - 2) * eps) ** m
    return Unit(0 * eps, (1, -1), (least, -least), n**m, 1 - (1 - eps) ** m)


def _biased(n: Number, m: Number, eps: Number) -> Unit:
    sharp = (1 - eps) ** m, (1 + (n - 1) * eps) ** m - 1
    return Unit(-(eps**0) / 2, (1, 0), sharp, n**m, 1 - (1 - eps) ** m)


def _first_order(n: Number, m: Number, eps: Number) -> Unit:
    sharp = m + 1 - m * eps, m + m * (n - 1) * eps
    return Unit(-m - eps**0 / 2, (m + 1, m), sharp, m * n, eps)


class Encoding(NamedTuple):
    unit: Callable[[Number, Number, Number], Unit]
    products: bool  # Otherwise the network is first-order, and its outputs are units of rank 1.
    margin: float  # The paper's xi: the least distance of a threshold unit's argument from zero.
    equations: dict[str, int]  # The paper's condition, by scheme.


ENCODINGS = {
    "biasless": Encoding(_biasless, True, 1.0, {"sima": 38, "exclusive": 43}),  # Section 3.2.
    "biased": Encoding(_biased, True, 0.5, {"sima": 37, "exclusive": 42}),  # Section 3.1.
    "first-order": Encoding(_first_order, False, 0.5, {"sima": 41, "exclusive": 45}),  # 3.3.
}


class Slack(NamedTuple):
    """The least distance from zero of a high unit's argument, and of a low unit's."""

    high: Number
    low: Number


def slack(unit: Unit, scaling: str) -> Slack:
    choose("scaling", scaling, dict.fromkeys(SCALINGS))
    if scaling == "sharp":
        return Slack(unit.bias + unit.sharp_sums[0], -unit.bias - unit.sharp_sums[1])
    general = SCHEMES[scaling](unit.bias + unit.sums[0], unit.fan_in * unit.tolerance)
    return Slack(general, general)


def choose(kind: str, name: str, choices: Mapping[str, T]) -> T:
    """The entry of that name, or an error that lists the names."""
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"unknown {kind} {name!r}: choose from {', '.join(choices)}")
    return choices[name]
