"""Each rounded step errs to the safe side, and by little, against exact fractions."""

import itertools
import json
from fractions import Fraction
from operator import mul

import numpy as np
import pytest

from symta.checker.arithmetics import ROUNDING
from symta.checker.exact import ONE, activations, times
from symta.checker.one_hot.blocks import blocks_of, cut, tuples
from symta.checker.one_hot.layers import SHORT, Grid, ProductLayer, SumLayer, columns
from symta.checker.one_hot.regions import Regions
from symta.checker.one_hot.slack import Slack, _up
from symta.checker.operations import ProductWeights
from symta.checker.reading import read
from symta.checker.schema import Claim
from symta.checker.setting import Rejected
from symta.checker.verify import RULES
from tests.checker import samples
from tests.checker.oracle import Model
from tests.checker.samples import automaton, sample

exact = np.frompyfunc(Fraction, 1, 1)


def opened(certificate):
    record = read(json.dumps(certificate).encode())
    return RULES[type(record.network)].setting(record), record


def grid_of(certificate):
    setting, record = opened(certificate)
    return Grid(
        Regions(setting, record.proofs[0], record.proofs[0].invariant),
        [],
        pow if certificate["network"]["architecture"] == "high-order" else mul,
    )


def test_products_with_a_fraction():
    values, low, high = np.array([-3, 3], object) * ONE * 2**10, Fraction(1, 7), Fraction(2, 7)
    short = np.minimum(values * low, values * high) - times(values, low, high)
    assert ((short > 0) & (short < 2**12)).all()
    assert 0 < _up(values[1:], low)[0] - values[1] * low < 2**12
    assert _up(np.array([1], object), low)[0] == 1


def test_activations_lie_between_their_ends():
    low, high = activations("softsign", np.array([2.0, -2.0]))
    assert (low < [Fraction(5 * ONE, 6), Fraction(ONE, 6)]).all() and (high == low + 1).all()


@pytest.mark.parametrize(
    "claim", [Claim("real", 0.4, 0.01, 0.003), *(Claim(name, 0.4, 0, 0) for name in ROUNDING)]
)
def test_offsets_are_just_below_those_of_the_lemma(claim):
    (u, u_a, u_s, delta, eta), t = map(Fraction, ROUNDING[claim.arithmetic][3:8]), Fraction(8, 7)

    def assert_offset(offset, n, b, m, k, A, B, W, D, F):
        reach = t * (1 + u_s) + n * (delta + Fraction(claim.activation_radius))
        gamma = 1 / (1 - A * u_a - (3 * m + 5) * u) - 1
        slack = W * (reach**k - t**k) + Fraction(claim.weight_radius) * F(reach)
        slack += gamma * (B + (W + 2 * D) * reach**k)
        slack += (1 + gamma) * (2 * m + 6) * A * eta * np.maximum(1, 3 * W) * reach**k
        short = (np.stack([b, -b]) - slack) * ONE - offset
        assert ((short >= 0) & (short < 500)).all()

    machine = automaton(1, ranks=(0, 0, 2), density=0.6)
    certificate = samples.high_order(machine, 0.3, noise=0.3)
    setting, (b, W) = opened(certificate)[0], map(exact, Model(certificate).layers[2])
    D = abs(exact(setting.network.weights[2].default))
    offset, W = Slack([claim], setting.n, t).high_order(setting, 2), abs(W).max(0)
    assert_offset(offset, 2, b, 2, 2, 4 + 4 + 2, abs(b), W, D, lambda t: 1 + t**2)

    certificate = samples.first_order(machine, 3.0, noise=0.3)
    network, X = certificate["network"], exact(Model(certificate).layers[2][1])
    n, U, W = X.shape[1], exact(network["label_weights"][2]), abs(X).max(2).sum(0)
    for count in (0, 5):
        rows = np.random.default_rng(0).normal(size=(count, n))
        network["weights"][1]["biases"] = rows.tolist()
        setting = opened(certificate)[0]
        slack, A = Slack([claim], n, t), 2 * n + max(4, count)
        b, B, once = exact(rows).sum(0) + U, abs(exact(rows)).sum(0) + abs(U), max(count, 1) + 1
        assert_offset(
            dict(slack.first_order(setting, 2))[2],
            n,
            b,
            2,
            1,
            A,
            B,
            W,
            0,
            lambda t, once=once: once + 2 * t,
        )
    c, W = exact(network["output_biases"]), abs(exact(network["output_weights"])).max(1)
    assert_offset(slack.readout(setting), n, c, 1, 1, n + 4, abs(c), W, 0, lambda t: 1 + t)


