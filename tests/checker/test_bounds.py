"""The checker accepts just what the specification's bounds allow, and those hold at the corners."""

import itertools
import random
from copy import deepcopy
from fractions import Fraction
from math import floor

import mpmath
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from symta.checker.exact import above, enclose, fixed
from symta.checker.one_hot import blocks as enumeration
from symta.checker.reading import SIGMOIDS
from tests.checker import samples
from tests.checker.oracle import Model, checked
from tests.checker.samples import automaton, bands, proved, refuted, sample

TRUE = {
    "logistic": lambda z: 1 / (1 + mpmath.exp(-z)),
    "tanh": lambda z: 1 / (1 + mpmath.exp(-2 * z)),
    "arctan": lambda z: 0.5 + mpmath.atan(z) / mpmath.pi,
    "softsign": lambda z: (1 + z / (1 + abs(z))) / 2,
    "hard-sigmoid": lambda z: min(max(z / 6 + 0.5, 0), 1),
    "signed-tanh": mpmath.tanh,
}


@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(0, 1100))
@example(-5e-324, 1074)
@example(-5e-324, 1073)
@example(-0.0, 0)
def test_fixed_point_rounds_exactly(value, bits):
    assert fixed([value], bits)[0] == floor(Fraction(value) * 2**bits)
    assert above([value], bits)[0] == -floor(-Fraction(value) * 2**bits)
    if abs(value) < 2**30:
        assert fixed([value], bits % 32, np.int64)[0] == floor(Fraction(value) * 2 ** (bits % 32))


@pytest.mark.parametrize("name", TRUE)
@given(z=st.fractions(-50, 50, max_denominator=2**70), bits=st.integers(2, 200))
@example(z=Fraction(-1, 2**33), bits=53)
def test_activation_is_enclosed_tightly(name, z, bits):
    low, high = enclose(name, z.numerator, z.denominator, bits)
    with mpmath.workprec(1000):
        assert low <= TRUE[name](mpmath.mpf(z.numerator) / z.denominator) * 2**bits <= high
    assert high - low <= 2


@pytest.mark.parametrize("name", SIGMOIDS)
def test_activation_at_zero_and_far_out(name):
    assert enclose(name, 0, 1, 64) == (2**63, 2**63)
    assert enclose(name, 2**1023, 1, 64)[0] >= 2**64 - 1
    assert enclose(name, -(2**1023), 1, 64) in [(0, 0), (0, 1)]


def varied(seed, first_order=False):
    rng = random.Random(seed)
    biased = first_order or rng.random() < 0.4
    machine = automaton(
        seed,
        states=2 if first_order else rng.randint(2, 3),
        ranks=(0, 0, 1, rng.randint(1, 2 if first_order else 3)),
        kind=rng.choice(["acceptor", "mealy", "moore"]),
        density=rng.choice([0.5, 0.8, 1.0]),
        sink=not biased,
    )
    options = {"noise": rng.choice([0, 0.4]), "activation": rng.choice(SIGMOIDS[:2] * 2 + SIGMOIDS)}
    slow = 6 if options["activation"] in ("arctan", "softsign") else 1
    if first_order:
        return samples.first_order(machine, 13.0 * slow, pooled=rng.random() < 0.5, **options)
    dense = rng.random() < 0.3
    return samples.high_order(
        machine, (9.0 if biased else 4.6) * slow, biased, dense=dense, **options
    )


def box_room(model, boxes):
    """By how much the tightest obligation fits its label's one region."""
    regions, room = {region["label"]: region for region in boxes["regions"]}, np.inf
    for label, _, low, high, pair in model.obligations(boxes):
        region, n = regions[label], model.n
        room = min(room, (low[:n] - region["low"]).min(), (region["high"] - high[:n]).min())
        if region["pair"]:
            below, over = min(region["pair"][0], 0), max(region["pair"][1], 0)
            room = min(room, pair[0] - below, over - pair[1])
    return room


