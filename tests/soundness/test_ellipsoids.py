"""Lemma 5 against an oracle that reads only the JSON.

Shapes and margins are put at the very edge of what the lemma allows. The checker must accept them
there and refuse them just past it, and the disturbed network must really stay inside.
"""

import json
import random
from copy import deepcopy
from fractions import Fraction
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from flint import arb

from symta.checker.one_hot.ellipsoids import _positive, _root
from symta.checker.schema import Ellipsoid, Ellipsoids
from symta.checker.verify import check
from tests.checker.tampering import altered

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CURVES = {
    "logistic": (lambda z: 1 / (1 + np.exp(-z)), lambda z: 1 / (2 + 2 * np.cosh(z))),
    "tanh": (lambda z: (1 + np.tanh(z)) / 2, lambda z: 0.5 / np.cosh(z) ** 2),
    "signed-tanh": (np.tanh, lambda z: 1 / np.cosh(z) ** 2),
}
NETWORKS = [("high-order", g, g) for g in ("logistic", "tanh")]
NETWORKS += [("first-order", *pair) for pair in product(CURVES, ("logistic", "argmax"))]
CASES = [(*network, kind) for network in NETWORKS for kind in ("moore", "sink", "mealy")]
STORED = Path(__file__).parents[1] / "fixtures/version-1/proved-outputs-ellipsoids.json"
HAIR = 1e-7
REST = 7  # Regions 0 to 6 hold the words of up to two letters, and this one holds all the others.


