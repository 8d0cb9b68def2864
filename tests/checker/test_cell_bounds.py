"""The rule for cells encloses what Arb and PyTorch compute. Nothing here has a tolerance."""

import numpy as np
import pytest
import torch
from flint import arb, ctx

import symta
from symta.certificates.model import Certificate, Problem
from symta.checker.balls import FUNCTIONS as EXACT
from symta.checker.cells.forms import SLOP
from symta.checker.cells.functions import FUNCTIONS, strip
from symta.checker.cells.hulls import hulls
from symta.checker.cells.images import Cells, Regions, holds, rows
from symta.checker.schema import Conditions
from symta.checker.setting import Setting
from symta.networks.evaluate import Evaluator
from tests.networks.graphs import KINDS
from tests.networks.samples import TREES, random_first_order, random_high_order
from tests.networks.stock import Stack, tree_network
from tests.values import replace

WORDS = symta.complete(symta.example("tomita4"))
CASES = 150


def cells_of(automaton, network, conditions, scales):
    record = Certificate("undecided", Problem(automaton, network, "outputs"), None).record
    return Cells(Setting(record), conditions, scales)


def around(points, scales, rng, automaton):
    """Regions of every size and of low or full rank, each with its point on its boundary."""
    count, m = len(points), len(scales)
    sizes = 10 ** rng.uniform(-9, 0.7, (count, 1, 1))
    factors = sizes * rng.normal(size=(count, m, m)) * (rng.random((count, 1, m)) < 0.4)
    u = rng.normal(size=(count, m, 1)) * factors.any(axis=1)[..., None] + 1e-30
    u /= np.linalg.norm(u, axis=1, keepdims=True) * (1 + 1e-12)
    low, high = sizes[:, 0] * rng.choice([0, 1, 9], (2, *points.shape))
    centres = points[:, :m] * scales - (factors @ u)[..., 0]
    states = rng.integers(len(automaton.states), size=count)
    return Regions(states, points - low, points + high, centres, factors)


def assert_encloses(cells, symbol, regions, tuples, vectors, logits, rng):
    images = cells.above(symbol, regions, tuples)
    assert np.isfinite(images.margins).mean() > 0.5
    assert ((images.low <= vectors) & (vectors <= images.high)).all()
    if m := len(cells.scales):
        centres = images.centres + images.totals[:, None] * rng.normal(size=(len(tuples), m)) / 99
        d = vectors * cells.scales - centres
        assert (
            np.vecdot(d, np.linalg.solve(images.about(centres), d[..., None])[..., 0]) <= 1
        ).all()
    outputs = cells.setting.step(symbol, regions.states[tuples])[1]
    right = np.arange(logits.shape[1]) == outputs[:, None]
    margins = np.where(right, logits, -logits)
    if cells.graph.readout == "argmax":
        margins = np.where(right, np.inf, logits[np.arange(len(logits)), outputs, None] - logits)
    assert (images.margins <= margins.min(axis=1))[outputs >= 0].all()
    return images


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_activation_is_as_accurate_as_the_proof_says(name):
    rng, g = np.random.default_rng(0), FUNCTIONS[name]
    z = np.append(rng.normal(size=500) * 10 ** rng.uniform(-3, 2, 500), [0, 20, -40, 1e30, 5e-324])
    values = g.value(z)
    with ctx.workprec(400):
        step = arb(2) ** -100
        for k, x in enumerate(map(arb, z)):
            assert abs(EXACT[name](x) - values[k]) < 2**-35
            if g.slope is not None:
                slope = (EXACT[name](x + step) - EXACT[name](x)) / step
                assert abs(slope - g.slope(z, values)[k]) < 2**-33


