"""Run a network on a DAG, in floats, intervals, balls or any other arithmetic."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from symta.arithmetic.activations import activation_named
from symta.arithmetic.floats import FLOAT32, FLOAT64, FloatArithmetic
from symta.arithmetic.intervals import INTERVALS
from symta.arithmetic.protocol import Arithmetic, Value
from symta.arrays import Indices
from symta.networks.chain import along_chain, is_small_chain
from symta.networks.first_order import SumCell, read_out
from symta.networks.high_order import ProductCell
from symta.networks.relay import relay, rough_vectors, worth_relaying
from symta.networks.weights import HighOrderNetwork, Network
from symta.structures.dag import Dag
from symta.structures.fold import fold
from symta.structures.lanes import lanes
from symta.structures.schedule import levels, schedule
from symta.structures.sharing import shared

# A symbol's distinct inputs as a function of its children, and the row that each unit takes.
Layer = tuple[Callable[[Sequence[Value]], Value], Indices | slice]

_LONG_CHAIN = 2**18  # From here, a relay that soon settles beats the loop over one word.


class Activations(NamedTuple):
    """A row for each root, or for each node. Under an ARGMAX read-out, outputs are logits."""

    states: Value
    outputs: Value


class Evaluator:
    """A network prepared for one arithmetic. Keep it for repeated use: symbols compile once.

    Equal weights are merged. With `merge=False` they stay apart, and each of `network.arrays()`
    enters only through `arithmetic.constant`, which may thus put a trainable tensor or an
    interval in its place.
    """

    def __init__(
        self, network: Network, arithmetic: Arithmetic = FLOAT64, *, merge: bool = True
    ) -> None:
        self.network, self.arithmetic = network, arithmetic
        self._states = self.width = len(network.states)
        self._stand_ins: Indices | None = None
        if isinstance(network, HighOrderNetwork):
            self.width += len(network.outputs)
            if merge:
                self._stand_ins = _stand_ins(network)

            def layer(symbol: int) -> Layer:
                cell = ProductCell(network, symbol, arithmetic, merge=merge)
                return cell.inputs, cell.spread
        else:
            by_rank = cache(lambda rank: SumCell(network, rank, arithmetic))

            def layer(symbol: int) -> Layer:
                return partial(by_rank(network.symbols[symbol].rank).inputs, symbol), slice(None)

        self._layer: Callable[[int], Layer] = cache(layer)

    def step(self, symbol: int, children: Sequence[Value]) -> Value:
        """The pre-activations, (batch, width), for one (batch, states) value a child.

        States come first; a high-order network's outputs follow. A leaf gives one row.
        """
        inputs, spread = self._layer(symbol)
        return inputs([child.T[: self._states] for child in children])[spread].T

    def cell(self, symbol: int, nodes: Indices, children: Sequence[Value]) -> Value:
        """The activations after `step`, as a cell of the fold."""
        inputs, spread = self._layer(symbol)
        z = inputs([child.T[: self._states] for child in children])
        x = self.arithmetic.activate(self.network.activation, z)[spread].T
        return x if children else x[np.zeros(len(nodes), dtype=np.int64)]

    def activations(self, rows: Value) -> Activations:
        """The states and outputs that rows from `cell` stand for."""
        if isinstance(self.network, HighOrderNetwork):
            return Activations(rows[:, : self._states], rows[:, self._states :])
        return Activations(rows, read_out(self.network, rows, self.arithmetic))

    def __call__(self, dag: Dag, *, every_node: bool = False) -> Activations:
        dag = dag.over(self.network.symbols)
        if self._stand_ins is not None:
            dag = replace(dag, labels=self._stand_ins[dag.labels])
        with np.errstate(over="ignore", invalid="ignore"):
            return self.activations(self._rows(dag, every_node))

    def _rows(self, dag: Dag, every_node: bool) -> Value:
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
        network, arithmetic = self.network, self.arithmetic
        if not (isinstance(network, HighOrderNetwork) and isinstance(arithmetic, FloatArithmetic)):
            return None
        if not is_small_chain(network, dag):
            return None
        long = len(dag) >= _LONG_CHAIN
        rows = self._relayed(dag, np.arange(len(dag)), dag.roots, 3) if long else None
        return along_chain(network, dag, arithmetic.dtype) if rows is None else rows

    def _relayed(
        self, dag: Dag, level: Indices, keep: Indices, rounds: int | None = None
    ) -> Value | None:
        floats = self if self.arithmetic == FLOAT64 else Evaluator(self.network)
        middle = activation_named(self.network.activation).middle
        rough = rough_vectors(dag, floats.cell, self.width, middle)
        return rough and relay(dag, level, keep, rough, self.cell, self.arithmetic, rounds)


def _stand_ins(network: HighOrderNetwork) -> Indices | None:
    """Symbols with no exceptions and equal defaults are one function, so they can be one batch."""
    first: dict[object, int] = {}
    labels = [
        k if len(w.values) else first.setdefault((symbol.rank, w.default.tobytes()), k)
        for k, (symbol, w) in enumerate(zip(network.symbols, network.weights, strict=True))
    ]
    return np.array(labels) if len(set(labels)) < len(labels) else None


def evaluate(
    network: Network, dag: Dag, arithmetic: Arithmetic = FLOAT64, *, every_node: bool = False
) -> Activations:
    """The activations at the roots, or at every node.

    In floats, a unit's input is a sum of products in the sparse form of `high_order`, or eq. 7,
    which is the scheme that floating-point certificates cover. An enclosing arithmetic contains
    the exact real activations.
    """
    return Evaluator(network, arithmetic)(dag, every_node=every_node)
