"""Numbers as LaTeX mathematics. A bound is rounded to its safe side, anything else to nearest."""

import re
from collections.abc import Callable
from decimal import Context, Decimal
from math import isfinite

from symta.certificates.display.inputs import LONGEST_NAME, Notation
from symta.checker.statement import rounded_down, rounded_up, tolerance
from symta.report.latex import Tex, escape, name

ABSENT = Tex("--")


def upper(value: float, digits: int = 4) -> Tex:
    return _padded(rounded_up, value, digits)


def lower(value: float, digits: int = 4) -> Tex:
    return _padded(rounded_down, value, digits)


def about(value: float, digits: int = 4) -> Tex:
    return _typeset(f"{value:.{digits}g}")


def fixed(value: float, places: int = 2) -> Tex:
    """With that many decimals, so that a column lines up."""
    return _typeset(f"{value:.{places}f}") if 0.1 <= value < 1e5 else about(value, 2)


def exact(value: float) -> Tex:
    """The shortest decimal that reads back as the same binary64 number."""
    return _typeset(repr(float(value)).removesuffix(".0"))


def size(value: float) -> Tex:
    """A gain or a weight: as it reads if that is short, and otherwise rounded up."""
    return exact(value) if float(f"{value:.6g}") == value else upper(value)


def eps_bound(eps: float) -> Tex:
    return _typeset(tolerance(eps))


def whole(count: int) -> Tex:
    """A count, to three digits once it passes a thousand million."""
    if count >= 10**9:
        return _typeset(f"{Context(prec=3).create_decimal(count):e}")
    return Tex(rf"\ensuremath{{{f'{count:,}'.replace(',', '{,}')}}}")


def sentence(text: str) -> Tex:
    """One of symta's own sentences, with its numbers set as mathematics."""
    parts = re.split(r"((?<![\w.])(?:1/2|2\^-\d+|\d+(?:\.\d+)?(?:e[-+]?\d+)?)\b)", text)
    for k, part in enumerate(parts):
        if k % 2 == 0:
            parts[k] = escape(part).replace(r"\textquotesingle{}", "'")
        elif part == "1/2" or "^" in part:
            parts[k] = "$" + re.sub(r"\^(.*)", r"^{\1}", part) + "$"
        else:
            parts[k] = _typeset(part)
    return Tex("".join(parts))


TEX = Notation(
    lambda text: name(text, LONGEST_NAME),
    lambda times: f"$^{{{whole(times)}}}$",
    "$t_{{{}}}$".format,
    "~=~",
    r"$\cdots$",
    r"\penalty100{}",
)


def _padded(rounded: Callable[[float, int], str], value: float, digits: int) -> Tex:
    """A bound with its trailing zeros, unless nothing was rounded. An infinite one says nothing."""
    if not isfinite(value):
        return ABSENT
    bound = rounded(value, digits)
    return _typeset(bound if Decimal(bound) == value else f"{Decimal(bound):.{digits - 1}e}")


def _typeset(decimal: str) -> Tex:
    number = Decimal(decimal)
    if number.is_nan():
        return ABSENT
    if number.is_infinite():
        body = r"-\infty" if number < 0 else r"\infty"
    elif not number:
        body = "0"
    elif -4 < number.adjusted() < 6:
        body = f"{number:f}"
    else:
        mantissa, _, exponent = f"{number:e}".partition("e")
        factor = {"1": "", "-1": "-"}.get(mantissa, rf"{mantissa}{{\times}}")
        body = f"{factor}10^{{{int(exponent)}}}"
    return Tex(rf"\ensuremath{{{body}}}")
