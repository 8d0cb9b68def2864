"""Arrays of binary64 intervals, widened by rounding bounds that are fixed in advance.

The rounding mode is never switched. With u = 2^-53, a sum of products in which each term is
rounded at most k times is off by at most k u / (1 - k u) times the sum of the terms' sizes,
whatever the order, with or without fused multiply-adds (Higham, Accuracy and Stability of
Numerical Algorithms, section 3.1). We charge 2 (k + 2) u, which also pays for computing that
charge and for applying it. Underflow, gradual or flushed, moves an operand or a result by less
than 2^-1022. An end that overflows or is NaN becomes infinite.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symta.arithmetic.activations import activation_named
from symta.arithmetic.floats import FLOAT64, FloatArithmetic
from symta.arrays import Floats, Indices
from symta.errors import InputError

_TINY = 2.0**-1018  # Sixteen underflows.
_PAD = 2.0**-960  # Added to a factor's size: u times this exceeds what flushing it could lose.
_quietly = np.errstate(over="ignore", invalid="ignore")


@dataclass(frozen=True, eq=False)
class Interval:
    """Every real array between `lo` and `hi`. Plain numbers in an operation count as exact.

    The constructor trusts its arguments; `Interval.of` and `Interval.around` check theirs.
    """

    lo: Floats
    hi: Floats

    __array_ufunc__ = None  # So that `array + interval` comes here.

    @classmethod
    def of(cls, lo: ArrayLike, hi: ArrayLike | None = None) -> "Interval":
        lower = np.asarray(lo, dtype=np.float64)
        upper = lower if hi is None else np.asarray(hi, dtype=np.float64)
        if not np.all(lower <= upper):
            raise InputError("an interval needs two numbers, the lower one first")
        for given, end in (lo, lower), (hi, upper):
            plain = given is None or getattr(given, "dtype", None) == np.float64
            if not plain and np.any(np.asarray(given, dtype=object) != end.astype(object)):
                raise InputError("an interval's ends must be binary64 numbers exactly")
        return cls(*np.broadcast_arrays(lower, upper))

    @classmethod
    def around(cls, centre: ArrayLike, radius: ArrayLike) -> "Interval":
        return cls.of(centre) + cls.of(np.negative(radius), radius)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.lo.shape

    @property
    def T(self) -> "Interval":
        return Interval(self.lo.T, self.hi.T)

    @property
    def magnitude(self) -> Floats:
        return np.maximum(-self.lo, self.hi)

    def __len__(self) -> int:
        return len(self.lo)

    def __getitem__(self, index: Any) -> "Interval":
        return Interval(self.lo[index], self.hi[index])

    def __setitem__(self, index: Any, value: "Interval") -> None:
        self.lo[index], self.hi[index] = value.lo, value.hi

    def reshape(self, *shape: Any) -> "Interval":
        return Interval(self.lo.reshape(*shape), self.hi.reshape(*shape))

    def take(self, index: Indices, **how: Any) -> "Interval":
        return Interval(self.lo.take(index, **how), self.hi.take(index, **how))

    def __neg__(self) -> "Interval":
        return Interval(-self.hi, -self.lo)

    @_quietly
    def __add__(self, other: Any) -> "Interval":
        other = _interval(other)
        return _rounded_once(self.lo + other.lo, self.hi + other.hi, _TINY)

    def __sub__(self, other: Any) -> "Interval":
        return self + -_interval(other)

    def __rsub__(self, other: Any) -> "Interval":
        return -self + other

    @_quietly
    def __mul__(self, other: Any) -> "Interval":
        other = _interval(other)
        a, b, c, d = self.lo * other.lo, self.lo * other.hi, self.hi * other.lo, self.hi * other.hi
        return _rounded_once(
            np.minimum(np.minimum(a, b), np.minimum(c, d)),
            np.maximum(np.maximum(a, b), np.maximum(c, d)),
            _TINY * (1 + self.magnitude + other.magnitude),
        )

    __radd__, __rmul__ = __add__, __mul__

    @_quietly
    def __truediv__(self, other: Any) -> "Interval":
        """A divisor that comes near zero gives the whole line."""
        other = _interval(other)
        apart = (other.lo > _TINY) | (other.hi < -_TINY)
        lo, hi = (1 / np.where(apart, end, np.nan) for end in (other.hi, other.lo))
        return self * _rounded_once(lo, hi, _TINY)

    @_quietly
    def sum(self, axis: int) -> "Interval":
        count = self.shape[axis]
        error = _charge(count) * self.magnitude.sum(axis) + count * _TINY
        return _widened(self.lo.sum(axis), self.hi.sum(axis), error, error)

    def __matmul__(self, other: Any) -> "Interval":
        return IntervalMatrix(self, lambda entries: entries, self.shape[-1]) @ _interval(other)

    def __rmatmul__(self, other: Any) -> "Interval":
        return _interval(other) @ self


class IntervalMatrix:
    """A left factor, split by sign so that its products need only endpoints.

    With a+ = max(a, 0) and a- = min(a, 0), a x = a+ x+ + a- x+ + a+ x- + a- x-, and each of the
    four is extreme at known ends. The bound is the exact range unless both factors straddle zero.
    """

    def __init__(self, entries: Interval, place: Callable[[Floats], Any], terms: int) -> None:
        """`place` arranges entries as a matrix, which has at most `terms` of them in a row."""
        self._terms = terms
        self._size = place(entries.magnitude + _PAD)
        self._lo, self._hi = (
            (place(np.maximum(end, 0)), place(np.minimum(end, 0)))
            for end in (entries.lo, entries.hi)
        )

    @_quietly
    def __matmul__(self, x: Interval) -> Interval:
        (lo_plus, lo_minus), (hi_plus, hi_minus) = self._lo, self._hi
        least, most = np.maximum(x.lo, 0), np.maximum(x.hi, 0)
        lo, hi = lo_plus @ least + lo_minus @ most, hi_plus @ most + hi_minus @ least
        if (x.lo < 0).any():
            least, most = np.minimum(x.lo, 0), np.minimum(x.hi, 0)
            lo = lo + hi_plus @ least + hi_minus @ most
            hi = hi + lo_plus @ most + lo_minus @ least
        # At most two of an entry's four terms are nonzero, hence twice the size.
        error = 2 * _charge(self._terms + 3) * (self._size @ (x.magnitude + _PAD))
        error += (self._terms + 1) * _TINY
        return _widened(lo, hi, error, error)


@dataclass(frozen=True)
class IntervalArithmetic:
    points: FloatArithmetic = FLOAT64

    columns = FloatArithmetic.columns

    def empty(self, rows: int, width: int) -> Interval:
        return Interval(np.empty((rows, width)), np.empty((rows, width)))

    def constant(self, numbers: Floats | Interval) -> Interval:
        return _interval(numbers)

    def matrix(
        self, rows: Indices, columns: Indices, entries: Interval, shape: tuple[int, int]
    ) -> IntervalMatrix:
        terms = int(np.bincount(rows).max(initial=0))
        return IntervalMatrix(entries, lambda e: FLOAT64.matrix(rows, columns, e, shape), terms)

    def concatenate(self, values: Sequence[Interval], axis: int = 0) -> Interval:
        return Interval(
            np.concatenate([value.lo for value in values], axis=axis),
            np.concatenate([value.hi for value in values], axis=axis),
        )

    def activate(self, name: str, z: Interval) -> Interval:
        return Interval(*activation_named(name).enclose(z.lo, z.hi))

    def unit_ends(self, x: Interval) -> tuple[Floats, Floats] | None:
        return (x.lo, x.hi) if x.lo.min(initial=0) >= 0 and x.hi.max(initial=0) <= 1 else None

    @_quietly
    def between(
        self, lo: Floats, hi: Floats, magnitude: Floats, roundings: int, underflows: float
    ) -> Interval:
        error = magnitude * (2 * _charge(roundings))
        error += (underflows + 1) * _TINY
        return _widened(lo, hi, error, error)


INTERVALS = IntervalArithmetic()


def _interval(value: Any) -> Interval:
    return value if isinstance(value, Interval) else Interval.of(value)


def _charge(roundings: int) -> float:
    return (roundings + 2) * 2.0**-52


def _rounded_once(lo: Floats, hi: Floats, underflow: Floats | float) -> Interval:
    """Ends that are each within half an ulp, plus `underflow`, of the exact ones."""
    return _widened(lo, hi, abs(lo) * 2.0**-51 + underflow, abs(hi) * 2.0**-51 + underflow)


def _widened(lo: Floats, hi: Floats, below: Floats, above: Floats) -> Interval:
    """Multiplying by zero turns an infinite end into NaN: an overflow proves no bound."""
    return Interval(np.fmax(lo - below + 0 * lo, -np.inf), np.fmin(hi + above + 0 * hi, np.inf))
