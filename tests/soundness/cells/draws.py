"""Tiny random networks and automata, as the JSON of a certificate that claims nothing yet."""

import json
from itertools import count, product

import numpy as np

from symta.certificates.model import Certificate, Problem
from tests.networks.graphs import KINDS
from tests.networks.stock import ALWAYS, Stack
from tests.soundness.cells.runtime import FUNCTIONS

SIGMOIDS = [name for name in FUNCTIONS if name not in ("signed-tanh", "relu")]
ARITHMETICS = ("real", "radii", "float64", "float32", "float16", "bfloat16")
ARCHITECTURES = (*KINDS, *["graph"] * 6, "first-order", "high-order")
RANKS = ([0, 1], [0, 1], [0, 1, 1], [0, 2], [0, 2], [0, 0, 2], [1, 0, 2], [0, 3])


def pick(rng, values):
    return values[rng.integers(len(values))]


def claim(rng, arithmetic):
    """Its eps is for the proof to fill in."""
    radii = 10 ** rng.uniform(-6, -1.5, 2) * pick(rng, [(1, 0), (0, 1), (1, 1)])
    weights, activations = (radii * (arithmetic == "radii")).tolist()
    name = arithmetic.replace("radii", "real")
    return {"arithmetic": name, "weight_radius": weights, "activation_radius": activations}


def problem(rng, architecture, loops):
    """Without `loops`, each rule's target exceeds its children, so the inputs are finitely many."""
    ranks, kind = pick(rng, RANKS), pick(rng, ["moore", "mealy", "acceptor"][: 2 + loops])
    outputs = 2 if kind == "acceptor" or architecture in KINDS else int(rng.integers(1, 4))
    symbols, about = [[f"f{k}", rank] for k, rank in enumerate(ranks)], {}
    draw = _Weights(rng, pick(rng, [0.2, 0.5] if loops else [0.02, 0.5, 1, 4]))
    if architecture in KINDS:
        about["layer"] = [architecture, int(rng.integers(1, 4)), pick(rng, [1, 1, 1, 2])]
        symbols, network = _stock(draw, *about["layer"])
    else:
        make = {"graph": _graph, "first-order": _first_order, "high-order": _high_order}
        network = make[architecture](draw, ranks, outputs)
    if architecture != "high-order":
        network["readout"] = pick(rng, [*SIGMOIDS, *["argmax"] * 4])
    by_rule = kind == "mealy" and architecture != "high-order"
    automaton = _automaton(rng, kind, symbols, outputs, loops, not by_rule and rng.random() < 0.4)
    return {
        "format": "symta-certificate",
        "version": 2,
        "verdict": "undecided",
        "about": about,
        "scope": "outputs",
        "labelling": "rules" if by_rule else "states",
        "gain": None,
        "automaton": automaton,
        "network": network,
        "proofs": [],
        "refutation": None,
        "empty_word": not automaton["words"] or bool(rng.integers(2)),
    }


def with_outputs(automaton, of_states, of_rules):
    """A Mealy machine takes the rules' outputs, and any other the states'."""
    mealy = automaton["kind"] == "mealy"
    rules = [
        each | {"outputs": own if mealy else [of_states[q] for q in each["targets"]]}
        for each, own in zip(automaton["rules"], of_rules, strict=True)
    ]
    return automaton | {"rules": rules, "state_outputs": [-1 if mealy else y for y in of_states]}


def always(automaton, output):
    """One output throughout, but for a sink that has none."""
    mute = automaton["sink"] if automaton["state_outputs"][-1] < 0 else -1
    of_states = [-1 if q == mute else output for q in range(len(automaton["states"]))]
    of_rules = [[output] * len(each["targets"]) for each in automaton["rules"]]
    return with_outputs(automaton, of_states, of_rules)


def _automaton(rng, kind, symbols, outputs, loops, sink):
    states, rules = int(rng.integers(1, 4) if loops else rng.integers(2, 4)), []
    density = 1 if kind == "acceptor" and not sink else pick(rng, [1, 0.7])
    for _, rank in symbols:
        rules.append({"children": [], "targets": []})
        for children in product(range(states), repeat=rank):
            target = int(rng.integers(states)) if loops else max(children, default=-1) + 1
            if target < states and (not rank or rng.random() < density):
                rules[-1]["children"] += children
                rules[-1]["targets"].append(target)
    ranks, speaks = [rank for _, rank in symbols], kind == "acceptor" or rng.random() < loops / 2
    automaton = {
        "name": "random",
        "kind": kind,
        "words": ranks.count(0) == 1 and max(ranks) == 1,
        "states": [f"q{q}" for q in range(states + sink)],
        "symbols": symbols,
        "outputs": ["accept", "reject", "other"][:outputs],
        "state_outputs": [0 if speaks else -1],
        "sink": states if sink else -1,
        "rules": rules,
    }
    return always(automaton, 0)


class _Weights:
    """Normal numbers that some type holds exactly, or none does."""

    def __init__(self, rng, gain):
        self.rng, self.gain, self.bits = rng, gain, pick(rng, [6, 11, 24, 53])

    def __call__(self, *shape, size=1.0):
        mantissas, exponents = np.frexp(size * self.rng.normal(size=shape))
        return np.ldexp(np.rint(mantissas * 2.0**self.bits), exponents - self.bits).tolist()


