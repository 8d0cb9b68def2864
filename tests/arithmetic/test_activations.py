import os
import warnings
from contextlib import contextmanager

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb, ctx

from symta.arithmetic.activations import ACTIVATIONS, STEP, activation_named
from symta.arithmetic.balls import ARB
from symta.errors import InputError
from tests.arithmetic.oracle import activate

POINTS = int(os.environ.get("SYMTA_POINTS", 6000))  # A million makes the long campaign.
EDGES = [0, 5e-324, 1e-310, 2.0**-1022, 2.0**-33, 3893924827815215 / 2**50, 1, 3, 37, 350, 700]
EDGES += [709.8, 745.2, 1e150, 2.0**1000, 1.7e308]


def points():
    rng = np.random.default_rng(0)
    part = POINTS // 4
    seams = (rng.integers(0, 1010, part // 3) + 0.5) * np.log(2)  # Where the reduction turns over.
    hard = np.concatenate([EDGES, seams])
    sizes = np.concatenate(
        [
            hard,
            np.nextafter(hard, 0),
            np.nextafter(hard, np.inf),
            rng.uniform(0, 4, part),
            rng.uniform(0, 750, part),
            np.ldexp(rng.uniform(1, 2, part), rng.integers(-1074, 1023, part)),
        ]
    )
    return np.concatenate([sizes * rng.choice([-1, 1], len(sizes)), EDGES, np.negative(EDGES)])


def assert_contains(name, z, lo, hi):
    least, most = ACTIVATIONS[name].range
    with ctx.workprec(1200 if name == "softsign" else 128):
        for point, below, above in zip(z.tolist(), lo.tolist(), hi.tolist(), strict=True):
            # Arb's exp gives up on huge arguments. No float parts those values from this one.
            truth = activate(
                name, arb(max(point, -2000) if name in ("logistic", "tanh") else point)
            )
            assert below == least or below <= truth, point
            assert above == most or truth <= above, point


@contextmanager
def flush_to_zero():
    torch = pytest.importorskip("torch")
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_enclosure_contains_the_true_value(name):
    z = points()
    assert_contains(name, z, *ACTIVATIONS[name].enclose(z, z))


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_enclosure_survives_flush_to_zero(name):
    z = points()
    with flush_to_zero():
        lo, hi = ACTIVATIONS[name].enclose(z, z)
    assert_contains(name, z, lo, hi)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_enclosure_is_narrow_even_in_the_lower_tail(name):
    z = points()
    lo, hi = ACTIVATIONS[name].enclose(z, z)
    scale = 2 if name == "signed-tanh" else hi
    assert np.all(hi - lo <= 2.0**-45 * scale + 2.0**-998)


@pytest.mark.parametrize("activation", [*ACTIVATIONS.values(), STEP], ids=lambda a: a.name)
def test_unbounded_and_unknown_ends_give_the_whole_range(activation):
    lo, hi = activation.enclose(np.array([-np.inf, np.nan]), np.array([np.inf, np.nan]))
    assert (lo.tolist(), hi.tolist()) == ([activation.range[0]] * 2, [activation.range[1]] * 2)


@pytest.mark.parametrize("name", ACTIVATIONS)
@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 2.0**-45), (np.float32, 2.0**-21)])
def test_value_is_accurate_and_quiet(name, dtype, error):
    z = np.append(np.clip(points(), -3e38, 3e38), [np.inf, -np.inf]).astype(dtype)
    with warnings.catch_warnings(action="error"):
        value = ACTIVATIONS[name].value(z)
    lo, hi = ACTIVATIONS[name].enclose(z, z)
    assert value.dtype == dtype
    assert np.all((hi - error <= value) & (value <= lo + error))


@pytest.mark.parametrize("activation", ACTIVATIONS.values(), ids=list(ACTIVATIONS))
def test_every_library_shares_the_formula_and_its_inverse(activation):
    expected = activation.value(np.array(-1.25))
    assert activation.inverse(expected) == pytest.approx(-1.25)
    for z, library in (arb(-1.25), ARB), (mpmath.mpf(-1.25), mpmath), (sympy.S(-5) / 4, sympy):
        x = activation.formula(z, library)
        assert float(x) == pytest.approx(expected)
        assert float(activation.inverse_formula(x, library)) == pytest.approx(-1.25)


def test_step_is_equation_1():
    z = np.array([-1, -5e-324, 0, 2])
    assert STEP.value(z).tolist() == [0, 0, 1, 1]
    assert [end.tolist() for end in STEP.enclose(z, z)] == [[0, 0, 1, 1]] * 2


def test_unknown_activation_is_refused():
    with pytest.raises(InputError, match="choose from logistic"):
        activation_named("swish")