def test_a_product_layer_gives_the_specified_bounds():
    machine = automaton(1, ranks=(0, 0, 2), density=0.6, sink=True)
    certificate = samples.high_order(machine, 4.0, noise=0.5)
    model = Model(certificate)
    boxes = model.closed_boxes(2, [0.99, 1.02], pad=0.05)
    grid = grid_of(samples.proved(certificate, boxes))
    setting, (block,) = grid.regions.setting, blocks_of(grid.regions, 2)
    labels = setting.step(2, grid.regions.labels[tuples(block)])[0]
    column_of, (b, _) = columns(setting.network.weights[2]), model.layers[2]
    found = {}
    for part, bounds in ProductLayer(setting.network.weights[2], column_of, grid).bounds(
        block, labels
    ):
        for i, z in zip(part, bounds.T * np.array([[1], [-1]]) / 2**grid.bits, strict=True):
            pair = z[:, -1] + b[labels[i]] + b[2] if labels[i] != 2 else []
            found.setdefault(tuple(tuples(block)[i]), []).append(
                np.append(z[:, column_of] + b, pair)
            )
    expected = [
        np.append([lo, hi], [] if p is None else p) for *_, lo, hi, p in model.obligations(boxes)
    ]
    found = [row for key in sorted(found) for row in found[key]]
    assert np.concatenate(found) == pytest.approx(np.concatenate(expected[2:]), abs=1e-6)


def test_a_sum_can_be_too_long():
    setting = opened(sample("bands"))[0]

    def slack(arithmetic, additions):
        claim, zero = Claim(arithmetic, 0.4, 0, 0), np.zeros(1, object)
        return Slack([claim], setting.n, Fraction(1))._lemma_1(1, 1, additions, (1, 1), zero, zero)

    for arithmetic, longest in ("float16", 2**19), ("float32", 2**24 - 9):
        assert slack(arithmetic, longest) > 0
        with pytest.raises(Rejected, match=f"too long for {arithmetic}"):
            slack(arithmetic, longest + 1)


def test_which_dense_sums_are_admitted():
    cases = [(10**6, 1, 0), (128, 2, 0), (129, 2, 0), (200, 2, 10**4), (200, 2, 10**4 - 1)]
    assert [
        ProductWeights(None, listed, np.empty((0, m)), None, None, None).admits_dense_sum(n)
        for n, m, listed in cases
    ] == [True, True, False, True, False]


@pytest.mark.parametrize("name", ["boxes", "argmax"])
def test_the_grid_contains_the_regions(name):
    certificate = sample(name)
    certificate["proofs"][0]["margin"] = 0.1
    grid = grid_of(certificate)
    regions, step = grid.regions, ONE >> SHORT
    lows = np.vstack([regions.low, regions.totals[0]]), np.vstack([grid.low, grid.totals[0]])
    highs = np.vstack([regions.high, regions.totals[1]]), np.vstack([grid.high, grid.totals[1]])
    for gap in lows[0] - lows[1].astype(object) * step, highs[1].astype(object) * step - highs[0]:
        assert ((gap >= 0) & (gap < step)).all()
    assert grid.t * 2**SHORT >= np.maximum(-grid.low, grid.high).sum(0).max()
    assert 0 < grid.margin - Fraction(0.1) * 2**grid.bits < 1
    gap = grid.edges[:-1] - exact(regions.edges[:-1]) * 2**grid.bits
    assert ((gap >= 0) & (gap < 1)).all()


