"""The first-order network (eqs. 7-8), in any arithmetic."""

from collections.abc import Sequence

import numpy as np

from symta.arithmetic.protocol import Arithmetic, Value
from symta.networks.circuit import adder
from symta.networks.weights import ARGMAX, FirstOrderNetwork


class SumCell:
    """Eq. 7 for the symbols of one rank, which differ only in their label's weights."""

    def __init__(self, network: FirstOrderNetwork, rank: int, arithmetic: Arithmetic) -> None:
        weights, units, pools = network.weights[rank], len(network.states), network.pool_count
        self._arithmetic = arithmetic
        self._labels = arithmetic.constant(network.label_weights)
        self._bias = arithmetic.constant(weights.biases).sum(0)
        self._pooled = adder(arithmetic, network.pool_of, np.arange(units), units)
        self._matrix = arithmetic.matrix(
            weights.units,
            weights.positions * pools + weights.pools,
            arithmetic.constant(weights.values),
            (units, rank * pools),
        )

    def inputs(self, symbol: int, children: Sequence[Value]) -> Value:
        """From children, each (states, batch), to (states, batch)."""
        offset = (self._labels[symbol] + self._bias)[:, None]
        if not children:
            return offset
        pooled = [self._pooled(child) for child in children]
        stacked = self._arithmetic.concatenate(pooled) if len(pooled) > 1 else pooled[0]
        return self._matrix @ stacked + offset


def read_out(network: FirstOrderNetwork, states: Value, arithmetic: Arithmetic) -> Value:
    """Eq. 8, from (batch, states) to (batch, outputs)."""
    weights, biases = map(arithmetic.constant, (network.output_weights, network.output_biases))
    logits = (weights @ states.T).T + biases
    return logits if network.readout == ARGMAX else arithmetic.activate(network.readout, logits)
