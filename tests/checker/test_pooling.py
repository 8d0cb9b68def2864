"""One hull for many letters, against the oracle's obligations for each letter on its own."""

import random
from itertools import product

import numpy as np
import pytest

from symta.checker.one_hot import blocks, boxes, pooling
from tests.checker import samples
from tests.checker.oracle import Model, checked
from tests.checker.samples import automaton, proved
from tests.checker.test_bounds import box_room
from tests.checker.test_rounding import grid_of

CASES = {"complete": ("acceptor", 1, False), "sink": ("acceptor", 0.7, True)}
CASES |= {"partial": ("mealy", 0.7, False)}


@pytest.fixture(autouse=True)
def few_letters_are_many(monkeypatch):
    monkeypatch.setattr(pooling, "MANY_LETTERS", 2)


def lettered(case, noise, cuts=(), partner=-1, **changes):
    kind, density, sink = CASES[case]
    machine, biased = automaton(2, 3, (0, 0, *[1] * 6), kind, density, sink), case == "partial"
    certificate = samples.high_order(machine, 12.0 if biased else 6.0, biased, noise) | changes
    invariant = Model(certificate).closed_boxes(partner, cuts, pad=0.01)
    regions = invariant["regions"]
    for unit, high in product(range(3 + sink), (False, True)):  # As wide as a hull needs them.
        alike = [region for region in regions if (region["label"] == unit) == high]
        for region, (end, worst) in product(alike, [("low", min), ("high", max)]):
            region[end][unit] = worst(each[end][unit] for each in alike)
    return certificate, invariant


def enumerated(certificate, monkeypatch):
    """The ranks of the symbols that a valid certificate has tested one by one."""
    ranks, original = set(), boxes.Goals.enumerate

    def spy(goals, symbol, *rest):
        ranks.add(goals.setting.ranks[symbol])
        original(goals, symbol, *rest)

    monkeypatch.setattr(boxes.Goals, "enumerate", spy)
    assert checked(certificate).valid
    return ranks


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("case", CASES)
def test_a_hull_has_each_unit_s_worst_bound_where_it_is_high_or_low(case, noise):
    certificate, invariant = lettered(case, noise)
    model, grid, worst = Model(certificate), grid_of(proved(certificate, invariant)), {}
    obligations = list(model.obligations(invariant))[2:]

    def keys(label, output):
        return enumerate(np.append(np.arange(model.n) == label, np.arange(model.ny) == output))

    for label, output, *ends, _ in obligations:
        signed = (np.array(ends) - model.layers[2][0]).T * [1, -1]
        for key in keys(label, output):
            worst[key] = np.minimum(worst.get(key, np.inf), signed[key[0]])
    ((found, labels, outputs),) = pooling.hulls(grid.regions.setting, grid, [*range(2, 8)])
    assert [*zip(labels, outputs, strict=True)] == sorted({each[:2] for each in obligations})
    for k, result in enumerate(zip(labels, outputs, strict=True)):
        expected = np.array([worst[key] for key in keys(*result)])
        assert found[:-1, :, k] / 2**grid.bits == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("block", "cuts"), [(2**17, []), (1, []), (2**17, [1.0])])
