"""Covers and levels for trained networks, from the search to the checker."""

import numpy as np
import pytest

import symta
from benchmarks.networks import CORPUS, arguments, corpus
from symta.certificates.model import Certificate, Problem
from symta.networks import cells
from symta.networks.graph import Array, activate, network_of, zeros
from symta.prover.learned.search import LearnedSearch
from symta.prover.options import Options
from tests.networks.graphs import KINDS
from tests.networks.stock import (
    ALL_TREES,
    ALWAYS,
    LAST_ONE,
    Stack,
    latch,
    tree_network,
    with_least_lead,
)


def search_for(automaton, network, **options):
    problem = Problem(automaton, network, "outputs", empty_word=automaton is not LAST_ONE)
    return LearnedSearch(problem, Options(weights=network, **options))


def checked(search, proofs):
    verdict = "proved" if proofs[0].height is None else "undecided"
    certificate = Certificate(verdict, search.problem, None, proofs)
    assert certificate.checked.valid, certificate.checked.reason
    return certificate


def narrow(kind, share):
    rng = np.random.default_rng(0)
    if kind in KINDS:
        network = Stack(kind, 6, 2, seed=1, gain=1.3).network(ALWAYS)
        return search_for(ALWAYS, with_least_lead(network, share, rng))
    network = tree_network(ALL_TREES, kind.removesuffix(" on trees"), 4, rng, scale=0.2)
    network.weights["f/2.bias"][12:] -= 2  # Two forget gates near 1/2 would let c grow for ever.
    return search_for(ALL_TREES, with_least_lead(network, share, rng))


EVERY_KIND = [*KINDS, "tanh on trees", "tree-lstm"]


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_a_narrow_lead_is_proved_with_radii(kind):
    search = narrow(kind, 0.2 if kind in KINDS else 0.5)
    certificate = checked(search, search.prove(3e9))
    assert certificate.robustness.weight_radius > 0 and certificate.float_eps < 0.5
    assert all(proof.margin <= search.closest[0] for proof in certificate.proofs)


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_a_narrow_failure_is_met_and_never_proved(kind):
    search = narrow(kind, -0.02)
    assert not search.prove(1e9)
    margin, nodes = search.closest
    if bounded := search.prove_to_a_height(1e8):
        assert checked(search, bounded).proved_to < len(nodes) - 1
    assert margin < 1e-3


@pytest.mark.parametrize("dtype", ["real", "float64", "float16", "bfloat16"])
def test_each_arithmetic_is_covered(dtype):
    search = search_for(LAST_ONE, latch(), dtype=dtype)
    assert checked(search, search.prove(1e9)).dtype == dtype


def test_radii_and_a_tolerance_are_proved_as_asked_or_not_at_all():
    search = search_for(LAST_ONE, latch(), weight_radius=0.001, activation_radius=0.002, eps=0.2)
    certificate = checked(search, search.prove(1e9))
    assert certificate.robustness.conditions == ("real", 0.001, 0.002) and certificate.eps <= 0.2
    assert not search_for(LAST_ONE, latch(), weight_radius=1.0).prove(1e8)
    assert not search_for(LAST_ONE, latch(), eps=0.01).prove(1e8)


def counter(automaton, last):
    """One unit counts the letters, and the second output wins once it passes `last`."""
    one, weights = Array("one", np.ones(1)), Array("head", np.array([[0.0], [1.0]]))
    head = cells.Linear(weights, Array("bias", np.array([last + 0.5, 0])))

    def cell(symbol, children):
        return activate("relu", children[0] + one.vector()) if children else zeros(1)

    return network_of(automaton.symbols, automaton.outputs, 1, cell, head)


def test_the_height_is_exactly_the_last_that_is_right():
    search = search_for(ALWAYS, counter(ALWAYS, 37))
    assert checked(search, search.prove_to_a_height(1e9)).proved_to == 37


def test_a_tree_may_have_children_of_any_lower_height():
    """f(x, y) is x - y + 1 and a leaf is 0, so only lopsided trees reach h at the height h."""
    weights = Array("head", np.array([[0.0], [1.0]]))
    head = cells.Linear(weights, Array("bias", np.array([4.5, 0])))
    minus, one = Array("minus", -np.ones((1, 1))), Array("one", np.ones(1))

    def cell(symbol, below):
        return activate("relu", below[0] + minus @ below[1] + one.vector()) if below else zeros(1)

    search = search_for(ALL_TREES, network_of(ALL_TREES.symbols, ALL_TREES.outputs, 1, cell, head))
    assert checked(search, search.prove_to_a_height(1e9)).proved_to == 4


def test_nothing_is_asked_where_the_automaton_has_no_output():
    """Only words of up to three letters have an output, and the counter is wrong from four on."""
    rules = {(k, "0"): k + 1 for k in range(3)}
    outputs = dict.fromkeys(range(4), "x")
    short = symta.from_word_table(0, rules, state_outputs=outputs, outputs=["x", "y"])
    search = search_for(short, counter(short, 3))
    assert -1 in checked(search, search.prove(1e9)).proofs[0].invariant.targets


def test_given_boxes_are_proved_or_turned_down():
    network = latch()
    network.weights["hh"][:] /= 2
    states = np.array([LAST_ONE.states.index(name) for name in "001"])
    low = np.array([[-0.1, -0.1, -0.1], [-1.01, -0.7, -0.7], [0.9, -0.7, -0.7]])
    search = search_for(LAST_ONE, network)
    assert checked(search, search.prove_from(states, low, -low[[0, 2, 1]])).robustness.weight_radius
    assert not search.prove_from(states, low, -low[[0, 2, 1]] - [0, 0.55, 0])


def doubling():
    """Right over the reals on every word, with a unit that passes any bound."""
    two, one = Array("two", np.array([[2.0]])), Array("one", np.ones(1))
    head = cells.Linear(Array("head", np.array([[1.0], [0]])), Array("bias", np.array([1.0, 0])))

    def cell(symbol, children):
        return activate("relu", two @ children[0] + one.vector()) if children else zeros(1)

    return network_of(ALWAYS.symbols, ALWAYS.outputs, 1, cell, head)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("dtype", "heights"), [("float32", range(20, 100)), ("float16", range(8, 16))]
)
def test_undecided_comes_with_a_checked_height_and_a_remedy(dtype, heights):
    certificate = symta.certify(ALWAYS, weights=doubling(), dtype=dtype, effort=0.05)
    assert certificate.verdict == "undecided" and certificate.checked.valid
    assert certificate.proved_to in heights
    assert (
        "grow without bound" in certificate.origin.reason and "; try " in certificate.origin.reason
    )


@pytest.mark.skipif(not CORPUS.exists(), reason="../shared is absent")
@pytest.mark.parametrize(
    "model",
    ["dfa_size_5_inputs_2_4.dot_lstm_1_15_1", "moore_size_8_inputs_2_output3_2.dot_gru_1_16_2"],
)
def test_published_networks_are_proved(model):
    (row,) = (row for row in corpus() if row["model"] == f"{model}_gpu.pt")
    automaton, keywords = arguments(row)
    assert symta.check(symta.certify(automaton, **keywords))
