"""Read dense arrays as a network for an automaton, and recover their sparse form."""

from collections.abc import Mapping

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Flags, Floats, Indices, all_tuples
from symta.automata.machine import Automaton
from symta.automata.operations import complete
from symta.automata.splitting import split_state_names
from symta.checker.architectures import SumWeights
from symta.checker.operations import ProductWeights
from symta.errors import InputError
from symta.interop.axes import places, symbol_columns, unit_order, unnamed_units
from symta.interop.named_arrays import READOUTS, SIGMOIDS, NamedArrays
from symta.networks.dense import Shapes, layout, ranks_of
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork, Network


def from_arrays(
    arrays: NamedArrays, automaton: Automaton, activation: str | None, readout: str | None
) -> Network:
    ranks = ranks_of(automaton.symbols)
    first_order = any(name in arrays for name in ("V", *(f"U{m}" for m in ranks)))
    first_order &= not any(f"W{m}" in arrays for m in ranks)
    columns = symbol_columns(arrays.names("symbols"), automaton)
    outputs = places("outputs", arrays.names("outputs"), automaton.outputs)
    names = _unit_names(arrays, automaton, f"{'U' if first_order else 'W'}{min(ranks, default=0)}")
    units, states = unit_order(names, automaton, first_order=first_order)
    shapes = layout(automaton.symbols, len(units), len(outputs), first_order=first_order)
    weights = read_layout(arrays, shapes)
    network: Network
    if first_order:
        activation = arrays.choice("activation", ACTIVATIONS, activation)
        usual = activation if activation in SIGMOIDS and "readout" not in arrays else None
        readout = arrays.choice("readout", READOUTS, readout or usual)
        network = _first_order(
            weights, automaton, states, columns, units, outputs, activation, readout
        )
    elif readout is not None:
        raise InputError("only a first-order network has a read-out")
    else:
        activation = arrays.choice("activation", SIGMOIDS, activation)
        network = _high_order(weights, automaton, states, columns, units, outputs, activation)
    arrays.finish(f"a {'first' if first_order else 'high'}-order network of ranks {ranks}")
    return network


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


def _unit_names(arrays: NamedArrays, automaton: Automaton, sized_by: str) -> tuple[str, ...]:
    if "states" in arrays:
        return arrays.names("states")
    count, _ = arrays.weights(sized_by, None, len({s.name for s in automaton.symbols})).shape
    return unnamed_units(count, automaton)


def _high_order(
    arrays: Mapping[str, Floats],
    automaton: Automaton,
    states: tuple[str, ...],
    columns: Indices,
    units: Indices,
    outputs: Indices,
    activation: str,
) -> HighOrderNetwork:
    n, ranks = len(units), ranks_of(automaton.symbols)
    layer = np.append(units, n + outputs)
    machine = next((a for a in (automaton, complete(automaton)) if a.states == states), None)
    tuples = {m: all_tuples(n, m) for m in ranks}
    stored = {m: units[tuples[m]] @ n ** np.arange(m - 1, -1, -1) for m in ranks}
    weights = []
    for symbol, (_, m) in enumerate(automaton.symbols):
        blocks = [arrays[f"{letter}{m}"][..., columns[symbol]] for letter in "WV"]
        matrix = np.concatenate(blocks).reshape(len(layer), n**m)[layer][:, stored[m]]
        default = _defaults(matrix, machine, symbol) if m else np.zeros(len(layer))
        weights.append(_exceptions(matrix.T, default, tuples[m]))
    biases = {m: np.append(arrays[f"b{m}"], arrays[f"c{m}"])[layer] for m in ranks}
    return HighOrderNetwork(
        activation,
        states,
        tuple(biases.items()),
        tuple(weights),
        automaton.symbols,
        automaton.outputs,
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
    automaton: Automaton,
    states: tuple[str, ...],
    columns: Indices,
    units: Indices,
    outputs: Indices,
    activation: str,
    readout: str,
) -> FirstOrderNetwork:
    matrices = {m: arrays[f"X{m}"][:, units][..., units] for m in ranks_of(automaton.symbols)}
    leaders, pool_of = _pools(matrices, automaton, states)
    weights = {}
    for m, matrix in matrices.items():
        pooled = matrix[..., leaders]
        biases = np.atleast_2d(arrays[f"b{m}"])[:, units]
        positions, readers, pools = np.nonzero(pooled)
        weights[m] = SumWeights(m, biases, positions, readers, pools, pooled[pooled != 0])
    labels = [
        arrays[f"U{s.rank}"][units, k] for s, k in zip(automaton.symbols, columns, strict=True)
    ]
    return FirstOrderNetwork(
        activation,
        readout,
        states,
        pool_of,
        np.array(labels),
        tuple(weights.values()),
        arrays["V"][outputs][:, units],
        arrays["c"][outputs],
        automaton.symbols,
        automaton.outputs,
    )


def _pools(
    matrices: Mapping[int, Floats], automaton: Automaton, states: tuple[str, ...]
) -> tuple[Indices, Indices]:
    """A unit of each pool, and each unit's pool: its rule's target, where that loses nothing."""
    if len(states) == automaton.rule_count and states == split_state_names(automaton):
        targets = np.concatenate([rules.targets for rules in automaton.rules])
        _, leaders, pool_of = np.unique(targets, return_index=True, return_inverse=True)
        if all(np.array_equal(x, x[..., leaders[pool_of]]) for x in matrices.values()):
            return leaders, pool_of
    return np.arange(len(states)), np.arange(len(states))