@pytest.mark.parametrize("first_order", [False, True])
def test_boxes_are_accepted_just_when_the_specified_bounds_fit(first_order):
    seen = set()
    for seed in range(8 if first_order else 30):
        certificate, rng = varied(seed, first_order), random.Random(seed)
        model, sink = Model(certificate), certificate["automaton"]["sink"]
        boxes = model.closed_boxes(sink, rng.choice([[], [1.0], [0.99, 1.02]]), pad=2e-4)
        if boxes is None:
            continue
        assert checked(proved(certificate, boxes)).reason is None
        for _ in range(8):
            narrower = deepcopy(boxes)
            region, step = rng.choice(narrower["regions"]), 10 ** rng.uniform(-4.5, -3)
            side = rng.choice(["low", "high", "pair"] if region["pair"] else ["low", "high"])
            at = rng.randrange(len(region[side]))
            region[side][at] += step if side == "low" or (side, at) == ("pair", 0) else -step
            room, valid = box_room(model, narrower), checked(proved(certificate, narrower)).valid
            assert not valid if room < 0 else valid or room < 2e-5
            seen.add((side, valid))
    assert len(seen) == (4 if first_order else 6)


def test_the_pair_and_the_slices_are_used():
    certificate = samples.high_order(automaton(1, states=4, density=0.5, sink=True), 4.07)
    boxes = Model(certificate).closed_boxes(partner=4)
    assert Model(certificate).closed_boxes() is None
    assert checked(proved(certificate, boxes)).valid
    unpaired = [region | {"pair": None} for region in boxes["regions"]]
    assert not checked(proved(certificate, boxes | {"regions": unpaired})).valid

    # z = T - 1 in both units, so only slices can put them in regions on either side of 0.
    network = certificate["network"] | {"states": ["u", "v"]}
    network["biases"] = [[0, [0.0, 0.0, 5.0, -5.0]], [1, [-1.0, -1.0, 5.0, -5.0]]]
    network["weights"] = [
        {
            "default": [d, d, 0.0, 0.0],
            "count": 0,
            "tuples": [],
            "rows": [],
            "units": [],
            "values": [],
        }
        for d in (0.0, 1.0)
    ]
    certificate = samples.undecided(automaton(0, 1, (0, 1)), network, scope="outputs")
    corners = [(-1.0, 0.1), (-0.1, 1.0), (0.5, 0.6)]
    regions = [{"label": 0, "low": [a, a], "high": [b, b], "pair": None} for a, b in corners]
    regions[2] |= {"low": [-2.0, 0.5], "high": [-0.5, 2.0]}
    boxes = {"kind": "boxes", "partner": -1, "closed_form": False, "regions": regions}
    assert checked(proved(certificate, boxes | {"cuts": [1.0]})).valid
    for cuts in ([], [0.8], [1.2]):
        assert not checked(proved(certificate, boxes | {"cuts": cuts})).valid


@pytest.mark.parametrize("first_order", [False, True])
def test_bands_are_accepted_just_when_the_lemmas_allow(first_order):
    accepted = 0
    for seed in range(12 if first_order else 30):
        certificate, rng = varied(seed, first_order), random.Random(seed)
        model = Model(certificate)
        size = 5 if certificate["network"]["activation"] in ("arctan", "softsign") else 1
        caps = [-size * rng.uniform(3.4, 3.6) for _ in range(model.n)]

        def valid(floor, certificate=certificate, caps=caps):
            return checked(
                proved(certificate, {"kind": "bands", "floor": floor, "caps": caps})
            ).valid

        low, high = 3.0 * size, 9.0 * size
        if not first_order:
            assert valid(low) == (model.band_room(low, caps, 0.02) > 0)
        if valid(low):
            for _ in range(20):
                middle = (low + high) / 2
                low, high = (middle, high) if valid(middle) else (low, middle)
            assert model.band_room(low, caps, 0.02) > -1e-12
            # For first order the oracle is the exact range, which noise makes sharper than Lemma 4.
            assert model.band_room(high + (0.1 if first_order else 0), caps, 0.02) < 1e-12
            accepted += 1
    assert accepted >= 8


