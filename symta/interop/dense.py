"""Read dense arrays as a network, and recover their sparse form."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Floats, Indices, all_tuples
from symta.automata.machine import Automaton, Rules
from symta.automata.operations import complete
from symta.automata.splitting import split_state_names
from symta.checker.architectures import SumWeights
from symta.checker.operations import ProductWeights
from symta.errors import InputError
from symta.interop.named_arrays import READOUTS, SIGMOIDS, NamedArrays
from symta.interop.orders import places, symbol_order, unit_order, with_stranger_as
from symta.interop.packed import described_symbols
from symta.networks.dense import columns_of, layout, ranks_of
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork, PaperNetwork
from symta.structures.symbol import START, Symbol
from symta.text import fresh_name, listed


def from_dense(
    arrays: NamedArrays, symbols: tuple[Symbol, ...], automaton: Automaton | None
) -> PaperNetwork:
    """Over `symbols`, or over those that the arrays give ranks. Rules tell the sparse form."""
    if not (kinds := {name[0] for name in arrays if re.fullmatch(r"[WU]\d+", name)}):
        raise InputError(
            f"the arrays {listed([*arrays], 8, repr)} are neither those of eqs. 4-8 nor those of a "
            "stock recurrent layer; in Python, pass the module, or its cell and head"
        )
    for name, option in ("symbols", "--symbol-order"), ("outputs", "--output-order"):
        if name not in arrays:
            raise InputError(f"array {name!r} is missing; add it, or give {option} ({name}=)")
    if "ranks" in arrays:  # A dense module lists a name once for each of its ranks.
        own = described_symbols(arrays)
        symbol_order(own, symbols := symbols or own)
        names = (*columns_of(own),)
    else:
        names = arrays.names("symbols")
        if not symbols and START.name not in names:
            raise InputError(f"'symbols' has no {START.name}, so give each symbol with its rank")
        symbols = symbols or tuple(Symbol(name, int(name != START.name)) for name in names)
    ranks, first_order, outputs = ranks_of(symbols), "W" not in kinds, arrays.names("outputs")
    if "states" in arrays:
        states = arrays.names("states")
    else:
        states = unnamed_units(len(arrays.weights(f"{max(kinds)}0", None, None)), automaton)
    wanted, weights = [name for name, _ in symbols], {}
    if START in symbols and START.name not in names:  # The one name that is no letter is that leaf.
        names = (*with_stranger_as(START.name, names, wanted),)
    columns = places("symbols", names, wanted)
    for name, shape in layout(symbols, len(states), len(outputs), first_order=first_order).items():
        if first_order and name[0] == "b" and arrays.shape(name) == (2, *shape):
            shape = (2, *shape)  # Two biases that are added.
        is_left_out = name == "X0" and name not in arrays
        weights[name] = np.zeros(shape) if is_left_out else arrays.weights(name, *shape)
    activation = arrays.choice("activation", ACTIVATIONS if first_order else SIGMOIDS)
    network: PaperNetwork
    if first_order:
        usual = activation if activation in SIGMOIDS else "logistic"
        readout = arrays.choice("readout", READOUTS, usual)
        pairs = zip(symbols, columns, strict=True)
        labels = np.array([weights[f"U{m}"][:, k] for (_, m), k in pairs])
        pool_of, sums = _sums(weights, ranks, states, automaton)
        head = weights["V"], weights["c"]
        network = FirstOrderNetwork(
            activation, readout, states, pool_of, labels, sums, *head, symbols, outputs
        )
    else:
        biases = tuple((m, np.append(weights[f"b{m}"], weights[f"c{m}"])) for m in ranks)
        products = tuple(_products(weights, symbols, columns, states, outputs, automaton))
        network = HighOrderNetwork(activation, states, biases, products, symbols, outputs)
    arrays.finish(f"a {'first' if first_order else 'high'}-order network of ranks {ranks}")
    return network


def unnamed_units(count: int, automaton: Automaton | None) -> tuple[str, ...]:
    """Names that cannot be mistaken for the automaton's states or rules."""
    taken = {*automaton.states, *dict(automaton.symbols)} if automaton else set()
    return tuple(fresh_name(f"unit{k}", taken) for k in range(count))


