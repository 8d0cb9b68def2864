"""Each lemma on irregular numbers, where no term hides behind another."""

import json
import random
from fractions import Fraction

import numpy as np
import pytest

from symta.checker.exact import ONE, fixed
from symta.checker.one_hot import settings
from symta.checker.one_hot.bands import Children, _known, _leak, lemma_3
from symta.checker.one_hot.regions import Regions
from symta.checker.operations import ProductWeights
from symta.checker.reading import read
from symta.checker.setting import Setting
from tests.checker import samples
from tests.checker.oracle import Model, checked
from tests.checker.samples import automaton, bands, proved, sample


def regions_of(certificate):
    record = read(json.dumps(certificate).encode())
    return Regions(Setting(record), record.proofs[0], record.proofs[0].invariant)


def barely_valid(certificate, values, at, step):
    """Move values[at] by as much of `step` as the checker accepts."""
    good, bad = values[at], values[at] + step
    for _ in range(14):
        values[at] = middle = (good + bad) / 2
        good, bad = (middle, bad) if checked(certificate).valid else (good, middle)
    values[at] = good


def test_lemma_2_and_its_conditions():
    certificate, rng = sample("boxes") | {"scope": "outputs"}, np.random.default_rng(0)
    regions = certificate["proofs"][0]["invariant"]["regions"] = [
        {"label": 0, "low": low.tolist(), "high": (low + 4).tolist(), "pair": sorted(pair)}
        for low, pair in zip(rng.normal(0, 2, (200, 3)), rng.normal(0, 2, (200, 2)), strict=True)
    ]
    model = Model(certificate)
    expected = np.array([model.ends(region, 2)[2] for region in regions])
    assert (regions_of(certificate).totals.T / ONE).astype(float) == pytest.approx(expected)


def test_negative_activations_count_towards_t():
    certificate = sample("argmax")
    regions = certificate["proofs"][0]["invariant"]["regions"]
    ends = np.tanh([[region["low"], region["high"]] for region in regions])
    assert regions_of(certificate).slack.t == pytest.approx(abs(ends).max(axis=1).sum(axis=1).max())


@pytest.mark.parametrize("seed", range(6))
def test_lemma_3(seed):
    machine = automaton(seed, 3, (0, 1, 2, 3), density=0.4)
    certificate = samples.high_order(machine, 1.0, noise=3.0, dense=seed % 2 == 0)
    model, setting = Model(certificate), Setting(read(json.dumps(certificate).encode()))
    a, s, s0, totals, caps = 0.8, 0.15, 0.2, (0.9, 1.1), np.array([0.03, 0.1, 0.07])
    known = Children(*map(Fraction, (a, s, s0)), tuple(map(Fraction, totals)), fixed(caps))
    for symbol in (1, 2, 3):
        b, W = model.layers[symbol]
        found = lemma_3(setting.network.weights[symbol], known, np.stack([W[0], -W[0]]))
        for bounds, weights in zip(found, (W[0], None), strict=True):
            expected = model.lemma_3(symbol, weights, a, s, s0, totals, caps)
            assert b + (bounds / ONE).astype(float) * [[1], [-1]] == pytest.approx(expected)


@pytest.mark.parametrize("size", [2.0**-70, 1.0, 2.0**40])
@pytest.mark.parametrize("extreme", [False, True])
def test_the_leaks_are_rounded_down_and_never_overflow(size, extreme):
    rng, tuples = np.random.default_rng(0), np.indices((8, 8)).reshape(2, -1).T
    rows, units = np.indices((64, 2)).reshape(2, -1)
    default, caps = size * np.array([1.0, -1.0]), fixed(rng.choice([0.0, 0.3, 1.0], 8) + extreme)
    values = -default[units] if extreme else size * rng.uniform(-1, 1, 128)
    default *= 1 if extreme else 0.3
    found = _leak(ProductWeights.of(default, tuples, rows, units, values), caps)
    for (side, unit), bound in np.ndenumerate(found):
        excess = [Fraction(v) - Fraction(default[unit]) for v in values[unit::2]]
        pairs = zip(excess, tuples, strict=True)
        exact = sum(min((-1) ** side * e, 0) * caps[t].max() for e, t in pairs)
        assert exact - Fraction(1 + size) * ONE / 2**40 <= bound <= exact


@pytest.mark.parametrize("batch", [1, 40, 2**17])
@pytest.mark.parametrize("symbol", range(1, 8))
def test_bands_test_each_symbol_of_a_batch(monkeypatch, batch, symbol):
    monkeypatch.setattr(settings, "BATCH", batch)
    machine = automaton(3, 3, (0, 1, 2, 1, 1, 2, 1, 1))
    certificate = samples.high_order(machine, 12.0, noise=0.1)
    assert checked(proved(certificate, bands(certificate, 5.0))).valid
    certificate["network"]["weights"][symbol]["values"][0] = 1.0
    reason = checked(proved(certificate, bands(certificate, 5.0))).reason
    assert f"may leave its band at symbol {machine['symbols'][symbol][0]!r}" in reason


