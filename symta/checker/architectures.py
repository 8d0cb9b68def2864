"""The paper's two architectures: their compact records, and the graphs that those stand for."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import field

from symta.checker.operations import (
    Activation,
    Affine,
    Cell,
    Child,
    Constant,
    Graph,
    Products,
    ProductWeights,
    Slice,
    Sparse,
)
from symta.checker.records import Floats, Indices, Record


class HighOrder(Record, tag_field="architecture", tag="high-order", frozen=True, dict=True):
    """Eqs. 4-6. State and output units read the same products: one layer, states first."""

    activation: str
    states: tuple[str, ...]
    ranked_biases: tuple[tuple[int, Floats], ...] = field(name="biases")
    weights: tuple[ProductWeights, ...]  # One for each symbol.

    @cached_property
    def biases(self) -> dict[int, Floats]:
        return dict(self.ranked_biases)

    @property
    def readout(self) -> str:
        return self.activation

    def arrays(self) -> list[Floats]:
        return [*self.biases.values(), *self.links()]

    def links(self) -> list[Floats]:
        """The weights that are not biases."""
        return [array for w in self.weights for array in (w.default, w.values)]

    def admits_dense_sums(self) -> bool:
        return all(w.admits_dense_sum(len(self.states)) for w in self.weights)

    def graph_over(self, ranks: Sequence[int]) -> Graph:
        """A node's vector holds its state units, then its logits."""
        n, width = len(self.states), max(map(len, self.biases.values()), default=len(self.states))

        def cell(m: int, w: ProductWeights) -> Cell:
            return *_children(m), Products(tuple(range(m)), n, self.activation, self.biases[m], w)

        names = (*self.states, *(f"logit {y}" for y in range(width - n)))
        cells = tuple(map(cell, ranks, self.weights))
        return Graph(self.activation, names, {}, cells, (Child((), 0), Slice((0,), n, width)))


class SumWeights(Record, frozen=True):
    """One rank's weights in eq. 7.

    Unit `units[e]` gives the weight `values[e]` to each unit in pool `pools[e]` of the child at
    `positions[e]`. Every other weight is zero. No (position, unit, pool) occurs twice.
    """

    rank: int
    biases: Floats  # Any number of rows, which are added.
    positions: Indices
    units: Indices
    pools: Indices
    values: Floats


class FirstOrder(Record, tag_field="architecture", tag="first-order", frozen=True, dict=True):
    """Eqs. 7-8. Units that every parent weighs alike share a pool.

    Split states with one target do, which keeps the storage linear in the rules.
    """

    activation: str
    readout: str  # The output units' activation, or ARGMAX.
    states: tuple[str, ...]
    pool_of: Indices
    label_weights: Floats  # Shape (symbols, states).
    ranked_weights: tuple[SumWeights, ...] = field(name="weights")
    output_weights: Floats  # Shape (outputs, states).
    output_biases: Floats

    @cached_property
    def weights(self) -> dict[int, SumWeights]:
        return {w.rank: w for w in self.ranked_weights}

    @cached_property
    def pool_count(self) -> int:
        return int(self.pool_of.max(initial=-1)) + 1

    def arrays(self) -> list[Floats]:
        return [self.output_biases, *(w.biases for w in self.ranked_weights), *self.links()]

    def links(self) -> list[Floats]:
        """The weights that are not biases."""
        return [self.label_weights, self.output_weights, *(w.values for w in self.ranked_weights)]

    def admits_dense_sums(self) -> bool:
        return True

    def graph_over(self, ranks: Sequence[int]) -> Graph:
        n, pools = len(self.states), self.pool_count
        weights = {"U": self.label_weights, "V": self.output_weights, "c": self.output_biases}
        pooling = Sparse((pools, n), self.pool_of, np.arange(n), np.ones(n))
        pooled = not np.array_equal(self.pool_of, pooling.columns)
        shared: dict[int, tuple[Cell, Cell]] = {}  # What precedes and follows the symbol's weights.
        for m in set(ranks):
            w = self.weights[m]
            weights[f"b{m}"] = w.biases
            biases = [Constant((), f"b{m}", row) for row in range(len(w.biases))]
            sums = [Affine((p,), (pooling,)) for p in range(m) if pooled]
            before: Cell = (*_children(m), *sums, *biases)
            chosen = (np.flatnonzero(w.positions == p) for p in range(m))
            X = [Sparse((n, pools), w.units[e], w.pools[e], w.values[e]) for e in chosen]
            z = Affine(tuple(range(len(sums), len(before) + 1)), (*X, *[None] * (len(biases) + 1)))
            shared[m] = before, (z, Activation((len(before) + 1,), self.activation))
        cells = ((*shared[m][0], Constant((), "U", k), *shared[m][1]) for k, m in enumerate(ranks))
        head = (Child((), 0), Constant((), "c"), Affine((0, 1), ("V", None)))
        return Graph(self.readout, self.states, weights, tuple(cells), head)


def _children(rank: int) -> tuple[Child, ...]:
    return tuple(Child((), position) for position in range(rank))
