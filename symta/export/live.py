"""A module's parameters in the place of a network's weights, so that the evaluator trains them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from symta.arithmetic.tensors import Tensor, TensorArithmetic, torch
from symta.arrays import Floats
from symta.interop.adopt_arrays import NamedArrays
from symta.interop.packed import described_symbols
from symta.networks.dense import columns_of, ranks_of
from symta.networks.weights import (
    ARGMAX,
    FirstOrderNetwork,
    HighOrderNetwork,
    Network,
    ProductWeights,
    SumWeights,
)

# For the id of each array of a skeleton, how to get the tensor that stands in for it.
Sources = dict[int, Callable[[], Tensor]]


@dataclass(frozen=True)
class LiveArithmetic(TensorArithmetic):
    """Computes in `dtype`, and rounds activations to `stored`."""

    stored: torch.dtype = torch.float32
    sources: Sources = field(default_factory=dict)

    def constant(self, numbers: Floats | Tensor) -> Tensor:
        source = self.sources.get(id(numbers))
        return super().constant(source() if source else numbers)

    def activate(self, name: str, z: Tensor) -> Tensor:
        x = super().activate(name, z)
        return x if self.stored == self.dtype else x.to(self.stored).to(self.dtype)


def skeleton(network: Network) -> Network:
    """The network's structure, giving logits. Its weights are NaN, so none can be used unseen."""
    network = network.mapped(lambda array: _blank(*array.shape))
    return replace(network, readout=ARGMAX) if isinstance(network, FirstOrderNetwork) else network


def dense_skeleton(arrays: NamedArrays, activation: str) -> Network:
    """A skeleton that lists every weight of the described network."""
    symbols, states, outputs = described_symbols(arrays), *map(arrays.names, ("states", "outputs"))
    n, width, ranks = len(states), len(states) + len(outputs), ranks_of(symbols)
    if "readout" not in arrays:
        full = {m: ProductWeights.from_matrix(_blank(n**m, width), n, m) for m in ranks}
        weights = tuple(replace(full[m], values=_blank(n**m * width)) for _, m in symbols)
        biases = {m: _blank(width) for m in ranks}
        return HighOrderNetwork(symbols, states, outputs, activation, biases, weights)
    sums = {
        m: SumWeights(_blank(1, n), *np.indices((m, n, n)).reshape(3, -1), _blank(m * n * n))  # type: ignore[call-arg]
        for m in ranks
    }
    labels, read_out = _blank(len(symbols), n), (_blank(len(outputs), n), _blank(len(outputs)))
    return FirstOrderNetwork(
        symbols, states, outputs, activation, ARGMAX, np.arange(n), labels, sums, *read_out
    )


def dense_sources(network: Network, tensors: Mapping[str, Tensor]) -> Sources:
    """From the arrays of `networks.dense`."""
    columns = columns_of(network.symbols)
    by_name = cache(lambda array: tensors[array].unbind(-1))  # One gradient for all the columns.
    if isinstance(network, HighOrderNetwork):

        def values(name: str, m: int) -> Tensor:
            block = torch.cat([by_name(f"{letter}{m}")[columns[name]] for letter in "WV"])
            return block.movedim(0, -1).flatten()

        listed = zip(network.weights, network.symbols, strict=True)
        return {id(w.values): partial(values, *symbol) for w, symbol in listed} | {
            id(bias): partial(torch.cat, [tensors[f"b{m}"], tensors[f"c{m}"]])
            for m, bias in network.biases.items()
        }
    labels = torch.stack([by_name(f"U{m}")[columns[name]] for name, m in network.symbols])
    pairs = [(network.label_weights, labels)]
    pairs += [(network.output_weights, tensors["V"]), (network.output_biases, tensors["c"])]
    for m, w in network.weights.items():
        pairs += [(w.biases, torch.atleast_2d(tensors[f"b{m}"]))]
        pairs += [(w.values, tensors[f"X{m}"].flatten())]
    return _ready(pairs)


def packed_sources(network: Network, tensors: Mapping[str, Tensor]) -> Sources:
    """From the arrays of `interop.packed`."""

    def cut(name: str, parts: list[Floats]) -> list[tuple[Floats, Tensor]]:
        return list(zip(parts, tensors[name].split([len(part) for part in parts]), strict=True))

    ranks = ranks_of(network.symbols)
    if isinstance(network, HighOrderNetwork):
        pairs = cut("entry_values", [w.values for w in network.weights])
        pairs += zip([w.default for w in network.weights], tensors["defaults"], strict=True)
        pairs += zip([network.biases[m] for m in ranks], tensors["biases"], strict=True)
        return _ready(pairs)
    pairs = cut("entry_values", [network.weights[m].values for m in ranks])
    pairs += cut("biases", [network.weights[m].biases for m in ranks])
    whole = ("label_weights", "output_weights", "output_biases")
    return _ready(pairs + [(getattr(network, name), tensors[name]) for name in whole])


def _ready(pairs: list[tuple[Floats, Tensor]]) -> Sources:
    return {id(array): tensor.contiguous for array, tensor in pairs}


def _blank(*shape: int) -> Floats:
    return np.broadcast_to(np.nan, shape)
