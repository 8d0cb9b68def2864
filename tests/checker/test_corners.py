"""Ties, first and last indices, and sizes at which the checker takes another path."""

from fractions import Fraction

import numpy as np
import pytest

from symta.checker import refutation
from symta.checker.exact import enclose
from symta.checker.one_hot import boxes
from symta.checker.one_hot.blocks import cut
from symta.checker.one_hot.layers import SHORT, SumLayer
from symta.checker.one_hot.slack import Slack
from symta.checker.schema import Claim
from symta.checker.setting import Rejected
from tests.checker import samples
from tests.checker.oracle import Model, checked
from tests.checker.samples import automaton, bands, proved, refuted, sample
from tests.checker.test_rounding import grid_of, opened


def reversed_states(machine):
    """The same automaton with its sink first."""
    last = len(machine["states"]) - 1
    for rules in machine["rules"]:
        for field in ("children", "targets"):
            rules[field] = [last - q for q in rules[field]]
    return machine | {"sink": 0} | {key: machine[key][::-1] for key in ("states", "state_outputs")}


@pytest.mark.parametrize("kind", ["bands", "boxes", "closed form"])
def test_the_sink_and_the_partner_may_be_the_first_state(kind):
    machine = reversed_states(automaton(1, ranks=(0, 0, 2), density=0.6, sink=True))
    certificate = samples.high_order(machine, 4.07 if kind == "boxes" else 7.0)
    invariant = bands(certificate, 5.0)
    if kind != "bands":
        invariant = Model(certificate).closed_boxes(0, pad=1e-4 if kind == "boxes" else 0.5)
        invariant["closed_form"] = kind == "closed form"
    assert checked(proved(certificate, invariant)).valid
    certificate["network"]["weights"][2]["default"][0] *= -1
    assert not checked(proved(certificate, invariant)).valid


def test_labelling_by_rules_allows_no_first_sink():
    certificate = samples.first_order(reversed_states(automaton(1, sink=True)), 9.0)
    assert "allows no sink" in checked(certificate).reason


def test_a_region_may_touch_the_margin():
    certificate = samples.high_order(automaton(0, 1, (0,)), 5.0)
    region = {"label": 0, "low": [4.0], "high": [6.0], "pair": None}
    invariant = sample("boxes")["proofs"][0]["invariant"] | {"partner": -1, "regions": [region]}
    assert checked(proved(certificate, invariant, 4.0)).valid


@pytest.mark.parametrize("seed", range(4))
def test_halving_finds_what_comparing_everything_finds(seed):
    rng, setting = np.random.default_rng(seed), opened(sample("boxes"))[0]
    points, centres = rng.integers(0, 12, (2, 600)), rng.integers(0, 12, (2, 5 + 10 * seed))
    bounds, goals = np.vstack([points, -points]), np.vstack([centres, -centres]) - 1
    expected = (bounds[:, None] >= goals[:, :, None]).all(axis=0).any(axis=0)
    assert boxes._inside(setting, bounds, goals).tolist() == expected.tolist()
    assert 0 < expected.mean() < 1


def test_one_tuple_is_never_cut():
    block = [np.zeros((1, 1), int)]
    assert list(cut([block], [1, 2**20])) == [block]


def test_lemma_4_counts_the_weight_of_a_child_that_does_not_match():
    certificate = samples.first_order(automaton(0, 2, (0, 0, 1)), 20.0, noise=0.01)
    certificate = proved(certificate, bands(certificate, 5.0))
    assert checked(certificate).valid
    w = certificate["network"]["weights"][1]
    w["values"][list(zip(w["units"], w["pools"], strict=True)).index((2, 1))] = 8.0
    assert "'r2', where it should be low" in checked(certificate).reason


def test_lemma_4_asks_nothing_of_a_rule_that_never_applies():
    machine = automaton(0, 2, (0, 1))
    machine["rules"][1] |= {"targets": [0, 0], "outputs": [0, 0]}
    certificate = samples.first_order(machine, 20.0)
    assert checked(proved(certificate, bands(certificate, 5.0))).valid


def test_a_listed_weight_counts_towards_the_slack():
    certificate = samples.high_order(automaton(0, 1, (0, 1)), 30000.0, biased=True)
    setting, claims = opened(certificate)[0], [Claim("float16", 0.4, 0, 0)]
    with pytest.raises(Rejected, match="overflow"):
        Slack(claims, setting.n, Fraction(1)).high_order(setting, 1)


def test_overflow_allows_for_the_rounding():
    """B + G and the slack each fit, but not once the sum is swollen by 1 + γ."""
    setting, claims = opened(sample("bands"))[0], [Claim("float16", 0.4, 0, 0)]
    slack, zero = Slack(claims, setting.n, Fraction(1)), np.zeros(1, object)
    slack._lemma_1(1, 1, 1, (1, 1), zero + (64980 << 128), zero)
    with pytest.raises(Rejected, match="overflow"):
        slack._lemma_1(1, 1, 1, (1, 1), zero + (65000 << 128), zero)


def test_the_guard_counts_every_child_and_the_drift_any_negative_end():
    certificate = samples.first_order(automaton(0, 1, (0, 4)), 6.5) | {"scope": "outputs"}
    certificate["network"]["activation"] = "signed-tanh"
    region = {"label": 0, "low": [-0.1, -0.1], "high": [0.1, 0.1], "pair": None}
    invariant = sample("argmax")["proofs"][0]["invariant"] | {"regions": [region]}
    grid = grid_of(proved(certificate, invariant))
    assert grid.bits == 63 - SHORT - (2 * 8 * 4).bit_length()
    setting = grid.regions.setting
    assert (SumLayer(setting.sums[4], 4, setting.pools[1], grid).terms[0][0] == -1).all()


