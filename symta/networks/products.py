"""The operation `products` (eqs. 4-6), in any arithmetic.

A unit's input is b + default * T + sum_r (w_r - default) * P_r, where P_r is the product that
tuple r selects and T, the sum of all products, is the product of the children's totals.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from symta.arithmetic.floats import FloatArithmetic
from symta.arithmetic.protocol import Arithmetic, Enclosing, Value
from symta.arrays import Floats, Indices, all_tuples, row_keys
from symta.checker.operations import Products, ProductWeights
from symta.networks.circuit import Circuit, equal_sets

_BLOCK_NUMBERS = 2**17  # What one layer's products may hold, so that they stay in the cache.
_DENSE_PRODUCTS = 128  # Up to this over the rank squared, one matrix product beats any factoring.


def listed_in_full(matrix: Floats, states: int, rank: int) -> ProductWeights:
    """The inverse of `ProductWeights.matrix`."""
    rows, units = np.indices(matrix.shape).reshape(2, -1)
    default, tuples = np.zeros(matrix.shape[1]), all_tuples(states, rank)
    return ProductWeights.of(default, tuples, rows, units, matrix.ravel())


class ProductLayer:
    """Computes each distinct input once: unit u takes row `spread[u]` of `inputs`."""

    def __init__(self, operation: Products, arithmetic: Arithmetic, *, merge: bool) -> None:
        weights, states, rank = operation.weights, operation.states, len(operation.inputs)
        self._states, self._function, self._bias = states, operation.function, operation.biases
        hardware = isinstance(getattr(arithmetic, "points", arithmetic), FloatArithmetic)
        if merge and hardware and rank and 0 < states**rank <= _DENSE_PRODUCTS // rank**2:
            matrix = weights.matrix(states)
            weights = listed_in_full(matrix, states, rank)
            self.spread, self._entries, groups = _dense(matrix, self._bias)
        elif merge:
            self.spread, self._entries, groups = _merged(weights, self._bias)
        else:
            self.spread, self._entries = np.arange(len(self._bias)), np.arange(len(weights.rows))
            groups = np.arange(len(weights.tuples))
        self._arithmetic, self._weights = arithmetic, weights
        self._units = np.unique(self.spread, return_index=True)[1]
        self._columns = groups[weights.rows[self._entries]]
        listed = groups >= 0
        self._total = bool(not merge or weights.default.any() or not listed.any())
        self._circuit = Circuit.build(
            weights.tuples[listed], groups[listed], states, total=self._total
        )
        self._block = max(16, _BLOCK_NUMBERS // self._circuit.widest)
        self._encloses = merge and isinstance(arithmetic, Enclosing)
        self._active = int(self.spread[:states].max(initial=-1)) + 1
        self._rows = np.append(self.spread[:states], self._active + self.spread[states:])

    def __call__(self, children: Sequence[Value]) -> Value:
        """The state units, then the logits."""
        z = self.inputs([child[: self._states] for child in children])
        x = self._arithmetic.activate(self._function, z[: self._active])
        return self._arithmetic.concatenate([x, z])[self._rows]

    def inputs(self, children: Sequence[Value]) -> Value:
        """From children, each (states, batch), to (distinct units, batch)."""
        batch = children[0].shape[1] if children else 1
        if batch > self._block:
            blocks = (slice(start, start + self._block) for start in range(0, batch, self._block))
            parts = [self.inputs([child[:, block] for child in children]) for block in blocks]
            return self._arithmetic.concatenate(parts, axis=1)
        if self._encloses and children and (bounds := self._by_endpoints(children)) is not None:
            return bounds
        sums, matrix, bias = self._plain
        return matrix @ sums(children) + bias

    @cached_property
    def _plain(self) -> tuple[Callable[[Sequence[Value]], Value], Any, Value]:
        arithmetic, weights = self._arithmetic, self._weights
        return (
            self._circuit.bind(arithmetic),
            self._matrix(arithmetic, weights.default, weights.values),
            arithmetic.constant(self._bias)[self._units][:, None],
        )

    def _matrix(self, arithmetic: Arithmetic, defaults: Floats, values: Floats) -> Any:
        """Takes the circuit's sums to the units' inputs, less their biases."""
        default, units = arithmetic.constant(defaults), self._weights.units[self._entries]
        rows, columns = self.spread[units], self._columns
        entries = arithmetic.constant(values)[self._entries] - default[units]
        shape = (len(self._units), self._circuit.sums)
        if self._total:
            rows = np.append(rows, np.arange(shape[0]))
            columns = np.append(columns, np.full(shape[0], shape[1] - 1))
            entries = arithmetic.concatenate([entries, default[self._units]])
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


def _merged(weights: ProductWeights, bias: Floats) -> tuple[Indices, Indices, Indices]:
    """Number the distinct units and the groups of tuples with equal weights (-1: the default).

    Returns each unit's number, one exception for each distinct unit and group, and each tuple's
    group.
    """
    entries = np.flatnonzero(weights.values != weights.default[weights.units])
    rows, units = weights.rows[entries], weights.units[entries]
    distinct, values = np.unique(weights.values[entries], return_inverse=True)
    groups = _padded(equal_sets(rows, units * len(distinct) + values), len(weights.tuples))
    first = np.unique(groups[rows] * len(bias) + units, return_index=True)[1]
    entries, rows, units, values = entries[first], rows[first], units[first], values[first]
    exceptions = _padded(equal_sets(units, groups[rows] * len(distinct) + values), len(bias))
    shared = (np.unique(a, return_inverse=True)[1] for a in (bias, weights.default))
    _, leaders, spread = np.unique(
        row_keys(np.column_stack([exceptions + 1, *shared])), return_index=True, return_inverse=True
    )
    return spread, entries[leaders[spread[units]] == units], groups


def _dense(matrix: Floats, bias: Floats) -> tuple[Indices, Indices, Indices]:
    """As `_merged`, for `listed_in_full`, with each tuple in a group of its own."""
    first: dict[bytes, int] = {}
    columns = enumerate(np.vstack([matrix, bias]).T)
    leaders, spread = np.unique(
        [first.setdefault(column.tobytes(), unit) for unit, column in columns], return_inverse=True
    )
    rows = np.arange(len(matrix))
    return spread, (rows[:, None] * len(bias) + leaders).ravel(), rows


def _padded(numbers: Indices, length: int) -> Indices:
    return np.append(numbers, np.full(length - len(numbers), -1))
