"""The operation `products` (eqs. 4-6), in any arithmetic.

Where the products are few, a unit's input is b + sum_t w_t P_t over every tuple t. Otherwise it is
b + default * T + sum_r (w_r - default) * P_r, where P_r is the product that the listed tuple r
selects and T, the sum of all products, is the product of the children's totals.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property, reduce
from operator import iadd
from typing import Any

import numpy as np

from symta.arithmetic.floats import FloatArithmetic
from symta.arithmetic.protocol import Arithmetic, Enclosing, Value
from symta.arrays import Floats, Indices, distinct_rows, row_keys
from symta.checker.operations import Operation, Products
from symta.networks.circuit import Circuit, equal_sets

_BLOCK_NUMBERS = 2**17  # What one layer's products may hold, so that they stay in the cache.
_DENSE_PRODUCTS = 128  # Up to this over the rank squared, one matrix product beats any factoring.


class DenseProducts(Operation, frozen=True):
    """`products` with a row of `matrix` for each tuple. A further input is the one-hot symbol."""

    states: int
    function: str
    biases: Floats
    matrix: Floats
    rank: int

    @classmethod
    def of(cls, symbols: Sequence[Products], *one_hot: int) -> "DenseProducts":
        op = symbols[0]
        matrix = np.vstack([other.weights.matrix(op.states) for other in symbols])
        return cls(op.inputs + one_hot, op.states, op.function, op.biases, matrix, len(op.inputs))


def multiply_add(total: Value, matrix: Any, x: Value) -> Value:
    """In one step for PyTorch, and in place for NumPy."""
    if hasattr(matrix, "addmm"):
        return total.addmm(matrix, x)
    z = matrix @ x
    return iadd(z, total) if z.shape[1] > 1 else z + total


def products(operation: Products, arithmetic: Arithmetic, *, merge: bool) -> "_Layer":
    rank, count = len(operation.inputs), operation.states ** len(operation.inputs)
    few = count * rank**2 <= _DENSE_PRODUCTS
    if merge:
        mostly_listed = 2 * len(operation.weights.values) > count * len(operation.biases)
        dense = (few or mostly_listed) and isinstance(arithmetic, FloatArithmetic)
    else:
        dense = few or len(operation.weights.values) == count * len(operation.biases)
    if dense:
        return DenseLayer(DenseProducts.of([operation]), arithmetic, merge=merge)
    return ProductLayer(operation, arithmetic, merge=merge)


def along(letters: Callable[[int], Products], word: Indices, state: Floats) -> Floats:
    """The logistic units after a word, in place: for one vector, a call costs more than its work.

    The bias meets a constant 1, and every weight is negated for exp(-z), which is exact.
    """

    @cache
    def negated(letter: int) -> Floats:
        op = letters(letter)
        return -np.vstack([op.weights.matrix(n), op.biases]).T[:n].astype(state.dtype, order="C")

    n, one, z = len(state), np.ones_like(state), np.empty_like(state)
    child = np.append(state, one[0])
    x, exp, add, reciprocal = child[:n], np.exp, np.add, np.reciprocal
    for matrix in map(negated, np.ascontiguousarray(word).data):
        reciprocal(add(exp(matrix.dot(child, z), z), one, z), x)
    return x


class _Layer:
    """Computes each distinct input once: unit u takes row `spread[u]` of `inputs`."""

    def __init__(
        self, op: Products | DenseProducts, arithmetic: Arithmetic, spread: Indices, widest: int
    ) -> None:
        self._states, self._function, self._bias = op.states, op.function, op.biases
        self._arithmetic, self.spread = arithmetic, spread
        self._units = np.unique(spread, return_index=True)[1]
        self._active = int(spread[: op.states].max(initial=-1)) + 1  # State units come first.
        self._block = max(16, _BLOCK_NUMBERS // max(widest, 1))

    def __call__(self, children: Sequence[Value]) -> Value:
        """The state units, then the logits."""
        z, active, activate = self.inputs(children), self._active, self._arithmetic.activate
        if active == len(self._units):
            z = activate(self._function, z)
        elif hasattr(z, "requires_grad"):  # The gradient may need z as it was.
            z = self._arithmetic.concatenate([activate(self._function, z[:active]), z[active:]])
        else:
            z[:active] = activate(self._function, z[:active])
        return z if len(self._units) == len(self.spread) else z[self.spread]

    def inputs(self, children: Sequence[Value]) -> Value:
        """From children, each (width, batch), to (distinct units, batch)."""
        batch = children[0].shape[1] if children else 1
        if batch <= self._block:
            return self._inputs(children)
        blocks = (slice(start, start + self._block) for start in range(0, batch, self._block))
        parts = [self._inputs([child[:, block] for child in children]) for block in blocks]
        return self._arithmetic.concatenate(parts, axis=1)

    def _inputs(self, children: Sequence[Value]) -> Value:
        raise NotImplementedError

    def _state_units(self, child: Value) -> Value:
        return child if child.shape[0] == self._states else child[: self._states]


class DenseLayer(_Layer):
    def __init__(self, op: DenseProducts, arithmetic: Arithmetic, *, merge: bool) -> None:
        spread = np.arange(len(op.biases))
        if merge and len(spread) > 8:  # Among fewer, spreading costs more than merging saves.
            spread = distinct_rows(np.vstack([op.matrix, op.biases, spread < op.states]).T)[1]
        super().__init__(op, arithmetic, spread, len(op.matrix) if merge else len(op.matrix) // 16)
        self._rank, self._one = op.rank, [] if op.inputs else [arithmetic.constant(np.ones((1, 1)))]
        self._matrix = arithmetic.constant(op.matrix.T[self._units])
        self._offsets = arithmetic.constant(op.biases[self._units, None])

    def _inputs(self, children: Sequence[Value]) -> Value:
        factors = [*children[self._rank :], *map(self._state_units, children[: self._rank])]
        return multiply_add(self._offsets, self._matrix, reduce(_outer, factors or self._one))


class ProductLayer(_Layer):
    def __init__(self, operation: Products, arithmetic: Arithmetic, *, merge: bool) -> None:
        self._weights = weights = operation.weights
        if merge:
            spread, self._entries, groups = _merged(operation)
        else:
            sizes = len(operation.biases), len(weights.rows), len(weights.tuples)
            spread, self._entries, groups = map(np.arange, sizes)
        self._columns, listed = groups[weights.rows[self._entries]], groups >= 0
        self._total = bool(not merge or weights.default.any() or not listed.any())
        self._circuit = Circuit.build(
            weights.tuples[listed], groups[listed], operation.states, total=self._total
        )
        self._encloses = merge and isinstance(arithmetic, Enclosing)
        super().__init__(operation, arithmetic, spread, self._circuit.widest)

    def _inputs(self, children: Sequence[Value]) -> Value:
        children = list(map(self._state_units, children))
        if self._encloses and children and (bounds := self._by_endpoints(children)) is not None:
            return bounds
        sums, matrix, bias = self._plain
        return multiply_add(bias, matrix, sums(children))

    @cached_property
    def _plain(self) -> tuple[Callable[[Sequence[Value]], Value], Any, Value]:
        arithmetic, weights = self._arithmetic, self._weights
        return (
            self._circuit.bind(arithmetic),
            self._matrix(arithmetic, weights.default, weights.values),
            arithmetic.constant(self._bias[self._units, None]),
        )

    def _matrix(self, arithmetic: Arithmetic, defaults: Floats, values: Floats) -> Any:
        """Takes the circuit's sums to the units' inputs, less their biases."""
        constant, units = arithmetic.constant, self._weights.units[self._entries]
        rows, columns = self.spread[units], self._columns
        entries = constant(values[self._entries]) - constant(defaults[units])
        shape = (len(self._units), self._circuit.sums)
        if self._total:
            rows = np.append(rows, np.arange(shape[0]))
            columns = np.append(columns, np.full(shape[0], shape[1] - 1))
            entries = arithmetic.concatenate([entries, constant(defaults[self._units])])
        return arithmetic.matrix(rows, columns, entries, shape)

    @cached_property
    def _by_endpoints(self) -> Callable[[Sequence[Value]], Value | None]:
        """Enclose the inputs as tightly as a term-by-term sum over all n^m products would.

        Intervals would treat T and the P_r as independent, and their excess would compound with
        depth. Instead, split the weights by sign: on nonnegative children the positive part
        rises and the negative part falls, so each is extreme where all children are at one end.

        A unit's coefficients are at most twice its largest weight, which gives `magnitude`.
        Children lie in [0, 1], so no result is more sensitive to an intermediate than that
        coefficient times n^m, and none is more sensitive to a coefficient than n^m.
        """
        arithmetic, weights, circuit = self._arithmetic, self._weights, self._circuit
        assert isinstance(arithmetic, Enclosing)
        points = arithmetic.points
        sums = circuit.bind(points)
        rising, falling = (
            self._matrix(points, part(weights.default, 0), part(weights.values, 0))
            for part in (np.maximum, np.minimum)
        )
        bias = self._bias[self._units, None]
        largest = 2 * np.abs(weights.extremes).max(axis=0)[self._units, None]
        terms = int(np.bincount(weights.units[self._entries]).max(initial=0)) + 1
        roundings = circuit.roundings + terms + 3
        tuples = math.prod([float(circuit.states)] * len(circuit.layers))
        underflows = 4 * (circuit.size + 4 * terms) * tuples * (1 + float(largest.max()))
        bias, floor, largest = map(points.constant, (bias, np.abs(bias), largest))

        def enclose(children: Sequence[Value]) -> Value | None:
            ends: list[Any] = [arithmetic.unit_ends(child) for child in children]
            if None in ends:
                return None
            least, most = sums([lo for lo, _ in ends]), sums([hi for _, hi in ends])
            lo = rising @ least + falling @ most + bias
            hi = rising @ most + falling @ least + bias
            return arithmetic.between(lo, hi, largest * most.sum(0) + floor, roundings, underflows)

        return enclose


def _outer(a: Value, b: Value) -> Value:
    """NumPy would follow the children's order in memory, in which its loops are short."""
    plain = isinstance(a, np.ndarray)
    table = np.multiply(a[:, None], b, order="C") if plain else a[:, None] * b
    return table.reshape(a.shape[0] * b.shape[0], b.shape[1])


