"""The operation `products` (eqs. 4-6), in any arithmetic.

Where the products are few, a unit's input is b + sum_t w_t P_t over every tuple t. Otherwise it is
b + default * T + sum_r (w_r - default) * P_r, where P_r is the product that the listed tuple r
selects and T, the sum of all products, is the product of the children's totals.

Units with equal weights are computed once: unit u takes row `spread[u]` of the distinct inputs.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache, partial, reduce
from operator import iadd
from typing import Any

import numpy as np

from symta.arithmetic.floats import MIRRORED, FloatArithmetic
from symta.arithmetic.protocol import Arithmetic, Enclosing, Function, Value
from symta.arrays import Floats, Indices, distinct_rows, row_keys
from symta.checker.operations import Operation, Products, ProductWeights
from symta.networks.circuit import Circuit, equal_sets

_BLOCK_NUMBERS = 2**17  # What one layer's products may hold, so that they stay in the cache.
_DENSE_PRODUCTS = 128  # Up to this over the rank squared, one matrix product beats any factoring.


def for_parent(op: Operation, floats: bool) -> Any:
    """The operation without its logits. In `floats`, the logistic's weights are negated exactly."""
    if not isinstance(op, Products):
        return op
    n, w, own = op.states, op.weights, op.weights.units < op.states
    sign, function = (-1, MIRRORED) if floats and op.function == "logistic" else (1, op.function)
    entries = w.rows[own], w.units[own], sign * w.values[own]
    weights = ProductWeights.of(sign * w.default[:n], w.tuples, *entries)
    return Products(op.inputs, n, function, sign * op.biases[:n], weights)


def multiply_add(total: Value | None, matrix: Any, x: Value) -> Value:
    """In one step for PyTorch, and in place for NumPy."""
    if total is None:
        return matrix @ x
    if hasattr(matrix, "addmm"):
        return total.addmm(matrix, x)
    z = matrix @ x
    return iadd(z, total) if z.shape[1] > 1 else z + total


def products(op: Products, arithmetic: Arithmetic, merge: bool) -> Function:
    n, rank, listed = op.states, len(op.inputs), len(op.weights.values)
    few, size = n**rank * rank**2 <= _DENSE_PRODUCTS, n**rank * len(op.biases)
    mostly = 2 * listed > size if merge else listed == size
    if (few or mostly) and (isinstance(arithmetic, FloatArithmetic) or not merge):
        layer = dense(op, dense_matrix([op]), arithmetic, merge)
    else:
        layer = _factored(op, arithmetic, merge)
    return lambda children: layer([x[:n] if x.shape[0] > n else x for x in children])


def dense_matrix(symbols: Sequence[Products]) -> Floats:
    """A row for each unit, and a column for each symbol and tuple."""
    return np.hstack([op.weights.matrix(op.states).T for op in symbols])


def dense(op: Products, weights: Floats, arithmetic: Arithmetic, merge: bool) -> Function:
    """Where the `weights` are of several symbols, the first factor is the one-hot symbol."""
    units = spread = np.arange(len(op.biases))
    if merge and len(units) > 8:  # Among fewer, spreading costs more than merging saves.
        units, spread = distinct_rows(np.column_stack([weights, op.biases, units < op.states]))
    matrix = arithmetic.constant(weights[units])
    bias = arithmetic.constant(op.biases[units, None]) if op.biases.any() or not merge else None

    def inputs(factors: Sequence[Value]) -> Value:
        if not factors:  # The one product is 1.
            return matrix + (0 if bias is None else bias)
        return multiply_add(bias, matrix, reduce(_outer, factors))

    widest = weights.shape[1] // (1 if merge else 16) if len(op.inputs) > 1 else 1
    return _layer(op, arithmetic, spread, widest, inputs)


def scatters(letter: Products) -> bool:
    """Whether each of the child's units has at most one exception among states, and among logits.

    In a built network those are the move's target and its output.
    """
    w = letter.weights
    return np.bincount(2 * w.rows + (w.units >= letter.states)).max(initial=0) <= 1


