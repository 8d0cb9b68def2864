"""Run a network on a DAG, in floats, intervals, balls or any other arithmetic."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from symta.arithmetic.floats import FLOAT32, FLOAT64
from symta.arithmetic.intervals import INTERVALS
from symta.arithmetic.protocol import Arithmetic, Value
from symta.arrays import Indices
from symta.checker.operations import ARGMAX, Products
from symta.networks.families import Letters
from symta.networks.products import along
from symta.networks.rules import Compiler
from symta.networks.stretches import in_stretches, is_deep, rough_vectors
from symta.networks.weights import Network
from symta.structures.dag import Dag
from symta.structures.fold import fold
from symta.structures.lanes import lanes
from symta.structures.schedule import levels, schedule
from symta.structures.sharing import shared
from symta.structures.words import Words

_LONG_WORD = 2**18  # From here, stretches that soon settle beat the loop over one word.
_TRIAL = 1024  # Letters, within which a network must forget for that.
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
        self.width = len(graph.states)
        self._stand_ins = _stand_ins(network) if merge else None
        self._compiler = compiled = Compiler(graph, arithmetic, merge=merge)
        self._cell = cache(lambda symbol: compiled(graph.cells[symbol]))
        self._head = cache(lambda: compiled(graph.head))

    def cell(self, symbol: int, nodes: Indices, children: Sequence[Value]) -> Value:
        """The cell of the fold: from a (batch, width) value for each child to the nodes' own."""
        rows = self._cell(symbol)([child.T for child in children]).T
        return _batch(rows, len(nodes)) if children else rows[np.zeros_like(nodes)]  # Not a view.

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

    def words(self, words: Words, letters: Letters) -> Value:
        """The rows at the words' ends, in floats or tensors. A step takes a letter of each word."""
        arithmetic: Any = self.arithmetic
        inner, tables = self._compiler.with_tables(letters.without_logits)
        last = inner if letters.without_logits is letters.cell else None
        start = self._cell(words.start)([])
        x, steps = start[: len(self.network.states)], len(words.sizes)
        joining = [np.zeros(n, np.int64) for n in np.diff(words.sizes, prepend=0) if n]
        fresh = iter(arithmetic.columns(x, joining))
        feeds = [iter(arithmetic.columns(t, words.letters(letters.numbers))) for t in tables]
        x = x[:, :0] if steps else start[:, :0]
        for k, size in enumerate(words.sizes, 1):
            if size > x.shape[1]:
                x = arithmetic.concatenate([x, next(fresh)], axis=1)
            step = inner if k < steps else last or self._compiler(letters.cell)
            x = step([*map(next, feeds), x])
            x = x if x.shape[1] == size else _batch(x.T, size).T
        empty = start[:, np.zeros(len(words.places) - x.shape[1], np.int64)]
        return arithmetic.concatenate([x, empty], axis=1).T[words.places]

    @cached_property
    def _letters(self) -> Letters | None:
        most = _NARROW // max(1, len(self.network.states))
        return Letters.of(self.network, most) if most else None

    def _rows(self, dag: Dag, every_node: bool) -> Value:
        dag = dag.over(self.network.symbols)
        if self._stand_ins is not None:
            dag = replace(dag, labels=self._stand_ins[dag.labels])
        floats = self.arithmetic in (FLOAT64, FLOAT32)
        words = Words.of(dag) if floats and not every_node else None
        if words and (rows := self._one_word(dag, words)) is not None:
            return rows
        if words and not is_deep(len(dag), len(words.sizes), self.width) and self._letters:
            return self.words(words, self._letters)
        # Lanes overwrite rows and stretches compare them; either would cut a tensor's gradient.
        plain = floats or self.arithmetic == INTERVALS
        plan = lanes(dag, dag.roots, self.width) if plain and not every_node else None
        if plan is None:
            level = levels(dag)
            if not every_node:
                dag, level = shared(dag, level)
            keep = np.arange(len(dag)) if every_node else dag.roots
            deep = plain and is_deep(len(dag), int(level.max(initial=0)), self.width)
            if deep and (rows := self._in_stretches(dag, level, keep)) is not None:
                return rows
            plan = schedule(dag, keep, width=self.width, level=level)
        return fold(plan, self.cell, self.arithmetic, self.width)

    def _one_word(self, dag: Dag, words: Words) -> Value | None:
        """None unless it is one word, on a small logistic network of products."""
        ends: list[Any] = [cell[-1] for cell in self.network.graph.cells]
        small = self.width <= 256 and len(ends) * self.width**2 <= 2**24
        lone = len(words.places) == 1 and 1 < len(dag) == len(words.sizes) + 1
        logistic = isinstance(ends[0], Products) and ends[0].function == "logistic"
        if not (lone and small and logistic):
            return None
        run, word = partial(along, ends.__getitem__), dag.labels[1:-1]
        x = self._cell(words.start)([])[: ends[0].states, 0]
        if len(word) >= _LONG_WORD:
            x, trial = run(word[:_TRIAL], x), word[_TRIAL : 2 * _TRIAL]
            forgets, word = np.array_equal(run(trial, x), run(trial, x.round())), word[_TRIAL:]
            level = np.arange(len(dag))
            if forgets and (rows := self._in_stretches(dag, level, dag.roots, 3)) is not None:
                return rows
        x = run(word, x)
        return self._cell(int(dag.labels[-1]))([x[:, None]]).T

    def _in_stretches(
        self, dag: Dag, level: Indices, keep: Indices, rounds: int | None = None
    ) -> Value | None:
        floats = self if self.arithmetic == FLOAT64 else Evaluator(self.network)
        rough = rough_vectors(dag, floats.cell, len(self.network.states))
        return rough and in_stretches(dag, level, keep, rough, self.cell, self.arithmetic, rounds)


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

    In floats, a unit's input is a sum of products in any order and grouping,
    which is the scheme that floating-point certificates cover. An enclosing arithmetic contains
    the exact real activations.
    """
    return Evaluator(network, arithmetic)(dag, every_node=every_node)
