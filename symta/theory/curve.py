"""The bound on the gain as a function of the tolerance, and the search for its minimum."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from functools import cache, cached_property
from math import log
from numbers import Integral

from sympy import Expr

from symta.errors import InputError, LimitError
from symta.limits import MAX_RANK
from symta.theory.evaluation import FRACTIONS, MACHINE_FLOATS, Formulas, Number, Numbers, floats
from symta.theory.reach import reach
from symta.theory.strategies import ENCODINGS, network_slack
from symta.theory.symbols import M, eps, n_X

HALF = Fraction(1, 2)
SEARCH_BITS = 60
ROUGH_BITS = 28
MAX_UNITS = 10**18
MAX_STEPS = 4000  # More than bisection alone needs at the largest n_X and M.


class Shape(Enum):
    """Where the infimum over 0 < eps < 1/2 lies. The lemmas on the minimiser show why."""

    VANISHING = "falls to zero as eps tends to 1/2"
    FALLING = "falls to a limit as eps tends to 1/2"
    RISING = "falls to a limit as eps tends to 0"
    FLAT = "is the same at every eps"
    VALLEY = "has one minimum"


@cache
def _with_derivatives(expression: Expr) -> Formulas:
    slope = expression.diff(eps)
    return Formulas([expression, slope, slope.diff(eps)], eps)


@cache
def _alone(expression: Expr) -> Formulas:
    return Formulas([expression], eps)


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

    reach: Expr
    slack: Expr
    states: int
    rank: int
    degree: int

    @classmethod
    def of(cls, encoding: str, scaling: str, states: int, rank: int, activation: str) -> "Curve":
        # The conditions for one state cover a network that has none.
        states = max(1, whole_number(states, "the number of states", 0, MAX_UNITS))
        rank = whole_number(rank, "the rank", 0, MAX_RANK)
        slack = network_slack(encoding, scaling).least(single_state=states == 1)
        degree = int(ENCODINGS[encoding].degree.xreplace({M: rank}))
        return cls(reach(activation), slack, states, rank, degree)

    def over(self, numbers: Numbers) -> Callable[[Number], list[Number]]:
        """From eps to the reach and its two derivatives, then the slack and its two."""
        top, bottom = _with_derivatives(self.reach).over(numbers, {}), self._slack_over(numbers)
        return lambda point: top(point) + bottom(point)

    def _slack_over(self, numbers: Numbers) -> Callable[[Number], list[Number]]:
        return _with_derivatives(self.slack).over(numbers, {n_X: self.states, M: self.rank})

    @cached_property
    def _exact_slack(self) -> Callable[[Number], list[Number]]:
        return _alone(self.slack).over(FRACTIONS, {n_X: self.states, M: self.rank})

    def slack_at(self, tolerance: Fraction) -> Fraction:
        return self._exact_slack(tolerance)[0]

    def admits(self, tolerance: Fraction) -> bool:
        return 0 < tolerance < HALF and self.slack_at(tolerance) > 0

    @cached_property
    def shape(self) -> Shape:
        last = self.slack_at(HALF)
        if last > 0:
            return Shape.VANISHING
        if self.reach.is_polynomial(eps):  # The hard sigmoid, which reaches its limits.
            return Shape.FLAT if last == 0 else Shape.RISING
        return Shape.FALLING if last == 0 else Shape.VALLEY

    @property
    def attains_infimum(self) -> bool:
        return self.shape in (Shape.VALLEY, Shape.FLAT)

    @cached_property
    def guard_bits(self) -> int:
        """What cancellation can cost: no admissible range is shorter than 2**-guard_bits."""
        return (4 * self.states**self.degree * (self.rank + 1)).bit_length() + 8

    def numbers(self, bits: int) -> Numbers:
        """mpmath numbers in which the curve has that many right bits near its minimum."""
        return floats(-(-(bits + self.guard_bits) // 64) * 64)

    def gain_at(self, tolerance: Fraction, bits: int = SEARCH_BITS) -> Number:
        """The bound at an admissible tolerance. The slack is exact, so nothing cancels."""
        numbers = floats(-(-(bits + tolerance.denominator.bit_length()) // 64) * 64)
        (top,) = _alone(self.reach).over(numbers, {})(numbers.rational(tolerance))
        return top / numbers.rational(self.slack_at(tolerance))

    def widest(self) -> Number:
        """The supremum of the admissible tolerances."""
        numbers = self.numbers(SEARCH_BITS)
        if self.slack_at(HALF) >= 0:
            return numbers.rational(HALF)
        slack, start = self._slack_over(numbers), numbers.of(self._first_guess())
        return self._root(lambda point: slack(point)[:2], start, SEARCH_BITS)

    def end(self) -> Fraction:
        """Where the infimum lies, unless the curve is a valley. Any point serves a flat one."""
        return {Shape.RISING: Fraction(0), Shape.FLAT: HALF / 2}.get(self.shape, HALF)

    def gain_at_end(self, numbers: Numbers) -> Number:
        top, top_slope, _, bottom, bottom_slope, _ = self.over(numbers)(
            numbers.rational(self.end())
        )
        if self.shape is Shape.VANISHING:
            return numbers.of(0)
        return top_slope / bottom_slope if self.shape is Shape.FALLING else top / bottom

    def minimiser(self, bits: int = SEARCH_BITS) -> Number:
        """The bottom of a valley to about that many bits, by Newton's method in mpmath."""
        point, numbers = self._first_guess(), self.numbers(bits)
        if self.guard_bits + ROUGH_BITS <= 56:  # mpmath's machine floats come close, and quickly.
            rough = self.over(MACHINE_FLOATS)
            point = self._root(lambda x: descent(*rough(x)), point, ROUGH_BITS)
            if bits <= ROUGH_BITS:
                return numbers.of(point)
        fine = self.over(numbers)
        return self._root(lambda x: descent(*fine(x)), numbers.of(point), bits)

    def _first_guess(self) -> Number:
        """Near the logistic's minimiser, and admissible."""
        numbers = MACHINE_FLOATS if self.guard_bits < 900 else floats(SEARCH_BITS)
        value, slope, _ = self._slack_over(numbers)(numbers.of(0))
        scale = -value / slope  # Where the slack's first tangent meets zero.
        depth = float(-numbers.functions["log"](scale))
        return scale / (1.5 + depth + log(1 + depth))

    def _root(self, falling: Callable[[Number], list[Number]], point: Number, bits: int) -> Number:
        """The root of a function that falls on (0, 1/(p + 1)), given with its derivative."""
        low, high = 0.0, 1 / (self.degree + 1)
        for _ in range(MAX_STEPS):
            value, slope = falling(point)
            low, high = (point, high) if value > 0 else (low, point)
            step = value / slope
            if abs(step) < point * 2.0 ** -(bits // 2):  # The step doubles the right bits.
                return point - step
            point = point - step if low < point - step < high else (low + high) / 2
        raise ArithmeticError(f"no root found for {self}")


def descent(*curve: Number) -> list[Number]:
    """A falling function that is positive just where the bound falls, and its derivative."""
    top, top_slope, top_bend, bottom, bottom_slope, bottom_bend = curve
    run = top / top_slope
    return [
        bottom - run * bottom_slope,
        run * (bottom_slope * top_bend / top_slope - bottom_bend),
    ]