def scattered(letters: Sequence[Products], arithmetic: Arithmetic, _: bool) -> Function:
    """From each word's letter, by number, and its floats, in time linear in the units.

    It is the second form above: child unit r adds its `excess`, w_r - default, to its `targets`.
    """
    op, constant = letters[0], arithmetic.constant
    n, width, biased = op.states, len(op.biases), op.biases.any()
    defaults = constant(np.array([letter.weights.default for letter in letters]))
    targets = np.zeros((len(letters), 1 + (width > n), n), dtype=np.int64)
    excess, ones = np.zeros(targets.shape, defaults.dtype), np.ones(n, defaults.dtype)
    for k, w in enumerate(letter.weights for letter in letters):
        place = k, (w.units >= n).astype(int), w.tuples[w.rows, 0]
        targets[place], excess[place] = w.units, constant(w.values) - defaults[k, w.units]
    # Where a table holds one number throughout, as a built network's do, nothing is gathered.
    default, weight = (t.flat[0] if t.min() == t.max() else None for t in (defaults, excess))
    offsets = lru_cache(1)(lambda batch: np.arange(0, batch * width, width).repeat(targets[0].size))

    def inputs(given: Sequence[Floats]) -> Floats:
        numbers, x = given[0][0].astype(np.int64), given[1].T
        totals, places = x @ ones, targets.take(numbers, axis=0)
        if default is None:
            z = totals[:, None] * defaults.take(numbers, axis=0)
        else:
            z = (totals * default).repeat(width).reshape(-1, width)
        terms = x[:, None] * (excess.take(numbers, axis=0) if weight is None else weight)
        terms = terms if terms.shape == places.shape else np.broadcast_to(terms, places.shape)
        np.add.at(z.ravel(), iadd(places.ravel(), offsets(len(x))), terms.ravel())
        return (iadd(z, constant(op.biases)) if biased else z).T

    return _layer(op, arithmetic, np.arange(width), 1, inputs)


