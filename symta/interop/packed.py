"""A network as a few named arrays and a description, which is how .pt and .onnx files hold one.

In a sparse network, the symbols' (or ranks') lists are laid end to end, and the `_counts` arrays
give their lengths. A graph keeps its own arrays, and its cells are described in JSON.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Indices, row_keys
from symta.checker.architectures import SumWeights
from symta.checker.operations import Known, ProductWeights
from symta.checker.reading import require_well_formed
from symta.checker.records import Malformed, Record
from symta.errors import InputError
from symta.interop.named_arrays import READOUTS, SIGMOIDS, NamedArrays
from symta.limits import MAX_DENSE_WEIGHTS, MAX_RANK
from symta.networks.dense import ranks_of
from symta.networks.weights import (
    FirstOrderNetwork,
    GraphNetwork,
    HighOrderNetwork,
    Network,
    Provenance,
)
from symta.structures.symbol import Symbol

Axes = tuple[tuple[Symbol, ...], tuple[str, ...], tuple[str, ...]]  # Symbols, states, outputs.


class _Wiring(Record, frozen=True):
    arrays: list[str]
    cells: tuple[tuple[Known, ...], ...]
    head: tuple[Known, ...]
    empty_word: bool


def describe(network: Network) -> dict[str, Any]:
    """What a network is apart from its weights, in plain lists and strings."""
    names: dict[str, Any] = {
        "symbols": [symbol.name for symbol in network.symbols],
        "ranks": [symbol.rank for symbol in network.symbols],
        "states": list(network.states),
        "outputs": list(network.outputs),
    }
    if isinstance(network, GraphNetwork):
        parts: Any = [*network.weights], network.cells, network.head, network.provenance.empty_word
        wiring = _Wiring(*parts)
        return names | {"readout": network.readout, "graph": msgspec.json.encode(wiring).decode()}
    names["activation"] = network.activation
    return names | ({"readout": network.readout} if isinstance(network, FirstOrderNetwork) else {})


def parameter_name(array: str) -> str:
    """PyTorch allows no dot in one."""
    return array.replace(".", "/")


def described_symbols(arrays: NamedArrays) -> tuple[Symbol, ...]:
    names = arrays.names("symbols", distinct=False)
    return tuple(map(Symbol, names, arrays.indices("ranks", len(names), MAX_RANK + 1).tolist()))


def pack(network: Network) -> dict[str, np.ndarray]:
    """Weights are the arrays of floats; the arrays of integers place them."""
    if isinstance(network, GraphNetwork):
        return dict(network.weights)
    ranks = ranks_of(network.symbols)
    if isinstance(network, HighOrderNetwork):
        products = network.weights
        return {
            "biases": np.stack([network.biases[rank] for rank in ranks]),
            "defaults": np.stack([w.default for w in products]),
            "tuples": np.concatenate([w.tuples.ravel() for w in products]),
            "tuple_counts": np.array([len(w.tuples) for w in products]),
        } | _entries(products, ("rows", "units", "values"))
    sums = [network.weights[rank] for rank in ranks]
    return {
        "biases": np.concatenate([w.biases for w in sums]),
        "bias_counts": np.array([len(w.biases) for w in sums]),
        "label_weights": network.label_weights,
        "output_weights": network.output_weights,
        "output_biases": network.output_biases,
        "pool_of": network.pool_of,
    } | _entries(sums, ("positions", "units", "pools", "values"))


def unpack(arrays: NamedArrays) -> Network:
    """The inverse of `describe` and `pack`. Nothing about the arrays is taken on trust."""
    axes = described_symbols(arrays), arrays.names("states"), arrays.names("outputs")
    read = _graph if "graph" in arrays else _first_order if "readout" in arrays else _high_order
    network = read(arrays, axes)
    arrays.finish("a sparse network")
    return network


def _entries(groups: Sequence[Any], fields: Iterable[str]) -> dict[str, np.ndarray]:
    joined = {f"entry_{f}": np.concatenate([getattr(w, f) for w in groups]) for f in fields}
    return joined | {"entry_counts": np.array([len(w.values) for w in groups])}


def _graph(arrays: NamedArrays, axes: Axes) -> GraphNetwork:
    symbols, states, outputs = axes
    try:
        wiring = msgspec.json.decode(arrays.text("graph"), type=_Wiring)
        keys = {name: name if name in arrays else parameter_name(name) for name in wiring.arrays}
        weights = {name: arrays.weights(key, *arrays.shape(key)) for name, key in keys.items()}
        record = arrays.choice("readout", READOUTS), states, weights, wiring.cells, wiring.head
        network = GraphNetwork(*record, symbols, outputs, Provenance(empty_word=wiring.empty_word))
        require_well_formed(network, network)
    except (msgspec.DecodeError, Malformed) as error:
        raise InputError(f"array 'graph' does not describe these arrays: {error}") from None
    return network


def _high_order(arrays: NamedArrays, axes: Axes) -> HighOrderNetwork:
    (symbols, states, outputs), activation = axes, arrays.choice("activation", SIGMOIDS)
    width, ranks = len(states) + len(outputs), ranks_of(symbols)
    biases = tuple(zip(ranks, arrays.weights("biases", len(ranks), width), strict=True))
    defaults = arrays.weights("defaults", len(symbols), width)
    listed, counts = _counts(arrays, "tuple", len(symbols)), _counts(arrays, "entry", len(symbols))
    lengths = listed * np.array([symbol.rank for symbol in symbols], dtype=np.int64)
    tuples = _cut(arrays.indices("tuples", int(lengths.sum()), len(states)), lengths)
    values = arrays.weights("entry_values", int(counts.sum()))
    rows = arrays.indices("entry_rows", len(values), np.repeat(listed, counts))
    units = arrays.indices("entry_units", len(values), width)
    entries = zip(*(_cut(array, counts) for array in (rows, units, values)), strict=True)
    weights = tuple(
        ProductWeights.of(default, flat.reshape(count, symbol.rank), *entry)
        for symbol, default, flat, count, entry in zip(
            symbols, defaults, tuples, listed, entries, strict=True
        )
    )
    for w in weights:
        _refuse_repeats("tuples", w.tuples)
        _refuse_repeats("entry_units", np.column_stack([w.rows, w.units]))
    return HighOrderNetwork(activation, states, biases, weights, symbols, outputs)


def _first_order(arrays: NamedArrays, axes: Axes) -> FirstOrderNetwork:
    symbols, states, outputs = axes
    n, ranks = len(states), ranks_of(symbols)
    terms, counts = _counts(arrays, "bias", len(ranks)), _counts(arrays, "entry", len(ranks))
    biases = _cut(arrays.weights("biases", int(terms.sum()), n), terms)
    pool_of = arrays.indices("pool_of", n, n)
    values = arrays.weights("entry_values", int(counts.sum()))
    entries = (
        arrays.indices("entry_positions", len(values), np.repeat(ranks, counts)),
        arrays.indices("entry_units", len(values), n),
        arrays.indices("entry_pools", len(values), int(pool_of.max(initial=-1)) + 1),
        values,
    )
    sums = tuple(map(SumWeights, ranks, biases, *(_cut(array, counts) for array in entries)))
    for w in sums:
        _refuse_repeats("entry_units", np.column_stack([w.positions, w.units, w.pools]))
    return FirstOrderNetwork(
        arrays.choice("activation", ACTIVATIONS),
        arrays.choice("readout", READOUTS),
        states,
        pool_of,
        arrays.weights("label_weights", len(symbols), n),
        sums,
        arrays.weights("output_weights", len(outputs), n),
        arrays.weights("output_biases", len(outputs)),
        symbols,
        outputs,
    )


def _counts(arrays: NamedArrays, part: str, length: int) -> Indices:
    return arrays.indices(f"{part}_counts", length, MAX_DENSE_WEIGHTS + 1)


def _cut(array: np.ndarray, lengths: Indices) -> list[np.ndarray]:
    return np.split(array, np.cumsum(lengths))[:-1]


def _refuse_repeats(name: str, rows: Indices) -> None:
    if not np.diff(np.sort(row_keys(rows))).all():
        raise InputError(f"array {name!r} lists one place twice")
