"""Run a network on a DAG, in floats, intervals, balls or any other arithmetic."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from math import log
from typing import NamedTuple

import numpy as np

from symta.arithmetic.floats import FLOAT64
from symta.arithmetic.intervals import INTERVALS
from symta.arithmetic.protocol import Arithmetic, Value
from symta.arrays import Floats, Indices
from symta.checker.operations import ARGMAX, Products
from symta.networks import stretches
from symta.networks.rules import Compiler, widened
from symta.networks.weights import Network
from symta.networks.words import Letters, WordRunner
from symta.structures.dag import Dag
from symta.structures.fold import fold
from symta.structures.schedule import levels, schedule
from symta.structures.sharing import shared
from symta.structures.words import Words

_PAD = 2.0**-34  # More than the width to which the intervals of a stable network settle.
_NARROW = 64  # Up to this many inputs to a unit, a step of all letters beats sorting by letter.


class Activations(NamedTuple):
    """A row for each root, or for each node. Under an ARGMAX read-out, outputs are logits."""

    states: Value
    outputs: Value


class Evaluator:
    """A network prepared for one arithmetic. Keep it for repeated use: cells compile once.

    Equal weights are merged. With `merge=False` no weight is computed with before it has passed
    through `arithmetic.constant`, which may thus put a trainable tensor in its place.
    """

    def __init__(
        self, network: Network, arithmetic: Arithmetic = FLOAT64, *, merge: bool = True
    ) -> None:
        self.network, self.arithmetic, graph = network, arithmetic, network.graph
        self._compiler = compiler = Compiler(graph, arithmetic, merge=merge)
        self.width, self._floats = len(graph.states), compiler.floats
        self._head = cache(lambda: compiler(graph.head))

    def cell(self, symbol: int, nodes: Indices, children: Sequence[Value]) -> Value:
        """The cell of the fold: from a (batch, width) value for each child to the nodes' own."""
        x = self._compiler.cell(symbol)([child.T for child in children])
        return widened(x, len(nodes)).T if children else x.T[np.zeros_like(nodes)]  # Not a view.

    def head(self, rows: Value) -> Value:
        """The logits, (batch, outputs), of rows from `cell`."""
        return widened(self._head()([rows.T]), rows.shape[0]).T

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

    def words(self, words: Words, letters: Letters | None) -> Value:
        """The rows at the words' ends, in floats, intervals or, with `letters`, tensors."""
        return WordRunner(self._compiler, letters)(words)

    @cached_property
    def _words(self) -> WordRunner:
        most = _NARROW // max(1, len(self.network.states)) if self._floats else 0
        return WordRunner(self._compiler, Letters.of(self.network, most, self._floats))

    @cached_property
    def _stand_ins(self) -> Indices | None:
        """Products with no exceptions and equal defaults are one function, and so one batch."""
        first: dict[object, int] = {}
        labels = [
            first.setdefault((len(last.inputs), last.weights.default.tobytes()), k)
            if isinstance(last, Products) and not len(last.weights.values)
            else k
            for k, (*_, last) in enumerate(self.network.graph.cells)
        ]
        return np.array(labels) if self._compiler.merge and len(set(labels)) < len(labels) else None

    def _rows(self, dag: Dag, every_node: bool) -> Value:
        dag = dag.over(self.network.symbols)
        if self._stand_ins is not None:
            dag = replace(dag, labels=self._stand_ins[dag.labels])
        plain = self._floats or self.arithmetic == INTERVALS  # Stretches compare rows.
        words = Words.of(dag) if plain and not every_node else None
        if words and not self._share_prefixes(words):
            rows = self._long_words(dag, words)
            return self._words(words) if rows is None else rows
        level = levels(dag)
        if not every_node:
            dag, level = shared(dag, level)
        keep = np.arange(len(dag)) if every_node else dag.roots
        if plain and stretches.is_deep(len(dag), int(level.max(initial=0)), self.width):
            rough, arithmetic = self._rough(dag), self.arithmetic
            rows = rough and stretches.in_stretches(dag, level, keep, rough, self.cell, arithmetic)
            if rows is not None:
                return rows
        plan = schedule(dag, keep, width=self.width, level=level)
        return fold(plan, self.cell, self.arithmetic, self.width)

    def _share_prefixes(self, words: Words) -> bool:
        """Whether the words are so short that merging their prefixes is the faster way."""
        short = words.lengths.mean() * log(len(self.network.symbols)) < 2 * log(len(words.ends))
        return short and not (self._floats and self.width <= _NARROW // 4 and self._words.letters)

    def _long_words(self, dag: Dag, words: Words) -> Value | None:
        """In stretches. Intervals start around a round in floats, so that one more may do."""
        depth, run, n = int(words.lengths[0]), self._words, len(self.network.states)
        deep = stretches.is_deep(len(dag), depth, self.width) and run.gains_by_stretches(words)
        if not (deep and (rough := self._rough(dag))):
            return None
        handed, pieces = words.cut(length := stretches.length_for(depth))
        guess: Value = rough[0][rough[1][handed], :n]
        if self._floats:
            guess = self.arithmetic.constant(guess)
        else:
            guess = Evaluator(self.network)._words(pieces, guess)[: len(handed), :n]
            guess = stretches.padded(guess, guess, _PAD)
        batches = length * run.calls
        return stretches.settled(partial(run, pieces), guess, depth, batches, len(dag) * n)

    def _rough(self, dag: Dag) -> tuple[Floats, Indices] | None:
        floats = self if self.arithmetic == FLOAT64 else Evaluator(self.network)
        return stretches.rough_vectors(dag, floats.cell, len(self.network.states))


def evaluate(
    network: Network, dag: Dag, arithmetic: Arithmetic = FLOAT64, *, every_node: bool = False
) -> Activations:
    """The activations at the roots, or at every node.

    In floats, a unit's input is a sum of products in any order and grouping,
    which is the scheme that floating-point certificates cover. An enclosing arithmetic contains
    the exact real activations.
    """
    return Evaluator(network, arithmetic)(dag, every_node=every_node)
