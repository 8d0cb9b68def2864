"""Rigorous enclosures of a curve's infimum, and decimal digits that they guarantee."""

from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from math import ceil, log2

from flint import arb, ctx

from symta.errors import LimitError
from symta.theory.curve import HALF, Curve, Shape, ball, descent

SPARE_BITS = 32
ATTEMPTS = 8  # Each doubles the spare bits, for a value that lies close to a rounding boundary.


@dataclass(frozen=True)
class Bounds:
    """Exact numbers with the true value between them."""

    lower: Fraction
    upper: Fraction

    @classmethod
    def of(cls, value: arb) -> "Bounds":
        middle, radius = _exact(value.mid()), _exact(value.rad())
        return cls(middle - radius, middle + radius)

    def rounded(self, digits: int) -> Decimal | None:
        """The true value rounded to nearest, if these bounds settle it."""
        lower = significant(self.lower, digits)
        return lower if lower == significant(self.upper, digits) else None


@dataclass(frozen=True)
class Infimum:
    """The infimum of H over every admissible eps, and where it lies."""

    gain: Decimal
    eps: Decimal
    attained: bool
    bounds: Bounds  # On the gain.

    @property
    def starred(self) -> str:
        return decimal_text(self.gain) + ("" if self.attained else "*")


def decimal_text(value: Decimal) -> str:
    """Its digits and no others: with an exponent where plain notation would pad or sprawl."""
    plain = int(value.as_tuple().exponent) <= 0 and value.adjusted() >= -12
    return format(value, "f" if plain else "e")


def significant(value: Fraction, digits: int, rounding: str = ROUND_HALF_EVEN) -> Decimal:
    """The value with exactly that many significant digits."""
    if not value:
        return Decimal(0)
    context = Context(prec=digits, rounding=rounding, Emin=MIN_EMIN, Emax=MAX_EMAX)
    rounded = context.divide(value.numerator, value.denominator)
    return context.quantize(rounded, context.scaleb(1, rounded.adjusted() - digits + 1))


def infimum(curve: Curve, digits: int) -> Infimum:
    """The global infimum and its place, each correctly rounded to `digits` digits."""
    for attempt in range(ATTEMPTS):
        found = enclose(curve, ceil(digits * log2(10)) + (SPARE_BITS << attempt))
        if found is not None:
            gain, eps = (bounds.rounded(digits) for bounds in found)
            if gain is not None and eps is not None:
                return Infimum(gain, eps, curve.shape in (Shape.VALLEY, Shape.FLAT), found[0])
    raise LimitError(f"the last of {digits} digits could not be settled; ask for one more")


def enclose(curve: Curve, bits: int) -> tuple[Bounds, Bounds] | None:
    """Bounds on the infimum and on its eps, or None where that precision proves nothing."""
    with ctx.workprec(bits + curve.guard_bits + SPARE_BITS):
        if curve.shape is Shape.VALLEY:
            guess = curve.minimiser(bits)
            return enclose_valley(curve, guess, guess * arb((1, -bits)))
        # Any point serves a flat curve.
        end = {Shape.RISING: Fraction(0), Shape.FLAT: HALF / 2}.get(curve.shape, HALF)
        top, top_slope, _, bottom, bottom_slope, _ = curve.values(ball(end))
        gain = top_slope / bottom_slope if curve.shape is Shape.FALLING else top / bottom
        return Bounds.of(arb(0) if curve.shape is Shape.VANISHING else gain), Bounds(end, end)


def enclose_valley(curve: Curve, guess: arb, radius: arb) -> tuple[Bounds, Bounds] | None:
    """Prove that the global minimum lies within `radius` of `guess`, and bound it.

    The slack falls, so every admissible eps is below 1/(p + 1) if that point is not admissible.
    There `descent` falls strictly (lemmas `descent`, `reach-*` and `slack-bend`), and its sign
    tells whether the bound falls. So a change of sign brackets the one minimiser.
    Trusts: those lemmas and Arb. Nothing rests on how the guess was found.
    """
    turn = Fraction(1, curve.degree + 1)
    left, right = guess - radius, guess + radius
    if curve.slack_at(turn) > 0 or not 0 < left < right < ball(turn):
        return None
    values = curve.values
    place = left.union(right)
    top, _, _, bottom, _, _ = values(place)
    if not (descent(*values(left))[0] > 0 > descent(*values(right))[0] and bottom > 0):
        return None
    return Bounds.of(top / bottom), Bounds.of(place)


def _exact(point: arb) -> Fraction:
    mantissa, exponent = map(int, point.man_exp())
    return Fraction(mantissa << max(exponent, 0), 1 << max(-exponent, 0))
