"""What a certificate promises, tested on real inputs by eqs. 4-8 written out afresh."""

import numpy as np

from tests.checker.oracle import G
from tests.random_automata import random_trees, reference_run


def worst_error(certificate, seed=0, network=None, size=25):
    """The largest distance of any unit from its value, over every node of some random trees."""
    automaton, network, worst = certificate.automaton, network or certificate.network, 0.0
    by_rule = certificate.problem.labelling == "rules"
    symbols = {(name, rank): k for k, (name, rank) in enumerate(automaton.symbols)}
    rules = [(k, *row) for k, own in enumerate(automaton.rules) for row in own.children.tolist()]
    rule_units = {rule: unit for unit, rule in enumerate(rules)}
    for nodes in random_trees(automaton, seed, count=8, size=size):
        run, xs = reference_run(automaton, nodes), []
        for (name, children), (state, output) in zip(nodes, run, strict=True):
            k = symbols[name, len(children)]
            x, y = (_sums if by_rule else _products)(network, k, [xs[c] for c in children])
            high = rule_units.get((k, *(run[c][0] for c in children)), -1) if by_rule else state
            errors = np.append(x - (np.arange(len(x)) == high), y - (np.arange(len(y)) == output))
            xs.append(x)
            worst = np.maximum(worst, abs(errors).max())
    return worst


def _products(network, symbol, xs):
    """Every product at its unit's default weight, then the exceptions' differences from it."""
    w = network.weights[symbol]
    z = network.biases[len(xs)] + w.default * np.prod([x.sum() for x in xs])
    products = np.ones(len(w.tuples))
    for position, x in enumerate(xs):
        products *= x[w.tuples[:, position]]
    np.add.at(z, w.units, (w.values - w.default[w.units]) * products[w.rows])
    return np.split(G[network.activation](z), [len(network.states)])


def _sums(network, symbol, xs):
    w = network.weights[len(xs)]
    z = w.biases.sum(axis=0) + network.label_weights[symbol]
    for position, unit, pool, value in zip(w.positions, w.units, w.pools, w.values, strict=True):
        z[unit] += value * xs[position][network.pool_of == pool].sum()
    x = G[network.activation](z)
    return x, G[network.readout](network.output_biases + network.output_weights @ x)
