"""A network as a file holds it: arrays of weights, and a description of all else."""

from collections.abc import Mapping
from math import prod
from typing import Any, NamedTuple

import numpy as np

from symta.certificates.model import Certificate
from symta.encodings.stock import KINDS, NAMES, stock_network
from symta.errors import InputError
from symta.interop.adopt import adopt
from symta.interop.packed import describe, pack
from symta.interop.weight_files import DESCRIPTION
from symta.networks.dense import to_arrays
from symta.networks.weights import Network

CONSTANTS = (0.0, 1.0)


class Stored(NamedTuple):
    description: dict[str, Any]  # Its `symbols` and `outputs` are in the order of the weights.
    weights: Mapping[str, Any]
    cell: str | None = None  # Of a stock layer, whose weights are its state dict.

    @classmethod
    def of(cls, network: Network, *, dense: bool) -> "Stored":
        arrays = to_arrays(network, add_biases=False) if dense else pack(network)
        places = {name: arrays.pop(name) for name in [*arrays] if arrays[name].dtype.kind != "f"}
        return cls(describe(network) | places, arrays)

    @classmethod
    def stock(cls, certificate: Certificate) -> "Stored | None":
        """The certificate's note of its origin is not proved, so the layer is built again."""
        network, cell = certificate.network, certificate.origin.encoding
        if cell not in KINDS or not {*NAMES} <= (arrays := pack(network)).keys():
            return None
        symbols, outputs = network.provenance.symbols, network.provenance.outputs
        weights = {name: arrays[name] for name in NAMES}
        try:
            again = stock_network(certificate.automaton, cell, weights, symbols, outputs)
        except InputError:
            return None
        alike = describe(again) == describe(network)
        alike &= all(map(np.array_equal, again.arrays(), network.arrays()))
        names: dict[str, Any] = {"symbols": [*symbols], "outputs": [*outputs]}
        names |= {"nonlinearity": "tanh"} if cell == "rnn" else {}
        return cls(names, weights, cell) if alike else None

    @property
    def units(self) -> int | None:
        return self.weights["readout.weight"].shape[1] if self.cell else None

    def addressed(self) -> Network:
        """With each weight's address in its place, in a table that a runtime fills and may change.

        The table holds the CONSTANTS, which are thus themselves, and then the arrays, flattened.
        The network is read as users' weights are, so what runs is what `certify` would judge.
        """
        addresses, first = {}, len(CONSTANTS)
        for name, array in self.weights.items():
            size = prod(array.shape)
            addresses[name] = np.arange(first, first + size, dtype=float).reshape(array.shape)
            first += size
        return adopt(addresses | {DESCRIPTION: self.description}, None)
