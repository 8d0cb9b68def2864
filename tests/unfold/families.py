"""One small unfolding of each family. A family takes a builder and six nodes, and returns nodes."""

import numpy as np

from symta.unfold import (
    GRU,
    LSTM,
    Builder,
    Dense,
    Graph,
    RecursiveNetwork,
    inner,
    outer,
    readouts,
    sets,
)

WIDTH = 3
PARENTS = [None, 0, 0, 1, 1, 1]
TREE = Graph.from_parents(PARENTS)
RINGED = Graph.from_edges(6, [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (3, 5)])
DIAMONDS = Graph.from_edges(
    6, [(5, 4), (5, 3), (4, 2), (3, 2), (2, 1), (2, 0), (1, 0)], directed=True
)

FAMILIES = {
    "chain": inner.chain,
    "bidirectional": inner.bidirectional,
    "grid": lambda b, x: inner.grid(b, x.reshape(2, 3)),
    "two sweeps of a cube": lambda b, x: inner.grid(
        b, x.reshape(2, 1, 3), [(1, 1, 1), (-1, 1, -1)]
    ),
    "tree": lambda b, x: inner.tree(b, x, PARENTS),
    "ordered tree": lambda b, x: inner.tree(b, x, PARENTS, arity=3),
    "dag": lambda b, x: inner.dag(b, x, DIAMONDS),
    "all orientations": lambda b, x: readouts.total(b, inner.rooted(b, x, RINGED, edges=x)),
    "sampled orientations": lambda b, x: inner.rooted(b, x, RINGED, inner.sample_roots(RINGED, 2)),
    "outer sequence": lambda b, x: outer.lattice(b, x, 2, skips="input")[1:],
    "outer grid": lambda b, x: readouts.taper(b, outer.lattice(b, x.reshape(2, 3), 2)[-1]),
    "outer tree": lambda b, x: outer.layers(b, x, TREE, 3, shared=False, skips="all")[-1],
    "outer graph": lambda b, x: readouts.mean(b, outer.layers(b, x, RINGED, 2, edges=x)[-1]),
    "outer edges": lambda b, x: outer.layers(
        b, outer.onto_edges(b, x, RINGED), RINGED.line_graph(), 2
    )[-1],
    "set by nodes": lambda b, x: readouts.total(b, sets.layers(b, x, "node", 2, shared=False)),
    "set by edges": lambda b, x: readouts.mean(b, sets.layers(b, x, "edge", ordered=False)),
    "padded set": lambda b, x: sets.padded(b, x, 8),
    "averaged": lambda b, x: readouts.average(b, inner.chain(b, x), outer.lattice(b, x, 1)[-1]),
    "set of sequences": lambda b, x: readouts.total(
        b, sets.layers(b, np.array([inner.chain(b, part)[-1] for part in np.split(x, [1, 3])]))
    ),
}
CELLS = {"dense": Dense(WIDTH, hidden=(4,)), "gru": GRU(WIDTH), "lstm": LSTM(WIDTH)}


def unfold(family, data):
    builder = Builder()
    return builder.finish(family(builder, builder.inputs(data)))


def network_of(cell, unfolding):
    """`cell` in every role, with biases that are not zero."""
    network = RecursiveNetwork.initialise(dict.fromkeys(unfolding.signatures, cell), unfolding)
    random = np.random.default_rng(1)
    weights = {key: w + random.normal(0, 0.2, w.shape) for key, w in network.weights.items()}
    return RecursiveNetwork(network.cells, network.layouts, weights)


def features(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=(*shape, WIDTH))
