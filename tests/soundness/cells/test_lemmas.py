"""The rule for cells computes the very formulas of its proof, down to the smallest term."""

from fractions import Fraction

import numpy as np
import pytest
import torch

from symta.checker.arithmetics import ROUNDING
from symta.checker.cells.forms import middle
from symta.checker.cells.functions import FUNCTIONS
from symta.checker.cells.images import Cells, Images, Regions, holds
from symta.checker.cells.rules import Run
from symta.checker.schema import Conditions
from tests.checker.oracle import checked
from tests.soundness.cells import draws, lemmas
from tests.soundness.cells.campaign import sample
from tests.soundness.cells.handmade import (
    CHILD,
    above_a_point,
    certificate,
    constant,
    operation,
    setting_of,
)
from tests.soundness.cells.runtime import EXACT, Paper

# No two errors are alike, and none is too small to show.
COARSE = ROUNDING["bfloat16"]._replace(u=1e-3, u_a=3e-4, u_s=2e-3, delta=7e-3, eta=1e-6)
COVER = {"invariant": {"kind": "cover"}}
NETWORKS = [*["graph"] * 4, "gru", "lstm", "first-order", "high-order"]


def held_by(dtype):
    return lambda w: np.array_equal(torch.tensor(w).to(dtype).double(), w)


def random_regions(rng, width, m, count=3):
    middles, factors = rng.normal(size=(count, width)), rng.normal(size=(count, m, m)) / 3
    below, above = rng.choice([0.1, 0.5, 9], (2, count, width)) * (1 if m else 0.2)
    return np.zeros(count, int), middles - below, middles + above, middles[:, :m], factors


@pytest.mark.parametrize("seed", range(64))
def test_an_image_and_its_margin_are_those_of_the_lemmas(seed, monkeypatch):
    monkeypatch.setitem(ROUNDING, "bfloat16", COARSE)
    rng, architecture = np.random.default_rng(seed), NETWORKS[seed % len(NETWORKS)]
    record = draws.problem(rng, architecture, loops=True)
    output = int(rng.integers(len(record["automaton"]["outputs"])))
    record["automaton"] = draws.always(record["automaton"], output)
    setting = setting_of(record)
    graph, (r_w, r_a) = setting.network.graph_over(setting.ranks), rng.choice([0, 1e-3, 4e-3], 2)
    scales = rng.uniform(0.5, 2, len(graph.states) * (seed % 5 > 0))
    cells = Cells(setting, [Conditions("bfloat16"), Conditions("real", r_w, r_a)], scales)
    states, low, high, middles, factors = random_regions(rng, cells.width, len(scales))
    regions = Regions(states, low, high, middles * scales, factors)
    paper = max(setting.ranks) * architecture.endswith("order")
    rule = lemmas.Lemma7(graph, COARSE, held_by(torch.bfloat16), r_w, paper)
    for symbol, rank in enumerate(setting.ranks):
        tuples = rng.integers(3, size=(2, rank))
        images, centres = cells.above(symbol, regions, tuples), rng.normal(size=(2, len(scales)))
        below = ([column[k] for column in regions[1:]] for k in tuples[1])
        children = [lemmas.of_region(p, *region, scales) for p, region in enumerate(below)]
        x = rule.run(graph.cells[symbol], children, turning=True)
        x = rule.computed(*x[:3], x[3:5], x.size, r_a) if r_a else x
        assert_close([images.low[1], images.high[1]], [x.low, x.high])
        if len(scales):
            assert_close(images.about(centres)[1], lemmas.shape_about(x, scales, centres[1]))
        logits = rule.run(graph.head, [x], turning=False)
        claimed = setting.step(symbol, states[tuples])[1, 1] >= 0 and (rank or setting.empty_word)
        margin = lemmas.margin(logits, output, graph.readout == "argmax", rule.v)
        assert_close(images.margins[1], margin if claimed else np.inf)


@pytest.mark.parametrize("k", [1, 1024])
def test_each_absorbed_radius_is_a_symbol_of_its_own(k):
    """Two curved vectors of one length, whose radii would cancel if they shared a symbol."""
    curves = [operation("activation", 0, function=name) for name in ("logistic", "arctan", "relu")]
    both = operation("affine", k, k + 1, k + 2, matrices=["plus", "minus", None])
    last = operation("add", k + 3, 0), operation("affine", k + 4, matrices=["plus"])
    cell = [*[CHILD] * k, *curves, both, *last]
    setting = setting_of(certificate([1], cell=cell, weights={"plus": [[1]], "minus": [[-1]]}))
    one, graph = np.ones((1, 1)), setting.network
    regions = Regions(np.zeros(1, int), -9 * one, 9 * one, one / 2, 4 * one[None])
    images = Cells(setting, [Conditions()], one[0]).above(0, regions, np.zeros((1, 1), int))
    child = lemmas.of_region(0, *(column[0] for column in regions[1:]), one[0])
    x = lemmas.Lemma7(graph, ROUNDING["real"], len, 0, 0).run(graph.cells[0], [child], turning=True)
    assert len(x.M) == 4
    assert_close(images.about(one)[0], lemmas.shape_about(x, one[0], one[0]))


@pytest.mark.parametrize(("arithmetic", "most"), [("float16", 65504 / 2), ("real", 2.0**100)])
def test_no_entry_may_come_near_the_largest_number(arithmetic, most):
    """A child's entry counts as its bulk, its size and its magnitude."""
    record = certificate(ranks=[1], width=2)
    assert above_a_point(record, arithmetic, 0, [0, 0.999 * most / 3]).margins[0] > 0
    assert above_a_point(record, arithmetic, 0, [0, 1.001 * most / 3]).margins[0] == -np.inf


