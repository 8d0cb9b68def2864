"""A network as the dense arrays of eqs. 4-8, in the layout that docs/export.md describes."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from symta.arrays import Floats
from symta.networks.weights import FirstOrderNetwork, GraphNetwork, HighOrderNetwork, Network
from symta.structures.symbol import Symbol

Shapes = dict[str, tuple[int, ...]]


def ranks_of(symbols: Sequence[Symbol]) -> list[int]:
    return sorted({symbol.rank for symbol in symbols})


def columns_of(symbols: Sequence[Symbol]) -> dict[str, int]:
    """The axis of symbols. A name that has several ranks has one column."""
    return {name: k for k, name in enumerate(dict.fromkeys(symbol.name for symbol in symbols))}


def layout(symbols: Sequence[Symbol], states: int, outputs: int, *, first_order: bool) -> Shapes:
    n, names = states, len(columns_of(symbols))
    shapes: Shapes = {}
    for m in ranks_of(symbols):
        if first_order:
            shapes |= {f"U{m}": (n, names), f"X{m}": (m, n, n), f"b{m}": (n,)}
        else:
            shapes |= {f"W{m}": (n, *[n] * m, names), f"b{m}": (n,)}
            shapes |= {f"V{m}": (outputs, *[n] * m, names), f"c{m}": (outputs,)}
    return shapes | ({"V": (outputs, n), "c": (outputs,)} if first_order else {})


def dense_size(network: Network) -> int:
    return sum(map(math.prod, _layout_of(network).values()))


def _layout_of(network: Network) -> Shapes:
    if isinstance(network, GraphNetwork):
        return {name: array.shape for name, array in network.weights.items()}
    sizes = len(network.states), len(network.outputs)
    return layout(network.symbols, *sizes, first_order=isinstance(network, FirstOrderNetwork))


def to_arrays(network: Network, *, add_biases: bool = True) -> dict[str, Floats]:
    """Every weight, exactly. The column of a name that lacks the array's rank is zero."""
    if isinstance(network, GraphNetwork):
        return dict(network.weights)
    arrays = {name: np.zeros(shape) for name, shape in _layout_of(network).items()}
    n, columns = len(network.states), columns_of(network.symbols)
    if isinstance(network, HighOrderNetwork):
        for (name, m), weights in zip(network.symbols, network.weights, strict=True):
            block = weights.matrix(n).T.reshape(-1, *[n] * m)
            arrays[f"W{m}"][..., columns[name]] = block[:n]
            arrays[f"V{m}"][..., columns[name]] = block[n:]
            arrays[f"b{m}"][:], arrays[f"c{m}"][:] = np.split(network.biases[m], [n])
        return arrays
    for (name, m), row in zip(network.symbols, network.label_weights, strict=True):
        arrays[f"U{m}"][:, columns[name]] = row
    for m in ranks_of(network.symbols):
        w, pooled = network.weights[m], np.zeros((m, n, network.pool_count))
        pooled[w.positions, w.units, w.pools] = w.values
        arrays[f"X{m}"][:] = pooled[..., network.pool_of]
        arrays[f"b{m}"] = _one_bias(w.biases) if add_biases or len(w.biases) != 2 else w.biases
    arrays["V"][:], arrays["c"][:] = network.output_weights, network.output_biases
    return arrays


def _one_bias(biases: Floats) -> Floats:
    """The biases' sum where that is exact, and otherwise all of them, a row each."""
    total = biases.sum(axis=0)
    exact = len(biases) < 2 or all(
        sum(map(Fraction, terms)) == rounded
        for terms, rounded in zip(biases.T.tolist(), total.tolist(), strict=True)
    )
    return total if exact else biases.copy()
