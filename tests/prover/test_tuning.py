"""Tuned networks: smaller than tight ones, right on real inputs, and the same on every run."""

import math
import random
from functools import cache

import numpy as np
import pytest

import symta
from symta.encodings.shapes import Balanced, Inhibited
from symta.encodings.threshold import encoded
from symta.networks.weights import max_weight
from tests.random_automata import random_automaton


def rooted(states=12, seed=0):
    """Sparse binary rules, each symbol with few targets, and an accepting root that none reads."""
    rng = random.Random(seed)
    rules = {"leaf": 0, ("root", states - 1, 0): "top"}
    for q in range(1, states):
        rules[f"f{q % 4}", q - 1, 0] = q
        for _ in range(2):
            rules.setdefault((f"f{q % 4}", rng.randrange(states), rng.randrange(1, states)), q)
    return symta.from_table(rules, accepting=["top"])


@cache
def tuned_rooted(**options):
    return symta.certify(rooted(), scaling="tuned", **options)


def worst_error(certificate, nodes=3000):
    """Run eq. 4 densely, on a random DAG that mostly follows the rules and is very deep."""
    automaton, network = certificate.problem.automaton, certificate.network
    n, rng = len(network.states), random.Random(1)
    matrices = [w.matrix(n) for w in network.weights]
    latest, worst = {}, 0.0
    for _ in range(nodes):
        k = rng.randrange(len(automaton.symbols))
        symbol, ruled = automaton.symbols[k], automaton.rules[k].children.tolist()
        states = rng.choice(ruled) if rng.random() < 0.7 else rng.choices(range(n), k=symbol.rank)
        if not set(states) <= set(latest):
            continue
        products = np.ones(1)
        for state in states:
            products = np.kron(products, latest[state])
        units = 1 / (1 + np.exp(-network.biases[symbol.rank] - products @ matrices[k]))
        target, output = (int(x[0]) for x in automaton.step(k, np.array([states], dtype=int)))
        wanted = np.isin(np.arange(len(units)), [target, n + output])
        latest[target], worst = units[:n], max(worst, abs(units - wanted).max())
    assert len(latest) == n
    return worst


def test_a_sparse_tree_automaton_needs_half_the_papers_weight():
    certificate = tuned_rooted()
    assert certificate.verdict == "proved"
    assert certificate.origin.paper_gain / certificate.max_weight > 2
    assert worst_error(certificate) <= certificate.eps <= 0.1


def test_words_meet_the_floor():
    machine = random_automaton(7, states=50, ranks=(1, 1), words=True)
    certificate = symta.certify(symta.trim(machine), scaling="tuned")
    assert certificate.verdict == "proved"
    assert certificate.origin.paper_gain / certificate.max_weight > 1.5
    assert worst_error(certificate) <= certificate.eps


def test_tuning_is_deterministic():
    machine = random_automaton(3, states=4, ranks=(0, 1, 2), density=0.7)
    first, second = (symta.certify(machine, scaling="tuned").network.arrays() for _ in range(2))
    assert all(map(np.array_equal, first, second))


@pytest.mark.parametrize(
    ("kind", "density", "options", "least_ratio"),
    [
        ("acceptor", 1.0, {"encoding": "biased"}, 1.8),
        ("acceptor", 0.6, {"encoding": "biased"}, 1.0),
        ("mealy", 0.6, {"encoding": "first-order"}, 2.0),
        ("moore", 1.0, {"encoding": "first-order", "activation": "tanh", "eps": 0.01}, 2.0),
        ("mealy", 0.6, {"activation": "arctan", "dtype": "float16"}, 1.0),
        ("moore", 0.6, {"activation": "hard-sigmoid", "dtype": "bfloat16"}, 1.0),
        ("acceptor", 1.0, {"activation": "softsign", "weight_radius": 0.01}, 1.0),
    ],
)
def test_tuned_is_never_worse_than_tight(kind, density, options, least_ratio):
    machine = random_automaton(5, kind, states=3, ranks=(0, 1, 2), density=density)
    tight, ours = (symta.certify(machine, scaling=s, **options) for s in ("tight", "tuned"))
    assert ours.verdict == "proved"
    assert ours.max_weight * least_ratio <= tight.max_weight


def test_tuning_meets_a_small_tolerance():
    certificate = tuned_rooted(eps=1e-3)
    assert certificate.verdict == "proved"
    assert worst_error(certificate) <= 1e-3


def test_the_tuned_gain_can_be_judged_afresh():
    gain = math.ceil(64 * 1.02 * tuned_rooted().max_weight) / 64
    certificate = tuned_rooted(gain=gain)
    assert (certificate.verdict, certificate.max_weight) == ("proved", gain)


@pytest.mark.parametrize("seed", range(5))
def test_every_shape_stays_within_the_gain(seed):
    rng, machine = random.Random(seed), rooted(5)
    high, first = (encoded(machine, e, "logistic") for e in ("biasless", "first-order"))
    for family in (Inhibited(high), Balanced(first)):
        shape = {name: rng.choice([p.least, p.most]) for name, p in family.parameters.items()}
        assert max_weight(family.shaped(shape).network) == 1


def test_a_tuned_network_is_proved_at_a_large_given_gain_too():
    assert symta.certify(symta.example("red_black"), scaling="tuned", gain=100).verdict == "proved"
