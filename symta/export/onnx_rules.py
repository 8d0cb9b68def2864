"""Each operation of a cell in ONNX operators, for a symbol that is known only when the model runs.

A vector is (entries, batch), and a constant's batch is 1. Every sum is of products alone, as the
evaluation scheme requires; the zeros that fill a matrix round nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from symta.arrays import Floats, Indices
from symta.checker import operations as ops
from symta.export.onnx_graph import Graph
from symta.networks.families import together

_ALWAYS_DENSE = 2**14  # Entries of a matrix.
_DENSE_SPEEDUP = 32  # How many entries of a matrix cost as much as one scattered term.


@dataclass(frozen=True)
class Step:
    """Nodes of one symbol, which is number `member` of its family. Weights are addresses."""

    g: Graph
    arrays: dict[str, Floats]
    children: str  # (rank, width, batch).
    member: str = ""

    def cell(self, family: Sequence[ops.Cell]) -> str:
        values: list[str] = []
        for alike in zip(*family, strict=True):
            rule = _RULES[type(alike[0])]
            values.append(rule(self, alike, *(values[k] for k in alike[0].inputs)))
        return self.batched(values[-1])

    def batched(self, x: str) -> str:
        return self.g.Expand(x, self.g.shape(1, self.g.length(self.children, 2)))

    def own(self, whole: str, parts: Sequence[Indices]) -> str:
        """This member's part of the parts laid end to end."""
        if len(parts) == 1:
            return whole
        return self.g.segment(whole, np.cumsum([0, *map(len, parts)]), self.member)

    def product(self, rows: Any, columns: Any, values: str, x: str, shape: Any, count: int) -> str:
        """A matrix with at most `count` entries and `shape`, times x."""
        g, height = self.g, shape[0]
        if _is_dense(shape, count):
            width = shape[1] if isinstance(rows, np.ndarray) else g.length(x)
            places = g.Add(g.Mul(rows, width), columns)
            flat = g.ScatterElements(g.zeros(g.Mul(height, width)), places, values)
            return g.MatMul(g.Reshape(flat, g.shape(height, width), allowzero=1), x)
        terms = g.Mul(g.Unsqueeze(values, [1]), g.Gather(x, columns))
        places = g.Expand(g.Unsqueeze(rows, [1]), g.Shape(terms))
        return g.ScatterElements(g.zeros(height, g.length(x, 1)), places, terms, reduction="add")


def terms(cell: ops.Cell) -> int:
    """About the most numbers that a sparse operation holds for each node."""
    counts = [0]
    for op in cell:
        sparse = [m for m in getattr(op, "matrices", ()) if isinstance(m, ops.Sparse)]
        counts += (len(m.values) for m in sparse if not _is_dense(m.shape, len(m.values)))
        if isinstance(op, ops.Products):
            w = op.weights
            dense = _is_dense((len(op.biases), w.count), len(w.values))
            counts += w.tuples.size, 0 if dense else len(w.values)
    return max(counts)


def _is_dense(shape: tuple[int, int], count: int) -> bool:
    return shape[0] * shape[1] <= max(_ALWAYS_DENSE, _DENSE_SPEEDUP * count)


def _constant(s: Step, alike: Sequence[ops.Constant]) -> str:
    numbers = (op := together(alike)).of(s.arrays)
    if numbers.ndim == 1:
        return s.g.weights(numbers[:, None])
    return s.g.Gather(
        s.g.weights((numbers if op.column is None else numbers.T)[..., None]), s.member
    )


def _affine(s: Step, alike: Sequence[ops.Affine], *inputs: str) -> str:
    def term(m: str | ops.Sparse | None, x: str) -> str:
        if isinstance(m, ops.Sparse):
            return s.product(m.rows, m.columns, s.g.weights(m.values), x, m.shape, len(m.values))
        return x if m is None else s.g.MatMul(s.g.weights(s.arrays[m]), x)

    terms = sorted(zip(alike[0].matrices, inputs, strict=True), key=lambda t: t[0] is not None)
    return reduce(s.g.Add, (term(*pair) for pair in terms))  # Biases first, while they are small.


def _products(s: Step, alike: Sequence[ops.Products], *inputs: str) -> str:
    """The sparse formula of `networks.products`. Its inputs are always the children, in order."""
    g, op, weights = s.g, alike[0], [op.weights for op in alike]
    n, width, tuples = op.states, len(op.biases), [w.tuples for w in weights]
    x, rank = g.between(s.children, 0, n, axis=1), len(inputs)
    listed = s.own(g.constant(np.concatenate(tuples) + n * np.arange(rank)), tuples)
    factors = g.Gather(g.Reshape(x, g.shape(rank * n, g.length(x, 2)), allowzero=1), listed)
    products = g.ReduceProd(factors, axes=[1], keepdims=0)
    total = g.ReduceProd(g.ReduceSum(x, [1], keepdims=0), axes=[0], keepdims=1)
    default = g.Gather(g.weights(np.stack([w.default for w in weights])), s.member)
    entries = [w.units for w in weights]
    units = s.own(g.constant(np.concatenate(entries)), entries)
    rows = s.own(g.constant(np.concatenate([w.rows for w in weights])), entries)
    values = s.own(g.weights(np.concatenate([w.values for w in weights])), entries)
    values, most = g.Sub(values, g.Gather(default, units)), max(map(len, tuples))
    z = s.product(units, rows, values, products, (width, most), max(map(len, entries)))
    z = g.Add(g.Add(z, g.Mul(g.Unsqueeze(default, [1]), total)), g.weights(op.biases[:, None]))
    return g.Concat(g.activate(op.function, g.between(z, 0, n)), g.between(z, n, width), axis=0)


def _blend(s: Step, _: object, z: str, a: str, b: str) -> str:
    return s.g.Add(s.g.Mul(s.g.Sub(1.0, z), a), s.g.Mul(z, b))


_RULES: dict[type, Callable[..., str]] = {
    ops.Child: lambda s, alike: s.g.Gather(s.children, alike[0].position),
    ops.Constant: _constant,
    ops.Affine: _affine,
    ops.Add: lambda s, _, a, b: s.g.Add(a, b),
    ops.Multiply: lambda s, _, a, b: s.g.Mul(a, b),
    ops.Blend: _blend,
    ops.Activation: lambda s, alike, z: s.g.activate(alike[0].function, z),
    ops.Slice: lambda s, alike, x: s.g.between(x, alike[0].start, alike[0].stop),
    ops.Concatenate: lambda s, _, *parts: s.g.Concat(*map(s.batched, parts), axis=0),
    ops.Products: _products,
}
