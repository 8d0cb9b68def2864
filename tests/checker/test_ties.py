"""Obligations that hold with equality, and then fail by less than the checker's last bit.

The hard sigmoid is exact on fractions, and z is multilinear, so the corners of a set decide.
"""

import itertools
from fractions import Fraction
from functools import reduce

import numpy as np
import pytest

from symta.checker.exact import activations
from tests.checker import samples
from tests.checker.oracle import Model, checked
from tests.checker.samples import automaton, bands, proved
from tests.checker.test_corners import one_unit
from tests.checker.test_edges import shifted

MARGIN, FAR = 0.75, 2**10
exact = np.frompyfunc(Fraction, 1, 1)


def rooms(certificate):
    """For each unit, how far its inputs stay above their lower edge, and below their upper one."""
    model, network = Model(certificate), certificate["network"]
    n, invariant = model.n, certificate["proofs"][0]["invariant"]
    if invariant["kind"] == "bands":
        own = np.eye(n, dtype=bool)
        ends = np.where(own, invariant["floor"], -FAR), np.where(own, FAR, invariant["caps"])
        sets = dict(enumerate(exact(np.stack(ends, axis=1))))
    else:
        sets = {r["label"]: exact(np.array([r["low"], r["high"]])) for r in invariant["regions"]}
    ranges = {label: np.clip(z / 6 + Fraction(1, 2), 0, 1) for label, z in sets.items()}

    def span(W, x):
        return np.array([np.minimum(*(ends := x[:, None] * W)).sum(1), np.maximum(*ends).sum(1)])

    room = np.full((2, n + model.ny), FAR, object)
    for symbol, m in enumerate(model.ranks):
        b, W = map(exact, model.layers[symbol])
        for labels in itertools.product(sets, repeat=m):
            label, output = model.step(symbol, labels)
            if model.high_order:
                corners = (itertools.product(*map(set, ranges[q].T)) for q in labels)
                products = (reduce(np.outer, xs, [1]) for xs in itertools.product(*corners))
                z = np.array([b + np.ravel(P) @ W for P in products])
                z = np.array([z.min(0), z.max(0)])
            else:
                (rows,) = (w["biases"] for w in network["weights"] if w["rank"] == m)
                b = exact(np.array([*rows, network["label_weights"][symbol]])).sum(0)
                z = sum(map(span, W, map(ranges.get, labels)), np.array([b, b]))
                z = np.hstack([z, exact(model.c) + span(exact(model.V), ranges[label])])
            right = np.arange(model.ny) == output
            goals = exact(np.where(right, [[MARGIN], [FAR]], [[-FAR], [-MARGIN]]))
            room = np.minimum(room, (z - np.hstack([sets[label], goals])) * [[1], [-1]])
    return room


def slots(network, unit, n):
    """Each list of weights with a place in it that belongs to the unit."""
    if "readout" not in network:
        yield from ((biases, unit) for _, biases in network["biases"])
        yield from ((w["default"], unit) for w in network["weights"])
    elif unit < n:
        yield from ((row, unit) for row in network["label_weights"])
    else:
        yield from ((network["output_weights"][unit - n], j) for j in range(n))
    for w in network["weights"]:
        yield from ((w["values"], e) for e, reader in enumerate(w["units"]) if reader == unit)


def tied(architecture, invariant, cap):
    """A certificate in dyadic numbers, which lists its zeros too."""
    machine = automaton(0, ranks=(0, 0, 1))
    machine["rules"][2] |= {"targets": [1, 0], "outputs": [1, 0]}
    options = {"activation": "hard-sigmoid", "noise": 2.0**-900}
    if architecture == "first-order":
        certificate = samples.first_order(machine, 96.0, pooled=cap == -3, **options)
    else:
        certificate = samples.high_order(machine, 24.0, True, dense=True, **options)
        for w in certificate["network"]["weights"]:
            w["rows"], w["units"] = np.indices((w["count"], 4)).reshape(2, -1).tolist()
    n = len(certificate["network"]["states"])
    for unit in range(n + 2):
        for values, at in slots(certificate["network"], unit, n):
            values[at] = float(round(values[at]))
    if invariant == "bands":
        return proved(certificate, bands(certificate, 3.0, cap), MARGIN)
    regions = [
        {"label": label, "pair": None}
        | {"low": np.where(own, 3.0, -FAR).tolist(), "high": np.where(own, FAR, cap).tolist()}
        for label, own in enumerate(np.eye(n))
    ]
    boxes = {"kind": "boxes", "partner": -1, "cuts": [], "closed_form": False, "regions": regions}
    return proved(certificate, boxes, MARGIN)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("cap", [-3.0, -2.25])
