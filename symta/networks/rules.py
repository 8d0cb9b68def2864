"""The value of each operation of a cell, in any arithmetic.

A vector is a value of shape (entries, batch); a constant's batch is 1.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from math import prod
from operator import add, mul
from typing import Any

import numpy as np

from symta.arithmetic.floats import FLOAT32, FLOAT64
from symta.arithmetic.protocol import Arithmetic, Function, Value
from symta.checker import operations as ops
from symta.networks.graph import blend
from symta.networks.products import for_parent, multiply_add, products


class Bespoke(ops.Operation, frozen=True):
    """An operation that is in no certificate, and so brings its rule."""

    rule: Callable[[Arithmetic, bool], Function]


class Compiler:
    """Turns a graph's cells into functions, converting each array once."""

    def __init__(self, graph: ops.Graph, arithmetic: Arithmetic, *, merge: bool) -> None:
        self.graph, self.arithmetic, self.merge = graph, arithmetic, merge
        self.floats, self.matrix = arithmetic in (FLOAT64, FLOAT32), cache(self._matrix)
        self.cell = cache(lambda symbol: self(graph.cells[symbol]))
        self.inner = cache(lambda f: self([for_parent(op, self.floats) for op in graph.cells[f]]))

    def __call__(self, cell: Sequence[ops.Operation]) -> Function:
        return self.with_tables(cell)[0]

    def with_tables(self, cell: Sequence[ops.Operation]) -> tuple[Function, list[Value]]:
        """What depends on no child is computed here, once.

        In a family's cell, that gives tables with a column for each symbol. The function then
        takes, before the children, each table's columns for the nodes of the batch.
        """
        known: list[Value] = [None] * len(cell)
        children, steps = [], []
        for k, operation in enumerate(cell):
            if isinstance(operation, ops.Child):
                children.append((k, operation.position))
                continue
            if isinstance(operation, ops.Affine):
                operation = self._with_one_constant(operation, known)
            rule = _RULES[type(operation)](operation, self)
            if any(known[j] is None for j in operation.inputs):
                steps.append((k, rule, operation.inputs))
            else:
                known[k] = rule([known[j] for j in operation.inputs])
        last = len(cell) - 1
        read = {last, *(j for _, _, inputs in steps for j in inputs)}
        tables = [k for k in sorted(read) if known[k] is not None and known[k].shape[1] > 1]
        places = [*enumerate(tables), *((len(tables) + p, k) for k, p in children)]

        def run(given: Sequence[Value]) -> Value:
            values = known.copy()
            for place, k in places:
                values[k] = given[place]
            for k, rule, inputs in steps:
                values[k] = rule([values[j] for j in inputs])
            return values[last]

        return run, [known[k] for k in tables]

    def _with_one_constant(self, operation: ops.Affine, known: list[Value]) -> ops.Affine:
        """The same sum, with its known terms added up and appended to `known`."""
        terms = [*zip(operation.inputs, operation.matrices, strict=True)]
        fixed = [(known[j], m) for j, m in terms if known[j] is not None]
        rest = [(j, m) for j, m in terms if known[j] is None]
        if fixed:
            known.append(reduce(add, (x if m is None else self.matrix(m) @ x for x, m in fixed)))
            rest.insert(0, (len(known) - 1, None))
        return ops.Affine(*zip(*rest, strict=True))

    def _matrix(self, matrix: str | ops.Sparse) -> Any:
        if isinstance(matrix, str):
            if not self.merge:
                return self.arithmetic.constant(self.graph.weights[matrix])
            places = np.nonzero(array := self.graph.weights[matrix])
            matrix = ops.Sparse(array.shape, places[0], places[1], array[places])
        if not self.merge and len(matrix.values) == prod(matrix.shape):
            array = FLOAT64.matrix(matrix.rows, matrix.columns, matrix.values, matrix.shape)
            return self.arithmetic.constant(array)
        entries = self.arithmetic.constant(matrix.values)
        return self.arithmetic.matrix(matrix.rows, matrix.columns, entries, matrix.shape)


def widened(x: Value, count: int) -> Value:
    """What depends on no child has one column."""
    return x if x.shape[1] == count else x[:, np.zeros(count, dtype=np.int64)]


def _constant(operation: ops.Constant, compiler: Compiler) -> Function:
    numbers = operation.of(compiler.graph.weights)
    numbers = numbers.T if operation.column is None else numbers
    return lambda _: compiler.arithmetic.constant(numbers if numbers.ndim > 1 else numbers[:, None])


def _affine(operation: ops.Affine, compiler: Compiler) -> Function:
    first, *matrices = (None if m is None else compiler.matrix(m) for m in operation.matrices)

    def total(inputs: Sequence[Value]) -> Value:
        z = inputs[0] if first is None else first @ inputs[0]
        for k, matrix in enumerate(matrices, 1):
            z = z + inputs[k] if matrix is None else multiply_add(z, matrix, inputs[k])
        return z

    return total


def _concatenate(arithmetic: Arithmetic, inputs: Sequence[Value]) -> Value:
    batch = max({part.shape[1] for part in inputs} - {1}, default=1)
    return arithmetic.concatenate([widened(part, batch) for part in inputs])


_RULES: dict[type, Callable[[Any, Compiler], Function]] = {
    ops.Constant: _constant,
    ops.Affine: _affine,
    ops.Add: lambda op, c: partial(reduce, add),
    ops.Multiply: lambda op, c: partial(reduce, mul),
    ops.Blend: lambda op, c: lambda x: blend(*x),
    ops.Activation: lambda op, c: lambda x: c.arithmetic.activate(op.function, x[0]),
    ops.Slice: lambda op, c: lambda x: x[0][op.start : op.stop],
    ops.Concatenate: lambda op, c: partial(_concatenate, c.arithmetic),
    ops.Products: lambda op, c: products(op, c.arithmetic, c.merge),
    Bespoke: lambda op, c: op.rule(c.arithmetic, c.merge),
}
