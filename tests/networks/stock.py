"""Stacked PyTorch layers with a small head, and tree cells, each also as a graph."""

from functools import partial

import numpy as np
import torch
from torch import nn

import symta
from symta.networks import cells
from symta.networks.evaluate import Evaluator
from symta.networks.graph import Array, OneHot, activate, concatenate, network_of, zeros
from tests.networks.graphs import linear
from tests.values import replace

ALWAYS = symta.from_word_function("01", 0, lambda state, letter: 0, accepting=[0])
ALL_TREES = symta.from_function({"a": 0, "b": 0, "f": 2}, lambda *node: 0, accepting=[0])
LAST_ONE = symta.from_word_function("01", "0", lambda state, letter: letter, accepting=["1"])


class Stack(nn.Module):
    """Two letters, and a head with one hidden layer. A vector is each layer's h, then its c."""

    def __init__(self, kind, units, layers, seed, gain=1.0):
        super().__init__()
        torch.manual_seed(seed)
        make = {"gru": nn.GRU, "lstm": nn.LSTM}.get(kind, partial(nn.RNN, nonlinearity=kind))
        self.kind, self.units, self.layers = kind, units, layers
        self.each = units * (1 + (kind == "lstm"))
        self.rnn = make(2, units, layers)
        self.head = nn.Sequential(nn.Linear(units, 3), nn.ReLU(), nn.Linear(3, 2))
        for array in self.parameters():
            array.data *= gain

    @torch.no_grad()
    def step(self, letter, x):
        parts = x.view(len(x), self.layers, -1, self.units).permute(2, 1, 0, 3).contiguous()
        inputs = torch.eye(2, dtype=x.dtype)[letter].expand(1, len(x), 2).contiguous()
        after = self.rnn(inputs, tuple(parts) if self.kind == "lstm" else parts[0])[1]
        after = torch.stack(after) if self.kind == "lstm" else after[None]
        x = after.permute(2, 1, 0, 3).reshape(len(x), -1)
        return x.double().numpy(), self.logits(x)

    @torch.no_grad()
    def logits(self, x):
        return self.head(x[:, -self.each :][:, : self.units]).double().numpy()

    def network(self, automaton):
        w = {k: Array(k, array.double().numpy().copy()) for k, array in self.state_dict().items()}
        letters, width = [s for s in automaton.symbols if s.rank], self.each * self.layers
        plain = {"tanh": cells.rnn, "relu": partial(cells.rnn, function="relu")}
        step = plain.get(self.kind) or getattr(cells, self.kind)

        def layer(name):
            return cells.Linear(w[name.format("weight")], w[name.format("bias")])

        def cell(symbol, children):
            if not children:
                return zeros(width)
            x, states = OneHot(letters.index(symbol)), []
            for k, own in enumerate(children[0].split(self.layers)):
                states.append(step(layer(f"rnn.{{}}_ih_l{k}"), layer(f"rnn.{{}}_hh_l{k}"), x, own))
                x = states[-1][: self.units]
            return concatenate(states)

        def head(x):
            hidden = layer("head.0.{}")(x[width - self.each :][: self.units])
            return layer("head.2.{}")(activate("relu", hidden))

        return network_of(automaton.symbols, automaton.outputs, width, cell, head)


def tree_network(automaton, kind, units, rng, scale=0.7):
    """Random weights, with a matrix for each symbol. A TreeLSTM's vector is h, then c."""
    lstm = kind == "tree-lstm"

    def cell(symbol, children):
        name, width = f"{symbol.name}/{symbol.rank}", units * (1 + lstm)
        if not children:
            return Array(name, np.float32(rng.normal(size=width)).astype(float)).vector()
        rows = units * (3 + symbol.rank if lstm else 1)
        z = linear(rng, name, rows, units * symbol.rank, scale)
        z = z(concatenate([x[:units] for x in children]))
        if not lstm:
            return activate(cells.TANH, z)
        candidate, *gates = z.split(3 + symbol.rank)
        write, show, *forget = (activate("logistic", gate) for gate in gates)
        c = write * activate(cells.TANH, candidate)
        for gate, child in zip(forget, children, strict=True):
            c = c + gate * child[units:]
        return concatenate([show * activate(cells.TANH, c), c])

    head = linear(rng, "head", len(automaton.outputs), units)
    symbols, outputs = automaton.symbols, automaton.outputs
    return network_of(symbols, outputs, units * (1 + lstm), cell, lambda x: head(x[:units]))


def with_least_lead(network, share, rng):
    """A head's bias moved so that the least lead of `accept` that sampling finds is a share of the
    leads' spread. The network then computes ALWAYS, or narrowly fails to."""
    evaluator, x = Evaluator(network), np.zeros((0, len(network.states)))
    leads = []
    for _ in range(12):
        parts = [
            evaluator.cell(f, np.arange(200), list(x[rng.integers(len(x) or 1, size=(rank, 200))]))
            for f, (_, rank) in enumerate(network.symbols)
            if len(x) or not rank
        ]
        x = np.concatenate(parts)
        leads.append(evaluator.head(x) @ [1, -1])
    name = next(name for name in ("head.2.bias", "head.bias") if name in network.weights)
    shift = np.array([share * np.ptp(leads := np.concatenate(leads)) - leads.min(), 0])
    return replace(network, weights=network.weights | {name: network.weights[name] + shift})


def latch(gain=4.0):
    """LAST_ONE by a tanh layer whose other two units turn what they hold, and blur the logits."""
    turn = np.array([[0, 0, 0], [0, 0.6, -0.6], [0, 0.6, 0.6]])
    ih = cells.Linear(Array("ih", np.array([[-gain, gain], [0.2, -0.1], [0, 0.1]])))
    head = cells.Linear(Array("head", np.array([[1, 0.5, 0.5], [-1, 0, 0]])))

    def cell(symbol, children):
        if not children:
            return zeros(3)
        return cells.rnn(ih, cells.Linear(Array("hh", turn)), OneHot(int(symbol.name)), *children)

    return network_of(LAST_ONE.symbols, LAST_ONE.outputs, 3, cell, head)