def _products(
    arrays: Mapping[str, Floats],
    symbols: tuple[Symbol, ...],
    columns: Indices,
    states: tuple[str, ...],
    outputs: tuple[str, ...],
    automaton: Automaton | None,
) -> Iterator[ProductWeights]:
    """Each symbol's default weights and exceptions. Any defaults give the same network."""
    n, layer = len(states), None
    if automaton:
        units, names = unit_order(states, automaton)
        if names in (automaton.states, complete(automaton).states):
            layer = np.append(units, n + places("outputs", outputs, automaton.outputs))
    tuples = {m: all_tuples(n, m) for m in ranks_of(symbols)}
    for symbol, (_, m) in enumerate(symbols):
        blocks = [arrays[f"{letter}{m}"][..., columns[symbol]] for letter in "WV"]
        matrix = np.concatenate(blocks).reshape(n + len(outputs), n**m)
        if m and automaton and layer is not None:
            default = _defaults(matrix, automaton.rules[symbol], layer[:n], layer[n:])
        else:
            default = _median(matrix) if m else np.zeros(len(matrix))
        differs = default != matrix.T
        if 2 * np.count_nonzero(differs) > differs.size:
            differs[:] = True  # Listing all needs no indices.
        used = differs.any(axis=1)
        rows, units = np.nonzero(differs[used])
        yield ProductWeights.of(default, tuples[m][used], rows, units, matrix.T[differs])


def _defaults(matrix: Floats, rules: Rules, states: Indices, outputs: Indices) -> Floats:
    """`matrix` is (units, tuples), and the automaton's states and outputs are these units.

    An encoding lists only what its rules ask for, so its default is the weight of the tuples that
    have no rule or, if all have one, of those at which the unit should be low.
    """
    ruled = states[rules.children] @ len(states) ** np.arange(rules.children.shape[1])[::-1]
    if len(rules) < matrix.shape[1]:
        return _median(np.delete(matrix, ruled, axis=1))
    low, emits = np.ones(matrix.shape, dtype=bool), rules.outputs >= 0
    low[states[rules.targets], ruled] = low[outputs[rules.outputs[emits]], ruled[emits]] = False
    counts = low.sum(axis=1)
    medians = np.sort(np.where(low, matrix, np.inf))[np.arange(len(matrix)), (counts - 1) // 2]
    return np.where(counts > 0, medians, _median(matrix[low]) if low.any() else 0.0)


def _median(values: Floats) -> Floats:
    """Along the last axis, and always one of the values."""
    return np.sort(values)[..., (values.shape[-1] - 1) // 2].copy()


def _sums(
    arrays: Mapping[str, Floats],
    ranks: list[int],
    states: tuple[str, ...],
    automaton: Automaton | None,
) -> tuple[Indices, tuple[SumWeights, ...]]:
    """Each unit's pool (its rule's target, where that loses nothing), and eq. 7's weights."""
    leaders = pool_of = np.arange(len(states))
    if automaton and len(states) == automaton.rule_count:
        units, names = unit_order(states, automaton)
        targets = np.concatenate([rules.targets for rules in automaton.rules])[np.argsort(units)]
        _, first, pools = np.unique(targets, return_index=True, return_inverse=True)
        same = (np.array_equal(x := arrays[f"X{m}"], x[..., first[pools]]) for m in ranks)
        if names == split_state_names(automaton) and all(same):
            leaders, pool_of = first, pools
    sums = []
    for m in ranks:
        pooled, biases = arrays[f"X{m}"][..., leaders], np.atleast_2d(arrays[f"b{m}"])
        positions, readers, pools = np.nonzero(pooled)
        sums.append(SumWeights(m, biases, positions, readers, pools, pooled[pooled != 0]))
    return pool_of, tuple(sums)
