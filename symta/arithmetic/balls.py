"""Arrays of Arb's arbitrary-precision intervals. Each array carries its own precision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np
from flint import arb, ctx

from symta.arithmetic.activations import RELU, STEP, Activation, activation_named
from symta.arithmetic.intervals import Interval
from symta.arrays import Floats, Indices
from symta.errors import LimitError
from symta.limits import MAX_BITS


def _each(function: Callable[..., arb], inputs: int = 1) -> Callable[..., Any]:
    return np.frompyfunc(function, inputs, 1)


class _ArbLibrary:
    """What an activation's formula needs, at Arb's working precision."""

    exp, log = methodcaller("exp"), methodcaller("log")
    tanh, atanh, tan, atan = map(methodcaller, ("tanh", "atanh", "tan", "atan"))
    pi = property(lambda _: arb.pi())


ARB = _ArbLibrary()


class Balls(np.ndarray):
    """An array of `arb`, on which NumPy works at `bits`. Plain numbers count as exact."""

    bits: int

    def __array_finalize__(self, source: Any) -> None:
        self.bits = getattr(source, "bits", 0)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if "out" in options:
            options["out"] = tuple(map(np.asarray, options["out"]))
        with ctx.workprec(self.bits):
            return _balls(getattr(ufunc, method)(*map(np.asarray, inputs), **options), self.bits)

    def ends(self) -> tuple["Balls", "Balls"]:
        """Exact numbers below and above each ball."""
        return _each(arb.lower)(self), _each(arb.upper)(self)

    def interval(self) -> Interval:
        """A binary64 enclosure. Arb's conversion is within an ulp, and the sum widens by more."""
        return Interval(*(np.asarray(end, np.float64) for end in self.ends())) + 0.0


@dataclass(frozen=True, eq=False)
class _SparseBalls:
    rows: Indices
    columns: Indices
    entries: Balls
    height: int

    def __matmul__(self, x: Balls) -> Balls:
        sums = _balls(np.full((self.height, x.shape[1]), arb(0)), x.bits)
        np.add.at(sums, self.rows, self.entries[:, None] * x[self.columns])
        return sums


@dataclass(frozen=True)
class BallArithmetic:
    """Containment holds at every precision; a low one costs only width."""

    bits: int

    def __post_init__(self) -> None:
        if not isinstance(self.bits, int) or not 2 <= self.bits <= MAX_BITS:
            raise LimitError(f"the precision must be from 2 to {MAX_BITS} bits, not {self.bits}")

    @property
    def points(self) -> "BallArithmetic":
        return self

    def empty(self, rows: int, width: int) -> Balls:
        return _balls(np.empty((rows, width), dtype=object), self.bits)

    def constant(self, numbers: Floats) -> Balls:
        return _balls(_each(arb)(np.asarray(numbers, np.float64)), self.bits)

    def matrix(self, rows: Indices, columns: Indices, entries: Balls, shape: Sequence[int]) -> Any:
        return _SparseBalls(rows, columns, entries, shape[0])

    def concatenate(self, values: Sequence[Balls], axis: int = 0) -> Balls:
        return _balls(np.concatenate(values, axis=axis), self.bits)

    def activate(self, name: str, z: Balls) -> Balls:
        return _each(partial(_image, activation_named(name)))(z)

    def unit_ends(self, x: Balls) -> tuple[Balls, Balls] | None:
        """Balls account for their own underflow, so ends above 1 would do no harm."""
        lo, hi = x.ends()
        return (lo, hi) if all(end >= 0 for end in lo.flat) else None

    def between(self, lo: Balls, hi: Balls, *_: Any) -> Balls:
        """The two balls hold their own rounding errors already."""
        return _each(arb.union, 2)(lo, hi)


def _balls(items: Any, bits: int) -> Balls:
    balls = np.asarray(items, dtype=object).view(Balls)
    balls.bits = bits
    return balls


def _image(activation: Activation, z: arb) -> arb:
    """Wide balls degrade in Arb's functions, so use monotonicity and evaluate the ends."""
    whole = arb(activation.range[0]).union(arb(activation.range[1]))
    if activation is STEP:
        return arb(1) if z >= 0 else arb(0) if z < 0 else whole
    image = activation.formula(z.lower(), ARB).union(activation.formula(z.upper(), ARB))
    return image if activation is RELU or image.rad() < 1 else whole
