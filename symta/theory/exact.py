"""Exact numbers: read from a user, passed to and from Arb, and written as decimals."""

from contextlib import suppress
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from numbers import Integral, Rational, Real
from typing import Any, NamedTuple

from flint import arb

from symta.errors import InputError, LimitError


def whole_number(value: object, meaning: str, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{meaning} must be a whole number, not {value!r}")
    if int(value) < least:
        raise InputError(f"{meaning} must be at least {least}, not {value}")
    if int(value) > most:
        raise LimitError(f"{meaning} must be at most {most:,}")
    return int(value)


def exact(value: Any, meaning: str) -> Fraction:
    """A finite number as a fraction. A float counts as the binary number that it is."""
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Real | Decimal):
        with suppress(ValueError, OverflowError):
            return Fraction(value if isinstance(value, Decimal) else float(value))
    raise InputError(f"{meaning} must be a finite number, not {value!r}")


def ball(value: Fraction | int | str) -> arb:
    """It encloses that rational, whatever the working precision."""
    top, bottom = Fraction(value).as_integer_ratio()
    return arb(top) / bottom if bottom > 1 else arb(top)


class Bounds(NamedTuple):
    """Exact numbers with the true value between them."""

    lower: Fraction
    upper: Fraction

    @classmethod
    def of(cls, value: arb) -> "Bounds":
        ends = (part.man_exp() for part in (value.mid(), value.rad()))
        middle, radius = (int(mantissa) * Fraction(2) ** int(power) for mantissa, power in ends)
        return cls(middle - radius, middle + radius)

    def rounded(self, digits: int) -> Decimal | None:
        """The true value rounded to nearest, if these bounds settle it."""
        lower = significant(self.lower, digits)
        return lower if lower == significant(self.upper, digits) else None


def significant(value: Fraction, digits: int, rounding: str = ROUND_HALF_EVEN) -> Decimal:
    """The value with exactly that many significant digits."""
    if not value:
        return Decimal(0)
    context = Context(prec=digits, rounding=rounding, Emin=MIN_EMIN, Emax=MAX_EMAX)
    rounded = context.divide(value.numerator, value.denominator)
    return context.quantize(rounded, context.scaleb(1, rounded.adjusted() - digits + 1))


def decimal_text(value: Decimal) -> str:
    """Its digits and no others: with an exponent where plain notation would pad or sprawl."""
    plain = int(value.as_tuple().exponent) <= 0 and value.adjusted() >= -12
    return format(value, "f" if plain else "e")