def _merged(operation: Products) -> tuple[Indices, Indices, Indices]:
    """Number the distinct units and the groups of tuples with equal weights (-1: the default).

    Returns each unit's number, one exception for each distinct unit and group, and each tuple's
    group.
    """
    weights, bias = operation.weights, operation.biases
    entries = np.flatnonzero(weights.values != weights.default[weights.units])
    rows, units = weights.rows[entries], weights.units[entries]
    distinct, values = np.unique(weights.values[entries], return_inverse=True)
    groups = _padded(equal_sets(rows, units * len(distinct) + values), len(weights.tuples))
    first = np.unique(groups[rows] * len(bias) + units, return_index=True)[1]
    entries, rows, units, values = entries[first], rows[first], units[first], values[first]
    exceptions = _padded(equal_sets(units, groups[rows] * len(distinct) + values), len(bias))
    shared = (np.unique(a, return_inverse=True)[1] for a in (bias, weights.default))
    is_logit = np.arange(len(bias)) >= operation.states
    spread = _numbered(row_keys(np.column_stack([is_logit, exceptions + 1, *shared])))
    leaders = np.unique(spread, return_index=True)[1]
    return spread, entries[leaders[spread[units]] == units], groups


def _numbered(keys: Any) -> Indices:
    """Equal keys get one number, in the order of their first occurrences."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.unique(first[inverse], return_inverse=True)[1]


def _padded(numbers: Indices, length: int) -> Indices:
    return np.append(numbers, np.full(length - len(numbers), -1))