class Oracle:
    """The network and the automaton of a certificate, under the radii of its first claim."""

    def __init__(self, record):
        self.network, self.automaton = record["network"], record["automaton"]
        self.proof = record["proofs"][0]
        self.n, self.ranks = len(self.network["states"]), [m for _, m in self.automaton["symbols"]]
        self.high_order = self.network["architecture"] == "high-order"
        self.g, self.slope = CURVES[self.network["activation"]]
        claim = self.proof["claims"][0]
        self.r_w, self.r_a = claim["weight_radius"], claim["activation_radius"]

    def region(self, k):
        region, Q = self.proof["invariant"]["regions"][k], np.zeros((self.n, self.n))
        Q[np.tril_indices(self.n)] = region["shape"]
        return np.array(region["centre"]), Q + np.tril(Q, -1).T

    def layer(self, symbol):
        """W, b and how many stored numbers add up to each b. None stands for the read-out."""
        network = self.network
        if symbol is None:
            return np.array(network["output_weights"]), np.array(network["output_biases"]), 1
        rank = self.ranks[symbol]
        if self.high_order:
            w = network["weights"][symbol]
            W = np.outer(w["default"], np.ones(self.n**rank))
            listed = list(product(range(w["count"]), range(len(W))))
            places = listed if w["rows"] is None else zip(w["rows"], w["units"], strict=True)
            for (row, unit), value in zip(places, w["values"], strict=True):
                W[unit, w["tuples"][row] if rank else 0] = value
            return W, np.array(dict(network["biases"])[rank]), 1
        (w,) = (w for w in network["weights"] if w["rank"] == rank)
        W = np.zeros((self.n, self.n**rank))
        for unit, pool, value in zip(w["units"], w["pools"], w["values"], strict=True):
            W[unit, np.equal(network["pool_of"], pool)] = value
        biases = [*w["biases"], network["label_weights"][symbol]]
        return W, np.sum(biases, axis=0), len(biases)

    def is_leaf(self, symbol):
        return symbol is not None and not self.ranks[symbol]

    def lemma(self, symbol, k):
        """b, Lemma 1's slack, W, and Lemma 5's g(c), S and e for a child in region k."""
        W, b, biases = self.layer(symbol)
        if self.is_leaf(symbol):
            slack = np.full(len(b), self.r_w * (biases + self.high_order))
            return b, slack, W, np.ones(1), np.zeros((1, 1)), np.zeros(1)
        largest = abs(W).max(axis=1)
        if self.high_order:
            largest = np.maximum(largest, np.abs(self.network["weights"][symbol]["default"]))
        slack = largest * self.n * self.r_a + self.r_w * (biases + self.n * (1 + self.r_a))
        c, Q = self.region(k)
        r = np.sqrt(Q.diagonal())
        most, least = self.slope(np.clip(0, c - r, c + r)), self.slope(abs(c) + r)
        D = np.diag(most + least) / 2
        return b, slack, W, self.g(c), D @ Q @ D, (most - least) / 2 * r

    def image(self, symbol, k, centre):
        """Q', as a sum over its pieces."""
        b, slack, W, x, S, e = self.lemma(symbol, k)
        W, n = W[: self.n], self.n
        d = W @ x + b[:n] - centre
        pieces = [W @ S @ W.T, np.outer(d, d), np.eye(n) * (slack[:n] ** 2).sum()]
        pieces += [np.outer(column, column) for column in (W * e).T]
        sized = [(piece, np.sqrt(piece.trace())) for piece in pieces if piece.any()]
        return sum(p for _, p in sized) * sum(piece / p for piece, p in sized)

    def forms(self, symbol, output):
        """Rows that take the units' inputs to the numbers that must reach the margin."""
        units = np.eye(len(self.layer(symbol)[1]))[self.n * self.high_order :]
        others = np.delete(units, output, axis=0)
        if self.network.get("readout") == "argmax":
            return units[output] - others
        return np.vstack([units[output], -others])

    def margin(self, symbol, k, output):
        b, slack, W, x, S, e = self.lemma(symbol, k)
        return min(
            f @ (b + W @ x) - abs(f) @ slack - np.sqrt(f @ W @ S @ W.T @ f) - abs(f @ W) @ e
            for f in self.forms(symbol, output)
        )

    def disturbed(self, symbol, k, rng):
        """Inputs of the units above the boundary of region k, with every radius used in full."""
        (W, b, biases), count = self.layer(symbol), 500
        if self.is_leaf(symbol):
            x = np.full((count, 1), float(self.high_order))
        else:
            (c, Q), u = self.region(k), rng.normal(size=(count, self.n))
            z = c + u @ Q / np.sqrt(((u @ Q) * u).sum(axis=1, keepdims=True))
            x = self.g(z) + self.r_a * rng.choice([-1, 1], z.shape)
        reach = self.r_w * (biases + abs(x).sum(axis=1, keepdims=True))
        return x @ W.T + b + reach * rng.choice([-1, 1], (count, len(b)))

    def assert_true(self):
        """Follow the automaton and `targets` together from the leaves, and sample every step."""
        rng, targets = np.random.default_rng(0), self.proof["invariant"]["targets"]
        waiting, seen = [(None, None)], set()
        while waiting:
            k, state = waiting.pop()
            for symbol, rules in enumerate(self.automaton["rules"]):
                if self.is_leaf(symbol) != (k is None):
                    continue
                children = rules["children"] if self.ranks[symbol] else [None]
                results = zip(rules["targets"], rules["outputs"], strict=True)
                after, output = dict(zip(children, results, strict=True)).get(state, (-1, -1))
                target, z = targets[symbol][k or 0], self.disturbed(symbol, k, rng)
                c, Q = self.region(target)
                offsets = (z[:, : self.n] - c).T
                assert (offsets * np.linalg.solve(Q, offsets)).sum(axis=0).max() <= 1
                if output >= 0:
                    reader = symbol if self.high_order else None
                    z = z if self.high_order else self.disturbed(None, target, rng)
                    assert (z @ self.forms(reader, output).T).min() >= self.proof["margin"]
                waiting += {(target, after)} - seen
                seen.add((target, after))


def random_network(architecture, activation, readout, n, rng):
    """It contracts, so one large ball maps into itself. Weights are pooled or left unlisted."""
    scale = 0.3 / (n * CURVES[activation][1](0))
    network = {"architecture": architecture, "activation": activation, "states": [*"pqrs"[:n]]}

    def normal(*shape, size=1.0):
        return (size * rng.normal(size=shape)).tolist()

    def listed(rows, columns):
        return np.argwhere(rng.random((rows, columns)) < 0.8).T.tolist()

    if architecture == "high-order":
        weights, sizes = [], np.array([scale] * n + [2.0] * 3)
        for rank in (0, 1, 1):
            rows, units = listed(n**rank, n + 3)
            tuples = {"count": n**rank, "tuples": rng.permutation(n * rank).tolist()}
            values = normal(len(units), size=sizes[units])
            entries = {"rows": rows, "units": units, "values": values}
            weights.append({"default": normal(n + 3, size=sizes)} | tuples | entries)
        return network | {"biases": [[m, normal(n + 3)] for m in (1, 0)], "weights": weights}
    pool_of = rng.integers(n + 1, size=n).tolist()
    units, pools = listed(n, max(pool_of) + 1)
    leaf = {"rank": 0, "biases": normal(1, n), "positions": [], "units": [], "pools": []}
    letter = {"rank": 1, "biases": normal(2, n, size=0.5), "positions": [0] * len(units)}
    sizes = scale * np.where(np.isin(pools, pool_of), 1, 1e-3)  # A pool may have no unit.
    letter |= {"units": units, "pools": pools, "values": normal(len(units), size=sizes)}
    return network | {
        "readout": readout,
        "pool_of": pool_of,
        "label_weights": normal(3, n, size=0.5),
        "weights": [letter, leaf | {"values": []}],
        "output_weights": normal(3, n, size=2),
        "output_biases": normal(3),
    }


