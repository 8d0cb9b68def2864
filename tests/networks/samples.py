"""Random networks and DAGs, and eqs. 4-8 written out node by node as an oracle."""

import itertools
import math

import numpy as np

import symta
from symta.arrays import all_tuples
from symta.checker.architectures import SumWeights
from symta.checker.operations import ProductWeights
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork
from symta.structures.dag import Dag
from symta.structures.symbol import Symbol

SYMBOLS = (Symbol("a", 0), Symbol("b", 0), Symbol("g", 1), Symbol("f", 2), Symbol("f", 3))
TREES = symta.from_function(SYMBOLS, lambda f, *below: (1 + sum(below)) % 2, accepting=[0])


def random_dag(rng, size, symbols=SYMBOLS, reach=6):
    nodes = [(symbols[0].name, [])]
    for v in range(1, size):
        name, rank = symbols[rng.integers(len(symbols))]
        nodes.append((name, rng.integers(max(0, v - reach), v, rank).tolist()))
    return Dag.from_nodes(nodes, symbols)


def random_high_order(rng, states, activation="logistic"):
    """Weights come from a short list, so that tuples, states and units often merge."""
    units, palette = states + 2, rng.normal(size=rng.choice([1, 2, 50]))
    weights = []
    for symbol in SYMBOLS:
        tuples = rng.permutation(all_tuples(states, symbol.rank))
        tuples = tuples[rng.random(len(tuples)) < rng.choice([0, 0.4, 1, 1])]
        rows, columns = np.nonzero(rng.random((len(tuples), units)) < rng.choice([0.3, 1]))
        default = rng.choice(-palette, units) * rng.integers(2)
        weights.append(
            ProductWeights.of(default, tuples, rows, columns, rng.choice(palette, len(rows)))
        )
    biases = {rank: rng.choice(palette, units) for rank in range(4)}
    names = tuple(f"q{i}" for i in range(states))
    return HighOrderNetwork(
        activation, names, tuple(biases.items()), tuple(weights), SYMBOLS, ("y", "n")
    )


def random_first_order(rng, states, activation="logistic", readout="logistic"):
    pool_of = np.unique(rng.integers(states + 2, size=states), return_inverse=True)[1]
    weights = {}
    for rank in range(4):
        places = np.nonzero(rng.random((rank, states, pool_of.max() + 1)) < 0.7)
        values = rng.normal(size=len(places[0]))
        weights[rank] = SumWeights(rank, rng.normal(size=(2, states)), *places, values)
    names = tuple(f"q{i}" for i in range(states))
    labels, out = rng.normal(size=(len(SYMBOLS), states)), rng.normal(size=(2, states))
    return FirstOrderNetwork(
        activation,
        readout,
        names,
        pool_of,
        labels,
        tuple(weights.values()),
        out,
        out[:, 0],
        SYMBOLS,
        ("y", "n"),
    )


def node_by_node(network, dag, number, activate):
    """Each node's states and outputs, in the scalars that `number` makes."""
    n, rows = len(network.states), []
    for label, (_, below) in zip(dag.labels, dag.nodes(), strict=True):
        if isinstance(network, HighOrderNetwork):
            z = [number(b) for b in network.biases[len(below)]]
            tuples = itertools.product(*(rows[child][:n] for child in below))
            for factors, row in zip(tuples, network.weights[label].matrix(n), strict=True):
                z = [s + number(w) * math.prod(factors) for s, w in zip(z, row, strict=True)]
            rows.append([activate(network.activation, s) for s in z])
            continue
        w = network.weights[len(below)]
        z = [sum(map(number, [network.label_weights[label, i], *w.biases[:, i]])) for i in range(n)]
        for position, unit, pool, value in zip(
            w.positions, w.units, w.pools, w.values, strict=True
        ):
            for j in np.flatnonzero(network.pool_of == pool):
                z[unit] += number(value) * rows[below[position]][j]
        x = [activate(network.activation, s) for s in z]
        y = [
            number(c) + sum(number(v) * s for v, s in zip(row, x, strict=True))
            for row, c in zip(network.output_weights, network.output_biases, strict=True)
        ]
        rows.append(
            x + [s if network.readout == "argmax" else activate(network.readout, s) for s in y]
        )
    return rows
