"""Three encodings times three scalings: the slack that each leaves a unit.

Every condition has the form H > reach / slack. The reach is how far from zero a unit's argument
must be for its output to lie within eps of a limit. The slack is how far from zero the argument
is sure to be at H = 1, when the children are within eps of one-hot.

`certify` loads this module, so it builds expressions by substitution alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from sympy import Expr, Max, S

from symta.errors import InputError
from symta.theory.symbols import M, W, delta, eps, m, n, n_X, xi

T = TypeVar("T")

PRODUCT_TOLERANCE = 1 - (1 - eps) ** m  # Eq. 35.
SUM_TOLERANCE = eps  # Eq. 36.

# The denominators of eqs. 25 and 33. No encoding has an argument of zero, so the least
# |W_0 + W_i| of eq. 33 is xi.
GENERAL_SLACKS = {"sima": (xi - 2 * n * delta * W) / 2, "exclusive": xi - n * delta * W}
SCALINGS = (*GENERAL_SLACKS, "sharp")


@dataclass(frozen=True)
class Slack:
    """The least distance from zero of a high unit's argument, and of a low unit's."""

    high: Expr
    low: Expr

    def least(self, single_state: bool) -> Expr:
        """The smaller of the two, by the lemma `sharp-binding`."""
        return self.high if single_state else self.low


@dataclass(frozen=True)
class Encoding:
    """A threshold network of section 3, as one unit at a node of rank m sees it."""

    bias: Expr
    high_sum: Expr  # The weighted sum of exact inputs at a unit that should fire.
    low_sum: Expr  # The largest such sum at a unit that should not.
    fan_in: Expr  # The inputs that carry an error (footnotes 4 and 5).
    tolerance: Expr  # The error of each.
    degree: Expr  # The p of the tables' formula: the factors in one input.
    worst_rank: Expr  # The m whose condition implies that of every unit in the network.
    sharp_sums: tuple[Expr, Expr]  # Bounds on high_sum and low_sum with inexact inputs.

    @property
    def margin(self) -> Expr:
        return min(self.bias + self.high_sum, -self.bias - self.low_sum)


_BIASLESS_SUM = 2 * (1 - eps) ** m - (1 + (n_X - 2) * eps) ** m

ENCODINGS = {
    "biased": Encoding(  # Section 3.1.
        bias=-S.Half,
        high_sum=S.One,
        low_sum=S.Zero,
        fan_in=n_X**m,
        tolerance=PRODUCT_TOLERANCE,
        degree=M,
        worst_rank=M,
        sharp_sums=((1 - eps) ** m, (1 + (n_X - 1) * eps) ** m - 1),
    ),
    "biasless": Encoding(  # Section 3.2.
        bias=S.Zero,
        high_sum=S.One,
        low_sum=S.NegativeOne,
        fan_in=n_X**m,
        tolerance=PRODUCT_TOLERANCE,
        degree=M,
        worst_rank=M,
        sharp_sums=(_BIASLESS_SUM, -_BIASLESS_SUM),
    ),
    "first-order": Encoding(  # Section 3.3.
        bias=-m - S.Half,
        high_sum=m + 1,
        low_sum=m,
        fan_in=m * n_X,
        tolerance=SUM_TOLERANCE,
        degree=S.One,
        worst_rank=Max(1, M, evaluate=False),  # An output unit has the slack of rank 1.
        sharp_sums=(m + 1 - m * eps, m + m * (n_X - 1) * eps),
    ),
}


def choose(kind: str, name: str, choices: Mapping[str, T]) -> T:
    """The entry of that name, or an error that lists the names."""
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"unknown {kind} {name!r}: choose from {', '.join(choices)}")
    return choices[name]


@cache
def node_slack(encoding: str, scaling: str) -> Slack:
    """The slack at a node of rank m."""
    unit = choose("encoding", encoding, ENCODINGS)
    general = choose("scaling", scaling, {**GENERAL_SLACKS, "sharp": None})
    if general is None:
        return Slack(unit.bias + unit.sharp_sums[0], -unit.bias - unit.sharp_sums[1])
    slack = general.xreplace({xi: unit.margin, n: unit.fan_in, delta: unit.tolerance, W: S.One})
    return Slack(slack, slack)


@cache
def network_slack(encoding: str, scaling: str) -> Slack:
    """The slack of every unit in a network whose largest rank is M."""
    slack = node_slack(encoding, scaling)
    worst = {m: ENCODINGS[encoding].worst_rank}
    return Slack(slack.high.xreplace(worst), slack.low.xreplace(worst))