def corners_hold(model, boxes):
    """z is multilinear, so the obligations hold on the boxes if they hold at the corners."""
    n, regions = model.n, boxes["regions"]
    corners = [
        (region["label"], model.g(np.array(z)))
        for region in regions
        for z in itertools.product(*zip(region["low"], region["high"], strict=True))
    ]
    for symbol, m in enumerate(model.ranks):
        for children in itertools.product(corners, repeat=m):
            label, _ = model.step(symbol, [label for label, _ in children])
            z = model.z(symbol, [x for _, x in children])[:n]
            mine = (region for region in regions if region["label"] == label)
            if not any(((r["low"] <= z) & (z <= r["high"])).all() for r in mine):
                return False
    return True


@pytest.mark.parametrize("biased", [False, True])
@pytest.mark.parametrize("side", ["low", "high"])
@pytest.mark.parametrize("unit", [0, 1])
def test_closed_form_holds_at_the_corners_when_barely_accepted(biased, side, unit):
    machine = automaton(4, ranks=(0, 0, 1, 2), density=0.5, sink=not biased)
    certificate = samples.high_order(machine, 12.0 if biased else 6.0, biased, noise=0.3)
    model = Model(certificate)
    boxes = model.closed_boxes(pad=0.8) | {"closed_form": True}
    region = next(r for r in boxes["regions"] if r["label"] == machine["sink"])
    good, bad = region[side][unit], region["high" if side == "low" else "low"][unit]
    assert checked(proved(certificate, boxes)).valid
    for _ in range(12):
        region[side][unit] = middle = (good + bad) / 2
        good, bad = (middle, bad) if checked(proved(certificate, boxes)).valid else (good, middle)
    region[side][unit] = good
    assert corners_hold(model, boxes)


def test_many_regions_and_small_blocks_change_nothing(monkeypatch):
    monkeypatch.setattr(enumeration, "BLOCK", 50)
    for name in ("boxes", "closed form", "split boxes"):
        certificate = sample(name)
        certificate["proofs"][0]["invariant"]["regions"] *= 2
        assert checked(certificate).valid
    monkeypatch.undo()
    certificate, rng = sample("argmax"), np.random.default_rng(0)
    certificate["network"]["weights"][1]["values"] = [0.3, -0.4, 0.2, -0.2]
    boxes = certificate["proofs"][0]["invariant"] = Model(certificate).closed_boxes(pad=0.1)
    cells = []
    for region in boxes["regions"]:
        points = np.linspace(region["low"], region["high"], 7)
        step = points[1] - points[0]
        for cell in itertools.product(range(6), repeat=3):
            low = points[cell, range(3)]
            ends = np.maximum(low - step, points[0]), np.minimum(low + 2 * step, points[-1])
            cells.append(region | {"low": ends[0].tolist(), "high": ends[1].tolist()})
    verdicts = set()
    for kept in (1.0, 0.9, 0.1):
        boxes["regions"] = [cell for cell in cells if rng.random() < kept]
        labels, lows, highs = (
            np.array([r[field] for r in boxes["regions"]]) for field in ("label", "low", "high")
        )
        fits = all(
            ((labels == label) & ((lows <= low) & (high <= highs)).all(axis=1)).any()
            for label, _, low, high, _ in Model(certificate).obligations(boxes)
        )
        assert checked(certificate).valid == fits
        verdicts.add(fits)
    assert verdicts == {True, False}