def triangle(matrix):
    return matrix[np.tril_indices(len(matrix))].tolist()


def attempt(architecture, activation, readout, kind, rng, radius=0.01):
    """A random network, with an automaton that gives whatever outputs Lemma 5 can prove."""
    n, by_rule = int(rng.integers(1, 5)), (architecture, kind) == ("first-order", "mealy")
    labels = [0, 1, 4, 2, 5, 3, 6] if by_rule else range(REST)
    rest = {"label": REST if kind == "sink" else -1, "centre": [0.0] * n}
    regions = [{"label": label} for label in labels] + [rest | {"shape": triangle(1e4 * np.eye(n))}]
    targets = [[0], [1, 3, 5] + [REST] * 5, [2, 4, 6] + [REST] * 5]
    r_w, r_a = rng.uniform(radius / 10, radius), rng.uniform(0, radius)
    radii = {"weight_radius": r_w, "activation_radius": r_a}
    proof = {
        "claims": [{"arithmetic": "real", "eps": 0.499} | radii],
        "margin": np.inf,
        "invariant": {"kind": "ellipsoids", "regions": regions, "targets": targets},
    }
    automaton = {
        "name": "short words",
        "kind": "mealy" if kind == "mealy" else "moore",
        "words": True,
        "states": [f"q{k}" for k in range(REST + (kind == "sink"))],
        "symbols": [["<start>", 0], ["a", 1], ["b", 1]],
        "outputs": ["x", "y", "z"],
        "state_outputs": [-1] * (REST + (kind == "sink")),
        "sink": rest["label"],
        "rules": [{"children": [], "targets": [], "outputs": []} for _ in targets],
    }
    record = {
        "format": "symta-certificate",
        "version": 1,
        "verdict": "proved",
        "about": {},
        "scope": "outputs",
        "labelling": "rules" if by_rule else "states",
        "gain": None,
        "automaton": automaton,
        "network": random_network(architecture, activation, readout, n, rng),
        "proofs": [proof],
        "refutation": None,
    }
    oracle = Oracle(record)
    for k, (symbol, child) in enumerate([(0, 0)] + [(a, q) for q in range(3) for a in (1, 2)]):
        b, _, W, x, _, _ = oracle.lemma(symbol, child)
        centre = (W @ x + b)[:n] + rng.normal(size=n) * rng.choice([0.01, 0.1])
        wide = rng.normal(size=(n, n)) * (0.3 if k == 0 else 0)
        shape = oracle.image(symbol, child, centre) * (1 + HAIR) + wide @ wide.T
        regions[k] |= {"centre": centre.tolist(), "shape": triangle(shape)}
        reader = (symbol, child) if oracle.high_order else (None, k)
        margin, output = max((oracle.margin(*reader, y), y) for y in range(3))
        if margin > 0.05:
            proof["margin"] = min(proof["margin"], margin * (1 - HAIR))
        else:
            output = -1
        rules = automaton["rules"][symbol]
        rules["children"] += [child] if symbol else []
        rules["targets"].append(k)
        rules["outputs"].append(output)
        automaton["state_outputs"][k] = -1 if kind == "mealy" else output
    rest_holds = all(np.linalg.norm(oracle.image(a, REST, 0), 2) < 9000 for a in (1, 2))
    return record if rest_holds and proof["margin"] < np.inf else None


