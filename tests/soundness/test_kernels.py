"""The kernels keep the error that their comments derive, which is half of what they charge."""

import numpy as np
import pytest
from flint import arb, ctx

from symta.arithmetic import kernels
from tests.arithmetic.oracle import activate


@pytest.mark.parametrize("name", ["logistic", "arctan", "softsign", "hard-sigmoid"])
def test_the_relative_error_is_below_32_u(name):
    rng = np.random.default_rng(0)
    seams = (np.arange(-1010, 1010, 7) + 0.5) * np.log(2)
    z = np.concatenate([seams, rng.uniform(-4, 4, 500), [-700, -1, 0, 1, 700]])
    values = getattr(kernels, name.replace("-", "_"))(z)
    with ctx.workprec(128):
        for point, value in zip(z.tolist(), values.tolist(), strict=True):
            truth = activate(name, arb(point))
            assert not abs(value - truth) > truth * 2.0**-48, point


def test_an_enclosure_charges_64_u_in_every_block():
    z = np.full(20_000, 0.5)
    lower, upper = kernels.enclosure(lambda z: z / 2, 1.0, z, z)
    assert (lower == 0.25 - 2.0**-49).all() and (upper == 0.25 + 2.0**-49).all()


def test_an_enclosure_gives_up_what_lies_below_its_floor():
    z = np.array([2.0**-1000])
    assert kernels.enclosure(lambda z: z, 1.0, z, z)[0] == 0