@pytest.mark.parametrize("invariant", ["bands", "boxes"])
@pytest.mark.parametrize("architecture", ["first-order", "high-order"])
def test_no_crumb_is_lost_on_the_unsafe_side(architecture, invariant, cap, side):
    base, outward, false = tied(architecture, invariant, cap), 2 * side - 1, 0
    n, room = len(base["network"]["states"]), rooms(base)
    assert checked(base).valid
    for unit in n - 1, n:
        certificate = shifted(base, unit, outward * float(room[side, unit]))
        if cap == -3 and (unit < n or (architecture, invariant) != ("first-order", "boxes")):
            assert checked(certificate).valid  # Here the checker's bounds are sharp.
        for values, at in slots(certificate["network"], unit, n):
            weight = values[at]
            values[at] += outward * max(abs(np.spacing(weight)), 2.0**-130)
            if rooms(certificate).min() < 0:
                assert not checked(certificate).valid
                false += 1
            values[at] = weight
    assert false


def test_no_output_counts_on_the_units_that_should_be_low():
    """Each may be 0, so their positive weights make up for nothing."""
    machine = automaton(0, 1, [0] * 9)
    certificate = samples.first_order(machine, 24.0, activation="hard-sigmoid")
    certificate["network"]["output_biases"][0] = MARGIN
    for weight in 0.0, -(2.0**-130):
        certificate["network"]["output_weights"][0][0] = weight
        proof = proved(certificate, bands(certificate, 3.0, -0.75), MARGIN)
        assert checked(proof).valid == (weight == 0)


@pytest.mark.parametrize(("spare", "valid"), [(2, False), (4, True)])
def test_weights_rounded_down_are_too_large_where_the_state_is_negative(spare, valid):
    """The lead is the margin and `spare` last bits, plus 2.75 last bits times x from -1 to 1."""
    certificate, bit = one_unit(0.0, 0.0, 0.0, 0.0, 0.0), 2.0**-128
    certificate["automaton"]["outputs"].append("n")
    certificate["network"] |= {"activation": "signed-tanh", "readout": "argmax"}
    certificate["network"]["output_weights"] = [[1.875 * bit], [-0.875 * bit]]
    certificate["network"]["output_biases"] = [MARGIN, -spare * bit]
    region = {"label": 0, "low": [-100.0], "high": [100.0], "pair": None}
    boxes = {"kind": "boxes", "partner": -1, "cuts": [], "closed_form": False, "regions": [region]}
    assert checked(proved(certificate, boxes, MARGIN)).valid == valid


def test_a_crumb_counts_under_another_symbol():
    certificate = tied("first-order", "bands", -3.0)
    network = certificate["network"]
    network["label_weights"][2][0] = -3 - network["weights"][1]["biases"][0][0]
    assert checked(certificate).valid
    network["weights"][1]["values"][0] = 2.0**-130
    assert rooms(certificate).min() < 0 and not checked(certificate).valid


@pytest.mark.parametrize("where", ["state", "undefined node"])
def test_a_cap_of_one_last_bit_counts(where, monkeypatch):
    """The caps are 0, and the enclosure is made too wide to show it."""

    def wider(name, inputs):
        low, high = activations(name, inputs)
        return low, np.maximum(high, 1)

    machine = automaton(0, 2, (0, 0, 1) if where == "state" else (0, 1), density=where == "state")
    certificate = samples.first_order(machine, 24.0, pooled=False, activation="hard-sigmoid")
    network = certificate["network"]
    if where == "state":
        network["label_weights"][2][2] -= 9
        for field, entry in ("positions", 0), ("units", 2), ("pools", 1), ("values", -(2.0**-130)):
            network["weights"][1][field].append(entry)
    else:
        network["output_weights"][0], network["output_biases"][0] = [1.0], -0.5
    certificate = proved(certificate, bands(certificate, 3.0), 0.5)
    assert checked(certificate).valid
    monkeypatch.setattr("symta.checker.one_hot.bands.activations", wider)
    assert where in checked(certificate).reason
