"""Small certificates as plain values, built without the prover."""

import itertools
import random
from copy import deepcopy
from functools import cache

import numpy as np

from tests.checker.oracle import G, Model, rows_of


def automaton(seed, states=2, ranks=(0, 0, 1, 2), kind="acceptor", density=1.0, sink=False):
    rng = random.Random(seed)
    outputs = ["accept", "reject"] if kind == "acceptor" else ["x", "y", "z"]
    of_state = [-1 if kind == "mealy" else q % len(outputs) for q in range(states)]
    rules = []
    for symbol, m in enumerate(ranks):
        tuples = itertools.product(range(states), repeat=m)
        rows = [row for row in tuples if symbol == 0 or rng.random() < density]
        targets = [rng.randrange(states) if m else symbol % states for _ in rows]
        emitted = [rng.randrange(3) if kind == "mealy" else of_state[q] for q in targets]
        children = [q for row in rows for q in row]
        rules.append({"children": children, "targets": targets, "outputs": emitted})
    return {
        "name": "sample",
        "kind": kind,
        "words": False,
        "states": [f"q{q}" for q in range(states)] + ["sink"] * sink,
        "symbols": [[f"f{symbol}", m] for symbol, m in enumerate(ranks)],
        "outputs": outputs,
        "state_outputs": of_state + [1 if kind == "acceptor" else -1] * sink,
        "sink": states if sink else -1,
        "rules": rules,
    }


def undecided(automaton, network, labelling="states", scope="all-units"):
    return {
        "format": "symta-certificate",
        "version": 1,
        "verdict": "undecided",
        "about": {},
        "scope": scope,
        "labelling": labelling,
        "gain": None,
        "automaton": automaton,
        "network": network,
        "proofs": [],
        "refutation": None,
    }


def _noisy(seed, noise):
    rng = np.random.default_rng(seed)
    return lambda values: (values + rng.uniform(-noise, noise, np.shape(values))).tolist()


def high_order(automaton, gain, biased=False, noise=0.0, dense=False, activation="logistic"):
    n, sink, noisy = len(automaton["states"]), automaton["sink"], _noisy(0, noise)
    units, off = n + len(automaton["outputs"]), 0.0 if biased else -gain

    def column(state, output):
        lit = [state] * (state >= 0) + [n + output] * (output >= 0)
        return np.where(np.isin(range(units), lit), gain, off)

    default, weights = column(sink, automaton["state_outputs"][sink] if sink >= 0 else -1), []
    for rules in automaton["rules"]:
        results = list(zip(rules["targets"], rules["outputs"], strict=True))
        matrix = np.reshape([column(*result) for result in results], (len(results), units))
        rows, readers = np.nonzero((matrix != default) | dense)
        weights.append(
            {"default": noisy(default), "count": len(results), "tuples": rules["children"][:]}
            | {
                "rows": None if dense else rows.tolist(),
                "units": None if dense else readers.tolist(),
            }
            | {"values": noisy(matrix[rows, readers])}
        )
    ranks = sorted({m for _, m in automaton["symbols"]})
    network = {
        "architecture": "high-order",
        "activation": activation,
        "states": automaton["states"][:],
        "biases": [[m, noisy(np.full(units, -gain / 2 if biased else 0.0))] for m in ranks],
        "weights": weights,
    }
    return undecided(automaton, network)


def first_order(automaton, gain, noise=0.0, pooled=True, activation="logistic"):
    """A unit for each rule."""
    noisy, rules = _noisy(0, noise), []
    for symbol, ((_, m), r) in enumerate(
        zip(automaton["symbols"], automaton["rules"], strict=True)
    ):
        rows = rows_of(r["children"], len(r["targets"]), m)
        rules += zip(itertools.repeat(symbol), rows, r["targets"], r["outputs"])
    symbol_of, children, targets, outputs = zip(*rules, strict=True)
    n, weights = len(rules), []
    pool_of = list(targets if pooled else range(n))
    for m in sorted({m for _, m in automaton["symbols"]}):
        entries = [
            (p, i, pool, gain * (len(children[i]) == m and children[i][p] == target))
            for p, i in itertools.product(range(m), range(n))
            for pool, target in dict(zip(pool_of, targets, strict=True)).items()
        ]
        kept = np.array([e for e in entries if e[3] or noise], float).reshape(-1, 4)
        positions, units, pools = kept[:, :3].astype(int).T.tolist()
        weights.append(
            {"rank": m, "biases": [noisy(np.full(n, -(m + 0.5) * gain))], "positions": positions}
            | {"units": units, "pools": pools, "values": noisy(kept[:, 3])}
        )
    symbols, ny = len(automaton["symbols"]), len(automaton["outputs"])
    network = {
        "architecture": "first-order",
        "activation": activation,
        "readout": activation,
        "states": [f"r{i}" for i in range(n)],
        "pool_of": pool_of,
        "label_weights": noisy(gain * np.equal.outer(range(symbols), symbol_of)),
        "weights": weights,
        "output_weights": noisy(gain * np.equal.outer(range(ny), outputs)),
        "output_biases": noisy(np.full(ny, -gain / 2)),
    }
    return undecided(automaton, network, "rules")


