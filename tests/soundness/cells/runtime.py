"""A certificate's network, read from its JSON and run by PyTorch. It imports nothing of symta's."""

from functools import cache, partial, reduce
from itertools import product

import numpy as np
import torch
from torch import nn

FUNCTIONS = {
    "logistic": torch.sigmoid,
    "signed-tanh": torch.tanh,
    "relu": torch.relu,
    "tanh": lambda z: (1 + torch.tanh(z)) / 2,
    "arctan": lambda z: 0.5 + torch.atan(z) / torch.pi,
    "softsign": lambda z: (1 + nn.functional.softsign(z)) / 2,
    "hard-sigmoid": nn.functional.hardsigmoid,
}
EXACT = {"arithmetic": "real", "weight_radius": 0.0, "activation_radius": 0.0}


def activate(name, z):
    """A formula of several steps is computed in float32 or wider, as the scheme asks."""
    wide = z if name in ("logistic", "signed-tanh", "relu") or z.itemsize > 2 else z.float()
    return FUNCTIONS[name](wide).to(z.dtype)


def runtime(record, claim, rng):
    """What runs the network in a claim's arithmetic, with the claim's radii used in full."""
    if record["network"]["architecture"] != "graph":
        return Paper(record, claim, rng)
    return (Stock if "layer" in record["about"] else Graph)(record, claim, rng)


class Runtime:
    """`node` gives, for `count` nodes, the vectors that the invariant speaks of, and the logits."""

    def __init__(self, record, claim, rng):
        self.record, self.network, self.rng = record, record["network"], rng
        self.dtype = self.wide = getattr(torch, claim["arithmetic"].replace("real", "float64"))
        if self.dtype.itemsize == 2 and "layer" not in record["about"] and rng.random() < 0.5:
            self.wide = torch.float32  # As in the exports: only weights and activations are stored.
        self.r_w, self.r_a = claim["weight_radius"], claim["activation_radius"]

    def stored(self, numbers):
        return self.vectors(numbers).to(self.dtype).to(self.wide)

    def vectors(self, numbers):
        return torch.from_numpy(np.array(numbers, float)).to(self.wide)

    def activate(self, name, z):
        return activate(name, z).to(self.dtype).to(self.wide)

    def moved(self, x, radius):
        return x + radius * self.stored(self.rng.integers(2, size=x.shape) * 2 - 1)

    def constant(self, values, count):
        rows = values.expand(count, -1)
        return self.moved(rows, self.r_w) if self.r_w else rows

    def disturbed(self, x):
        return self.moved(x, self.r_a) if self.r_a else x

    def affine(self, terms):
        """In a random order, fused or not. Each row has its own weights within the radius."""
        total = None
        for W, x in (terms[k] for k in self.rng.permutation(len(terms))):
            if W is not None and total is not None and self.rng.random() < 0.5:
                total = torch.addmm(total, x, W.T)
            else:
                term = x if W is None else nn.functional.linear(x, W)
                total = term if total is None else total + term
            if W is not None and self.r_w:
                total = self.moved(total, self.r_w * x.abs().sum(dim=1, keepdim=True))
        return total


class Graph(Runtime):
    def __init__(self, record, claim, rng):
        super().__init__(record, claim, rng)
        self.weights = {name: self.stored(w) for name, w in self.network["weights"].items()}

    def node(self, symbol, children, count):
        x = self.disturbed(self.cell(symbol, children, count))
        return x, self.run(self.network["head"], [x], count)

    def cell(self, symbol, children, count):
        return self.run(self.network["cells"][symbol], children, count)

    def run(self, cell, children, count):
        values = []
        for op in cell:
            values.append(self.value(op, [values[k] for k in op["inputs"]], children, count))
        return values[-1]

    def value(self, op, x, children, count):
        match op["operation"]:
            case "child":
                return children[op["position"]]
            case "constant":
                w, row, column = self.weights[op["array"]], op.get("row"), op.get("column")
                w = w[row] if row is not None else w if column is None else w[:, column]
                return self.constant(w, count)
            case "affine":
                return self.affine([*zip(map(self.weights.get, op["matrices"]), x, strict=True)])
            case "add":
                return x[0] + x[1]
            case "multiply":
                return x[0] * x[1]
            case "blend":
                z, a, b = x
                return (b - a) * z + a if self.rng.random() < 0.5 else (1 - z) * a + z * b
            case "activation":
                return self.activate(op["function"], x[0])
            case "slice":
                return x[0][:, op["start"] : op["stop"]]
            case "concatenate":
                return torch.cat(x, dim=1)