@cache
def _at_the_edge(case, seed):
    rng = np.random.default_rng([CASES.index(case), seed])
    while not (record := attempt(*case, rng)):
        pass
    return json.dumps(record)


def at_the_edge(case, seed=0):
    return json.loads(_at_the_edge(case, seed))


def checked(record):
    return check(json.dumps(record).encode())


def regions_of(record):
    return record["proofs"][0]["invariant"]["regions"]


def scaled(record, factors):
    record = deepcopy(record)
    for k, factor in factors.items():
        regions_of(record)[k]["shape"] = [q * factor for q in regions_of(record)[k]["shape"]]
    return record


every_case = pytest.mark.parametrize("case", CASES, ids="-".join)


@every_case
@pytest.mark.parametrize("seed", range(2))
def test_a_proof_at_the_edge_is_accepted_and_true(case, seed):
    record = at_the_edge(case, seed)
    result = checked(record)
    assert result, result.reason
    Oracle(record).assert_true()


@every_case
def test_a_shape_is_refused_just_past_the_edge_in_any_direction(case):
    rng = np.random.default_rng(0)
    for k in (1, 4, 6):
        record = at_the_edge(case)
        _, Q = Oracle(record).region(k)
        v = rng.normal(size=len(Q))
        dent = np.outer(Q @ v, Q @ v) / (v @ Q @ v)
        regions_of(record)[k]["shape"] = triangle(Q - 2 * HAIR * dent)
        assert f"may leave region {k}" in checked(record).reason


@every_case
@pytest.mark.parametrize("seed", range(2))
def test_a_margin_is_refused_just_past_the_edge(case, seed):
    record = at_the_edge(case, seed)
    record["proofs"][0]["margin"] *= 1 + 2 * HAIR
    assert "may miss the margin" in checked(record).reason


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda found: found["targets"].pop(), "targets has"),
        (lambda found: found["targets"][0].__setitem__(0, -1), "targets has a number outside"),
        (lambda found: found["regions"][0]["shape"].pop(), "shape has"),
        (lambda found: found["regions"][0]["centre"].pop(), "centre has"),
        (lambda found: found["regions"][0].update(label=9), "label has a number outside"),
    ],
)
def test_a_malformed_invariant_is_named(change, reason):
    record = json.loads(STORED.read_bytes())
    change(record["proofs"][0]["invariant"])
    assert reason in checked(record).reason


def test_a_stored_proof_is_true_when_shrunk_as_far_as_the_checker_allows():
    record = json.loads(STORED.read_bytes())
    record["proofs"] = record["proofs"][-1:]
    Oracle(record).assert_true()
    for k in range(len(regions_of(record))):
        for factor in 1 - 0.5 ** np.arange(3, 10):
            if checked(smaller := scaled(record, {k: factor})):
                record = smaller
    assert checked(record)
    Oracle(record).assert_true()


def test_the_box_around_an_ellipsoid_holds_it_exactly():
    rng = np.random.default_rng(0)
    centres = rng.normal(size=500) * 10.0 ** rng.choice([-300, -20, 0, 20, 300], 500)
    squares = rng.random(500) * 10.0 ** rng.choice([-320, -40, 0, 40, 308], 500)
    found = Ellipsoids(tuple(map(Ellipsoid, [0] * 500, centres[:, None], squares[:, None])), ())
    for numbers in zip(found.low[:, 0], centres, found.high[:, 0], squares, strict=True):
        low, centre, high, square = map(Fraction, numbers)
        assert low < centre < high
        assert min(centre - low, high - centre) ** 2 >= square


FIRST, HIGH = (
    ("first-order", "logistic", "logistic", "moore"),
    ("high-order", "tanh", "tanh", "sink"),
)
MEALY = ("first-order", "signed-tanh", "argmax", "mealy")


def with_rank_two(record):
    record["automaton"]["words"] = False
    record["automaton"]["symbols"][2][1] = 2
    record["automaton"]["rules"][2]["children"] *= 2
    record["network"]["weights"].append(record["network"]["weights"][0] | {"rank": 2})


def with_units(record, n):
    """A first-order network of n units, in which every weight is 0."""
    none = {"biases": [], "positions": [], "units": [], "pools": [], "values": []}
    record["network"] |= {
        "states": [f"u{j}" for j in range(n)],
        "pool_of": [0] * n,
        "label_weights": [[0.0] * n] * len(record["automaton"]["symbols"]),
        "weights": [none | {"rank": rank} for rank in (0, 1)],
        "output_weights": [[0.0] * n] * 3,
    }
    for region in regions_of(record):
        region |= {"centre": [0.0] * n, "shape": triangle(np.eye(n))}


