"""Numbers as LaTeX mathematics. A bound is rounded to its safe side, anything else to nearest."""

import re
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from functools import partial
from math import isfinite

from symta.certificates.display.inputs import LONGEST_NAME, Notation
from symta.checker.statement import tolerance
from symta.report.latex import Tex, escape, name

ABSENT = Tex("--")


def _bound(rounding: str, value: float, digits: int = 4) -> Tex:
    """With its trailing zeros, unless nothing was rounded. An infinite bound says nothing."""
    return _typeset(Context(digits, rounding).create_decimal(value)) if isfinite(value) else ABSENT


upper, lower = partial(_bound, ROUND_CEILING), partial(_bound, ROUND_FLOOR)


def about(value: float, digits: int = 4) -> Tex:
    return _typeset(f"{value:.{digits}g}")


def fixed(value: float) -> Tex:
    """With two decimals, so that a column lines up."""
    return _typeset(f"{value:.2f}") if 0.1 <= value < 1e5 else about(value, 2)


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
        return _typeset(Context(3).create_decimal(count))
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


def _typeset(decimal: str | Decimal) -> Tex:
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