@pytest.mark.parametrize(("terms", "bounded"), [(128, True), (129, False)])
def test_rounding_errors_that_sum_past_a_half_bound_nothing(terms, bounded):
    head = [constant("z"), operation("affine", *[0] * terms, matrices=[None] * terms)]
    assert (
        np.isfinite(above_a_point(certificate(head=head), "bfloat16", 0, [0]).margins[0]) == bounded
    )


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("architecture", ["first-order", "high-order"])
def test_the_paper_s_networks_as_graphs_compute_the_paper_s_equations(architecture, seed):
    rng = np.random.default_rng(seed)
    record = draws.problem(rng, architecture, loops=True)
    setting, oracle = setting_of(record), Paper(record | {"proofs": [COVER]}, EXACT, rng)
    cells, none = Cells(setting, [Conditions()], np.zeros(0)), np.zeros((3, 0))
    x = rng.random((3, cells.width))
    for symbol, rank in enumerate(setting.ranks):
        regions = Regions(np.zeros(3, int), x, x, none, none[..., None])
        found = cells.above(symbol, regions, np.arange(rank)[None])
        vector = oracle.node(symbol, list(torch.tensor(x)[:rank, None]), 1)[0].numpy()
        assert ((found.low <= vector) & (vector <= found.high)).all()


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=2e-12)


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float32"])
def test_a_weight_counts_as_stored_only_if_it_is_a_normal_number_of_the_type(name):
    run = Run(type("Graph", (), {"states": ()}), [Conditions(), Conditions(name)], 0)
    info = torch.finfo(dtype := getattr(torch, name))
    for w in 0, -1 - info.eps, 1 + info.eps / 2, 2**-30, info.tiny / 2, 2**-14 * (1 + info.eps):
        pair = np.array([1.0, w])
        assert run.holds(pair) == (held_by(dtype)(pair) and not 0 < w < info.tiny)


@pytest.mark.parametrize("name", ["signed-tanh", "arctan"])
def test_the_series_are_accurate_far_out_and_where_they_are_cut(name):
    z = np.outer([1, -1], [*np.arange(0, 22, 1 / 16), *range(4096), *2.0 ** np.arange(100)]).ravel()
    true = np.tanh(z) if name == "signed-tanh" else 0.5 + np.arctan(z) / np.pi
    assert abs(FUNCTIONS[name].value(z) - true).max() < 2**-35


def test_a_middle_and_its_radius_cover_the_range_exactly():
    rng = np.random.default_rng(0)
    low = rng.normal(size=200) * 10.0 ** rng.choice([-320, 0, 20], 200)
    high = low + abs(low) * rng.random(200) * 10.0 ** rng.choice([-16, 0, 20], 200)
    for low_, high_ in (low, high), (-high, -low):
        for numbers in zip(low_, high_, *middle(low_, high_), strict=True):
            a, b, centre, radius = map(Fraction, numbers)
            spare = radius - max(centre - a, b - centre)
            assert 0.6 < spare / (1 + abs(a) + abs(b)) * 2**50 < 1.4


def nested(inner, outer):
    """A region and an image about 0, with these squared lengths of their axes."""
    zero, state, one = np.zeros((1, len(inner))), np.zeros(1, int), np.ones(1)
    image = Images(state, zero, zero, zero, np.diag(inner)[None], one, one, one)
    return Regions(state, zero, zero, zero, np.diag(np.sqrt(outer))[None]), image


def test_a_region_must_exceed_an_image_by_three_times_the_checker_s_error():
    tau = 2.0**-27 * (2 + 4)
    assert holds(*nested([1, 1], [1 + 3.01 * tau, 3]))
    assert not holds(*nested([1, 1], [1 + 2.99 * tau, 3]))


@pytest.mark.parametrize(("low", "high"), [(-1, 1), (-1.01, 0), (0, 1.01)])
def test_a_region_s_box_must_hold_both_ends(low, high):
    (region, image), end = nested([1], [2]), np.ones((1, 1))
    found = holds(
        region._replace(low=-end, high=end), image._replace(low=low * end, high=high * end)
    )
    assert found == (low == -high)


@pytest.mark.parametrize("wrong", [np.nan, np.inf, 1.01 * 2.0**-27 * 4, 0.99 * 2.0**-27 * 4])
def test_the_factorisation_is_not_trusted(wrong, monkeypatch):
    monkeypatch.setattr(np.linalg, "cholesky", lambda H: np.sqrt(H + np.array([[[0]], [[wrong]]])))
    region, image = (
        table._make(np.repeat(c, 2, axis=0) for c in table) for table in nested([1], [3])
    )
    assert holds(region, image) == (wrong < 2.0**-27 * 4)


def test_an_infinite_region_holds_nothing(monkeypatch):
    monkeypatch.setattr(np.linalg, "cholesky", np.zeros_like)
    region, image = nested([1, 1], [1.7e308, 1.7e308])
    assert not holds(region, image)


def test_levels_are_tested_in_binary64(monkeypatch):
    """Their hulls are drawn in float32."""
    record, types = sample("levels"), set()

    def spy(regions, images):
        types.update(column.dtype for column in (*regions[1:], *images[1:]))
        return holds(regions, images)

    monkeypatch.setattr("symta.checker.cells.obligations.holds", spy)
    assert checked(record).valid
    assert types == {np.dtype(np.float64)}