def with_all_units(record):
    with_units(record, REST)
    record["scope"], record["network"]["states"] = "all-units", record["automaton"]["states"]


def with_many_letters_and_no_regions(record):
    letters = 300
    record["automaton"] |= {
        "words": False,
        "symbols": [[f"a{k}", 1] for k in range(letters)],
        "rules": [{"children": [], "targets": [], "outputs": []}] * letters,
    }
    record["proofs"][0]["invariant"] |= {"regions": [], "targets": [[]] * letters}
    with_units(record, 128)
    record["network"]["label_weights"] = [[k / letters] * 128 for k in range(letters)]


def indefinite(record):
    """Its diagonal is large, and so is its determinant."""
    with_units(record, 3)
    regions_of(record)[0]["shape"] = triangle(2 - np.eye(3))


def reshaped(k, factor):
    return lambda record: record.update(scaled(record, {k: factor}))


def relabelled(k, label):
    return lambda record: regions_of(record)[k].update(label=label)


def retargeted(symbol, k, target):
    return lambda record: record["proofs"][0]["invariant"]["targets"][symbol].__setitem__(k, target)


@pytest.mark.parametrize(
    ("case", "change", "reason"),
    [
        (FIRST, with_all_units, "need scope outputs"),
        (FIRST, lambda record: with_units(record, 0), "a state unit"),
        (FIRST, with_rank_two, "rank 0 and 1"),
        (FIRST, lambda record: record["network"].update(activation="arctan"), "do not take arctan"),
        (FIRST, with_many_letters_and_no_regions, "more than the limit"),
        (FIRST, indefinite, "may leave region 0"),
        (FIRST, reshaped(0, 0.0), "may leave region 0"),
        (HIGH, reshaped(0, -1.0), "may leave region 0"),
        (HIGH, reshaped(REST, 1e-6), "may leave region 7"),
        (FIRST, relabelled(0, 1), "another label"),
        (FIRST, relabelled(REST, 6), "another label"),
        (HIGH, relabelled(REST, -1), "another label"),
        (MEALY, relabelled(2, 2), "another label"),
        (FIRST, retargeted(1, 0, REST), "another label"),
        (HIGH, retargeted(2, REST, 0), "another label"),
        (FIRST, lambda record: regions_of(record).clear(), "targets has a number outside"),
    ],
)
def test_each_rule_refuses_a_certificate(case, change, reason):
    record = at_the_edge(case)
    change(record)
    result = checked(record)
    assert not result.valid
    assert reason in result.reason


def test_a_letter_with_the_weights_of_another_but_its_own_rules_is_checked():
    record = at_the_edge(FIRST)
    record["network"]["label_weights"][2] = record["network"]["label_weights"][1]
    assert "symbol 'b'" in checked(record).reason


@pytest.mark.parametrize("case", [FIRST, HIGH])
def test_no_extreme_number_in_an_invariant_crashes_or_proves_a_falsehood(case):
    for k, field, value in product(
        (0, REST), ("centre", "shape"), (1.7e308, -1.7e308, 1e80, 1e30, 5e-324, 0.0)
    ):
        record = at_the_edge(case)
        regions_of(record)[k][field][0] = value
        if checked(record):
            with np.errstate(over="ignore"):
                Oracle(record).assert_true()


@pytest.mark.parametrize("case", [FIRST, HIGH, MEALY])
def test_one_changed_field_never_crashes_or_proves_a_falsehood(case):
    rng, outcomes = random.Random(0), set()
    for _ in range(100):
        record = altered(at_the_edge(case), rng)
        outcomes.add(proved := bool(checked(record)))
        if proved:
            Oracle(record).assert_true()
    assert outcomes == {True, False}


@pytest.mark.parametrize("square", [0, 4, -4, 2.0**-200])
def test_a_root_is_positive_and_never_too_small(square):
    assert _root(arb(square)) > abs(square) ** 0.5


def test_a_pivot_of_zero_is_not_positive():
    assert not _positive(np.array([[arb(1), arb(1)], [arb(1), arb(1)]]))
