"""Run a network on a DAG, in floats, intervals, balls or any other arithmetic."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from symta.arithmetic.floats import FLOAT32, FLOAT64, FloatArithmetic
from symta.arithmetic.intervals import INTERVALS
from symta.arithmetic.protocol import Arithmetic, Value
from symta.arrays import Indices
from symta.checker.operations import ARGMAX, Products
from symta.networks.chain import along_chain, is_small_chain
from symta.networks.relay import relay, rough_vectors, worth_relaying
from symta.networks.rules import Compiler
from symta.networks.weights import Network
from symta.structures.dag import Dag
from symta.structures.fold import fold
from symta.structures.lanes import lanes
from symta.structures.schedule import levels, schedule
from symta.structures.sharing import shared

_LONG_CHAIN = 2**18  # From here, a relay that soon settles beats the loop over one word.


class Activations(NamedTuple):
    """A row for each root, or for each node. Under an ARGMAX read-out, outputs are logits."""

    states: Value
    outputs: Value


class Evaluator:
    """A network prepared for one arithmetic. Keep it for repeated use: cells compile once.

    Equal weights are merged. With `merge=False` they stay apart, and each of `network.arrays()`
    enters only through `arithmetic.constant`, so it may be a trainable tensor or an interval.
    """

    def __init__(
        self, network: Network, arithmetic: Arithmetic = FLOAT64, *, merge: bool = True
    ) -> None:
        self.network, self.arithmetic, graph = network, arithmetic, network.graph
        self.width = len(graph.states)
        self._stand_ins = _stand_ins(network) if merge else None
        compiled = Compiler(graph, arithmetic, merge=merge)
        self._cell = cache(lambda symbol: compiled(graph.cells[symbol]))
        self._head = cache(lambda: compiled(graph.head))

    def cell(self, symbol: int, nodes: Indices, children: Sequence[Value]) -> Value:
        """The cell of the fold: from a (batch, width) value for each child to the nodes' own."""
        return _batch(self._cell(symbol)([child.T for child in children]).T, len(nodes))

    def head(self, rows: Value) -> Value:
        """The logits, (batch, outputs), of rows from `cell`."""
        return _batch(self._head()([rows.T]).T, rows.shape[0])

    def activations(self, rows: Value) -> Activations:
        """The states and outputs that rows from `cell` stand for."""
        z, readout = self.head(rows), self.network.readout
        outputs = z if readout == ARGMAX else self.arithmetic.activate(readout, z)
        return Activations(rows[:, : len(self.network.states)], outputs)

    @np.errstate(over="ignore", invalid="ignore")
    def __call__(self, dag: Dag, *, every_node: bool = False) -> Activations:
        return self.activations(self._rows(dag, every_node))

    @np.errstate(over="ignore", invalid="ignore")
    def logits(self, dag: Dag) -> Value:
        return self.head(self._rows(dag, every_node=False))

    def _rows(self, dag: Dag, every_node: bool) -> Value:
        dag = dag.over(self.network.symbols)
        if self._stand_ins is not None:
            dag = replace(dag, labels=self._stand_ins[dag.labels])
        # Lanes overwrite rows and a relay compares them, and either would cut a tensor's gradient.
        plain = self.arithmetic in (FLOAT64, FLOAT32, INTERVALS)
        if plain and not every_node and (rows := self._chained(dag)) is not None:
            return rows
        plan = lanes(dag, dag.roots, self.width) if plain and not every_node else None
        if plan is None:
            level = levels(dag)
            if not every_node:
                dag, level = shared(dag, level)
            keep = np.arange(len(dag)) if every_node else dag.roots
            deep = plain and worth_relaying(level, self.width)
            if deep and (rows := self._relayed(dag, level, keep)) is not None:
                return rows
            plan = schedule(dag, keep, width=self.width, level=level)
        return fold(plan, self.cell, self.arithmetic, self.width)

    def _chained(self, dag: Dag) -> Value | None:
        graph, arithmetic = self.network.graph, self.arithmetic
        if not (isinstance(arithmetic, FloatArithmetic) and is_small_chain(graph, dag)):
            return None
        long = len(dag) >= _LONG_CHAIN
        rows = self._relayed(dag, np.arange(len(dag)), dag.roots, 3) if long else None
        return along_chain(graph, dag, arithmetic.dtype) if rows is None else rows

    def _relayed(
        self, dag: Dag, level: Indices, keep: Indices, rounds: int | None = None
    ) -> Value | None:
        floats = self if self.arithmetic == FLOAT64 else Evaluator(self.network)
        rough = rough_vectors(dag, floats.cell, self.width)
        return rough and relay(dag, level, keep, rough, self.cell, self.arithmetic, rounds)


def _batch(rows: Value, count: int) -> Value:
    """What depends on no child has one row."""
    return rows if rows.shape[0] == count else rows[np.zeros(count, dtype=np.int64)]


def _stand_ins(network: Network) -> Indices | None:
    """Products with no exceptions and equal defaults are one function, so they can be one batch."""
    first: dict[object, int] = {}
    labels = [
        first.setdefault((len(last.inputs), last.weights.default.tobytes()), k)
        if isinstance(last, Products) and not len(last.weights.values)
        else k
        for k, (*_, last) in enumerate(network.graph.cells)
    ]
    return np.array(labels) if len(set(labels)) < len(labels) else None


def evaluate(
    network: Network, dag: Dag, arithmetic: Arithmetic = FLOAT64, *, every_node: bool = False
) -> Activations:
    """The activations at the roots, or at every node.

    In floats, a unit's input is a sum of products in the sparse form of `products`, or eq. 7,
    which is the scheme that floating-point certificates cover. An enclosing arithmetic contains
    the exact real activations.
    """
    return Evaluator(network, arithmetic)(dag, every_node=every_node)
