"""Interval operations give the whole range, and charge what their comments derive."""

import operator

import numpy as np
import pytest

from symta.arithmetic.intervals import INTERVALS, Interval
from symta.errors import InputError

U = 2.0**-53


def ends(box):
    return box.lo.item(), box.hi.item()


@pytest.mark.parametrize("left", [(1, 2), (-2, -1), (-1, 3)])
@pytest.mark.parametrize("right", [(5, 7), (-7, -5)])
def test_each_operation_gives_the_range_over_the_corners(left, right):
    a, b = (Interval.of([[low]], [[high]]) for low, high in (left, right))
    for name in ("add", "sub", "mul", "truediv"):
        values = [getattr(operator, name)(x, y) for x in left for y in right]
        assert ends(getattr(operator, name)(a, b)) == pytest.approx((min(values), max(values)))
    assert ends(a @ b) == pytest.approx(ends(a * b)) == ends(b @ a)
    assert ends(np.array([[2.0]]) @ a) == pytest.approx(ends(2 * a))
    assert ends(1 - a) == pytest.approx((1 - left[1], 1 - left[0]))


def test_shapes_keep_both_ends():
    box = Interval.of([[1.0, 2.0]], [[3.0, 4.0]])
    joined = INTERVALS.concatenate([box, box])
    joined[1] = Interval.around([5.0, 6.0], 1.0)
    assert len(joined) == 2 and joined.T.reshape(4).lo == pytest.approx([1, 4, 2, 5])
    assert joined.T.reshape(4)[1:].hi == pytest.approx([6, 4, 7])
    assert ends(box.sum(1)) == pytest.approx((3, 7))
    assert ends(INTERVALS.activate("softsign", box[0, 0])) == pytest.approx((0.75, 0.875))
    for low, high in ([0.0, 2.0], [1.0, 1.0]), ([0, 0], [1, 2**53 + 1]):
        with pytest.raises(InputError):
            Interval.of(low, high)


def test_only_intervals_within_0_and_1_have_unit_ends():
    assert INTERVALS.unit_ends(Interval.of(0.0, 1.0)) == (0, 1)
    assert INTERVALS.unit_ends(Interval.of([0.0, -0.1], [0.5, 0.5])) is None
    assert INTERVALS.unit_ends(Interval.of([0.5, 0.5], [0.5, 1.1])) is None


def test_the_charges_are_those_derived():
    """In units of u times the sum of the terms' sizes."""
    one, ones = Interval.of(np.ones(1)), Interval.of(np.ones(64))
    sparse = INTERVALS.matrix(
        np.append(np.zeros(64, int), 1), np.arange(65) % 64, Interval.of(np.ones(65)), (2, 64)
    )
    for box, size, charge in [
        (one + 0, 1, 4),
        (ones.sum(0), 64, 2 * (64 + 2)),
        (ones.reshape(1, 64) @ ones, 64, 4 * (64 + 5)),
        ((sparse @ ones)[0], 64, 4 * (64 + 5)),
        (INTERVALS.between(one.lo, one.hi, one.hi, 10, 0), 1, 4 * (10 + 2)),
    ]:
        assert ends(box) == (size * (1 - charge * U), size * (1 + charge * U))


def test_the_charges_for_underflow_are_those_derived():
    zero, zeros = Interval.of(np.zeros(1)), Interval.of(np.zeros(64))
    for box, underflows in [
        (zero + 0, 1),
        (zero * 3, 4),
        (zeros.sum(0), 64),
        (zeros.reshape(1, 64) @ zeros, 65),
        (INTERVALS.between(zero.lo, zero.hi, zero.hi, 10, 7), 8),
    ]:
        assert ends(box) == (-underflows * 2.0**-1018, underflows * 2.0**-1018)
