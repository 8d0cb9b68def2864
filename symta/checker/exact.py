"""The checker's arithmetic: integers that count units of 2^-bits, and Arb for the activation.

Only lower bounds are computed, so everything rounds down. An upper bound on z is a lower bound on
-z: a *signed* array has a first axis of length two, for z and for -z.
"""

from fractions import Fraction
from math import ceil, floor
from typing import Any

import numpy as np
from flint import arb, ctx
from numpy.typing import NDArray

Array = NDArray[Any]

LONG = 128  # The bits after the point, wherever no other number is named.
ONE = 1 << LONG
FINE = 1200  # Enough bits to tell the least binary64 number from its neighbours.


def fixed(values: Any, bits: int = LONG, dtype: Any = object) -> Array:
    """floor(value * 2^bits) for binary64 values, from their sign, exponent and mantissa."""
    word = np.asarray(values, dtype=np.float64).ravel().view(np.int64)
    exponent = (word >> 52) & 2047
    mantissa = (word & (2**52 - 1)) + (np.minimum(exponent, 1) << 52)
    mantissa = np.where(word < 0, -mantissa, mantissa).astype(dtype)
    shift = np.maximum(exponent, 1) - 1075 + bits
    scaled = mantissa << np.maximum(shift, 0).astype(dtype) >> np.maximum(-shift, 0).astype(dtype)
    return scaled.reshape(np.shape(values))


def above(values: Any, bits: int = LONG, dtype: Any = object) -> Array:
    """ceil(value * 2^bits)."""
    return -fixed(np.negative(values), bits, dtype)


def signed(values: Array, bits: int = LONG, dtype: Any = object) -> Array:
    return fixed(np.stack([values, -values]), bits, dtype)


def times(values: Array, low: Fraction | int, high: Fraction | int) -> Array:
    """A lower bound on each value times any number from `low` to `high`."""
    return np.minimum(values * floor(low * ONE), values * ceil(high * ONE)) >> LONG


def gathered(how: np.ufunc, start: Any, shape: Any, where: Any, values: Array) -> Array:
    """For each place, `start` combined with the values that `where` sends there."""
    result = np.full(shape, start, dtype=values.dtype)
    how.at(result, where, values)
    return result


def enclose(name: str, top: int, bottom: int, bits: int) -> tuple[int, int]:
    """Integers below and above g(top / bottom) * 2^bits, for bottom > 0."""
    if name == "softsign":
        value, scale = bottom + abs(top) + top, 2 * (bottom + abs(top))
    elif name == "hard-sigmoid":
        value, scale = min(max(top + 3 * bottom, 0), 6 * bottom), 6 * bottom
    else:
        return _by_arb(name, top, bottom, bits)
    return (value << bits) // scale, -((-value << bits) // scale)


def _by_arb(name: str, top: int, bottom: int, bits: int) -> tuple[int, int]:
    with ctx.workprec(bits + 16):  # The ball encloses at any precision; this sets its width.
        z = arb(top) / bottom
        if name == "arctan":
            odd = 2 * z.atan() / arb.pi()
        else:
            odd = (z / 2 if name == "logistic" else z).tanh()
        ball, least = (odd, -1 << bits) if name == "signed-tanh" else ((1 + odd) / 2, 0)
        low, high = floor_of(ball.lower(), bits), -floor_of((-ball).lower(), bits)
    return max(low, least), min(high, 1 << bits)


def floor_of(point: arb, bits: int) -> int:
    mantissa, exponent = map(int, point.man_exp())
    return mantissa << max(exponent + bits, 0) >> max(-exponent - bits, 0)


def activations(name: str, inputs: Array) -> tuple[Array, Array]:
    """Lower and upper bounds on g at binary64 inputs, each distinct one evaluated once."""
    points, where = np.unique(inputs, return_inverse=True)
    ends = [enclose(name, p, q, LONG) for p, q in map(float.as_integer_ratio, points.tolist())]
    low, high = np.array(ends, dtype=object).reshape(-1, 2).T
    return low[where].reshape(inputs.shape), high[where].reshape(inputs.shape)
