"""Eqs. 4-7 in ONNX operators, for a symbol that is known only when the graph runs.

The cells read the arrays of `interop.packed` by name. Every input is a sum of products, as the
evaluation scheme requires; the zeros that fill a matrix round nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from symta.export.onnx_graph import Graph
from symta.networks.dense import ranks_of
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork, Network

_STEP_NUMBERS = 2**21  # What one step's intermediate results may hold.
_ALWAYS_DENSE = 2**14  # Entries of a matrix.
_DENSE_SPEEDUP = 32  # How many entries of a matrix cost as much as one scattered term.


@dataclass(frozen=True)
class Cell:
    network: Network
    arrays: Mapping[str, np.ndarray]
    weights: Mapping[str, str]  # Each array of weights, widened to the type of the computation.

    @property
    def width(self) -> int:
        return self.arrays["biases"].shape[1]

    @property
    def batch(self) -> int:
        """The most nodes that one step should take."""
        rank = max(symbol.rank for symbol in self.network.symbols)
        terms = 0 if self._dense else int(self.arrays["entry_counts"].max())
        numbers = max(int(self._features.max()) * rank, terms, self.width * (rank + 1))
        return max(1, _STEP_NUMBERS // numbers)

    def inputs(self, g: Graph, symbol: str, children: str) -> str:
        """From the children's states, (rank, n_X, batch), to the units' inputs, (width, batch)."""
        ranks = [symbol.rank for symbol in self.network.symbols]
        block = g.Gather(np.searchsorted(ranks_of(self.network.symbols), ranks), symbol)
        if isinstance(self.network, HighOrderNetwork):
            return self._high_order(g, symbol, block, children)
        return self._first_order(g, symbol, block, children)

    def _high_order(self, g: Graph, symbol: str, block: str, x: str) -> str:
        counts, n = self.arrays["tuple_counts"], len(self.network.states)
        rank, batch = g.length(x), g.length(x, 2)
        lengths = counts * [symbol.rank for symbol in self.network.symbols]
        tuples = g.segment("tuples", np.cumsum([0, *lengths]), symbol)
        tuples = g.Reshape(tuples, g.shape(g.Gather(counts, symbol), rank), allowzero=1)
        stacked = g.Reshape(x, g.shape(g.Mul(rank, n), batch), allowzero=1)
        factors = g.Gather(stacked, g.Add(tuples, g.Mul(g.Range(0, rank, 1), n)))
        products = g.ReduceProd(factors, axes=[1], keepdims=0)
        total = g.ReduceProd(g.ReduceSum(x, [1], keepdims=0), axes=[0], keepdims=1)
        default = g.Gather(self.weights["defaults"], symbol)
        units, rows, values = self._entries(g, symbol, "units", "rows", "values")
        listed = self._product(g, units, rows, g.Sub(values, g.Gather(default, units)), products)
        bias = g.Unsqueeze(g.Gather(self.weights["biases"], block), [1])
        return g.Add(g.Add(listed, g.Mul(g.Unsqueeze(default, [1]), total)), bias)

    def _first_order(self, g: Graph, symbol: str, block: str, x: str) -> str:
        assert isinstance(self.network, FirstOrderNetwork)
        rank, batch, count = g.length(x), g.length(x, 2), self.network.pool_count
        pool_of = g.Expand(g.Unsqueeze("pool_of", [0, 2]), g.Shape(x))
        pooled = g.ScatterElements(g.zeros(rank, count, batch), pool_of, x, axis=1, reduction="add")
        stacked = g.Reshape(pooled, g.shape(g.Mul(rank, count), batch), allowzero=1)
        units, positions, pools, values = self._entries(
            g, block, "units", "positions", "pools", "values"
        )
        below = self._product(g, units, g.Add(g.Mul(positions, count), pools), values, stacked)
        bounds = np.cumsum([0, *self.arrays["bias_counts"]])
        bias = g.ReduceSum(g.segment(self.weights["biases"], bounds, block), [0], keepdims=0)
        offset = g.Add(g.Gather(self.weights["label_weights"], symbol), bias)
        return g.Add(below, g.Unsqueeze(offset, [1]))

    def _entries(self, g: Graph, block: str, *fields: str) -> list[str]:
        bounds = g.Identity(np.cumsum([0, *self.arrays["entry_counts"]]))
        names = (f"entry_{field}" for field in fields)
        return [g.segment(self.weights.get(name, name), bounds, block) for name in names]

    def _product(self, g: Graph, units: str, columns: str, values: str, features: str) -> str:
        """A sparse matrix times `features`, which are (columns, batch)."""
        if self._dense:
            count = g.length(features)
            places = g.Add(g.Mul(units, count), columns)
            flat = g.ScatterElements(g.zeros(g.Mul(count, self.width)), places, values)
            return g.MatMul(g.Reshape(flat, g.shape(self.width, count), allowzero=1), features)
        terms = g.Mul(g.Unsqueeze(values, [1]), g.Gather(features, columns))
        places = g.Expand(g.Unsqueeze(units, [1]), g.Shape(terms))
        zeros = g.zeros(self.width, g.length(features, 1))
        return g.ScatterElements(zeros, places, terms, reduction="add")

    @property
    def _features(self) -> np.ndarray:
        """The number of columns in each symbol's, or each rank's, matrix."""
        if isinstance(self.network, HighOrderNetwork):
            return self.arrays["tuple_counts"]
        return np.array(ranks_of(self.network.symbols)) * self.network.pool_count

    @property
    def _dense(self) -> bool:
        affordable = np.maximum(_ALWAYS_DENSE, _DENSE_SPEEDUP * self.arrays["entry_counts"])
        return bool((self._features * self.width <= affordable).all())
