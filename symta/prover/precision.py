"""The arithmetics that a claim may name (proofs/soundness.md, section 3)."""

from dataclasses import dataclass

import numpy as np

from symta.arrays import Floats


@dataclass(frozen=True)
class Precision:
    bits: int  # Of a stored weight.
    least_exponent: int  # Weights are multiples of 2 to this power.
    rounding: float = 0.0  # u
    accumulation: float = 0.0  # u_a
    storage: float = 0.0  # u_s
    activation_error: float = 0.0  # delta
    underflow: float = 0.0  # eta
    largest: float = np.inf

    def nearest(self, values: Floats) -> Floats:
        step = self._spacing(values)
        return np.rint(values / step) * step

    def above(self, value: float) -> float:
        step = self._spacing(np.array(value))
        return float(np.ceil(value / step) * step)

    def _spacing(self, values: Floats) -> Floats:
        return np.ldexp(1.0, np.maximum(np.frexp(values)[1] - self.bits, self.least_exponent))


PRECISIONS = {
    "real": Precision(53, -1022),
    "float64": Precision(53, -1022, 2.0**-53, 2.0**-53, 0.0, 2.0**-50, 2.0**-1022, 2.0**1023),
    "float32": Precision(24, -126, 2.0**-24, 2.0**-24, 0.0, 2.0**-21, 2.0**-126, 2.0**127),
    "float16": Precision(11, -24, 2.0**-11, 2.0**-24, 2.0**-11, 2.0**-20, 2.0**-25, 65504.0),
    "bfloat16": Precision(8, -126, 2.0**-8, 2.0**-24, 2.0**-8, 2.0**-20, 2.0**-126, 2.0**127),
}