def test_a_gain_is_free_only_if_every_weight_is_zero():
    assert checked(samples.high_order(automaton(0), 0.0) | {"gain": 3.0}).valid
    assert not checked(samples.high_order(automaton(0), 1.0) | {"gain": 3.0}).valid


def test_a_rank_past_the_limit_is_malformed_even_if_unused():
    certificate = sample("undecided")
    for rank, verdict in (64, "undecided"), (65, None):
        certificate["network"]["biases"][3:] = [[rank, [0.0] * 5]]
        assert checked(certificate).verdict == verdict


def test_a_refutation_uses_the_lower_end_of_the_miss(monkeypatch):
    """The miss is g(-1) = 1/4 exactly, and the enclosure is made too wide to show it."""
    certificate = samples.high_order(automaton(0, 1, (0,)), 1.0, activation="softsign")
    assert "is right" in checked(refuted(certificate, [["f0", []]], 0.25)).reason
    monkeypatch.setattr(refutation, "enclose", lambda *arguments: (0, 1 << arguments[-1]))
    assert "do not show" in checked(refuted(certificate, [["f0", []]], 0.25)).reason


def test_under_argmax_only_the_difference_of_two_outputs_counts():
    certificate, leaf = samples.elman(), [["f0", []]]
    z = Model(certificate).run(leaf)[2]
    lead = z[3] - z[4]
    for step, wrong in (lead - 1e-9, False), (2e-9, True):
        certificate["network"]["output_biases"][1] += step
        assert checked(refuted(certificate, leaf)).valid == wrong


def test_only_a_confirmed_proof_is_true():
    results = [checked(sample(name)) for name in ("bands", "refuted", "undecided")]
    results.append(checked(sample("bands") | {"gain": 1.0}))
    assert list(map(bool, results)) == [True, False, False, False]


def test_the_largest_weight_may_be_negative():
    certificate = sample("undecided")
    certificate["network"]["weights"][0]["default"][0] = -9.0
    assert checked(certificate | {"gain": 9.0}).valid


def test_no_output_is_minus_one_and_nothing_less():
    certificate = sample("dense boxes")
    certificate["automaton"] = automaton(3, kind="mealy", ranks=(0, 1, 2))
    certificate["automaton"]["state_outputs"][0] = -2
    assert "state_outputs has a number outside" in checked(certificate).reason


@pytest.mark.parametrize("gain", [0.0, 0.5])
def test_a_refuted_network_may_state_its_gain(gain):
    certificate = samples.high_order(automaton(0), gain) | {"gain": gain}
    assert checked(refuted(certificate, [["f0", []]], 0.3)).valid


def test_a_margin_may_give_eps_exactly():
    certificate = samples.high_order(automaton(0, 1, (0,)), 2.0, activation="hard-sigmoid")
    certificate = proved(certificate, bands(certificate, 1.5), 1.5)
    for eps in 0.25, np.nextafter(0.25, 0):
        certificate["proofs"][0]["claims"][0]["eps"] = eps
        assert checked(certificate).valid == (eps == 0.25)


def one_unit(leaf, letter, weight, V, c):
    """The leaf has z = `leaf`, a letter z = `letter` + `weight` x, and the one output is high."""
    certificate = samples.first_order(automaton(0, 1, (0, 1), "moore"), 0.0)
    certificate["automaton"]["outputs"] = ["y"]
    network = certificate["network"] | {"states": ["h"], "pool_of": [0]}
    network |= {"label_weights": [[leaf], [letter]], "output_weights": [[V]], "output_biases": [c]}
    network["weights"] = [
        {"rank": m, "biases": [[0.0]], "positions": [0] * m, "units": [0] * m, "pools": [0] * m}
        | {"values": [weight] * m}
        for m in (0, 1)
    ]
    return certificate | {"network": network, "scope": "outputs", "labelling": "states"}


@pytest.mark.parametrize("leaf", [2.0**-100, -(2.0**-100)])
def test_a_tiny_weight_among_zeros_decides_a_refutation(leaf):
    """The output's input is g(leaf) - 1/2, and 64 bits leave its sign in doubt."""
    result = checked(refuted(one_unit(leaf, 0.0, 0.0, 1.0, -0.5), [["f0", []]]))
    assert result.valid if leaf < 0 else "is right" in result.reason


@pytest.mark.parametrize("weight", [0.0, 1.0])
def test_only_a_weight_of_zero_is_left_out(weight):
    certificate = refuted(one_unit(0.0, 0.0, weight, -1.0, 0.55), [["f0", []], ["f1", [0]]])
    assert checked(certificate).valid == bool(weight)


@pytest.mark.parametrize(("name", "least"), [("logistic", 0), ("signed-tanh", -1)])
def test_an_enclosure_stays_in_the_activation_s_range(name, least):
    assert enclose(name, -(10**6), 1, 20) == (least << 20, (least << 20) + 1)
    assert enclose(name, 10**6, 1, 20) == (2**20 - 1, 2**20)


def test_doubt_about_a_high_unit_asks_for_more_bits():
    """The output's input is 6 g(2 - 2^-100) - 5, where g(2) = 5/6."""
    certificate = one_unit(2.0, 0.0, 0.0, 6.0, -5.0)
    certificate["network"]["activation"] = "softsign"
    certificate["network"]["weights"][0]["biases"] = [[-(2.0**-100)]]
    assert checked(refuted(certificate, [["f0", []]])).valid