@cache
def _layer(kind, units, layers, dtype):
    make = {"gru": nn.GRU, "lstm": nn.LSTM}.get(kind, partial(nn.RNN, nonlinearity=kind))
    return make(2, units, layers).to(dtype).requires_grad_(False)


class Stock(Graph):
    """A letter is a step of nn.RNN, nn.GRU or nn.LSTM itself, whatever the graph's cell says."""

    @torch.no_grad()
    def cell(self, symbol, children, count):
        if not children:
            return super().cell(symbol, children, count)
        kind, units, layers = self.record["about"]["layer"]
        layer = _layer(kind, units, layers, self.dtype)
        for name, array in layer.named_parameters():
            w = self.weights[f"rnn.{name}"]
            array.copy_(self.moved(w, self.r_w) if self.r_w else w)
        letter = int(self.record["automaton"]["symbols"][symbol][0])
        inputs = self.stored(np.tile(np.eye(2)[letter], (1, count, 1)))
        parts = children[0].reshape(count, layers, -1, units).permute(2, 1, 0, 3).contiguous()
        after = layer(inputs, tuple(parts) if kind == "lstm" else parts[0])[1]
        after = torch.stack(after) if kind == "lstm" else after[None]
        return after.permute(2, 1, 0, 3).reshape(count, -1)


class Paper(Runtime):
    """Eqs. 4-8. Ellipsoids speak of the units' inputs, and a cover of the node's whole vector."""

    def node(self, symbol, children, count):
        n, g = len(self.network["states"]), partial(self.activate, self.network["activation"])
        of_inputs = self.record["proofs"][0]["invariant"]["kind"] == "ellipsoids"
        children = [self.disturbed(g(x)) if of_inputs else x[:, :n] for x in children]
        if self.network["architecture"] == "high-order":
            z, logits = self.products(symbol, children, count).tensor_split([n], dim=1)
            vector = torch.cat([self.disturbed(g(z)), logits], dim=1)
        else:
            vector = self.disturbed(g(z := self.sums(symbol, children, count)))
            V, c = (self.stored(self.network[f"output_{name}"]) for name in ("weights", "biases"))
            logits = self.affine([(V, vector), (None, self.constant(c, count))])
        return z if of_inputs else vector, logits

    def products(self, symbol, children, count):
        n, m, w = len(self.network["states"]), len(children), self.network["weights"][symbol]
        W, default = np.outer(w["default"], np.ones(n**m)), self.stored(w["default"])[:, None]
        listed = np.reshape(np.int64(w["tuples"]), (w["count"], m)) @ n ** np.arange(m)[::-1]
        every = product(range(w["count"]), range(len(W)))
        places = every if w["rows"] is None else zip(w["rows"], w["units"], strict=True)
        for (row, unit), value in zip(places, w["values"], strict=True):
            W[unit, listed[row]] = value
        one = torch.ones(count, 1, dtype=self.wide)
        P = reduce(lambda P, x: (P[:, :, None] * x[:, None]).flatten(1), children, one)
        terms = [(self.stored(W), P)]
        if not self.r_w and self.rng.random() < 0.5:
            T = reduce(lambda T, x: T * x.sum(dim=1, keepdim=True), children, one)
            terms = [(self.stored(W) - default, P), (default, T)]
        biases = self.stored(dict(self.network["biases"])[m])
        return self.affine([*terms, (None, self.constant(biases, count))])

    def sums(self, symbol, children, count):
        (w,) = (w for w in self.network["weights"] if w["rank"] == len(children))
        X = np.zeros((len(children), *[len(self.network["states"])] * 2))
        entries = zip(w["positions"], w["units"], w["pools"], w["values"], strict=True)
        for position, unit, pool, value in entries:
            X[position, unit, np.equal(self.network["pool_of"], pool)] = value
        rows = self.stored([*w["biases"], self.network["label_weights"][symbol]])
        biases = [(None, self.constant(row, count)) for row in rows]
        return self.affine([*zip(self.stored(X), children, strict=True), *biases])
