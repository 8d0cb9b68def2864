"""What a certificate promises, tested on real inputs against the reference automaton."""

import numpy as np

from symta.networks.evaluate import evaluate
from symta.structures.dag import Dag
from tests.random_automata import random_trees, reference_run


def worst_error(certificate, seed=0, network=None, size=25):
    """The largest distance of any unit from its value, over every node of some random trees."""
    automaton, worst = certificate.automaton, 0.0
    for nodes in random_trees(automaton, seed, count=8, size=size):
        states, outputs = _with_sink(automaton, nodes)
        dag = Dag.from_nodes(nodes, automaton.symbols)
        got = evaluate(network or certificate.network, dag, every_node=True)
        claimed = [(got.outputs, outputs)]
        if certificate.problem.labelling == "states":
            claimed.append((got.states, states))
        for x, high in claimed:
            worst = max(worst, abs(x - (np.arange(x.shape[1]) == high[:, None])).max(initial=0))
    return worst


def _with_sink(automaton, nodes):
    states, outputs = np.array(reference_run(automaton, nodes)).T
    undefined = states < 0
    return (
        np.where(undefined, automaton.sink, states),
        np.where(undefined, automaton.sink_output, outputs),
    )
