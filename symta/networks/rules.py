"""The value of each operation of a cell, in any arithmetic.

A vector is a value of shape (entries, batch); a constant's batch is 1.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from operator import add, itemgetter, mul
from typing import Any

import numpy as np

from symta.arithmetic.protocol import Arithmetic, Value
from symta.checker import operations as ops
from symta.networks.products import ProductLayer

# From an operation's inputs, or from a cell's children, to the result.
Function = Callable[[Sequence[Value]], Value]


class Compiler:
    """Turns a graph's cells into functions, converting each array once."""

    def __init__(self, graph: ops.Graph, arithmetic: Arithmetic, *, merge: bool) -> None:
        self.arithmetic, self.merge = arithmetic, merge
        self.arrays = _Converted(lambda name: arithmetic.constant(graph.weights[name]))
        self.matrix = cache(self._matrix)

    def __call__(self, cell: ops.Cell) -> Function:
        """What depends on no child is computed here, once."""
        start: list[Value] = [None] * len(cell)
        children, steps = [], []
        for k, operation in enumerate(cell):
            if isinstance(operation, ops.Child):
                children.append((k, operation.position))
                continue
            rule = _RULES[type(operation)](operation, self)
            inputs = [start[j] for j in operation.inputs]
            if any(value is None for value in inputs):
                steps.append((k, rule, operation.inputs))
            else:
                start[k] = rule(inputs)

        def run(below: Sequence[Value]) -> Value:
            values = start.copy()
            for k, position in children:
                values[k] = below[position]
            for k, rule, inputs in steps:
                values[k] = rule([values[j] for j in inputs])
            return values[-1]

        return run

    def _matrix(self, matrix: str | ops.Sparse) -> Any:
        if isinstance(matrix, ops.Sparse):
            entries = self.arithmetic.constant(matrix.values)
            return self.arithmetic.matrix(matrix.rows, matrix.columns, entries, matrix.shape)
        dense = self.arrays[matrix]
        rows, columns = np.indices(dense.shape).reshape(2, -1)
        return self.arithmetic.matrix(rows, columns, dense.reshape(len(rows)), dense.shape)


class _Converted(dict[str, Value]):
    def __init__(self, convert: Callable[[str], Value]) -> None:
        self.convert = convert

    def __missing__(self, name: str) -> Value:
        return self.setdefault(name, self.convert(name))


def _constant(operation: ops.Constant, compiler: Compiler) -> Function:
    return lambda _: operation.of(compiler.arrays)[:, None]


def _affine(operation: ops.Affine, compiler: Compiler) -> Function:
    """Plain terms are mostly biases, with a batch of 1, so they are added first."""
    plain = [k for k, matrix in enumerate(operation.matrices) if matrix is None]
    others = [(k, compiler.matrix(m)) for k, m in enumerate(operation.matrices) if m is not None]
    return lambda x: reduce(add, [*(x[k] for k in plain), *(W @ x[k] for k, W in others)])


def _blend(inputs: Sequence[Value]) -> Value:
    z, a, b = inputs
    return (b - a) * z + a


def _concatenate(arithmetic: Arithmetic, inputs: Sequence[Value]) -> Value:
    batches = {part.shape[1] for part in inputs}
    if len(batches) > 1:
        repeated = np.zeros(max(batches - {1}), dtype=np.int64)
        inputs = [part[:, repeated] if part.shape[1] == 1 else part for part in inputs]
    return arithmetic.concatenate(inputs)


def _unary(function: Callable[[Value], Value]) -> Function:
    return lambda inputs: function(inputs[0])


_RULES: dict[type, Callable[[Any, Compiler], Function]] = {
    ops.Constant: _constant,
    ops.Affine: _affine,
    ops.Add: lambda op, c: partial(reduce, add),
    ops.Multiply: lambda op, c: partial(reduce, mul),
    ops.Blend: lambda op, c: _blend,
    ops.Activation: lambda op, c: _unary(partial(c.arithmetic.activate, op.function)),
    ops.Slice: lambda op, c: _unary(itemgetter(slice(op.start, op.stop))),
    ops.Concatenate: lambda op, c: partial(_concatenate, c.arithmetic),
    ops.Products: lambda op, c: ProductLayer(op, c.arithmetic, merge=c.merge),
}
