"""The bound on the gain as a function of the tolerance, and the search for its minimum."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from functools import cached_property
from numbers import Integral

from flint import arb, arb_series, ctx

from symta.errors import InputError, LimitError
from symta.limits import MAX_RANK
from symta.theory.strategies import ENCODINGS, REACHES, Number, choose, slack

HALF = Fraction(1, 2)
SEARCH_BITS = 60
MAX_UNITS = 10**18
MAX_STEPS = 4000  # More than bisection alone needs at the largest n_X and M.


class Shape(Enum):
    """Where the infimum over 0 < eps < 1/2 lies. The lemmas on the minimiser show why."""

    VANISHING = "falls to zero as eps tends to 1/2"
    FALLING = "falls to a limit as eps tends to 1/2"
    RISING = "falls to a limit as eps tends to 0"
    FLAT = "is the same at every eps"
    VALLEY = "has one minimum"


def ball(value: Fraction | int | str) -> arb:
    """It encloses that rational, whatever the working precision."""
    exact = Fraction(value)
    return arb(exact.numerator) / exact.denominator if exact.denominator > 1 else arb(int(exact))


def whole_number(value: object, meaning: str, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{meaning} must be a whole number, not {value!r}")
    if int(value) < least:
        raise InputError(f"{meaning} must be at least {least}, not {value}")
    if int(value) > most:
        raise LimitError(f"{meaning} must be at most {most:,}")
    return int(value)


@dataclass(frozen=True)
class Curve:
    """The bound reach(eps) / slack(eps) of one strategy, at given n_X and M."""

    encoding: str
    scaling: str
    states: int
    rank: int
    activation: str

    @classmethod
    def of(cls, encoding: str, scaling: str, states: int, rank: int, activation: str) -> "Curve":
        # The conditions for one state cover a network that has none.
        states = max(1, whole_number(states, "the number of states", 0, MAX_UNITS))
        rank = whole_number(rank, "the rank", 0, MAX_RANK)
        choose("encoding", encoding, ENCODINGS)
        choose("activation", activation, REACHES)
        return cls(encoding, scaling, states, rank, activation)

    @property
    def degree(self) -> int:
        """The p of the tables' formula: the factors in one input."""
        return self.rank if ENCODINGS[self.encoding].products else 1

    def slack_at(self, eps: Number) -> Number:
        """The least slack of any unit, by the lemmas `ranks` and `sharp-binding`."""
        unit = ENCODINGS[self.encoding].unit(self.states, max(self.rank, self.degree), eps)
        high, low = slack(unit, self.scaling)
        return high if self.states == 1 else low

    def slacks(self, eps: arb) -> list[arb]:
        """The slack and its first two derivatives."""
        return _derivatives(self.slack_at(arb_series([eps, 1], prec=3)))

    def values(self, eps: arb) -> list[arb]:
        """The reach and its two derivatives, then the slack and its two."""
        reach = REACHES[self.activation](arb_series([eps, 1], prec=3), arb_series)
        return _derivatives(reach) + self.slacks(eps)

    def admits(self, tolerance: Fraction) -> bool:
        return 0 < tolerance < HALF and self.slack_at(tolerance) > 0

    @cached_property
    def shape(self) -> Shape:
        last = self.slack_at(HALF)
        if last > 0:
            return Shape.VANISHING
        if self.activation == "hard-sigmoid":  # It reaches its limits.
            return Shape.FLAT if last == 0 else Shape.RISING
        return Shape.FALLING if last == 0 else Shape.VALLEY

    @cached_property
    def guard_bits(self) -> int:
        """What cancellation can cost: no admissible range is shorter than 2**-guard_bits."""
        return (4 * self.states**self.degree * (self.rank + 1)).bit_length() + 8

    def gain_at(self, tolerance: Fraction) -> float:
        """The bound at an admissible tolerance. The slack is exact, so nothing cancels."""
        with ctx.workprec(2 * SEARCH_BITS + tolerance.denominator.bit_length()):
            top = REACHES[self.activation](ball(tolerance), arb)
            return float(top / ball(self.slack_at(tolerance)))

    def widest(self) -> arb:
        """About the supremum of the admissible tolerances."""
        if self.slack_at(HALF) >= 0:
            return ball(HALF)
        with ctx.workprec(SEARCH_BITS + self.guard_bits):
            return self._root(lambda point: self.slacks(point)[:2], SEARCH_BITS)

    def minimiser(self, bits: int) -> arb:
        """The bottom of a valley to about that many bits, which the working precision must hold."""
        return self._root(lambda point: descent(*self.values(point)), bits)

    def _root(self, falling: Callable[[arb], list[arb]], bits: int) -> arb:
        """Newton's method on a function that falls on (0, 1/(p + 1)), given with its derivative."""
        value, slope, _ = self.slacks(arb(0))
        scale = -value / slope  # Where the slack's first tangent meets zero.
        depth = -scale.log()
        point = (scale / (1.5 + depth + (1 + depth).log())).mid()  # Near the logistic's minimiser.
        low, high, close = arb(0), 1 / arb(self.degree + 1), arb((1, -(bits // 2) - 4))
        for _ in range(MAX_STEPS):
            value, slope = falling(point)
            low, high = (point, high) if value.mid() > 0 else (low, point)
            following = (point - value / slope).mid()
            if abs(following - point) < point * close:  # The step doubles the right bits.
                return following
            point = following if low < following < high else ((low + high) / 2).mid()
        raise ArithmeticError(f"no root found for {self}")


def _derivatives(series: arb_series) -> list[arb]:
    return [series[0], series[1], 2 * series[2]]


def descent(*curve: arb) -> list[arb]:
    """A falling function that is positive just where the bound falls, and its derivative."""
    top, top_slope, top_bend, bottom, bottom_slope, bottom_bend = curve
    run = top / top_slope
    return [
        bottom - run * bottom_slope,
        run * (bottom_slope * top_bend / top_slope - bottom_bend),
    ]
