"""Real activation vectors, and how near they come to being wrong."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arithmetic.floats import FLOAT64
from symta.arrays import Floats, Indices
from symta.automata.machine import UNDEFINED
from symta.automata.runs import Moves
from symta.certificates.model import Problem
from symta.checker.operations import Products
from symta.networks.products import ProductLayer
from symta.networks.rules import Compiler, Function
from symta.networks.weights import FirstOrderNetwork, Network, by_argmax

Node = tuple[int, list[int]]  # A symbol's number, and the children.
Numbered = list[Node]  # An input: children first, root last.

MULTIPLY_ADDS_A_CELL = 100


class Parents(NamedTuple):
    """A row for each node of a batch."""

    states: Indices
    labels: Indices
    outputs: Indices
    z: Floats  # The state units' inputs.
    x: Floats
    margins: Floats


class Stepper:
    """One node of the automaton and of the network times `gain`, for a batch, in float64."""

    def __init__(self, problem: Problem, gain: float | Floats = 1.0) -> None:
        """A column of gains gives each row of a batch its own."""
        self.problem, self.gain, self.units = problem, gain, len(problem.network.states)
        self.activate = ACTIVATIONS[problem.network.activation].value
        self.moves = Moves(problem.automaton, problem.labelling)
        self._unit_inputs = cache(partial(_unit_inputs, problem.network))
        self._dense = cache(partial(_dense_weights, problem.network))

    def parents(self, symbol: int, children: Indices, states: Indices, x: Floats) -> Parents:
        """A node above each row of `children`, which indexes `states` and `x`."""
        targets, labels, outputs = self.moves(symbol, states[children])
        z = self.inputs(symbol, [x.T.take(column, axis=1).T for column in children.T])
        x = self.states(z)
        margins = self.margins(z, x, labels, outputs)
        return Parents(targets, labels, outputs, z[:, : self.units], x, margins)

    def cells(self, symbol: int) -> int:
        """The work of one node, in array elements."""
        network = self.problem.network
        rank = network.symbols[symbol].rank
        w = network.weights[rank if isinstance(network, FirstOrderNetwork) else symbol]
        return (self.units + 8) * max(1, rank - 1) + len(w.values) // MULTIPLY_ADDS_A_CELL

    def inputs(self, symbol: int, children: list[Floats]) -> Floats:
        """Dense weights go as they are: the evaluator would seek their structure in vain."""
        if not children or (dense := self._dense(symbol)) is None:
            return self.gain * self._unit_inputs(symbol)([x.T for x in children]).T
        matrix, bias = dense
        z = children[0] @ matrix
        for x in children[1:]:
            z = (x[:, None] @ z.reshape(len(x), self.units, -1))[:, 0]
        return self.gain * (z + bias)

    def states(self, z: Floats) -> Floats:
        return self.activate(z[:, : self.units])

    def margins(self, z: Floats, x: Floats, labels: Indices, outputs: Indices) -> Floats:
        """For each row, the least distance of a claimed unit's input from its wrong side of 0."""
        network, logits = self.problem.network, z[:, self.units :]
        if isinstance(network, FirstOrderNetwork):
            logits = self.gain * (x @ network.output_weights.T + network.output_biases)
        if by_argmax(network):
            right = np.arange(logits.shape[1]) == outputs[:, None]
            rival = logits.max(axis=1, initial=-np.inf, where=~right)
            margins = logits.sum(axis=1, where=right) - rival
        else:
            margins = _sided(logits, outputs)
        if self.problem.scope == "outputs":
            return np.where(outputs == UNDEFINED, np.inf, margins)
        return np.minimum(margins, _sided(z[:, : self.units], labels))


def _unit_inputs(network: Network, symbol: int) -> Function:
    """The symbol's cell, without the activation that ends it."""
    *rest, last = network.graph.cells[symbol]
    if not isinstance(last, Products):
        return Compiler(network.graph, FLOAT64, merge=True)(tuple(rest))
    layer = ProductLayer(last, FLOAT64, merge=True)
    return lambda children: layer.inputs(children)[layer.spread]


def _dense_weights(network: Network, symbol: int) -> tuple[Floats, Floats] | None:
    """If most weights of a high-order symbol are listed: a row for each unit of the first child."""
    if isinstance(network, FirstOrderNetwork):
        return None
    w, n, rank = network.weights[symbol], len(network.states), network.symbols[symbol].rank
    if 2 * len(w.values) <= n**rank * len(w.default):
        return None
    return w.matrix(n).reshape(n, -1), network.biases[rank]


def _sided(z: Floats, high: Indices) -> Floats:
    sided, rows = -z, np.flatnonzero(high != UNDEFINED)
    sided[rows, high[rows]] *= -1
    return sided.min(axis=1, initial=np.inf)


def pruned(nodes: Numbered) -> Numbered:
    """The part below the last node, with equal subtrees shared."""
    wanted, stack = {len(nodes) - 1}, [len(nodes) - 1]
    while stack:
        below = set(nodes[stack.pop()][1]) - wanted
        wanted |= below
        stack += below
    numbers: dict[tuple[int, ...], int] = {}
    renamed: dict[int, int] = {}
    for node in sorted(wanted):
        symbol, children = nodes[node]
        key = (symbol, *(renamed[child] for child in children))
        renamed[node] = numbers.setdefault(key, len(numbers))
    return [(key[0], list(key[1:])) for key in numbers]