@pytest.mark.parametrize("gain", [100.0, 1e4, 2.0**40])
def test_large_weights_do_not_overflow(gain):
    certificate = samples.high_order(automaton(1, density=0.6, sink=True), gain)
    boxes = Model(certificate).closed_boxes(partner=2, pad=gain / 1000)
    assert checked(proved(certificate, boxes)).valid
    boxes["regions"][0]["low"][1] = -1e308
    assert checked(proved(certificate, boxes)).valid
    boxes["regions"][0]["low"][0] += gain / 400
    assert "may leave region 0" in checked(proved(certificate, boxes)).reason


PARAMETERS = {
    "real": (0, 0, 0, 0, 0),
    "float32": (2**-24, 2**-24, 0, 2**-21, 2**-126),
    "float16": (2**-11, 2**-24, 2**-11, 2**-20, 2**-25),
    "bfloat16": (2**-8, 2**-24, 2**-8, 2**-20, 2**-126),
}


@pytest.mark.parametrize("first_order", [False, True])
@pytest.mark.parametrize(
    ("arithmetic", "r_w", "r_a"),
    [("real", 0.01, 0), ("real", 0, 1e-3), *((name, 0, 0) for name in PARAMETERS)],
)
def test_slack_is_that_of_lemma_1(first_order, arithmetic, r_w, r_a):
    """One state under one binary symbol: a floor is met just when it leaves room for the slack."""
    machine, H, floor = automaton(0, states=1, ranks=(0, 2)), 40.0, 8.0
    certificate = (samples.first_order if first_order else samples.high_order)(machine, H)
    u, u_a, u_s, delta, eta = PARAMETERS[arithmetic]
    n, m, c = 1 + first_order, 2, 1 / (1 + np.exp(floor))
    t = 1 + (n - 1) * c
    reach = t * (1 + u_s) + n * (delta + r_a)
    if first_order:
        k, A, B, W, D, F = 1, m * n + 4, 3.5 * H, 2 * H, 0, 2 + m * reach
    else:
        k, A, B, W, D, F = m, 1 + m + 2, 0, H, H, 1 + reach**m
    theta = A * u_a + (3 * m + 5) * u
    gamma = theta / (1 - theta)
    slack = W * (reach**k - t**k) + r_w * F + gamma * (B + (W + 2 * D) * reach**k)
    slack += (1 + gamma) * (2 * m + 6) * A * eta * 3 * W * reach**k
    conditions = {"arithmetic": arithmetic, "weight_radius": r_w, "activation_radius": r_a}
    low, high = floor, H
    for _ in range(40):
        middle = (low + high) / 2
        attempt = proved(certificate, bands(certificate, middle, -floor), **conditions)
        low, high = (middle, high) if checked(attempt).valid else (low, middle)
    a = 1 / (1 + np.exp(-low))
    exact = H * (2 * a - 1.5) if first_order else H * a * a
    assert exact - low == pytest.approx(slack, abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_refutations_are_confirmed_just_when_true(seed):
    certificate = samples.elman() if seed == 0 else varied(seed, first_order=seed % 3 == 0)
    if seed == 0:
        certificate["network"]["output_biases"][0] -= 5
    model = Model(certificate)
    for nodes, *root in random.Random(seed).sample(model.inputs(20), 8):
        miss = model.miss(*root)
        if seed == 0:
            assert checked(refuted(certificate, nodes)).valid == (miss >= 0.5)
        elif 1e-9 < miss < 0.49:
            assert checked(refuted(certificate, nodes, miss * (1 - 1e-6))).valid
            assert "is right" in checked(refuted(certificate, nodes, miss * (1 + 1e-6))).reason
        else:
            assert checked(refuted(certificate, nodes, 0.49)).valid == (miss > 0.49)


@pytest.mark.parametrize("build", [samples.high_order, samples.first_order])
def test_an_exact_tie_is_confirmed(build):
    nodes = [["f0", []], ["f3", [0, 0]]]
    assert checked(refuted(build(automaton(0), 0.0), nodes)).valid


def test_a_tie_under_argmax_is_confirmed():
    certificate = samples.elman()
    certificate["network"] |= {"output_weights": [[0.3, 0.1, 0.7]] * 2, "output_biases": [0.1] * 2}
    result = checked(refuted(certificate, [["f0", []], ["f1", [0]]]))
    assert result.wrong_unit == "output unit 'reject'"


def test_tiny_tolerances_are_told_apart():
    certificate = samples.high_order(automaton(0, states=1, ranks=(0,)), 691.0)
    miss, proof = float(mpmath.exp(-691)), proved(certificate, bands(certificate, 690.0), 690.0)
    assert checked(refuted(certificate, [["f0", []]], miss * (1 - 1e-12))).valid
    assert not checked(refuted(certificate, [["f0", []]], miss * (1 + 1e-12))).valid
    for factor in (1 - 1e-12, 1 + 1e-12):
        proof["proofs"][0]["claims"][0]["eps"] = float(mpmath.exp(-690)) * factor
        assert checked(proof).valid == (factor > 1)


def test_a_deep_input_raises_the_precision():
    """x -> g(12 x - 6) leaves its fixed point 1/2 by a factor of 3 a step, from 2^-400 below it."""
    certificate = samples.first_order(automaton(0, states=1, ranks=(0, 1)), 0.0)
    network = certificate["network"] | {"states": ["h"], "pool_of": [0]}
    network |= {"label_weights": [[-(2.0**-400)], [-6.0]], "output_weights": [[8.0], [-8.0]]}
    network["output_biases"] = [-3.0, 3.0]
    network["weights"] = [
        {"rank": m, "biases": [], "positions": [0] * m, "units": [0] * m, "pools": [0] * m}
        | {"values": [12.0] * m}
        for m in (0, 1)
    ]
    certificate |= {"network": network, "scope": "outputs", "labelling": "states"}
    chain = [["f0", []], *(["f1", [k]] for k in range(300))]
    assert "is right" in checked(refuted(certificate, chain[:200])).reason
    assert checked(refuted(certificate, chain)).valid


@pytest.mark.parametrize("first_order", [False, True])
@pytest.mark.parametrize("ranks", [(), (0,), (2,), (0, 1, 2)])
@pytest.mark.parametrize("kind", ["bands", "boxes", "closed form"])
def test_no_states_and_no_units(first_order, ranks, kind):
    machine = automaton(0, states=0, ranks=())
    machine["symbols"] = [["f", m] for m in ranks]
    machine["rules"] = [{"children": [], "targets": [], "outputs": []} for _ in ranks]
    certificate = samples.high_order(machine, 8.0, biased=True)
    if first_order:
        empty = {"biases": [[]], "positions": [], "units": [], "pools": [], "values": []}
        network = samples.elman()["network"] | {"activation": "tanh", "readout": "tanh"}
        network |= {"states": [], "pool_of": [], "label_weights": [[] for _ in ranks]}
        network |= {"output_weights": [[], []], "output_biases": [-4.0, -4.0]}
        network["weights"] = [empty | {"rank": m} for m in ranks]
        certificate = samples.undecided(machine, network, "rules")
    regions = [{"label": -1, "low": [], "high": [], "pair": None}] * (0 in ranks)
    closed = kind == "closed form" and not first_order
    boxes = {"kind": "boxes", "partner": -1, "cuts": [], "closed_form": closed, "regions": regions}
    invariant = bands(certificate, 3.0) if kind == "bands" else boxes
    assert checked(proved(certificate, invariant, 3.0)).reason is None
    assert "floor" in checked(proved(certificate, bands(certificate, -1e308), 3.0)).reason
    if 0 in ranks:
        assert not checked(proved(certificate, invariant, 4.5)).valid
        nodes = [["f", []], ["f", [0] * ranks[-1]]]
        assert checked(refuted(certificate, nodes, 1e-4)).valid
