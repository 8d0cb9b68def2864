"""The arithmetics that a claim may name (proofs/soundness.md, section 3)."""

from typing import Literal, NamedTuple

Arithmetic = Literal["real", "float64", "float32", "float16", "bfloat16"]


class Rounding(NamedTuple):
    """Each error is 0 or a power of two, which binary64 holds exactly."""

    covers: tuple[Arithmetic, ...]  # Where else a claim in this arithmetic holds, finest first.
    bits: int  # Of a stored number.
    least_exponent: int  # Stored weights are multiples of 2 to this power.
    u: float = 0.0  # The relative error of a product or a stored result.
    u_a: float = 0.0  # The relative error of an addition.
    u_s: float = 0.0  # The relative error of storing an activation.
    delta: float = 0.0  # The absolute error of the activation function.
    eta: float = 0.0  # The absolute error of an underflow.
    largest: float = float("inf")


_WIDE: tuple[Arithmetic, ...] = ("real", "float64", "float32")

ROUNDING: dict[str, Rounding] = {
    "real": Rounding((), 53, -1022),
    "float64": Rounding(_WIDE[:1], 53, -1022, 2**-53, 2**-53, 0, 2**-50, 2**-1022, 2.0**1023),
    "float32": Rounding(_WIDE[:2], 24, -126, 2**-24, 2**-24, 0, 2**-21, 2**-126, 2.0**127),
    "float16": Rounding(_WIDE, 11, -24, 2**-11, 2**-24, 2**-11, 2**-20, 2**-25, 65504.0),
    "bfloat16": Rounding(_WIDE, 8, -126, 2**-8, 2**-24, 2**-8, 2**-20, 2**-126, 2.0**127),
}


def covered_by(arithmetic: str) -> tuple[str, ...]:
    """The arithmetics in which a claim holds, given the one that it names."""
    return (*ROUNDING[arithmetic].covers, arithmetic)
