import numpy as np
import pytest

import symta
from symta.networks.evaluate import evaluate
from symta.prover.choices import ENCODINGS
from symta.structures.dag import Dag
from tests.random_automata import random_trees, reference_output, reference_run, varied_automaton


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("seed", range(25))
def test_threshold_networks_follow_their_automata(seed, encoding):
    automaton = varied_automaton(seed)
    network = symta.threshold_network(automaton, encoding).network
    trees = random_trees(automaton, seed)
    dags = [Dag.from_nodes(nodes, automaton.symbols) for nodes in trees]
    assert symta.run(network, dags) == [reference_output(automaton, nodes) for nodes in trees]
    if encoding == "biased":
        states = [state for state, _ in reference_run(automaton, trees[-1])]
        one_hot = np.arange(len(automaton.states)) == np.array(states)[:, None]
        assert np.array_equal(evaluate(network, dags[-1], every_node=True).states, one_hot)


def test_only_the_biasless_encoding_adds_a_sink():
    automaton = symta.from_table({("a",): "p", ("f", "p"): "q"}, accepting=["q"])
    units = {e: symta.threshold_network(automaton, e).network.states for e in ENCODINGS}
    assert units == {
        "biased": ("p", "q"),
        "biasless": ("p", "q", "sink"),
        "first-order": ("a", "f(p)"),
    }


def test_too_many_split_states_are_refused(monkeypatch):
    monkeypatch.setattr("symta.encodings.threshold.MAX_FIRST_ORDER_UNITS", 5)
    with pytest.raises(symta.LimitError, match="one unit for each of 12 rules"):
        symta.threshold_network(symta.example("boolean"), "first-order")