def _layer(
    op: Products, arithmetic: Arithmetic, spread: Indices, widest: int, inputs: Function
) -> Function:
    """From the distinct units' inputs, of which the states' come first, to states and logits."""
    active, distinct = (int(part.max(initial=-1)) + 1 for part in (spread[: op.states], spread))
    block = max(16, _BLOCK_NUMBERS // max(widest, 1))
    activate = partial(arithmetic.activate, op.function)

    def layer(children: Sequence[Value]) -> Value:
        if not children or (batch := children[-1].shape[1]) <= block:
            z = inputs(children)
        else:
            blocks = ([x[:, k : k + block] for x in children] for k in range(0, batch, block))
            z = arithmetic.concatenate([*map(inputs, blocks)], axis=1)
        if active == distinct:
            z = activate(z)
        elif hasattr(z, "requires_grad"):  # The gradient may need z as it was.
            z = arithmetic.concatenate([activate(z[:active]), z[active:]])
        else:
            z[:active] = activate(z[:active])
        return z if distinct == len(spread) else z[spread]

    return layer


def _factored(op: Products, arithmetic: Arithmetic, merge: bool) -> Function:
    w, sizes = op.weights, (len(op.biases), len(op.weights.rows), len(op.weights.tuples))
    spread, entries, groups = _merged(op) if merge else map(np.arange, sizes)
    units, owners, listed = np.unique(spread, return_index=True)[1], w.units[entries], groups >= 0
    total = bool(not merge or w.default.any() or not listed.any())
    circuit = Circuit.build(w.tuples[listed], groups[listed], op.states, total=total)
    bias = op.biases[units, None]

    def matrix(arithmetic: Arithmetic, defaults: Floats, values: Floats) -> Any:
        """Takes the circuit's sums to the units' inputs, less their biases."""
        rows, columns = spread[owners], groups[w.rows[entries]]
        numbers = arithmetic.constant(values[entries]) - arithmetic.constant(defaults[owners])
        if total:
            rows = np.append(rows, np.arange(len(units)))
            columns = np.append(columns, np.full(len(units), circuit.sums - 1))
            numbers = arithmetic.concatenate([numbers, arithmetic.constant(defaults[units])])
        return arithmetic.matrix(rows, columns, numbers, (len(units), circuit.sums))

    @cache
    def plain() -> Function:
        sums, weights = circuit.bind(arithmetic), matrix(arithmetic, w.default, w.values)
        offsets = arithmetic.constant(bias) if bias.any() or not merge else None
        return lambda children: multiply_add(offsets, weights, sums(children))

    if not (merge and op.inputs and isinstance(arithmetic, Enclosing)):
        return _layer(op, arithmetic, spread, circuit.widest, plain())
    points, sums = arithmetic.points, circuit.bind(arithmetic.points)
    rising, falling = (
        matrix(points, part(w.default, 0), part(w.values, 0)) for part in (np.maximum, np.minimum)
    )
    largest = 2 * np.abs(w.extremes).max(axis=0)[units, None]
    terms = int(np.bincount(owners).max(initial=0)) + 1
    roundings = circuit.roundings + terms + 3
    tuples = math.prod([float(op.states)] * len(op.inputs))
    underflows = 4 * (circuit.size + 4 * terms) * tuples * (1 + float(largest.max()))
    offsets, floor, largest = map(points.constant, (bias, np.abs(bias), largest))

    def by_endpoints(children: Sequence[Value]) -> Value:
        """Enclose the inputs as tightly as a term-by-term sum over all n^m products would.

        Intervals would treat T and the P_r as independent, and their excess would compound with
        depth. Instead, split the weights by sign: on nonnegative children the positive part
        rises and the negative part falls, so each is extreme where all children are at one end.

        A unit's coefficients are at most twice its largest weight, which gives the magnitude.
        Children lie in [0, 1], so no result is more sensitive to an intermediate than that
        coefficient times n^m, and none is more sensitive to a coefficient than n^m.
        """
        ends: list[Any] = [arithmetic.unit_ends(child) for child in children]
        if None in ends:
            return plain()(children)
        least, most = sums([lo for lo, _ in ends]), sums([hi for _, hi in ends])
        lo = rising @ least + falling @ most + offsets
        hi = rising @ most + falling @ least + offsets
        return arithmetic.between(lo, hi, largest * most.sum(0) + floor, roundings, underflows)

    return _layer(op, arithmetic, spread, circuit.widest, by_endpoints)


def _outer(a: Value, b: Value) -> Value:
    """NumPy would follow the children's order in memory, in which its loops are short."""
    plain = isinstance(a, np.ndarray)
    table = np.multiply(a[:, None], b, order="C") if plain else a[:, None] * b
    return table.reshape(a.shape[0] * b.shape[0], b.shape[1])


def _merged(op: Products) -> tuple[Indices, Indices, Indices]:
    """Number the distinct units and the groups of tuples with equal weights (-1: the default).

    Returns each unit's number, one exception for each distinct unit and group, and each tuple's
    group.
    """
    w, count = op.weights, len(op.biases)
    entries = np.flatnonzero(w.values != w.default[w.units])
    rows, units = w.rows[entries], w.units[entries]
    distinct, values = np.unique(w.values[entries], return_inverse=True)
    groups = equal_sets(rows, units * len(distinct) + values, len(w.tuples))
    first = np.unique(groups[rows] * count + units, return_index=True)[1]
    entries, rows, units, values = entries[first], rows[first], units[first], values[first]
    exceptions = equal_sets(units, groups[rows] * len(distinct) + values, count)
    shared = (np.unique(a, return_inverse=True)[1] for a in (op.biases, w.default))
    keys = row_keys(np.column_stack([np.arange(count) >= op.states, exceptions + 1, *shared]))
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    spread = np.unique(firsts[inverse], return_inverse=True)[1]  # In order of first occurrence.
    return spread, entries[firsts[inverse[units]] == units], groups
