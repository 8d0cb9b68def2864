"""The grid's bounds where the weights are a few last bits, or as large as its integers allow."""

from fractions import Fraction

import numpy as np
import pytest

from symta.checker.exact import ONE
from symta.checker.one_hot.blocks import blocks_of, tuples
from symta.checker.one_hot.layers import ProductLayer, SumLayer
from tests.checker import samples
from tests.checker.oracle import Model, checked
from tests.checker.samples import automaton, proved, sample
from tests.checker.test_rounding import grid_of


def boxed(certificate, ends, pair=None, **fields):
    """With regions of the first state, which need not hold."""
    regions = [{"label": 0, "low": [*low], "high": [*high], "pair": pair} for low, high in ends]
    boxes = {"kind": "boxes", "partner": -1, "cuts": [], "closed_form": False, "regions": regions}
    return proved(certificate | {"scope": "outputs"}, boxes | fields)


@pytest.mark.parametrize("partner", [0, 3])
@pytest.mark.parametrize("seed", range(3))
def test_whole_last_bits_times_zeros_and_ones_give_the_specified_bounds_exactly(seed, partner):
    rng, machine = np.random.default_rng(seed), automaton(seed, 4, (0, 2))
    certificate = samples.high_order(machine, 1.0, dense=True, activation="hard-sigmoid")
    ends = np.sort(rng.choice([-3.0, 3.0], (3, 2, 4)), axis=1)
    certificate = boxed(certificate, ends, [-99, 99], partner=partner, cuts=[2, 5, 11])
    for region in (boxes := certificate["proofs"][0]["invariant"])["regions"]:
        region["label"] = 1
    machine["rules"][1]["targets"], machine["rules"][1]["outputs"] = [2] * 16, [0] * 16
    bit, w = 2.0 ** -grid_of(certificate).bits, certificate["network"]["weights"][1]
    w["default"] = (bit * rng.permutation([-2, -1, 0, 1, 1, 3])).tolist()
    w["values"] = (bit * rng.integers(-3, 4, len(w["values"]))).tolist()

    grid = grid_of(certificate)
    layer = ProductLayer(grid.regions.setting.network.weights[1], np.arange(6), grid)
    (block,), found = blocks_of(grid.regions, 1), []
    for part, bounds in layer.bounds(block, np.full(9, 2)):
        found += zip(tuples(block)[part].tolist(), (bounds.T * bit).tolist(), strict=True)
    expected = [
        [[*low, pair[0]], [*-high, -pair[1]]]
        for _, _, low, high, pair in list(Model(certificate).obligations(boxes))[1:]
    ]
    assert [bounds for _, bounds in sorted(found, key=lambda each: each[0])] == expected


def test_negative_activations_can_each_gain_almost_a_last_bit():
    certificate = samples.first_order(automaton(0, 1, (0, 1)), 1.0, pooled=False)
    certificate["network"]["activation"] = "signed-tanh"
    certificate = boxed(certificate, [([-2.0] * 2, [-2.0] * 2)])
    certificate["network"]["weights"][1]["values"] = [0.99 * 2.0 ** -grid_of(certificate).bits] * 2
    setting = (grid := grid_of(certificate)).regions.setting
    layer = SumLayer(setting.sums[1], 1, setting.pools[1], grid)
    ((_, bounds),) = layer.bounds(*blocks_of(grid.regions, 1), [0])
    assert -4 <= bounds[1, 0, 0] <= 2 * 0.99 * np.tanh(-2)


@pytest.mark.parametrize("weight", [30.0, 62.0, 63.0, 200.0])
def test_the_largest_sum_fits_a_machine_integer(weight):
    """Every coefficient is 2W, and the total is just below 2."""
    certificate = samples.high_order(automaton(0, 2, (0, 1)), weight, dense=True)
    certificate["network"]["weights"][1] |= {"default": [-weight] * 4, "values": [weight] * 8}
    grid = grid_of(boxed(certificate, [([9.0] * 2, [9.0] * 2)]))
    layer = ProductLayer(grid.regions.setting.network.weights[1], np.arange(4), grid)
    ((_, bounds),) = layer.bounds(*blocks_of(grid.regions, 1), np.zeros(1, int))
    z = 2 * weight / (1 + np.exp(-9))
    assert grid.dtype == np.int64
    assert bounds[0, :, 0] / 2**grid.bits == pytest.approx([z, -z])


def test_the_guard_counts_the_biases_and_the_slack():
    certificate = samples.high_order(automaton(0, 1, (0, 1)), 5.0)
    certificate = proved(certificate, Model(certificate).closed_boxes())
    certificate["network"]["biases"][1][1][1] = 2.0**39
    assert checked(certificate).valid
    certificate["network"]["biases"][1][1][1] = 0.0
    certificate["proofs"][0]["claims"][0]["weight_radius"] = 2.0**39
    assert "may leave" in checked(certificate).reason


@pytest.mark.parametrize(("below", "least"), [(-1.0, Fraction(1, 6)), (-99.0, Fraction(1, 16))])
def test_lemma_2_rounds_down(below, least):
    """The high unit is at least g(1) = 3/4, and its partner g(-7) = 1/16 or g(-1 - 1) = 1/6."""
    certificate = samples.high_order(automaton(0, 2, (0,)), 1.0, activation="softsign")
    certificate = boxed(certificate, [([1.0, -7.0], [7.0, 0.0])], [below, 99.0], partner=1)
    assert 0 <= (Fraction(3, 4) + least) * ONE - grid_of(certificate).regions.totals[0, 0] < 1


def test_a_label_that_is_not_a_unit_has_no_pair():
    certificate = samples.high_order(automaton(0, 1, (0,)), 1.0)
    certificate = boxed(certificate, [([0.0], [1.0])], [0, 0], partner=0)
    certificate["automaton"] = automaton(0, 2, (0,))
    certificate["proofs"][0]["invariant"]["regions"][0]["label"] = 1
    assert "can have no pair" in checked(certificate).reason


def test_many_regions_of_which_none_is_near_hold_nothing():
    certificate = sample("boxes")
    certificate["proofs"][0]["invariant"]["regions"] *= 5
    assert checked(certificate).valid
    certificate["network"]["biases"][1][1][0] = 30.0
    assert "may leave" in checked(certificate).reason