@pytest.mark.parametrize("case", CASES)
def test_one_weight_under_one_letter_decides(case, block, cuts, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK", block)
    (certificate, invariant), rng, seen = lettered(case, 0.01, cuts), random.Random(0), set()
    for w in certificate["network"]["weights"][2:]:
        for values in filter(None, (w["values"], w["default"])):
            at, step = rng.randrange(len(values)), rng.uniform(-0.08, 0.08)
            values[at] += step
            seen.add(valid := checked(proved(certificate, invariant)).valid)
            assert valid == (box_room(Model(certificate), invariant) > 0)
            values[at] -= step
    assert seen == {True, False}


@pytest.mark.parametrize("letter", range(2, 8))
def test_the_pool_takes_the_largest_slack(letter):
    """A default of -100 meets only a unit that is never active, but counts in Lemma 1."""
    machine = automaton(0, 1, (0, 0, *[1] * 6), "mealy", sink=True)
    certificate = samples.high_order(machine, 6.0, noise=0.01, activation="hard-sigmoid")
    invariant = Model(certificate).closed_boxes(pad=0.05)
    certificate = proved(certificate, invariant, activation_radius=1e-3)
    assert checked(certificate).valid
    certificate["network"]["weights"][letter]["default"][0] = -100.0
    assert f"symbol 'f{letter}'" in checked(certificate).reason


@pytest.mark.parametrize("scope", ["all-units", "outputs"])
def test_plain_boxes_need_no_letter_on_its_own(scope, monkeypatch):
    assert enumerated(proved(*lettered("sink", 0, scope=scope)), monkeypatch) == {0}


def test_letters_whose_hull_fails_may_still_hold(monkeypatch):
    """Each letter has a region of its own, and neither holds both images."""
    certificate = samples.high_order(automaton(0, 1, (0, 1, 1)), 5.0, activation="hard-sigmoid")
    certificate["network"]["weights"][2]["values"][0] = 7.0
    regions = [{"label": 0, "low": [z - 0.5], "high": [z + 0.5], "pair": None} for z in (5, 7)]
    invariant = {"kind": "boxes", "partner": -1, "cuts": [], "closed_form": False}
    assert 1 in enumerated(proved(certificate, invariant | {"regions": regions}), monkeypatch)


@pytest.mark.parametrize("partner", [0, 3])
def test_pairs_are_not_pooled(partner):
    certificate, invariant = lettered("sink", 0, partner=partner)
    grid = grid_of(proved(certificate, invariant))
    assert not pooling.can_pool(grid.regions.setting, grid, [2, 3, 4])
    for region in invariant["regions"]:
        region["low"], region["high"] = np.add(
            [[-1], [1]], [region["low"], region["high"]]
        ).tolist()
        region["pair"] = region["pair"] and [-1.0, 1.0]
    assert checked(proved(certificate, invariant)).valid
    certificate["network"]["biases"][1][1][:4] = [0.7] * 4
    assert "the pair may leave" in checked(proved(certificate, invariant)).reason


def test_closed_form_is_not_pooled():
    """The sink has no region, which only Lemma 3 asks for: no child is ever in the third state."""
    machine = automaton(0, 3, (0, 1, 1), sink=True)
    for target, rules in enumerate(machine["rules"][1:]):
        rules |= {"children": [0, 1], "targets": [target] * 2, "outputs": [target] * 2}
    certificate = samples.high_order(machine, 8.0)
    invariant = Model(certificate).closed_boxes(pad=0.1)
    assert checked(proved(certificate, invariant)).valid
    assert "no region" in checked(proved(certificate, invariant | {"closed_form": True})).reason


def test_symbols_of_rank_two_are_not_pooled(monkeypatch):
    certificate = samples.high_order(automaton(0, 2, (0, 0, 2, 2, 2)), 7.0)
    invariant = Model(certificate).closed_boxes(pad=0.01)
    assert enumerated(proved(certificate, invariant), monkeypatch) == {0, 2}


@pytest.mark.parametrize("n", [0, 1, 3])
def test_under_scope_outputs_the_units_need_not_be_the_states(n):
    """Two states have the same output, and every weight is a default."""
    machine = automaton(0, 2, (0, 1, 1, 1), "moore") | {"outputs": ["y"], "state_outputs": [0, 0]}
    for rules in machine["rules"]:
        rules["outputs"] = [0] * len(rules["targets"])
    none = {"count": 0, "tuples": [], "rows": [], "units": [], "values": []}
    network = {"architecture": "high-order", "activation": "logistic", "states": [*"abc"[:n]]}
    network["weights"] = [none | {"default": [0.0] * n + [k / 8]} for k in range(4)]
    regions = [{"label": q, "low": [-1.0] * n, "high": [1.0] * n, "pair": None} for q in (0, 1)]
    invariant = {"kind": "boxes", "partner": -1, "cuts": [], "closed_form": False}
    for bias in 1.0, -1.0:
        network["biases"] = [[0, [0.0] * n + [1.0]], [1, [0.0] * n + [bias]]]
        certificate = samples.undecided(machine, network, scope="outputs")
        assert checked(proved(certificate, invariant | {"regions": regions})).valid == (bias > 0)


def test_letters_with_no_units_at_all():
    machine = automaton(0, 0, (), "moore") | {"outputs": [], "symbols": [["a", 1], ["b", 1]]}
    machine |= {"states": ["q"], "state_outputs": [-1]}
    machine["rules"] = [
        {"children": [0] * k, "targets": [0] * k, "outputs": [-1] * k} for k in (0, 1)
    ]
    none = {"default": [], "count": 0, "tuples": [], "rows": [], "units": [], "values": []}
    network = {"architecture": "high-order", "activation": "logistic", "states": []}
    network |= {"biases": [[1, []]], "weights": [none] * 2}
    regions = [{"label": q, "low": [], "high": [], "pair": None} for q in (-1, 0)]
    invariant = {"kind": "boxes", "partner": -1, "cuts": [], "closed_form": False}
    certificate = samples.undecided(machine, network, scope="outputs")
    assert checked(proved(certificate, invariant | {"regions": regions})).valid
