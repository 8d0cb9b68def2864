"""Rounding weights to the numbers that a type can store."""

from dataclasses import dataclass

import numpy as np

from symta.arrays import Floats
from symta.checker.arithmetics import ROUNDING


@dataclass(frozen=True)
class Precision:
    bits: int  # Of a stored weight.
    least_exponent: int  # Weights are multiples of 2 to this power.

    def nearest(self, values: Floats) -> Floats:
        step = self._spacing(values)
        return np.rint(values / step) * step

    def above(self, value: float) -> float:
        step = self._spacing(np.array(value))
        return float(np.ceil(value / step) * step)

    def _spacing(self, values: Floats) -> Floats:
        return np.ldexp(1.0, np.maximum(np.frexp(values)[1] - self.bits, self.least_exponent))


PRECISIONS = {name: Precision(each.bits, each.least_exponent) for name, each in ROUNDING.items()}
