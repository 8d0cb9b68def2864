from dataclasses import replace

import numpy as np
import pytest

from symta.arithmetic.balls import BallArithmetic
from symta.errors import InputError
from symta.unfold import Dense, inner, readouts
from tests.unfold.families import CELLS, FAMILIES, WIDTH, features, network_of, unfold


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("name", FAMILIES)
def test_ranges_hold_perturbed_runs_and_shrink_to_a_point(name, cell):
    random, x = np.random.default_rng(0), features(6)
    unfolding = unfold(FAMILIES[name], x)
    network = network_of(CELLS[cell], unfolding)
    box = network.ranges(unfolding, input_radius=1e-4, weight_radius=1e-5)
    for _ in range(3):
        moved = {k: w + random.choice([-1e-5, 1e-5], w.shape) for k, w in network.weights.items()}
        shaken = unfold(FAMILIES[name], x + random.choice([-1e-4, 1e-4], x.shape))
        found = replace(network, weights=moved)(shaken)
        assert ((box.lo <= found) & (found <= box.hi)).all()
    point = network.ranges(unfolding)
    assert (point.hi - point.lo).max() < 1e-8


@pytest.mark.parametrize("cell", [Dense(WIDTH), CELLS["gru"], CELLS["lstm"]])
def test_ranges_hold_the_exact_outputs(cell):
    unfolding = unfold(FAMILIES["all orientations"], features(6))
    network = network_of(cell, unfolding)
    exact = network.run(
        unfolding, BallArithmetic(200), network.weights, unfolding.inputs
    ).interval()
    box = network.ranges(unfolding)
    assert ((box.lo <= exact.lo) & (exact.hi <= box.hi)).all()


def test_the_range_of_a_linear_network_is_exact():
    x = features(20)
    unfolding = unfold(lambda b, x: b.apply("output", readouts.mean(b, x)), x)
    network = network_of(Dense(2, "identity"), unfolding)
    for radii, wanted in [
        ({"input_radius": 0.5}, 0.5 * abs(network.weights["output/W0"]).sum(axis=0)),
        ({"input_radius": {"input": [1, 0, 0]}}, abs(network.weights["output/W0"][0])),
        ({"weight_radius": 0.5}, 0.5 * (abs(x.mean(axis=0)).sum() + 1)),
        ({"weight_radius": {"output/b0": [1, 2]}}, [1, 2]),
    ]:
        box = network.ranges(unfolding, **radii)
        np.testing.assert_allclose((box.hi - box.lo) / 2, wanted)


def test_overflow_widens_the_range():
    unfolding = unfold(inner.chain, features(5))
    box = network_of(Dense(WIDTH, "relu"), unfolding).ranges(unfolding, weight_radius=1e300)
    assert (box.lo[-1] <= 0).all()
    assert (box.hi[-1] == np.inf).all()


@pytest.mark.parametrize("radius", [-1, np.nan, [1, 2], {"inptu": 1}, "wide", None])
def test_bad_radii_are_refused(radius):
    unfolding = unfold(inner.chain, features(5))
    with pytest.raises(InputError, match="radius"):
        network_of(Dense(WIDTH), unfolding).ranges(unfolding, input_radius=radius)
