from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symta.errors import InputError
from symta.theory.simulation import simulate
from symta.theory.strategies import REACHES
from symta.theory.threshold import ThresholdNetwork, ThresholdUnit

XOR = ThresholdNetwork.from_arrays([([[1, 1], [1, 1]], [-1, -2]), ([[1, -2]], [-1])])
weights = st.fractions(-3, 3, max_denominator=4)
units = st.builds(ThresholdUnit, st.lists(weights, min_size=1, max_size=5), weights)


def worst_error(simulation, codes):
    """Over every corner of every code's box, by running the weights."""
    network = ThresholdNetwork(layer.units for layer in simulation.layers)
    low, span, delta = map(float, simulation.layers[0].levels)
    a, width, _ = map(float, simulation.limits)
    corners = np.array(list(product((-1, 1), repeat=network.inputs))) * delta
    return max(
        np.abs(
            simulation.run(low + span * np.array(code) + corners)
            - (a + width * np.array(network(code)))
        ).max()
        for code in codes
    )


@given(units)
def test_the_margin_is_the_least_nonzero_argument(unit):
    codes = list(product((0, 1), repeat=len(unit.weights)))
    assert unit.margin() == min(
        (abs(unit.argument(x)) for x in codes if unit.argument(x)), default=1
    )


@given(units, st.sampled_from(list(REACHES)), st.sampled_from([None, (0, 0.5), (-3, 7)]))
def test_sima_simulates_any_unit(unit, activation, limits):
    simulation = simulate(unit, 1e-3, 0.05, activation=activation, limits=limits)
    ((proof,),) = simulation.proof
    seen = worst_error(simulation, product((0, 1), repeat=len(unit.weights)))
    assert seen - 1e-12 <= proof.error < 0.05


@pytest.mark.parametrize("activation", REACHES)
def test_layers_and_input_levels(activation):
    simulation = simulate(XOR, 0.1, 0.05, activation=activation, input_levels=(0, 1))
    assert [XOR(x) for x in product((0, 1), repeat=2)] == [(0,), (1,), (1,), (0,)]
    assert worst_error(simulation, product((0, 1), repeat=2)) < 0.05


def test_the_weights_are_those_of_eqs_26_to_28():
    simulation = simulate(ThresholdUnit([1, 1], -1.5), delta=0.1, eps=0.1)
    gain = 2 / (0.5 - 2 * 2 * 0.1) * np.log(9)
    assert simulation.weights[0][0] == pytest.approx([gain, gain], rel=1e-5)
    assert simulation.biases[0][0] == pytest.approx(gain * (-1.5 + 0.25), rel=1e-5)


def test_the_exclusive_scheme_needs_a_smaller_gain():
    unit, one_hot = ThresholdUnit([1, -1, 1], 0), np.eye(3, dtype=int)
    exclusive = simulate(unit, 0.05, 0.05, scheme="exclusive")
    assert exclusive.gains[0][0] == pytest.approx(np.log(19) / (1 - 3 * 0.05), rel=1e-5)
    assert exclusive.gains[0][0] < simulate(unit, 0.05, 0.05, codes=one_hot).gains[0][0] / 2
    assert worst_error(exclusive, one_hot) < 0.05


def test_a_distributed_code_has_its_own_margin():
    unit, codes = ThresholdUnit([1, 1, 1, 1], -2.01), [(0, 0, 0, 1), (1, 1, 1, 0), (1, 1, 1, 1)]
    with pytest.raises(InputError, match="make delta smaller"):
        simulate(unit, 0.1, 0.1)
    assert worst_error(simulate(unit, 0.1, 0.1, codes=codes), codes) < 0.1


@pytest.mark.parametrize("codes", [None, [(0, 1), (1, 1)]])
@given(st.lists(st.floats(-4, 4), min_size=3, max_size=3))
def test_the_proof_is_about_the_weights_delivered(codes, change):
    built = simulate(ThresholdUnit([1, 1], -1.5), 0.05, 0.1, codes=codes)
    moved = replace(
        built, weights=(built.weights[0] + change[:2],), biases=(built.biases[0] + change[2],)
    )
    seen = worst_error(moved, codes or product((0, 1), repeat=2))
    assert seen - 1e-12 <= moved.proof[0][0].error
    assert not (moved.proved and seen > 0.1)


def test_wide_and_saturated_units():
    assert simulate(ThresholdUnit([1] * 501, -250.5), 1e-4, 0.01).proved
    powers = ThresholdUnit([3**k for k in range(60)], -0.5)  # Too many sums to list.
    assert powers.margin() == Fraction(1, 2)
    assert simulate(ThresholdUnit([1], -0.5), 0.1, 1e-300).proved
    assert simulate(ThresholdUnit([1e10, -1e10], -0.5), 0, 0.1, codes=[(1, 0), (0, 0)]).proved


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"eps": 0.5}, "between 0 and"),
        ({"eps": 0.3, "limits": (0, 0.5)}, "0.25"),
        ({"eps": 0.2}, "layer 1 .* 0.125 .* make eps smaller"),
        ({"delta": 0.25}, "layer 0 .* 0.25 .* make delta smaller"),
        ({"delta": -0.1}, "negative"),
        ({"delta": nan}, "finite"),
        ({"scheme": "exclusive"}, "argument of zero"),
        ({"scheme": "sharp"}, "unknown scheme"),
        ({"codes": [(0, 2)]}, "zeros and ones"),
        ({"codes": []}, "no input"),
        ({"limits": (1, 0)}, "higher"),
    ],
)
def test_nonsense_is_refused(options, reason):
    with pytest.raises(InputError, match=reason):
        simulate(XOR, **{"delta": 0.01, "eps": 0.01} | options)


def test_layers_must_fit():
    with pytest.raises(InputError, match=r"unit 0 of layer 1 has 2 weights for 1 input$"):
        ThresholdNetwork.from_arrays([([[1, 1]], [0]), ([[1, 1]], [0])])
