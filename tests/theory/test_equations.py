"""The derived equations are the printed ones, and they are what the minimiser works on."""

import pytest
from sympy import Abs, Max, Rational, S, log, simplify

from symta.errors import InputError
from symta.theory.equations import condition, equation, equations
from symta.theory.gains import gain_for
from symta.theory.strategies import ENCODINGS, REACHES, SCALINGS
from symta.theory.symbols import (
    W_0,
    H,
    M,
    W,
    W_i,
    a,
    alpha,
    b,
    beta,
    delta,
    eps,
    g_inverse,
    m,
    n,
    n_X,
    xi,
)

L = log((1 - eps) / eps)
NOISE = n_X**m * (1 - (1 - eps) ** m)
PRINTED = {
    20: xi / (2 * n * W),
    25: 2 / (xi - 2 * n * delta * W) * Max(-alpha, beta),
    26: H * (W_0 + xi / 2),
    28: 2 / (xi - 2 * n * delta * W) * L,
    31: g_inverse(b - eps) / (Abs(W_0 + W_i) - n * delta * W),
    32: -g_inverse(a + eps) / (Abs(W_0 + W_i) - n * delta * W),
    35: 1 - (1 - eps) ** m,
    36: eps,
    37: 4 * L / (1 - 4 * NOISE),
    38: 2 * L / (1 - 2 * NOISE),
    39: 4 * L / (1 - 4 * m * n_X * eps),
    40: 4 * L / (1 - 4 * n_X * eps),
    41: 4 * L / (1 - 4 * Max(1, M) * n_X * eps),
    42: 2 * L / (1 - 2 * NOISE),
    43: L / (1 - NOISE),
    44: L / (Abs(W_0 + W_i) - n * eps * W),
    45: 2 * L / (1 - 2 * m * n_X * eps),
    "biasless-sharp": L / (2 * (1 - eps) ** M - (1 + (n_X - 2) * eps) ** M),
}


@pytest.mark.parametrize("key", PRINTED)
def test_equals_the_printed_form(key):
    assert simplify(equation(key).bound / PRINTED[key]) == 1


def test_every_equation_has_a_number_and_a_name():
    assert [e.number for e in equations() if e.number] == list(range(19, 46))
    assert all(equation(e.name) is e for e in equations())
    assert equation("43") is equation(43) is equation("biasless-exclusive")


@pytest.mark.parametrize("key", [18, 46, "None", None, "sharpest"])
def test_unknown_equations_are_refused(key):
    with pytest.raises(InputError, match="19 to 45"):
        equation(key)


@pytest.mark.parametrize("number", range(37, 46))
def test_side_conditions_exclude_a_wide_tolerance(number):
    values = {n_X: 1, n: 1, m: 1, M: 1, W: 1, W_0: 1, W_i: 1}
    narrow, wide = (equation(number).subs({**values, eps: e}) for e in (S(1) / 8, S(3) / 4))
    assert all(narrow.conditions) and not all(wide.conditions)


def test_equations_render_in_jupyter():
    assert all(e._repr_latex_().startswith("$\\displaystyle") for e in equations())
    assert r"1 - n_{X}^{m} \left(1 - \left(1 - \epsilon\right)^{m}\right)" in (
        equation(43)._repr_latex_()
    )


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_conditions_drive_the_gains(encoding, scaling):
    for activation, (states, rank) in zip(
        REACHES, [(3, 2), (1, 3), (2, 0), (4, 1), (2, 3)], strict=True
    ):
        values = {n_X: states, M: rank, eps: Rational(1, 512)}
        bound = condition(encoding, scaling, activation).bound.subs(values)
        found = gain_for(encoding, scaling, states, rank, 1 / 512, activation)
        assert found == pytest.approx(float(bound), rel=1e-14)
