"""Read dense arrays as a network, and recover their sparse form."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Flags, Floats, Indices, all_tuples
from symta.automata.machine import Automaton
from symta.automata.operations import complete
from symta.automata.splitting import split_state_names
from symta.checker.architectures import SumWeights
from symta.checker.operations import ProductWeights
from symta.errors import InputError
from symta.interop.axes import places, symbol_columns, symbol_order, unit_order, unnamed_units
from symta.interop.named_arrays import READOUTS, SIGMOIDS, NamedArrays
from symta.interop.packed import described_symbols
from symta.networks.dense import Shapes, columns_of, layout, ranks_of
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork, PaperNetwork
from symta.structures.symbol import START, Symbol
from symta.text import listed


class _Order(NamedTuple):
    """The network's axes, and where the arrays have each of their names."""

    symbols: tuple[Symbol, ...]
    states: tuple[str, ...]
    outputs: tuple[str, ...]
    columns: Indices
    units: Indices
    classes: Indices


def from_dense(
    arrays: NamedArrays, symbols: tuple[Symbol, ...], automaton: Automaton | None
) -> PaperNetwork:
    """With an automaton, the axes are in its order, and its rules tell the sparse form."""
    ranks = ranks_of(symbols)
    first_order = any(name in arrays for name in ("V", *(f"U{m}" for m in ranks)))
    first_order &= not any(f"W{m}" in arrays for m in ranks)
    if not first_order and not any(f"W{m}" in arrays for m in ranks):
        raise InputError(
            f"the arrays {listed([*arrays], 8, repr)} are neither those of eqs. 4-8 nor those of a "
            "stock recurrent layer; in Python, pass the module, or its cell and head"
        )
    for name, option in ("symbols", "--symbol-order"), ("outputs", "--output-order"):
        if name not in arrays:
            raise InputError(f"array {name!r} is missing; add it, or give {option} ({name}=)")
    if "ranks" in arrays:  # A dense module lists a name once for each of its ranks.
        symbol_order(own := described_symbols(arrays), symbols)
        columns = symbol_columns([*columns_of(own)], symbols)
    else:
        columns = symbol_columns(arrays.names("symbols"), symbols)
    if "states" in arrays:
        states = arrays.names("states")
    else:
        sized_by = f"{'U' if first_order else 'W'}{ranks[0]}"
        states = unnamed_units(len(arrays.weights(sized_by, None, None)), automaton)
    given = arrays.names("outputs")
    outputs, units = automaton.outputs if automaton else given, np.arange(len(states))
    if automaton:
        units, states = unit_order(states, automaton, first_order=first_order)
    order = _Order(symbols, states, outputs, columns, units, places("outputs", given, outputs))
    weights = read_layout(arrays, layout(symbols, len(units), len(given), first_order=first_order))
    network: PaperNetwork
    if first_order:
        activation = arrays.choice("activation", ACTIVATIONS)
        readout = arrays.choice(
            "readout", READOUTS, activation if activation in SIGMOIDS else "logistic"
        )
        network = _first_order(weights, order, automaton, activation, readout)
    else:
        network = _high_order(weights, order, automaton, arrays.choice("activation", SIGMOIDS))
    arrays.finish(f"a {'first' if first_order else 'high'}-order network of ranks {ranks}")
    return network


def dense_symbols(arrays: NamedArrays) -> tuple[Symbol, ...]:
    """The symbols, where the arrays tell their ranks."""
    if "ranks" in arrays:
        return described_symbols(arrays)
    if START.name not in (names := arrays.names("symbols")):
        raise InputError(f"array 'symbols' has no {START.name}, so give each symbol with its rank")
    return tuple(START if name == START.name else Symbol(name, 1) for name in names)


def read_layout(arrays: NamedArrays, shapes: Shapes) -> dict[str, Floats]:
    """A leaf's empty X0 may be left out, and a first-order bias may be several rows to add."""
    weights = {}
    for name, shape in shapes.items():
        if name == "X0" and name not in arrays:
            weights[name] = np.zeros(shape)
        elif name[0] == "b" and "V" in shapes and arrays.shape(name) == (2, *shape):
            weights[name] = arrays.weights(name, 2, *shape)
        else:
            weights[name] = arrays.weights(name, *shape)
    return weights


