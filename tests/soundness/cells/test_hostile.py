"""Certificates that no search would write: none crashes the checker or exhausts the machine."""

import random

import numpy as np
import pytest

from symta.checker.statement import claimed
from tests.checker.oracle import checked
from tests.checker.tampering import altered
from tests.soundness.adversary import Broken
from tests.soundness.cells.attack import attack
from tests.soundness.cells.campaign import SAMPLES, sample
from tests.soundness.cells.handmade import (
    CHILD,
    NO_REGIONS,
    above_a_point,
    certificate,
    constant,
    operation,
    refuted,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("name", SAMPLES)
def test_one_changed_field_never_crashes_or_proves_a_falsehood(name):
    choices, rng, outcomes = random.Random(0), np.random.default_rng(0), set()
    for _ in range(60):
        outcomes.add(valid := checked(record := altered(sample(name), choices)).valid)
        if valid:
            attack(record, rng)
    assert outcomes == {True, False}


@pytest.mark.parametrize("scales", [[], [1, 1, 1]])
def test_a_cover_needs_no_region_where_nothing_has_an_output(scales):
    cover = NO_REGIONS | {"kind": "cover", "scales": scales, "factors": [], "targets": [-1]}
    record = certificate(width=3, height=None, invariant=cover) | {"verdict": "proved"}
    assert "no region" in checked(record).reason
    record["automaton"]["rules"][0] = {"children": [], "targets": [], "outputs": []}
    assert checked(record)


def test_children_that_no_cell_reads_still_count():
    assert checked(certificate(width=9000)).valid
    invariant = {"kind": "levels", "scales": [1] * 9000, "targets": []}
    assert "too large" in checked(certificate(width=9000, invariant=invariant)).reason


def test_constants_count():
    record = certificate(
        cell=[*[constant("wide")] * 300, constant("x")], weights={"wide": [0] * 2**14}
    )
    assert "too large" in checked(record).reason
    assert "more than 2^22" in checked(refuted(record, [["f0", []]])).reason


@pytest.mark.parametrize("name", ["", "W"])
def test_a_matrix_counts_whatever_its_name(name):
    product = operation("affine", *[0] * 2000, matrices=[name] * 2000)
    head, weights = [CHILD, product, constant("z")], {name: [[0] * 200] * 200}
    record = certificate(width=200, head=head, weights=weights)
    assert "too large" in checked(record).reason
    assert "more than 2^26 weights" in checked(refuted(record, [["f0", []]])).reason


def test_each_proof_pays_for_reading_the_cells(monkeypatch):
    record = certificate(ranks=[1], cell=[constant("x")] * 5000)
    assert checked(record).valid
    monkeypatch.setattr("symta.checker.setting.WORK_LIMIT", 10**7)
    assert "more than the limit" in checked(record).reason


@pytest.mark.parametrize("shape", [[10**9, 0], [1] * 9])
def test_a_packed_shape_is_no_larger_than_its_data(shape):
    array = {"dtype": "float32", "shape": shape, "data": "AAAAAA==" if all(shape) else ""}
    assert "shape" in checked(certificate(weights={"W": array})).reason


def test_a_product_s_underflow_meets_the_default_weight():
    """With w = 0, d T + (w - d) P does not cancel if P underflows and (d x) y does not."""
    x, d, record = np.float16(1.7e-4), np.float16(8000), certificate(ranks=[2])
    listed = {"count": 1, "tuples": [0, 0], "rows": None, "units": None, "values": [0, 0]}
    record["network"] = {
        "architecture": "high-order",
        "activation": "logistic",
        "states": ["x"],
        "biases": [[2, [0, 0]]],
        "weights": [listed | {"default": [0, float(d)]}],
    }
    assert (
        2e-4 < (d * x) * x - d * (x * x) <= above_a_point(record, "float16", 0, [x, 0]).high[0, 1]
    )


def test_a_graph_s_activation_radius_is_said_to_act_between_steps():
    record = certificate()
    record["proofs"][0]["claims"][0]["activation_radius"] = 0.25
    (sentence,) = claimed(checked(record).certificate)
    assert sentence.endswith("every entry of the state by up to 0.25 after each whole step.")


def of_a_wide_value(letter, head):
    """In bfloat16 the leaf's entries are 1.003 if kept wide, and 1 if stored. f1 then has y."""
    weights = {"one": [1, 1], "bit": [3 / 1024] * 2, "less": [[1024, -1024]], "z": [2]}
    record = certificate(width=2, cell=letter, head=head, weights=weights)
    record["network"]["cells"][0] = [constant("one"), constant("bit"), operation("add", 0, 1)]
    rules = [([], [0], [-1]), ([0], [1], [0])]
    record["automaton"] |= {
        "states": ["p", "q"],
        "state_outputs": [-1, 0],
        "rules": [dict(zip(("children", "targets", "outputs"), r, strict=True)) for r in rules],
    }
    cover = {
        "kind": "cover",
        "scales": [1, 1],
        "states": [0, 1],
        "low": [[0.99, 0.99], [0, 0]],
        "high": [[1.02, 1.02], [2, 2]],
        "centres": [[1.003, 1.003]] * 2,
        "sizes": [0.01, 1],
        "factors": [[1, 0, 1]] * 2,
        "targets": [0, 1, -1],
    }
    record["proofs"][0] |= {"height": None, "invariant": cover}
    record["proofs"][0]["claims"][0]["arithmetic"] = "bfloat16"
    return record | {"verdict": "proved"}


def test_relu_may_store_a_value_that_was_kept_wide():
    """The exports sum in float32 and store each activation, so relu(x) - x need not be 0."""
    entry, relu = (
        operation("slice", 0, start=1, stop=2),
        operation("activation", 1, function="relu"),
    )
    head = [CHILD, constant("z"), operation("affine", 0, 1, matrices=["less", None])]
    record = of_a_wide_value([CHILD, entry, relu, operation("concatenate", 2, 1)], head)
    assert "lack the margin" in checked(record).reason
    with pytest.raises(Broken, match="lacks the margin"):
        for rng in map(np.random.default_rng, range(9)):
            attack(record, rng)
    record["proofs"][0]["claims"][0]["arithmetic"] = "float32"
    assert checked(record)


def test_logits_that_were_kept_wide_may_tie_when_stored():
    """The head only copies a child's entries, which lie closer together than bfloat16's numbers."""
    record = certificate(width=2, cell=[CHILD], head=[CHILD])
    record["network"] |= {"readout": "argmax", "cells": [[constant("x")], [CHILD]]}
    record["automaton"]["outputs"] = ["y", "n"]
    assert above_a_point(record, "bfloat16", 1, [1026, 1024]).margins[0] <= 0
