"""Seeded tree networks, trained on every node of random formulas up to a small height."""

import numpy as np
import torch
from torch import nn

import symta
from symta.automata.runs import Moves

_OPERATIONS = {"+": lambda a, b: a + b, "*": lambda a, b: a * b, "-": lambda a: -a}
BOOLEAN = symta.example("boolean")
MODULO_3 = symta.from_function(
    {"0": 0, "1": 0, "2": 0, "+": 2, "*": 2, "-": 1},
    lambda name, *values: _OPERATIONS[name](*values) % 3 if values else int(name),
    state_outputs=lambda value: value,
    name="modulo 3",
)
HEIGHT, NODES_A_SYMBOL = 4, 48


class TreeNetwork(nn.Module):
    """A matrix for each operator: under tanh, or for the gates of a TreeLSTM."""

    def __init__(self, automaton, kind, units):
        super().__init__()
        self.kind, self.numbers = kind, {name: k for k, (name, _) in enumerate(automaton.symbols)}
        gates, ranks = 5 if kind == "lstm" else 1, [rank for _, rank in automaton.symbols]
        self.leaves = nn.Parameter(torch.randn(len(ranks), gates * units))
        self.layers = nn.ModuleList(nn.Linear(max(m, 1) * units, gates * units) for m in ranks)
        self.out = nn.Linear(units, len(automaton.outputs))

    def cell(self, name, *children):
        k, hidden = self.numbers[name], [x[0] if self.kind == "lstm" else x for x in children]
        z = self.layers[k](torch.cat(hidden, dim=-1)) if children else self.leaves[k : k + 1]
        if self.kind != "lstm":
            return z.tanh()
        write, new, show, *keep = z.chunk(5, dim=-1)
        memory = write.sigmoid() * new.tanh()
        for gate, (_, earlier) in zip(keep, children, strict=False):
            memory = memory + gate.sigmoid() * earlier
        return show.sigmoid() * memory.tanh(), memory

    def head(self, state):
        return self.out(state[0] if self.kind == "lstm" else state)


def trained(automaton, kind="tanh", units=8, seed=0, steps=300, noise=0.0):
    """With `noise`, children are also disturbed, and vectors with one state are pulled together."""
    torch.manual_seed(seed)
    model, moves = TreeNetwork(automaton, kind, units), Moves(automaton)
    optimiser, rng = torch.optim.Adam(model.parameters(), 0.02), np.random.default_rng(seed)
    for _ in range(steps):
        x, states, outputs = torch.zeros(0, units * (1 + (kind == "lstm"))), [], []
        for level in range(HEIGHT + 1):
            known, parts = np.array(states, int), [x]
            for f, (name, rank) in enumerate(automaton.symbols):
                if (rank == 0) == (level == 0):
                    below = rng.integers(len(x) or 1, size=(NODES_A_SYMBOL if rank else 1, rank))
                    seen = [
                        x[k] + noise * torch.randn_like(x[k]) if noise else x[k] for k in below.T
                    ]
                    children = [each.chunk(2, -1) if kind == "lstm" else each for each in seen]
                    new = model.cell(name, *children)
                    parts.append(torch.cat(new, -1) if kind == "lstm" else new)
                    run = moves(f, known[below])
                    states, outputs = [*states, *run[0]], [*outputs, *run[2]]
            x = torch.cat(parts)
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model.out(x[:, :units]), torch.tensor(outputs))
        for state in set(states) if noise else ():
            loss = loss + x[np.equal(states, state)].var(dim=0, correction=0).mean() / 4
        loss.backward()
        optimiser.step()
    return model
