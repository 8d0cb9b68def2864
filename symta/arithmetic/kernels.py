"""The activations in binary64 with proved error, from correctly rounded operations alone.

Each kernel is within a relative 32 u (u = 2^-53) of its function for |z| up to its cut-off, where
the function is below 2^-1000 on the left. Underflow, gradual or flushed, changes a quantity by
less than 2^-1022, and happens only where that quantity is then added to one of 1/2 or more.
"""

from collections.abc import Callable

import numpy as np

from symta.arrays import Floats

EXPONENTIAL_CUT, ALGEBRAIC_CUT = 700.0, 2.0**1000

_SLACK, _FLOOR = 2.0**-47, 2.0**-1000  # The slack is 64 u.
_BLOCK = 8192  # Temporaries of this size stay in the cache.
_LN2_HEAD = float.fromhex("0x1.62e42feep-1")  # 32 bits, so its multiples below 2^11 are exact.
_LN2_TAIL = float.fromhex("0x1.a39ef35793c76p-33")  # The sum is within 2^-85 of ln 2.
_HALVINGS = np.ldexp(1.0, np.arange(1010, -1011, -1))  # Entry k + 1010 is 2^-k.


def logistic(z: Floats) -> Floats:
    """Write z = k ln 2 + r, and e^r ~ P / Q, the [5/5] Padé approximant.

    The head's product and difference are exact or round a number below 0.35, so r is off by less
    than u, and |r| < 0.3466. Padé's remainder is |Q e^r - P| <= e^|r| |r|^11 5! 5! / (10! 11!),
    which is below 14 u of P > 0.83. The even part is off by 2 u and the odd part by u, so P and Q
    are each within a relative 5 u. The result P / (P + 2^-k Q) passes on at most the relative
    error of Q / P, 25 u, and adds two roundings.
    """
    k = np.rint(z * 1.4426950408889634)
    r = z - k * _LN2_HEAD
    r -= k * _LN2_TAIL
    square = r * r
    even = _horner(square, (1 / 1008, 1 / 9, 1.0))
    odd = _horner(square, (1 / 30240, 1 / 72, 0.5))
    odd *= r
    p = even + odd
    even -= odd
    k += 1010
    even *= _HALVINGS.take(k.astype(np.intp))
    even += p
    p /= even
    return p


def arctan(z: Floats) -> Floats:
    """Reduce to t = min(|z|, 1 / |z|), halve the angle twice, and sum Gregory's series.

    The reciprocal costs u and each halving 4 u, and no step amplifies a relative error. Then
    t < 0.2, where 11 terms leave less than u and are summed within 4 u. The factor 4 / pi costs
    3 u. Each reflection subtracts from a number at least twice as large, and costs u: 19 u in all.
    """
    size = np.abs(z)
    t = np.minimum(size, 1 / np.maximum(size, 1.0))
    for _ in range(2):
        t /= 1 + np.sqrt(1 + t * t)
    turn = t * _horner(t * t, tuple((-1) ** j / (2 * j + 1) for j in range(10, -1, -1)))
    turn *= 4 / np.pi
    return _reflected(z, np.where(size > 1, turn, 0.5 - turn))


def softsign(z: Floats) -> Floats:
    """Three roundings, with no cancellation."""
    return _reflected(z, 0.5 / (1 + np.abs(z)))


def hard_sigmoid(z: Floats) -> Floats:
    """Two roundings. The sum is zero or at least 2^-51 in size."""
    return np.clip((z + 3) / 6, 0.0, 1.0)


def enclosure(
    kernel: Callable[[Floats], Floats], cut: float, lo: Floats, hi: Floats
) -> tuple[Floats, Floats]:
    """Bound a nondecreasing function into [0, 1] over each [lo, hi]. A NaN end is unbounded.

    The slack covers the kernel's error and the two roundings here. Beyond the cut-off,
    monotonicity gives one bound; the other becomes 0 through the floor, or 1 through the slack.
    """
    lo, hi = np.broadcast_arrays(np.asarray(lo, np.float64), np.asarray(hi, np.float64))
    ends = np.empty((2, *lo.shape))
    lower, upper = ends[0, ...], ends[1, ...]
    np.minimum(np.fmax(lo, -cut, out=lower), cut, out=lower)
    np.maximum(np.fmin(hi, cut, out=upper), -cut, out=upper)
    flat = ends.reshape(-1)
    for start in range(0, len(flat), _BLOCK):
        flat[start : start + _BLOCK] = kernel(flat[start : start + _BLOCK])
    lower *= 1 - _SLACK
    lower -= _FLOOR
    upper *= 1 + _SLACK
    np.clip(ends, 0.0, 1.0, out=ends)
    return lower, upper


def _horner(x: Floats, coefficients: tuple[float, ...]) -> Floats:
    total = x * coefficients[0]
    for coefficient in coefficients[1:-1]:
        total += coefficient
        total *= x
    total += coefficients[-1]
    return total


def _reflected(z: Floats, tail: Floats) -> Floats:
    """The value at z of a function symmetric about (0, 1/2), from its value at -|z|."""
    return np.where(z < 0, tail, 1 - tail)
