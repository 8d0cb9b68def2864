"""Networks made of graphs, beside the PyTorch layers that they stand for."""

from functools import partial

import numpy as np
import pytest

from symta.networks import cells
from symta.networks.graph import Array, OneHot, network_of, zeros

KINDS = ("tanh", "relu", "gru", "lstm")


def linear(rng, name, rows, columns, scale=0.7):
    weight, bias = (
        (scale * rng.normal(size=shape)).astype(np.float32).astype(np.float64)
        for shape in ((rows, columns), rows)
    )
    return cells.Linear(Array(f"{name}.weight", weight), Array(f"{name}.bias", bias))


def random_network(automaton, kind, units=3, seed=0):
    """One layer on one-hot letters from the zero state, and a linear head."""
    rng, gates = np.random.default_rng(seed), {"gru": 3, "lstm": 4}.get(kind, 1)
    letters = [symbol for symbol in automaton.symbols if symbol.rank]
    ih, hh = linear(rng, "ih", gates * units, len(letters)), linear(rng, "hh", gates * units, units)
    head, width = linear(rng, "head", len(automaton.outputs), units), units * (1 + (kind == "lstm"))
    step = {"tanh": cells.rnn, "relu": partial(cells.rnn, function="relu")}.get(kind)

    def cell(symbol, children):
        if not children:
            return zeros(width)
        return (step or getattr(cells, kind))(ih, hh, OneHot(letters.index(symbol)), *children)

    return network_of(automaton.symbols, automaton.outputs, width, cell, lambda x: head(x[:units]))


def by_pytorch(network, kind, word):
    """The logits, in float64, on a list of letters' numbers."""
    torch = pytest.importorskip("torch")

    w = {name: torch.tensor(array.copy()) for name, array in network.weights.items()}
    make = {"gru": torch.nn.GRU, "lstm": torch.nn.LSTM}.get(kind)
    sizes = w["ih.weight"].shape[1], w["hh.weight"].shape[1]
    layer = (make or partial(torch.nn.RNN, nonlinearity=kind))(*sizes).double()
    layer.load_state_dict(
        {f"{a}_{b}_l0": w[f"{b}.{a}"] for a in ("weight", "bias") for b in ("ih", "hh")}
    )
    states = layer(torch.eye(sizes[0], dtype=torch.float64)[word])[0].detach()
    return (w["head.weight"] @ states[-1] + w["head.bias"]).numpy()
