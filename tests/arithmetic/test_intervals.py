import operator
from contextlib import nullcontext
from fractions import Fraction

import numpy as np
import pytest
from flint import ctx

from symta.arithmetic.balls import BallArithmetic
from symta.arithmetic.intervals import INTERVALS, Interval
from symta.errors import InputError, LimitError
from tests.arithmetic.test_activations import flush_to_zero

exact = np.frompyfunc(Fraction, 1, 1)
SCALES = [(-2, 2), (-60, 60), (-1074, -1000), (-540, -500), (900, 1023), (-1074, 1023)]
OPERATIONS = [operator.add, operator.sub, operator.mul, operator.truediv, operator.matmul]


def sample(rng, scale):
    """An interval, thin in places, and one of its corners."""
    ends = np.ldexp(rng.uniform(1, 2, (2, 5, 5)), rng.integers(*scale, (2, 5, 5)))
    ends *= rng.choice([-1, 1], ends.shape)
    lo, hi = np.sort(np.where(rng.random((5, 5)) < rng.choice([0.3, 1]), ends[0], ends), axis=0)
    return Interval.of(lo, hi), exact(np.where(rng.random((5, 5)) < 0.5, lo, hi))


def contains(box, truth):
    return bool(np.all((box.lo.astype(object) <= truth) & (truth <= box.hi.astype(object))))


@pytest.mark.parametrize("mode", [nullcontext, flush_to_zero])
@pytest.mark.parametrize("operation", [*OPERATIONS, lambda a, _: a.sum(1)])
def test_operations_contain_the_exact_result(operation, mode):
    rng = np.random.default_rng(0)
    for left in SCALES:
        for right in SCALES:
            (a, x), (b, y) = sample(rng, left), sample(rng, right)
            with mode():
                box = operation(a, b)
            assert contains(box, operation(x, y))


@pytest.mark.parametrize("operation", OPERATIONS)
def test_operations_on_points_are_narrow(operation):
    a, b = np.random.default_rng(0).uniform(1, 2, (2, 5, 5))
    box = operation(Interval.of(a), b)
    assert np.all(box.hi - box.lo < 1e-12)


def test_a_long_sum_is_charged_for_every_rounding():
    terms = np.tile(np.append(1.0, np.full(999, 2.0**-53))[:, None], 2)
    assert contains(Interval.of(terms).sum(0), 1 + Fraction(999, 2**53))


def test_a_matrix_product_gives_the_range_between_endpoints():
    box = Interval.of([[1, -3]], [[2, -2]]) @ Interval.of([[1], [-1]], [[3], [2]])
    assert (box.lo.item(), box.hi.item()) == pytest.approx((-5, 9))


def test_a_large_sparse_matrix_contains_the_exact_product():
    weights, x = np.random.default_rng(0).normal(size=(2, 300))
    rows = np.arange(300)
    matrix = INTERVALS.matrix(rows, rows[::-1], Interval.of(weights), (300, 300))
    assert contains(matrix @ Interval.of(x), exact(weights) * exact(x[::-1]))


def test_an_undefined_result_is_the_whole_line():
    for box in Interval.of(0.0) * Interval.of(1, np.inf), Interval.of(1.0) / Interval.of(-1, 1):
        assert (box.lo, box.hi) == (-np.inf, np.inf)


@pytest.mark.parametrize(
    "ends", [(1, 0), (np.nan, 1), (0, np.nan), (Fraction(1, 3), 1), (0, 2**53 + 1)]
)
def test_invalid_ends_are_refused(ends):
    with pytest.raises(InputError):
        Interval.of(*ends)


def test_balls_keep_their_own_precision():
    before = ctx.prec
    third = BallArithmetic(300).constant(np.ones(1)) / 3
    assert 0 < float(third[0].rad()) < 1e-89
    assert contains(third.interval(), Fraction(1, 3))
    assert ctx.prec == before
    grid = np.ones((2, 2)) * third[None]
    grid += third
    for box, truth in ((grid.T @ grid)[0], Fraction(8, 9)), ((1 - grid).sum(0), Fraction(2, 3)):
        assert 0 < float(box[1].rad()) < 1e-88 and contains(box.interval(), truth)
    with pytest.raises(TypeError):  # A ball is never rounded to a float in passing.
        np.add(third, 1, out=np.ones(1))
    with pytest.raises(LimitError):
        BallArithmetic(1)
