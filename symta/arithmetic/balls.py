"""Arrays of Arb's arbitrary-precision intervals. Each array carries its own precision."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partialmethod
from typing import Any

import numpy as np
from flint import arb, ctx
from numpy.typing import NDArray

from symta.arithmetic.activations import RELU, STEP, Activation, activation_named
from symta.arithmetic.intervals import Interval
from symta.arrays import Floats, Indices
from symta.errors import LimitError
from symta.limits import MAX_BITS

Objects = NDArray[np.object_]


class _ArbLibrary:
    """What an activation's formula needs, at Arb's working precision."""

    exp, log, tanh, atanh, tan, atan = (
        operator.methodcaller(name) for name in ("exp", "log", "tanh", "atanh", "tan", "atan")
    )

    @property
    def pi(self) -> arb:
        return arb.pi()


ARB = _ArbLibrary()


@dataclass(frozen=True, eq=False)
class Balls:
    """An array of `arb`. Plain numbers in an operation count as exact."""

    items: Objects
    bits: int

    __array_ufunc__ = None  # So that NumPy never rounds a ball to a float.

    @property
    def shape(self) -> tuple[int, ...]:
        return self.items.shape

    @property
    def T(self) -> "Balls":
        return Balls(self.items.T, self.bits)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Any) -> "Balls":
        return Balls(np.asarray(self.items[index], dtype=object), self.bits)

    def __setitem__(self, index: Any, value: "Balls") -> None:
        self.items[index] = value.items

    def reshape(self, *shape: Any) -> "Balls":
        return Balls(self.items.reshape(*shape), self.bits)

    def apply(self, function: Callable[..., Any], *others: Any) -> "Balls":
        """Call a function of object arrays at this precision."""
        arrays = (o.items if isinstance(o, Balls) else _exact(o) for o in others)
        with ctx.workprec(self.bits):
            return Balls(np.asarray(function(self.items, *arrays), dtype=object), self.bits)

    __add__ = __radd__ = partialmethod(apply, operator.add)
    __mul__ = __rmul__ = partialmethod(apply, operator.mul)
    __neg__ = partialmethod(apply, operator.neg)
    __sub__ = partialmethod(apply, operator.sub)
    __rsub__ = partialmethod(apply, lambda mine, other: other - mine)
    __truediv__ = partialmethod(apply, operator.truediv)
    __matmul__ = partialmethod(apply, operator.matmul)

    def sum(self, axis: int) -> "Balls":
        return self.apply(lambda items: items.sum(axis, initial=arb(0)))

    def ends(self) -> tuple["Balls", "Balls"]:
        """Exact numbers below and above each ball."""
        lower, upper = (np.frompyfunc(end, 1, 1) for end in (arb.lower, arb.upper))
        return self.apply(lower), self.apply(upper)

    def interval(self) -> Interval:
        """A binary64 enclosure. Arb's conversion is within an ulp, and the sum widens by more."""
        lo, hi = (end.items.astype(np.float64) for end in self.ends())
        return Interval(lo, hi) + 0.0


@dataclass(frozen=True, eq=False)
class _SparseBalls:
    rows: Indices
    columns: Indices
    entries: Balls
    height: int

    def __matmul__(self, x: Balls) -> Balls:
        def gathered(terms: Objects) -> Objects:
            sums = np.full((self.height, x.shape[1]), arb(0), dtype=object)
            np.add.at(sums, self.rows, terms)
            return sums

        return (self.entries[:, None] * x[self.columns]).apply(gathered)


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
        return Balls(np.empty((rows, width), dtype=object), self.bits)

    def constant(self, numbers: Floats) -> Balls:
        return Balls(_exact(numbers), self.bits)

    def matrix(
        self, rows: Indices, columns: Indices, entries: Balls, shape: tuple[int, int]
    ) -> _SparseBalls:
        return _SparseBalls(rows, columns, entries, shape[0])

    def concatenate(self, values: Sequence[Balls], axis: int = 0) -> Balls:
        return Balls(np.concatenate([value.items for value in values], axis=axis), self.bits)

    def activate(self, name: str, z: Balls) -> Balls:
        activation = activation_named(name)
        return z.apply(np.frompyfunc(lambda ball: _image(activation, ball), 1, 1))

    def unit_ends(self, x: Balls) -> tuple[Balls, Balls] | None:
        """Balls account for their own underflow, so ends above 1 would do no harm."""
        lo, hi = x.ends()
        return (lo, hi) if all(end >= 0 for end in lo.items.ravel().tolist()) else None

    def between(
        self, lo: Balls, hi: Balls, magnitude: Balls, roundings: int, underflows: float
    ) -> Balls:
        """The two balls hold their own rounding errors already."""
        return lo.apply(np.frompyfunc(arb.union, 2, 1), hi)


def _exact(numbers: Any) -> Objects:
    return np.asarray(np.frompyfunc(arb, 1, 1)(np.asarray(numbers, np.float64)), dtype=object)


def _image(activation: Activation, z: arb) -> arb:
    """Wide balls degrade in Arb's functions, so use monotonicity and evaluate the ends."""
    if activation is RELU:
        return activation.formula(z.lower(), ARB).union(activation.formula(z.upper(), ARB))
    whole = arb(activation.range[0]).union(arb(activation.range[1]))
    if activation is STEP:
        return arb(1) if z >= 0 else arb(0) if z < 0 else whole
    image = activation.formula(z.lower(), ARB).union(activation.formula(z.upper(), ARB))
    return image if image.rad() < 1 else whole