@pytest.mark.parametrize("seed", range(16))
def test_lemma_4_holds_at_the_corners_when_barely_accepted(seed):
    rng, machine = random.Random(seed), automaton(seed, ranks=(0, 0, 2), density=0.8 + seed % 2)
    certificate = samples.first_order(machine, 40.0, noise=seed % 4, pooled=seed % 3 > 0)
    certificate = proved(certificate, bands(certificate, 5.5))
    network = certificate["network"]
    assert checked(certificate).valid
    for values in (network["weights"][1]["biases"][0], network["output_biases"]):
        at = len(values) - 1 - rng.randrange(2)
        original = values[at]
        for step in (-30, 30):
            barely_valid(certificate, values, at, step)
            assert Model(certificate).band_room(5.5, [-5.5] * len(network["states"]), 0.02) >= 0
            values[at] = original


def test_lemma_4_counts_a_matching_pool_with_no_weight():
    certificate = samples.first_order(automaton(0, 1, (0, 1)), 20.0, pooled=False)
    certificate = proved(certificate, bands(certificate, 5.0))
    assert checked(certificate).valid
    certificate["network"]["weights"][1]["values"][0] = 0.0
    certificate["network"]["label_weights"][1][1] = 34.9
    assert "should be high" in checked(certificate).reason


@pytest.mark.parametrize("name", ["split bands", "split boxes"])
def test_the_read_out_has_slack_too(name):
    certificate = sample(name)
    proof = certificate["proofs"][0]
    for region in proof["invariant"].get("regions", []):
        region |= {
            "low": [z - 0.3 for z in region["low"]],
            "high": [z + 0.3 for z in region["high"]],
        }
    proof["claims"][0]["weight_radius"] = 0.01
    barely_valid(certificate, certificate["network"]["output_biases"], 0, 5)
    assert checked(certificate).valid
    proof["claims"][0]["weight_radius"] = 0.011
    assert "output unit 'x'" in checked(certificate).reason


def test_outputs_are_low_at_undefined_nodes_only_under_scope_all_units():
    certificate = samples.high_order(automaton(0, 1, (0, 0), "mealy", density=0), 10.0, biased=True)
    certificate["network"]["weights"][1]["default"][1] = 10.0
    certificate = proved(certificate, Model(certificate).closed_boxes())
    assert "output unit 'x'" in checked(certificate).reason
    assert checked(certificate | {"scope": "outputs"}).valid


def test_a_repeated_symbol_is_skipped_only_if_all_of_it_repeats():
    def with_copy(build, ranks, change):
        certificate = build(automaton(0, ranks=ranks, density=0 if ranks[-1] else 1), 20.0)
        certificate = proved(certificate, bands(certificate, 5.0))
        assert checked(certificate).valid
        change(certificate["network"])
        return checked(certificate)

    def biased(machine, gain):
        return samples.high_order(machine, gain, biased=True)

    cases = [
        (biased, (0, 1, 1), lambda n: n["weights"][2].update(default=[20.0] * 4)),
        (biased, (0, 1, 2), lambda n: n["biases"][2].__setitem__(1, [0.0] * 4)),
        (biased, (0, 0), lambda n: n.update(weights=n["weights"][:1] * 2)),
        (samples.first_order, (0, 0, 0), lambda n: n["label_weights"].__setitem__(2, [20.0, 0, 0])),
    ]
    for build, ranks, change in cases:
        assert f"symbol 'f{len(ranks) - 1}'" in with_copy(build, ranks, change).reason


def test_the_bands_bound_the_activations_from_outside():
    certificate = samples.high_order(automaton(0), 40.0, activation="softsign")
    record = read(json.dumps(proved(certificate, bands(certificate, 2.0))).encode())
    children = _known(Setting(record), record.proofs[0], record.proofs[0].invariant)[1]
    assert children.a < Fraction(5, 6) and (children.caps > Fraction(ONE, 6)).all()


def test_a_floor_may_be_small():
    certificate = samples.high_order(automaton(0, 1, (0, 1)), 2.0)
    assert checked(proved(certificate, bands(certificate, 0.5))).valid


@pytest.mark.parametrize("count", [1, 2**19, 2**21])
def test_the_largest_weights_leak_exactly_however_few_bits_are_left(count):
    entries, weight = np.zeros(count, int), 2.0**40
    w = ProductWeights.of(
        np.array([weight]), np.zeros((1, 1), int), entries, entries, entries - weight
    )
    assert _leak(w, fixed([0.5])).tolist() == [[-count * 2**40 * ONE], [0]]