def _stock(draw, kind, units, layers):
    network = Stack(kind, units, layers, seed=0).network(ALWAYS)
    record = json.loads(Certificate("undecided", Problem(ALWAYS, network, "outputs"), None).data)
    for name, array in network.weights.items():
        if "zeros" not in name:
            size = draw.gain / units**0.5 if "weight_hh" in name else 1
            record["network"]["weights"][name] = draw(*array.shape, size=size)
    return record["automaton"]["symbols"], record["network"]


def _graph(draw, ranks, outputs):
    n, weights = pick(draw.rng, [1, 1, 2, 2, 3]), {}
    cells = [_Cell(draw, weights, n, rank).ending_in(n, 4 * bool(rank)) for rank in ranks]
    head = _Cell(draw, weights, n, 1).ending_in(outputs, 1)
    states = [f"x{k}" for k in range(n)]
    return {
        "architecture": "graph",
        "states": states,
        "weights": weights,
        "cells": cells,
        "head": head,
    }


class _Cell:
    """Each operation reads the one before it and any earlier ones, so that forms share symbols."""

    def __init__(self, draw, weights, n, rank):
        self.draw, self.rng, self.weights, self.ops, self.widths = draw, draw.rng, weights, [], []
        for position in range(rank):
            self.add("child", [], n, position=position)

    def ending_in(self, width, most):
        steps = self.affine, self.entrywise, self.entrywise, self.activation, self.rearranged
        if len(self.ops) != 1 or self.rng.random() < 0.5:
            self.affine(width, range(len(self.ops))) if self.ops else self.constant(width)
        for _ in range(self.rng.integers(most + 1)):
            pick(self.rng, steps)(width)
        if self.widths[-1] != width:
            self.affine(width)
        return self.ops

    def add(self, operation, inputs, width, **fields):
        self.ops.append({"operation": operation, "inputs": [*map(int, inputs)], **fields})
        self.widths.append(width)
        return len(self.ops) - 1

    def array(self, *shape, size=1.0):
        name = next(name for k in count() if (name := f"w{k}") not in self.weights)
        self.weights[name] = self.draw(*shape, size=size)
        return name

    def constant(self, width):
        forms = [((width,), {}), ((2, width), {"row": 1}), ((width, 2), {"column": 0})]
        shape, fields = pick(self.rng, forms)
        return self.add("constant", [], width, array=self.array(*shape), **fields)

    def earlier(self, width):
        own = [k for k, each in enumerate(self.widths) if each == width]
        return pick(self.rng, own) if own and self.rng.random() < 0.85 else self.constant(width)

    def affine(self, width, inputs=None):
        inputs = [*(inputs or [len(self.ops) - 1])]
        size = self.draw.gain / sum(self.widths[k] for k in inputs) ** 0.5
        matrices = [self.array(width, self.widths[k], size=size) for k in inputs]
        plain = [self.constant(width)] * pick(self.rng, [0, 1, 1, 2])
        self.add("affine", inputs + plain, width, matrices=matrices + [None] * len(plain))

    def entrywise(self, _):
        name, width = pick(self.rng, ["add", "multiply", "blend"]), self.widths[-1]
        inputs = [len(self.ops) - 1] + [self.earlier(width) for _ in range(1 + (name == "blend"))]
        self.add(name, self.rng.permutation(inputs), width)

    def activation(self, _):
        function = pick(self.rng, list(FUNCTIONS))
        self.add("activation", [len(self.ops) - 1], self.widths[-1], function=function)

    def rearranged(self, width):
        inputs = self.rng.permutation([len(self.ops) - 1, self.earlier(width)])
        whole = self.add("concatenate", inputs, sum(self.widths[k] for k in inputs))
        start = int(self.rng.integers(self.widths[whole] - width + 1))
        self.add("slice", [whole], width, start=start, stop=start + width)


def _first_order(draw, ranks, outputs):
    rng, n = draw.rng, int(draw.rng.integers(1, 4))

    def weights(rank):
        positions, units, pools = np.argwhere(rng.random((rank, n, n)) < 0.8).T.tolist()
        places = {"rank": rank, "positions": positions, "units": units, "pools": pools}
        values = draw(len(units), size=2 * draw.gain / n)
        return places | {"biases": draw(rng.integers(3), n), "values": values}

    return {
        "architecture": "first-order",
        "activation": pick(rng, [*SIGMOIDS, "signed-tanh"]),
        "states": [f"x{k}" for k in range(n)],
        "pool_of": list(range(n)),
        "label_weights": draw(len(ranks), n),
        "weights": [weights(rank) for rank in sorted(set(ranks))],
        "output_weights": draw(outputs, n),
        "output_biases": draw(outputs),
    }


def _high_order(draw, ranks, outputs):
    rng, n = draw.rng, int(draw.rng.integers(1, 3))

    def weights(rank):
        tuples = rng.permutation(list(product(range(n), repeat=rank)))[rng.integers(2) :]
        rows, units = np.argwhere(rng.random((len(tuples), n + outputs)) < 0.7).T.tolist()
        listed = {"count": len(tuples), "tuples": tuples.ravel().tolist(), "rows": rows}
        default, values = (draw(k, size=2 * draw.gain) for k in (n + outputs, len(rows)))
        return listed | {"units": units, "default": default, "values": values}

    return {
        "architecture": "high-order",
        "activation": pick(rng, SIGMOIDS),
        "states": [f"x{k}" for k in range(n)],
        "biases": [[rank, draw(n + outputs, size=2)] for rank in sorted(set(ranks))],
        "weights": [weights(rank) for rank in ranks],
    }
