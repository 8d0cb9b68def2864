"""A network as a few named arrays and a description, which is how .pt and .onnx files hold one.

In a sparse network, the symbols' (or ranks') lists are laid end to end, and the `_counts` arrays
give their lengths. A graph keeps its own arrays, and its cells are described in JSON.
"""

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

Alphabet = tuple[Symbol, ...]
Names = tuple[str, ...]
_WHOLE = ("label_weights", "output_weights", "output_biases", "pool_of")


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


def described_symbols(arrays: NamedArrays) -> Alphabet:
    names = arrays.names("symbols", distinct=False)
    return tuple(map(Symbol, names, arrays.indices("ranks", len(names), MAX_RANK + 1).tolist()))


def pack(network: Network) -> dict[str, np.ndarray]:
    """Weights are the arrays of floats; the arrays of integers place them."""
    if isinstance(network, GraphNetwork):
        return dict(network.weights)
    ranks = ranks_of(network.symbols)
    if isinstance(network, HighOrderNetwork):
        groups: Any = network.weights
        fields = ["rows", "units", "values"]
        arrays = {
            "biases": np.stack([network.biases[rank] for rank in ranks]),
            "defaults": np.stack([w.default for w in groups]),
            "tuples": np.concatenate([w.tuples.ravel() for w in groups]),
            "tuple_counts": np.array([len(w.tuples) for w in groups]),
        }
    else:
        groups = [network.weights[rank] for rank in ranks]
        fields = ["positions", "units", "pools", "values"]
        arrays = {
            "biases": np.concatenate([w.biases for w in groups]),
            "bias_counts": np.array([len(w.biases) for w in groups]),
        } | {name: getattr(network, name) for name in _WHOLE}
    arrays |= {f"entry_{f}": np.concatenate([getattr(w, f) for w in groups]) for f in fields}
    return arrays | {"entry_counts": np.array([len(w.values) for w in groups])}


def unpack(arrays: NamedArrays) -> Network:
    """The inverse of `describe` and `pack`. Nothing about the arrays is taken on trust."""
    read = _graph if "graph" in arrays else _first_order if "readout" in arrays else _high_order
    network = read(arrays, described_symbols(arrays), *map(arrays.names, ("states", "outputs")))
    arrays.finish("a sparse network")
    return network


def _graph(arrays: NamedArrays, symbols: Alphabet, states: Names, outputs: Names) -> Network:
    try:
        wiring = msgspec.json.decode(arrays.text("graph"), type=_Wiring)
        keys = {name: name if name in arrays else parameter_name(name) for name in wiring.arrays}
        weights = {name: arrays.weights(key) for name, key in keys.items()}
        record = arrays.choice("readout", READOUTS), states, weights, wiring.cells, wiring.head
        network = GraphNetwork(*record, symbols, outputs, Provenance(empty_word=wiring.empty_word))
        require_well_formed(network, network)
    except (msgspec.DecodeError, Malformed) as error:
        raise InputError(f"array 'graph' does not describe these arrays: {error}") from None
    return network


def _high_order(arrays: NamedArrays, symbols: Alphabet, states: Names, outputs: Names) -> Network:
    activation = arrays.choice("activation", SIGMOIDS)
    width, ranks = len(states + outputs), ranks_of(symbols)
    biases = tuple(zip(ranks, arrays.weights("biases", len(ranks), width), strict=True))
    defaults = arrays.weights("defaults", len(symbols), width)
    counts = _counts(arrays, "tuple", len(symbols))
    shapes = np.array([counts, [rank for _, rank in symbols]], dtype=np.int64).T
    flat = _cut(arrays.indices("tuples", int(shapes.prod(1).sum()), len(states)), shapes.prod(1))
    tuples = [_distinct("tuples", rows) for rows in map(np.reshape, flat, shapes)]
    entries = _entries(arrays, len(symbols), rows=counts, units=width)
    weights = tuple(map(ProductWeights.of, defaults, tuples, *entries))
    return HighOrderNetwork(activation, states, biases, weights, symbols, outputs)


def _first_order(arrays: NamedArrays, symbols: Alphabet, states: Names, outputs: Names) -> Network:
    n, ranks = len(states), ranks_of(symbols)
    terms, pool_of = _counts(arrays, "bias", len(ranks)), arrays.indices("pool_of", n, n)
    biases = _cut(arrays.weights("biases", int(terms.sum()), n), terms)
    bounds = {"positions": ranks, "units": n, "pools": pool_of.max(initial=-1) + 1}
    sums = map(SumWeights, ranks, biases, *_entries(arrays, len(ranks), **bounds))
    functions = arrays.choice("activation", ACTIVATIONS), arrays.choice("readout", READOUTS)
    U = arrays.weights("label_weights", len(symbols), n)
    V = arrays.weights("output_weights", len(outputs), n)
    c = arrays.weights("output_biases", len(outputs))
    return FirstOrderNetwork(*functions, states, pool_of, U, (*sums,), V, c, symbols, outputs)


def _entries(arrays: NamedArrays, groups: int, **bounds: Any) -> list[list[np.ndarray]]:
    """Cut into the groups: each array of indices, below its bound in each group, and the values."""
    counts = _counts(arrays, "entry", groups)
    values = arrays.weights("entry_values", int(counts.sum()))
    group = np.repeat(np.arange(groups), counts)
    places = [
        arrays.indices(f"entry_{name}", len(values), np.broadcast_to(bound, groups)[group])
        for name, bound in bounds.items()
    ]
    _distinct("entry_units", np.column_stack([group, *places]))
    return [_cut(array, counts) for array in (*places, values)]


def _counts(arrays: NamedArrays, part: str, length: int) -> Indices:
    return arrays.indices(f"{part}_counts", length, MAX_DENSE_WEIGHTS + 1)


def _cut(array: np.ndarray, lengths: Indices) -> list[np.ndarray]:
    return np.split(array, np.cumsum(lengths))[:-1]


def _distinct(name: str, rows: Indices) -> Indices:
    if not np.diff(np.sort(row_keys(rows))).all():
        raise InputError(f"array {name!r} lists one place twice")
    return rows
