"""A network that `certify` built as a stock layer, in that layer's own terms."""

from typing import Any, NamedTuple

import numpy as np

from symta.arrays import Floats
from symta.certificates.model import Certificate
from symta.encodings.stock import KINDS, NAMES, stock_network
from symta.errors import InputError
from symta.interop.packed import describe, pack

# Where ONNX has each of PyTorch's gates, and what makes its GRU PyTorch's.
_ONNX: dict[str, tuple[list[int], dict[str, int]]] = {
    "rnn": ([0], {}),
    "gru": ([1, 0, 2], {"linear_before_reset": 1}),
    "lstm": ([0, 3, 1, 2], {}),
}


class StockLayer(NamedTuple):
    cell: str
    weights: dict[str, Floats]  # The state dict.
    symbols: tuple[str, ...]  # By input number.
    outputs: tuple[str, ...]  # By class number.

    @classmethod
    def of(cls, certificate: Certificate) -> "StockLayer | None":
        """The certificate's note of its origin is not proved, so the layer is built again."""
        network, cell = certificate.network, certificate.origin.encoding
        if cell not in KINDS or not {*NAMES} <= (arrays := pack(network)).keys():
            return None
        names = network.provenance.symbols, network.provenance.outputs
        layer = cls(cell, {name: arrays[name] for name in NAMES}, *names)
        try:
            again = stock_network(certificate.automaton, *layer)
        except InputError:
            return None
        alike = describe(again) == describe(network)
        return (
            layer if alike and all(map(np.array_equal, again.arrays(), network.arrays())) else None
        )

    @property
    def units(self) -> int:
        return self.weights["readout.weight"].shape[1]

    @property
    def description(self) -> dict[str, Any]:
        names = {"symbols": [*self.symbols], "outputs": [*self.outputs]}
        return names | ({"nonlinearity": "tanh"} if self.cell == "rnn" else {})

    def write_onnx(self, g: Any) -> str:
        """From `input`, one-hot letters, to the logits after each of them."""
        order, attributes = _ONNX[self.cell]
        rows = np.arange(len(order) * self.units).reshape(len(order), -1)[order].reshape(1, -1)
        W, R, b, c = (g.Gather(g.widened(name), rows) for name in NAMES[:4])
        layer, (matrix, bias) = getattr(g, self.cell.upper()), map(g.widened, NAMES[4:])
        h = layer("input", W, R, g.Concat(b, c, axis=1), hidden_size=self.units, **attributes)
        return g.Add(g.MatMul(g.Squeeze(h, [1]), g.Transpose(matrix)), bias, output="logits")
