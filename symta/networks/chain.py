"""One word, a letter at a time, where the cost of a call outweighs that of its arithmetic."""

from functools import cache

import numpy as np

from symta.arrays import Floats
from symta.checker.operations import Graph, Products
from symta.structures.dag import Dag

_WIDEST, _MOST_WEIGHTS = 256, 2**24


def is_small_chain(graph: Graph, dag: Dag) -> bool:
    width = len(graph.states)
    return (
        all(isinstance(last, Products) and last.function == "logistic" for *_, last in graph.cells)
        and width <= _WIDEST
        and len(graph.cells) * width**2 <= _MOST_WEIGHTS
        and np.array_equal(dag.roots, [len(dag) - 1])
        and len(dag.children) == len(dag) - 1
        and dag.is_words
    )


def along_chain(graph: Graph, dag: Dag, dtype: str) -> Floats:
    """The root's row, by the dense formula. Every weight is negated for exp(-z), which is exact."""
    layers, width = [op for *_, op in graph.cells if isinstance(op, Products)], len(graph.states)
    states = layers[0].states

    @cache
    def negated(label: int) -> Floats:
        """The last two columns meet a constant 1: they hold the bias and a leaf's weight."""
        layer, matrix = layers[label], np.zeros((width, width + 2), dtype)
        columns = slice(states) if layer.inputs else slice(width, width + 1)
        matrix[:, columns] = -layer.weights.matrix(states).T
        matrix[:, -1] = -layer.biases
        return matrix

    child, z, one = np.ones(width + 2, dtype), np.empty(width, dtype), np.ones(width, dtype)
    x, exp, add, reciprocal = child[:width], np.exp, np.add, np.reciprocal
    for matrix in map(negated, np.ascontiguousarray(dag.labels[:-1]).data):
        reciprocal(add(exp(matrix.dot(child, z), z), one, z), x)
    z = negated(int(dag.labels[-1])) @ child
    return np.append(1 / (1 + exp(z[:states])), -z[states:])[None]
