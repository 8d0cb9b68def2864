"""One word, a letter at a time, where the cost of a call outweighs that of its arithmetic."""

from functools import cache

import numpy as np

from symta.arrays import Floats
from symta.networks.weights import HighOrderNetwork
from symta.structures.dag import Dag

_WIDEST, _MOST_WEIGHTS = 256, 2**24


def is_small_chain(network: HighOrderNetwork, dag: Dag) -> bool:
    width = len(network.states) + len(network.outputs)
    return (
        network.activation == "logistic"
        and width <= _WIDEST
        and len(network.symbols) * width**2 <= _MOST_WEIGHTS
        and np.array_equal(dag.roots, [len(dag) - 1])
        and len(dag.children) == len(dag) - 1
        and dag.is_words
    )


def along_chain(network: HighOrderNetwork, dag: Dag, dtype: str) -> Floats:
    """The root's row, by the dense formula. Every weight is negated for exp(-z), which is exact."""
    states = len(network.states)
    width = states + len(network.outputs)

    @cache
    def negated(label: int) -> Floats:
        """The last two columns meet a constant 1: they hold the bias and a leaf's weight."""
        rank, matrix = network.symbols[label].rank, np.zeros((width, width + 2), dtype)
        columns = slice(states) if rank else slice(width, width + 1)
        matrix[:, columns] = -network.weights[label].matrix(states).T
        matrix[:, -1] = -network.biases[rank]
        return matrix

    child, z, one = np.ones(width + 2, dtype), np.empty(width, dtype), np.ones(width, dtype)
    x, exp, add, reciprocal = child[:width], np.exp, np.add, np.reciprocal
    for matrix in map(negated, np.ascontiguousarray(dag.labels).data):
        reciprocal(add(exp(matrix.dot(child, z), z), one, z), x)
    return x[None]
