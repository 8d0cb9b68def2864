"""The bound on the gain as a function of the tolerance, and a rigorous enclosure of its infimum."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from math import ceil, log2
from typing import NamedTuple

from flint import arb, arb_series, ctx

from symta.errors import LimitError
from symta.limits import MAX_RANK
from symta.theory.exact import Bounds, ball, decimal_text, whole_number
from symta.theory.strategies import ENCODINGS, REACHES, Number, choose, slack

ZERO, HALF = Fraction(0), Fraction(1, 2)
MAX_UNITS = 10**18
SEARCH_BITS, SPARE_BITS = 60, 32
ATTEMPTS = 8  # Each doubles the spare bits, for a value that lies close to a rounding boundary.
MAX_STEPS = 4000  # More than bisection alone needs at the largest n_X and M.


class Infimum(NamedTuple):
    """The infimum of H over every admissible eps, and where it lies."""

    gain: Decimal
    eps: Decimal
    attained: bool
    bounds: Bounds  # On the gain.

    @property
    def starred(self) -> str:
        return decimal_text(self.gain) + ("" if self.attained else "*")


class Curve(NamedTuple):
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

    @property
    def guard_bits(self) -> int:
        """What cancellation can cost: no admissible range is shorter than 2**-guard_bits."""
        return (4 * self.states**self.degree * (self.rank + 1)).bit_length() + 8

    def reach_at(self, eps: Number) -> Number:
        return REACHES[self.activation](eps, type(eps))

    def slack_at(self, eps: Number) -> Number:
        """The least slack of any unit, by the lemmas `ranks` and `sharp-binding`."""
        unit = ENCODINGS[self.encoding].unit(self.states, max(self.rank, self.degree), eps)
        high, low = slack(unit, self.scaling)
        return high if self.states == 1 else low

    def descent(self, eps: arb_series) -> arb_series:
        """The G of the lemma `descent`: it falls, and is positive just where the bound falls."""
        top, bottom = self.reach_at(eps), self.slack_at(eps)
        return bottom - top * bottom.derivative() / top.derivative()

    def admits(self, tolerance: Fraction) -> bool:
        return 0 < tolerance < HALF and self.slack_at(tolerance) > 0

    def gain_at(self, tolerance: Fraction) -> float:
        """The bound at an admissible tolerance. The slack is exact, so nothing cancels."""
        with ctx.workprec(2 * SEARCH_BITS + tolerance.denominator.bit_length()):
            return float(self.reach_at(ball(tolerance)) / ball(self.slack_at(tolerance)))

    def widest(self) -> arb:
        """About the supremum of the admissible tolerances."""
        with ctx.workprec(SEARCH_BITS + self.guard_bits):
            return self.root(self.slack_at, SEARCH_BITS) if self.slack_at(HALF) < 0 else ball(HALF)

    def infimum(self, digits: int) -> Infimum:
        """The global infimum and its place, each correctly rounded to `digits` digits."""
        for attempt in range(ATTEMPTS):
            bits = ceil(digits * log2(10)) + (SPARE_BITS << attempt)
            with ctx.workprec(bits + self.guard_bits + SPARE_BITS):
                found = self._enclosures(bits)
            gain, eps = (bounds.rounded(digits) for bounds in found) if found else (None, None)
            if found and gain is not None and eps is not None:
                return Infimum(gain, eps, 0 < found[1].lower < HALF, found[0])
        raise LimitError(f"the last of {digits} digits could not be settled; ask for one more")

    def _enclosures(self, bits: int) -> tuple[Bounds, Bounds] | None:
        """Of the infimum and of its eps, if that precision is enough. See the lemma `ends`."""
        last = self.slack_at(HALF)
        if last > 0:  # The bound falls to zero.
            return Bounds(ZERO, ZERO), Bounds(HALF, HALF)
        if self.activation == "hard-sigmoid":  # It rises, or it is flat and any point serves.
            end = ZERO if last < 0 else HALF / 2
            return Bounds.of(ball(self.reach_at(end) / self.slack_at(end))), Bounds(end, end)
        if last == 0:  # It falls to the ratio of the two derivatives.
            x = around(ball(HALF))
            return Bounds.of(self.reach_at(x)[1] / self.slack_at(x)[1]), Bounds(HALF, HALF)
        guess = self.root(self.descent, bits)
        return self.valley(guess, guess * arb((1, -bits)))

    def valley(self, guess: arb, radius: arb) -> tuple[Bounds, Bounds] | None:
        """Prove that the global minimum lies within `radius` of `guess`, and bound it.

        The slack falls, so every admissible eps is below 1/(p + 1) if that point is not admissible.
        There `descent` falls strictly (lemmas `descent`, `reach-*` and `slack-bend`), and its sign
        tells whether the bound falls. So a change of sign brackets the one minimiser.
        Trusts: those lemmas and Arb. Nothing rests on how the guess was found.
        """
        turn, left, right = Fraction(1, self.degree + 1), guess - radius, guess + radius
        if self.slack_at(turn) > 0 or not 0 < left < right < ball(turn):
            return None
        place = left.union(right)
        before, after = (self.descent(around(end))[0] for end in (left, right))
        if not (before > 0 > after and (bottom := self.slack_at(place)) > 0):
            return None
        return Bounds.of(self.reach_at(place) / bottom), Bounds.of(place)

    def root(self, falling: Callable[[arb_series], arb_series], bits: int) -> arb:
        """Newton's method, to about that many bits, on a function that falls on (0, 1/(p + 1))."""
        start = self.slack_at(around(arb(0)))
        scale = -start[0] / start[1]  # Where the slack's first tangent meets zero.
        depth = -scale.log()
        point = (scale / (1.5 + depth + (1 + depth).log())).mid()  # Near the logistic's minimiser.
        low, high, close = arb(0), 1 / arb(self.degree + 1), arb((1, -(bits // 2) - 4))
        for _ in range(MAX_STEPS):
            there = falling(around(point))
            low, high = (point, high) if there[0].mid() > 0 else (low, point)
            following = (point - there[0] / there[1]).mid()
            if abs(following - point) < point * close:  # The step doubles the right bits.
                return following
            point = following if low < following < high else ((low + high) / 2).mid()
        raise ArithmeticError(f"no root found for {self}")


def around(point: arb) -> arb_series:
    """The variable as a Taylor series, which carries two derivatives through a formula."""
    return arb_series([point, 1], prec=3)
