"""The theorems of section 6 on hand-made certificates: no edge and no state is passed over."""

import numpy as np
import pytest

from symta.checker.architectures import HighOrder
from symta.checker.operations import ProductWeights
from tests.checker.oracle import checked
from tests.soundness.cells.handmade import CHILD, NO_REGIONS, certificate, constant, operation


def counting(step):
    """The leaf's state is 3, each letter adds `step`, and the logit is the state."""
    letter = [CHILD, constant("step"), operation("add", 0, 1)]
    record = certificate(cell=letter, head=[CHILD], weights={"x": [3], "step": [step]})
    record["network"]["cells"][0] = [constant("x")]
    return record


def with_levels(record, *targets):
    levels = {"kind": "levels", "scales": [], "targets": targets}
    record["proofs"][0] |= {"height": len(targets), "invariant": levels}
    return checked(record)


def with_boxes(record, states, ends, targets):
    low, high, none = *np.transpose(ends)[..., None].tolist(), [[]] * len(states)
    boxes = {"states": states, "low": low, "high": high, "centres": none, "factors": none}
    cover = NO_REGIONS | boxes | {"kind": "cover", "sizes": [0] * len(none), "targets": targets}
    record["proofs"][0] |= {"height": None, "invariant": cover}
    return checked(record | {"verdict": "proved"})


def test_levels_prove_their_own_height_and_no_more():
    assert with_levels(counting(-1), [0], [0]).valid
    assert "lack the margin" in with_levels(counting(-1), [0], [0], [0]).reason


def test_a_tree_s_children_come_from_every_lower_height():
    """f(x, y) = x - y + 2 is 2 above equal children, and 1 above f(a, a) and the leaf a = 3."""
    children = [CHILD, CHILD | {"position": 1}, constant("two")]
    cell = [*children, operation("affine", 0, 1, 2, matrices=[None, "minus", None])]
    weights = {"x": [3], "two": [2], "minus": [[-1]]}
    record = certificate(ranks=[0, 2], cell=cell, head=[CHILD], weights=weights, margin=1.5)
    record["network"]["cells"][0] = [constant("x")]
    assert with_levels(record, [0]).valid
    assert "lacks a target" in with_levels(record, [0], [0]).reason
    assert "lack the margin" in with_levels(record, [0], [0, 1]).reason


def test_a_level_has_edges_and_a_target_for_each():
    assert "no edges" in with_levels(certificate(ranks=[1]), []).reason
    assert "a level lacks a target" in with_levels(certificate(ranks=[0, 0]), [0]).reason
    assert "level 0 lacks a target" in with_levels(certificate(), [0, 0]).reason


def test_a_level_that_cannot_be_drawn_has_no_regions(monkeypatch):
    def fail(*_):
        raise np.linalg.LinAlgError

    monkeypatch.setattr("symta.checker.cells.obligations.hulls", fail)
    assert "no region" in with_levels(certificate(), [0]).reason


def test_one_wrong_edge_among_right_ones_is_enough():
    record = counting(0)
    record["network"]["cells"][1] = [operation("constant", array="x")]
    assert with_boxes(record, [0, 0], [(2, 4), (-1, 0)], [0, 0, 0])
    record["network"]["cells"][1] = [CHILD, operation("activation", 0, function="logistic")]
    assert with_boxes(record, [0, 0], [(0.4, 4), (1, 2)], [0, 0, 0])
    assert "in regions [1]" in with_boxes(record, [0, 0], [(0.4, 4), (-0.1, 0)], [0, 0, 0]).reason


@pytest.mark.parametrize("output", [-1, 0])
def test_only_a_sink_with_no_output_needs_no_region(output):
    record = counting(-1)
    record["automaton"] |= {"states": ["q", "sink"], "state_outputs": [0, output], "sink": 1}
    record["automaton"]["rules"][1] = {"children": [], "targets": [], "outputs": []}
    assert with_boxes(record, [0], [(2, 4)], [0, -1]).valid == (output < 0)


def test_products_are_too_many_before_their_sum_outgrows_the_checker_s_rounding():
    record, none = certificate(ranks=[23]), {"tuples": [], "rows": [], "units": [], "values": []}
    record["network"] = {
        "architecture": "high-order",
        "activation": "logistic",
        "states": ["a", "b"],
        "biases": [[23, [0, 0, 0]]],
        "weights": [none | {"count": 0, "default": [0, 0, 0]}],
    }
    assert "too large" in checked(record).reason


@pytest.mark.parametrize(
    ("states", "rank", "listed", "dense"),
    [
        (2**15, 1, 0, True),
        (128, 2, 0, True),
        (129, 2, 0, False),
        (130, 2, 4225, True),
        (130, 2, 4224, False),
    ],
)
def test_the_dense_formula_is_claimed_only_where_the_scheme_counts_it(states, rank, listed, dense):
    def weights(count, rank):
        return ProductWeights.of(None, np.zeros((count, rank)), None, None, None)

    network = HighOrder("logistic", ("",) * states, (), (weights(1, 0), weights(listed, rank)))
    assert network.admits_dense_sums() == dense


@pytest.mark.parametrize(("inputs", "columns"), [(1100, 0), (11, 100)])
def test_no_sum_has_more_terms_than_the_checker_s_rounding_allows(inputs, columns, monkeypatch):
    """The limit of 2^22 terms, brought down to 1,000."""
    monkeypatch.setattr("symta.checker.cells.images.MOST_NUMBERS", 16 * 1000)
    weights = {"v": [1] * (columns or 1), "W": [[1] * (columns or 1)]}
    for count in inputs // 2, inputs:
        total = operation("affine", *[0] * count, matrices=["W" if columns else None] * count)
        reason = checked(certificate(head=[constant("v"), total], weights=weights)).reason
        assert "too large" in reason if count == inputs else reason is None


def test_every_edge_pays_for_its_cell(monkeypatch):
    monkeypatch.setattr("symta.checker.setting.WORK_LIMIT", 10**8)
    for width, refused in (1, False), (10**4, True):
        wide = [constant("wide"), *[operation("add", 0, 0)] * 9, constant("x")]
        record = certificate([0, 2], cell=wide, weights={"wide": [0] * width})
        result = with_boxes(record, [0] * 8, [(-1, 1)] * 8, [0] * 65)
        assert "more than the limit" in result.reason if refused else result.valid
