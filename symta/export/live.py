"""A module's parameters in the place of a network's weights, so that the evaluator trains them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from msgspec.structs import replace

from symta.arithmetic.tensors import Tensor, TensorArithmetic, torch
from symta.arrays import Floats
from symta.checker.architectures import SumWeights
from symta.checker.operations import ARGMAX
from symta.interop.named_arrays import NamedArrays
from symta.interop.packed import described_symbols
from symta.networks.dense import columns_of, ranks_of
from symta.networks.products import listed_in_full
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork, PaperNetwork


@dataclass(frozen=True)
class LiveArithmetic(TensorArithmetic):
    """Computes in `dtype`, and rounds activations to `stored`."""

    stored: torch.dtype = torch.float32

    def activate(self, name: str, z: Tensor) -> Tensor:
        x = super().activate(name, z)
        return x if self.stored == self.dtype else x.to(self.stored).to(self.dtype)


def skeleton(network: PaperNetwork) -> PaperNetwork:
    """The network's structure. Its weights are NaN, so none can be used unseen."""
    return network.mapped(lambda array: _blank(*array.shape))


def dense_skeleton(arrays: NamedArrays, activation: str) -> PaperNetwork:
    """A skeleton that lists every weight of the described network."""
    symbols, states, outputs = described_symbols(arrays), *map(arrays.names, ("states", "outputs"))
    n, width, ranks = len(states), len(states) + len(outputs), ranks_of(symbols)
    if "readout" not in arrays:
        full = {m: listed_in_full(_blank(n**m, width), n, m) for m in ranks}
        weights = tuple(replace(full[m], values=_blank(n**m * width)) for _, m in symbols)
        biases = tuple((m, _blank(width)) for m in ranks)
        return HighOrderNetwork(activation, states, biases, weights, symbols, outputs)
    sums = tuple(
        SumWeights(m, _blank(1, n), *np.indices((m, n, n)).reshape(3, -1), _blank(m * n * n))  # type: ignore[call-arg]
        for m in ranks
    )
    labels, read_out = _blank(len(symbols), n), (_blank(len(outputs), n), _blank(len(outputs)))
    return FirstOrderNetwork(
        activation, ARGMAX, states, np.arange(n), labels, sums, *read_out, symbols, outputs
    )


def with_dense(network: PaperNetwork, tensors: Mapping[str, Tensor]) -> PaperNetwork:
    """The skeleton, with the arrays of `networks.dense` for its weights."""
    columns = columns_of(network.symbols)
    by_name = cache(lambda array: tensors[array].unbind(-1))  # One gradient for all the columns.
    if isinstance(network, HighOrderNetwork):

        def values(name: str, m: int) -> Tensor:
            block = torch.cat([by_name(f"{letter}{m}")[columns[name]] for letter in "WV"])
            return block.movedim(0, -1).flatten()

        listed = zip(network.weights, network.symbols, strict=True)
        biases = ((m, torch.cat([tensors[f"b{m}"], tensors[f"c{m}"]])) for m in network.biases)
        weights = (replace(w, values=values(*symbol)) for w, symbol in listed)
        return replace(network, ranked_biases=tuple(biases), weights=tuple(weights))
    labels = torch.stack([by_name(f"U{m}")[columns[name]] for name, m in network.symbols])
    sums = (
        replace(w, biases=torch.atleast_2d(tensors[f"b{m}"]), values=tensors[f"X{m}"].flatten())
        for m, w in network.weights.items()
    )
    read_out = {"output_weights": tensors["V"], "output_biases": tensors["c"]}
    return replace(network, label_weights=labels, ranked_weights=tuple(sums), **read_out)


def with_packed(network: PaperNetwork, tensors: Mapping[str, Tensor]) -> PaperNetwork:
    """The skeleton, with the arrays of `interop.packed` for its weights."""
    if isinstance(network, HighOrderNetwork):
        values = tensors["entry_values"].split([len(w.values) for w in network.weights])
        listed = zip(network.weights, tensors["defaults"], values, strict=True)
        weights = (replace(w, default=default, values=own) for w, default, own in listed)
        biases = zip(ranks_of(network.symbols), tensors["biases"], strict=True)
        return replace(network, ranked_biases=tuple(biases), weights=tuple(weights))
    sums = network.ranked_weights
    values = tensors["entry_values"].split([len(w.values) for w in sums])
    rows = tensors["biases"].split([len(w.biases) for w in sums])
    ranked = (replace(w, biases=b, values=v) for w, b, v in zip(sums, rows, values, strict=True))
    whole = {name: tensors[name] for name in ("label_weights", "output_weights", "output_biases")}
    return replace(network, ranked_weights=tuple(ranked), **whole)


def _blank(*shape: int) -> Floats:
    return np.broadcast_to(np.nan, shape)