def _high_order(
    arrays: Mapping[str, Floats], order: _Order, automaton: Automaton | None, activation: str
) -> HighOrderNetwork:
    symbols, states, outputs, columns, units, classes = order
    n, ranks = len(units), ranks_of(symbols)
    layer = np.append(units, n + classes)
    candidates = (automaton, complete(automaton)) if automaton else ()
    machine = next((a for a in candidates if a.states == states), None)
    tuples = {m: all_tuples(n, m) for m in ranks}
    stored = {m: units[tuples[m]] @ n ** np.arange(m - 1, -1, -1) for m in ranks}
    weights = []
    for symbol, (_, m) in enumerate(symbols):
        blocks = [arrays[f"{letter}{m}"][..., columns[symbol]] for letter in "WV"]
        matrix = np.concatenate(blocks).reshape(len(layer), n**m)[layer][:, stored[m]]
        default = _defaults(matrix, machine, symbol) if m else np.zeros(len(layer))
        weights.append(_exceptions(matrix.T, default, tuples[m]))
    biases = {m: np.append(arrays[f"b{m}"], arrays[f"c{m}"])[layer] for m in ranks}
    return HighOrderNetwork(
        activation, states, tuple(biases.items()), tuple(weights), symbols, outputs
    )


def _defaults(matrix: Floats, automaton: Automaton | None, symbol: int) -> Floats:
    """A median of each unit's weights; `matrix` is (units, tuples).

    Any choice gives the same network. Where the units are an automaton's states, an encoding
    lists only what its rules ask for, so its default is the weight of the tuples that have no
    rule or, if all have one, of those at which the unit should be low.
    """
    if automaton is None:
        return _median(matrix)
    rules, n = automaton.rules[symbol], len(automaton.states)
    ruled = rules.children @ n ** np.arange(rules.children.shape[1] - 1, -1, -1)
    if len(rules) < matrix.shape[1]:
        return _median(np.delete(matrix, ruled, axis=1))
    low: Flags = np.ones(matrix.shape, dtype=bool)
    low[rules.targets, ruled] = False
    low[n + rules.outputs[rules.outputs >= 0], ruled[rules.outputs >= 0]] = False
    counts = low.sum(axis=1)
    medians = np.sort(np.where(low, matrix, np.inf))[np.arange(len(matrix)), (counts - 1) // 2]
    return np.where(counts > 0, medians, _median(matrix[low]) if low.any() else 0.0)


def _median(values: Floats) -> Floats:
    """Along the last axis, and always one of the values."""
    return np.sort(values)[..., (values.shape[-1] - 1) // 2].copy()


def _exceptions(matrix: Floats, default: Floats, tuples: Indices) -> ProductWeights:
    """Where most weights differ from the default, all are listed, which needs no indices."""
    listed = matrix != default
    if 2 * np.count_nonzero(listed) > listed.size:
        listed[:] = True
    used = listed.any(axis=1)
    rows, units = np.nonzero(listed[used])
    return ProductWeights.of(default, tuples[used], rows, units, matrix[listed])


def _first_order(
    arrays: Mapping[str, Floats],
    order: _Order,
    automaton: Automaton | None,
    activation: str,
    readout: str,
) -> FirstOrderNetwork:
    symbols, states, outputs, columns, units, classes = order
    matrices = {m: arrays[f"X{m}"][:, units][..., units] for m in ranks_of(symbols)}
    leaders, pool_of = _pools(matrices, automaton, states)
    weights = {}
    for m, matrix in matrices.items():
        pooled = matrix[..., leaders]
        biases = np.atleast_2d(arrays[f"b{m}"])[:, units]
        positions, readers, pools = np.nonzero(pooled)
        weights[m] = SumWeights(m, biases, positions, readers, pools, pooled[pooled != 0])
    labels = [arrays[f"U{s.rank}"][units, k] for s, k in zip(symbols, columns, strict=True)]
    return FirstOrderNetwork(
        activation,
        readout,
        states,
        pool_of,
        np.array(labels),
        tuple(weights.values()),
        arrays["V"][classes][:, units],
        arrays["c"][classes],
        symbols,
        outputs,
    )


def _pools(
    matrices: Mapping[int, Floats], automaton: Automaton | None, states: tuple[str, ...]
) -> tuple[Indices, Indices]:
    """A unit of each pool, and each unit's pool: its rule's target, where that loses nothing."""
    if automaton and len(states) == automaton.rule_count and states == split_state_names(automaton):
        targets = np.concatenate([rules.targets for rules in automaton.rules])
        _, leaders, pool_of = np.unique(targets, return_index=True, return_inverse=True)
        if all(np.array_equal(x, x[..., leaders[pool_of]]) for x in matrices.values()):
            return leaders, pool_of
    return np.arange(len(states)), np.arange(len(states))