def elman():
    """A tanh cell with an argmax read-out that remembers the last letter."""
    rules = [([], [0], [0]), ([0, 1], [0, 0], [0, 0]), ([0, 1], [1, 1], [1, 1])]
    last = automaton(0, ranks=(0, 1, 1)) | {"words": True}
    last["rules"] = [dict(zip(("children", "targets", "outputs"), r, strict=True)) for r in rules]
    links = {"positions": [0] * 4, "units": [0, 1, 2, 2], "pools": [1, 2, 0, 2]}
    network = {
        "architecture": "first-order",
        "activation": "signed-tanh",
        "readout": "argmax",
        "states": ["h0", "h1", "h2"],
        "pool_of": [0, 1, 2],
        "label_weights": [[2.0, -0.3, 0.1], [1.7, -1.1, 0.2], [-1.9, 0.6, -0.4]],
        "weights": [
            {"rank": 0, "biases": [], "positions": [], "units": [], "pools": [], "values": []},
            {"rank": 1, "biases": [[0.1, 0.0, -0.2], [0.0, 0.3, 0.1]]}
            | links
            | {"values": [0.3, -0.4, 0.7, -0.2]},
        ],
        "output_weights": [[1.5, -0.2, 0.1], [-1.0, 0.3, 0.2]],
        "output_biases": [0.1, -0.1],
    }
    return undecided(last, network, scope="outputs")


def claim(eps, arithmetic="real", weight_radius=0.0, activation_radius=0.0):
    radii = {"weight_radius": weight_radius, "activation_radius": activation_radius}
    return {"arithmetic": arithmetic, "eps": eps} | radii


def proved(certificate, invariant, margin=0.02, **conditions):
    g = G[certificate["network"]["activation"].replace("signed-tanh", "logistic")]
    eps = float(g(-margin)) + (1e-9 if conditions.get("arithmetic", "real") == "real" else 0.004)
    proof = {"claims": [claim(eps, **conditions)], "margin": margin, "invariant": invariant}
    return certificate | {"verdict": "proved", "proofs": [proof]}


def bands(certificate, floor, cap=None):
    caps = [-floor if cap is None else cap] * len(certificate["network"]["states"])
    return {"kind": "bands", "floor": floor, "caps": caps}


def refuted(certificate, nodes, eps=0.5):
    refutation = {"eps": eps, "gain": None, "nodes": nodes}
    return certificate | {"verdict": "refuted", "refutation": refutation}


def _counterexample(certificate):
    model = Model(certificate)
    return next(nodes for nodes, *root in model.inputs() if model.miss(*root) > 0.501)


def _boxed(certificate, margin, **options):
    return proved(certificate, Model(certificate).closed_boxes(**options), margin)


@cache
def _samples():
    with_sink = automaton(1, density=0.6, sink=True)
    partial = automaton(2, density=0.6, kind="mealy", ranks=(0, 1, 2))
    biasless, split = high_order(with_sink, 5.0) | {"gain": 5.0}, first_order(partial, 14.0)
    biased, weak = high_order(partial, 10.0, biased=True), high_order(with_sink, 0.5)
    closed = proved(biasless, Model(biasless).closed_boxes(pad=0.3) | {"closed_form": True}, 2.0)
    closed["proofs"][0]["invariant"]["regions"].sort(key=lambda region: region["label"])
    bracket = {"eps": 0.5, "gain": 0.5, "nodes": _counterexample(weak)}
    moore = high_order(automaton(3, kind="moore", ranks=(0, 1, 2)), 5.0, noise=0.3, dense=True)
    return {
        "bands": proved(biasless, bands(biasless, 4.2), 4.2) | {"refutation": bracket},
        "partial bands": proved(biased, bands(biased, 4.0), 4.0, arithmetic="float32"),
        "split bands": proved(split, bands(split, 4.5), 4.5),
        "boxes": _boxed(biasless, 3.0, partner=2, cuts=[1.0]),
        "partial boxes": _boxed(biased, 3.0),
        "dense boxes": _boxed(moore | {"scope": "outputs"}, 3.0),
        "split boxes": _boxed(split, 5.0),
        "closed form": closed,
        "argmax": _boxed(elman(), 1.0),
        "refuted": refuted(weak, _counterexample(weak)),
        "undecided": biasless,
    }


NAMES = list(_samples())


def sample(name):
    """A valid certificate of each kind, which the caller may change."""
    return deepcopy(_samples()[name])