@pytest.mark.parametrize("guess", [None, 0.0, 0.7, 50.0])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_strip_holds_its_function_whatever_the_guess(name, guess, monkeypatch):
    rng, g = np.random.default_rng(1), FUNCTIONS[name]
    if guess is not None and g.slope is not None:
        monkeypatch.setitem(FUNCTIONS, name, g._replace(turn=lambda slope: guess + 0 * slope))
    low = 4 * rng.normal(size=60)
    high = low + 10 ** rng.uniform(-3, 1.5, 60) * (rng.random(60) < 0.95)
    found = strip(name, low, high)
    for k, (slope, below, above, least, most) in enumerate(zip(*found, strict=True)):
        room, points = SLOP * (1 + abs(low[k]) + abs(high[k])) / 4, np.linspace(low[k], high[k], 41)
        with ctx.workprec(100):
            values = [EXACT[name](arb(z)) for z in points]
            rests = [y - arb(slope) * z for y, z in zip(values, points, strict=True)]
            assert all(least - room < y < most + room for y in values)
            assert all(below - room < rest < above + room for rest in rests)
        if guess is None and high[k] - low[k] < 4:
            assert above - below <= 1.2 * np.ptp([float(rest) for rest in rests]) + 1e-3


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("layers", "units", "boxes"), [(1, 1, 0), (1, 5, 1), (2, 4, 0), (1, 20, 0)]
)
def test_images_hold_what_pytorch_computes(kind, dtype, layers, units, boxes):
    rng, model = np.random.default_rng(units), Stack(kind, units, layers, seed=units, gain=3.0)
    if units == 5:
        model.to(getattr(torch, dtype))  # Otherwise the half types round the weights too.
    network = model.network(WORDS)
    scales = rng.uniform(0.3, 3, 0 if boxes else len(network.states))
    cells = cells_of(WORDS, network, [Conditions(dtype)], scales)
    x = torch.tensor(rng.normal(size=(CASES, cells.width))).to(getattr(torch, dtype))
    regions = around(x.double().numpy(), scales, rng, WORDS)
    for letter, symbol in enumerate(np.flatnonzero(cells.setting.ranks)):
        vectors, logits = model.to(x.dtype).step(letter, x)
        assert_encloses(cells, symbol, regions, np.arange(CASES)[:, None], vectors, logits, rng)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("weights", "activations"), [(0.01, 0), (0, 0.01)])
def test_images_hold_every_disturbed_network(kind, weights, activations):
    rng, model = np.random.default_rng(2), Stack(kind, 2, 2, seed=2, gain=2.0).double()
    network = model.network(WORDS)
    scales = np.ones(len(network.states))
    cells = cells_of(WORDS, network, [Conditions("real", weights, activations)], scales)
    x = rng.normal(size=(CASES, cells.width))
    regions, symbol = around(x, scales, rng, WORDS), cells.setting.ranks.index(1)
    with torch.no_grad():
        for array in model.parameters():
            array += weights * torch.tensor(rng.choice([-1.0, 1.0], array.shape))
    vectors = model.step(0, torch.tensor(x))[0] + activations * rng.choice([-1, 1], x.shape)
    logits = model.logits(torch.tensor(vectors))
    assert_encloses(cells, symbol, regions, np.arange(CASES)[:, None], vectors, logits, rng)


@pytest.mark.parametrize("boxes", [False, True])
@pytest.mark.parametrize("kind", ["tanh", "tree-lstm", "high-order", "first-order"])
def test_images_hold_the_parents_of_several_children(kind, boxes):
    rng = np.random.default_rng(3)
    if kind == "first-order":
        network = replace(random_first_order(rng, 3, "softsign"), pool_of=np.arange(3))
    else:
        network = (
            random_high_order(rng, 3) if "order" in kind else tree_network(TREES, kind, 3, rng)
        )
    evaluator = Evaluator(network)
    scales = rng.uniform(0.3, 3, 0 if boxes else evaluator.width)
    cells = cells_of(TREES, network, [Conditions("float64")], scales)
    x = rng.random((CASES, cells.width))
    regions = around(x, scales, rng, TREES)
    for symbol, rank in enumerate(cells.setting.ranks):
        tuples = rng.integers(CASES, size=(CASES if rank else 1, rank))
        vectors = evaluator.cell(symbol, np.arange(len(tuples)), list(x[tuples.T]))
        assert_encloses(cells, symbol, regions, tuples, vectors, evaluator.head(vectors), rng)


@pytest.mark.parametrize("units", [1, 6, 50])
def test_a_hull_holds_its_images_and_a_smaller_region_does_not(units):
    rng, network = np.random.default_rng(4), Stack("tanh", units, 1, 4, 2.0).network(WORDS)
    cells = cells_of(WORDS, network, [Conditions()], np.ones(units))
    regions = around(rng.normal(size=(60, units)), cells.scales, rng, WORDS)
    regions.states[:] = 0
    images = cells.above(cells.setting.ranks.index(1), regions, np.arange(60)[:, None])
    for groups in (np.arange(60), np.arange(60) % 20):
        found = rows(hulls(images, groups, 2.0**-9), groups)
        assert holds(found, images)
        assert not holds(found._replace(factors=found.factors * 0.9), images)
