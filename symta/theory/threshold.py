"""Threshold units and layered threshold networks (eq. 19), in exact arithmetic."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm
from typing import Any

from symta.errors import InputError
from symta.text import counted
from symta.theory.exact import exact

Bits = tuple[int, ...]
MAX_PARTIAL_SUMS = 2**18  # Of half of a unit's inputs. Past it, the margin is bounded below.


def listed(values: Any, meaning: str) -> list[Any]:
    """The items of a sequence, an array or a tensor."""
    values = values.tolist() if hasattr(values, "tolist") else values
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{meaning} must be a sequence, not {values!r}")
    return list(values)


@dataclass(frozen=True, init=False)
class ThresholdUnit:
    """Fires, giving 1, where bias + sum of weights[j] * x[j] is zero or more."""

    weights: tuple[Fraction, ...]
    bias: Fraction

    def __init__(self, weights: Iterable[Any], bias: Any) -> None:
        exact_weights = tuple(exact(w, "a weight") for w in listed(weights, "a unit's weights"))
        object.__setattr__(self, "weights", exact_weights)
        object.__setattr__(self, "bias", exact(bias, "a bias"))

    def argument(self, bits: Sequence[int]) -> Fraction:
        return self.bias + sum(w for w, bit in zip(self.weights, bits, strict=True) if bit)

    def __call__(self, bits: Sequence[int]) -> int:
        return int(self.argument(bits) >= 0)

    def margin(self, codes: Iterable[Bits] | None = None) -> Fraction:
        """The xi of eq. 20, over the given inputs or all: the least nonzero size of the argument.

        Over all inputs this is a subset sum. Where there are too many sums to list, the result is
        the spacing of the grid that they lie on: a lower bound, which serves as well in a proof.
        A unit whose argument is always zero has any margin, and gets 1.
        """
        if codes is not None:
            return min(filter(None, (abs(self.argument(x)) for x in codes)), default=Fraction(1))
        return self._least_argument

    @cached_property
    def _least_argument(self) -> Fraction:
        scale = lcm(self.bias.denominator, *(w.denominator for w in self.weights))
        bias, weights = int(self.bias * scale), [int(w * scale) for w in self.weights]
        half = len(weights) // 2
        left, right = _subset_sums(weights[:half]), _subset_sums(weights[half:])
        if left is None or right is None:
            grid = gcd(*weights)
            return Fraction(min(bias % grid or grid, -bias % grid or grid), scale)
        nearest = (
            abs(bias + x + y)
            for x in left
            for place in [bisect_left(right, -bias - x)]
            for y in right[max(place - 1, 0) : place + 2]
        )
        return Fraction(min(filter(None, nearest), default=scale), scale)


def _subset_sums(weights: Sequence[int]) -> list[int] | None:
    sums, work = {0}, 0
    for weight in weights:
        sums |= {total + weight for total in sums}
        work += len(sums)
        if work > 2 * MAX_PARTIAL_SUMS:
            return None
    return sorted(sums)


@dataclass(frozen=True, init=False)
class ThresholdNetwork:
    """Layers of threshold units. Each unit reads the whole of the layer before."""

    layers: tuple[tuple[ThresholdUnit, ...], ...]

    def __init__(self, layers: Iterable[Iterable[ThresholdUnit]]) -> None:
        built = tuple(tuple(listed(layer, "a layer")) for layer in listed(layers, "the layers"))
        if not built or not all(built):
            raise InputError("a network needs a layer, and each layer a unit")
        if not all(isinstance(unit, ThresholdUnit) for layer in built for unit in layer):
            raise InputError("a layer must hold ThresholdUnits; for arrays, use from_arrays")
        object.__setattr__(self, "layers", built)
        for depth, layer in enumerate(built):
            width = len(built[depth - 1]) if depth else self.inputs
            for place, unit in enumerate(layer):
                if len(unit.weights) != width:
                    fault = f"{counted(len(unit.weights), 'weight')} for {counted(width, 'input')}"
                    raise InputError(f"unit {place} of layer {depth} has {fault}")

    @classmethod
    def from_arrays(cls, layers: Iterable[tuple[Any, Any]]) -> "ThresholdNetwork":
        """From a (weights, biases) pair for each layer, with one row of weights a unit."""
        units = []
        for weights, biases in layers:
            rows, offsets = listed(weights, "a layer's weights"), listed(biases, "a layer's biases")
            if len(rows) != len(offsets):
                wanted = f"{counted(len(rows), 'row')} of weights, so it needs as many biases"
                raise InputError(f"a layer has {wanted}, not {len(offsets)}")
            units.append(list(map(ThresholdUnit, rows, offsets)))
        return cls(units)

    @property
    def inputs(self) -> int:
        return len(self.layers[0][0].weights)

    def __call__(self, bits: Sequence[int]) -> Bits:
        values = self.code(bits)
        for layer in self.layers:
            values = tuple(unit(values) for unit in layer)
        return values

    def code(self, bits: Any) -> Bits:
        """One input, validated."""
        values = listed(bits, "an input")
        if len(values) != self.inputs or any(value not in (0, 1) for value in values):
            raise InputError(f"an input must be {self.inputs} zeros and ones, not {values}")
        return tuple(map(int, values))