@pytest.mark.parametrize("first_order", [False, True])
@pytest.mark.parametrize("gain", [0.9, 500.0, 1022.0, 2.0**30])
def test_a_layer_at_points_lies_just_below_the_exact_sum(first_order, gain):
    """A region of no width, so that every bound is of one exact sum."""
    machine, rng = automaton(0, 2, (0, 0, 2), density=0.7), np.random.default_rng(0)
    build = samples.first_order if first_order else samples.high_order
    certificate = build(machine, gain, noise=gain / 3) | {"scope": "outputs"}
    n, name = len(certificate["network"]["states"]), "signed-tanh" if first_order else "logistic"
    certificate["network"]["activation"] = name
    points = rng.normal(0, 2, (3, n)).tolist()
    pair = None if first_order else [-99, 99]
    regions = [{"label": 0, "low": z, "high": z, "pair": pair} for z in points]
    boxes = {"kind": "boxes", "partner": 1, "cuts": [], "closed_form": False, "regions": regions}
    grid, W = grid_of(samples.proved(certificate, boxes)), exact(Model(certificate).layers[2][1])
    setting, x = grid.regions.setting, exact(grid.low.astype(object).T) / 2**SHORT
    grid.high, grid.totals = grid.low, np.stack([grid.low.sum(0)] * 2)
    if first_order:
        layer, column_of = SumLayer(setting.sums[2], 2, setting.pools[1], grid), np.arange(n)
    else:
        column_of = columns(setting.network.weights[2])
        layer = ProductLayer(setting.network.weights[2], column_of, grid)
    (block,) = blocks_of(grid.regions, 2)
    ((_, bounds),) = layer.bounds(block, np.zeros(9, int))
    for i, (a, b) in enumerate(x[tuples(block)]):
        z = W[0] @ a + W[1] @ b if first_order else np.outer(a, b).ravel() @ W
        short = np.stack([z, -z], axis=1) * 2**grid.bits - bounds[column_of, :, i]
        assert ((short >= 0) & (short < 40)).all()
        short = np.array([1, -1]) * (z[0] + z[1]) * 2**grid.bits - bounds[-1, :, i]
        assert first_order or ((short >= 0) & (short < 80)).all()


@pytest.mark.parametrize("widths", [[1, 1, 1], [0, 2**15, 2**16], [2**18] * 3])
@pytest.mark.parametrize("batch", [1, 3])
def test_cutting_blocks_keeps_every_tuple_once(widths, batch):
    block = [np.arange(batch * 3).reshape(batch, 3), np.arange(batch * 5).reshape(batch, 5)]
    blocks = [block, [choices + 99 for choices in block]]
    found = np.vstack([tuples(part) for part in cut(blocks, widths)]).tolist()
    rows = zip(*(np.vstack(choices).tolist() for choices in zip(*blocks, strict=True)), strict=True)
    assert sorted(map(tuple, found)) == [t for row in rows for t in itertools.product(*row)]


@pytest.mark.parametrize("first_order", [False, True])
@pytest.mark.parametrize("bits", [3, 6, 10])
def test_a_refutation_encloses_at_any_precision(first_order, bits):
    build = samples.first_order if first_order else samples.high_order
    certificate = build(automaton(0, density=0.7), 1.0, noise=2.0)
    setting, model = opened(certificate)[0], Model(certificate)
    for nodes, *_ in model.inputs(6)[:8]:
        numbered = [(int(name[1:]), children) for name, children in nodes]
        low, high = RULES[type(setting.network)].root(setting, numbered, Fraction(2, 3), bits, None)
        z = model.run(nodes, 2 / 3)[2] * 2**bits
        assert ((low <= z) & (z <= high) & (high - low < 200)).all()
