"""Certificates that no search would write: none crashes the checker or exhausts the machine."""

import json
import random

import numpy as np
import pytest

from symta.checker.cells.images import Cells, Regions
from symta.checker.reading import read
from symta.checker.schema import Conditions
from symta.checker.setting import Setting
from symta.checker.statement import claimed
from tests.checker.oracle import checked
from tests.checker.tampering import altered
from tests.soundness.cells.attack import attack
from tests.soundness.cells.campaign import SAMPLES, sample

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CHILD = {"operation": "child", "inputs": [], "position": 0}
NO_REGIONS = {name: [] for name in ("scales", "states", "low", "high", "centres", "sizes")}


def constant(array):
    return {"operation": "constant", "inputs": [], "array": array}


def certificate(ranks=(0, 1), width=1, cell=None, head=None, weights=None, **proof):
    """One state with one output, a network that is constant by default, and levels to height 0."""
    rules = [{"children": [0] * rank, "targets": [0], "outputs": [0]} for rank in ranks]
    claim = {"arithmetic": "real", "eps": 0.4, "weight_radius": 0, "activation_radius": 0}
    levels = {"height": 0, "invariant": {"kind": "levels", "scales": [], "targets": []}}
    return {
        "format": "symta-certificate",
        "version": 2,
        "verdict": "undecided",
        "about": {},
        "scope": "outputs",
        "labelling": "states",
        "gain": None,
        "automaton": {
            "name": "",
            "kind": "moore",
            "words": False,
            "states": ["q"],
            "symbols": [[f"f{k}", rank] for k, rank in enumerate(ranks)],
            "outputs": ["y"],
            "state_outputs": [0],
            "sink": -1,
            "rules": rules,
        },
        "network": {
            "architecture": "graph",
            "readout": "logistic",
            "states": [str(k) for k in range(width)],
            "weights": {"x": [0] * width, "z": [1]} | (weights or {}),
            "cells": [cell or [constant("x")]] * len(ranks),
            "head": head or [constant("z")],
        },
        "proofs": [{"claims": [claim], "margin": 0.5} | levels | proof],
        "refutation": None,
    }


def refuted(record, nodes):
    refutation = {"eps": 0.5, "gain": None, "nodes": nodes}
    return record | {"verdict": "refuted", "proofs": [], "refutation": refutation}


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
    product = {"operation": "affine", "inputs": [0] * 2000, "matrices": [name] * 2000}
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
    setting = Setting(read(json.dumps(record).encode()))
    point, none = np.array([[x, 0]], float), np.zeros((1, 0))
    regions = Regions(np.zeros(1, int), point, point, none, none[..., None])
    cells = Cells(setting, [Conditions("float16")], none[0])
    assert (
        2e-4
        < (d * x) * x - d * (x * x)
        <= cells.above(0, regions, np.zeros((1, 2), int)).high[0, 1]
    )


def test_a_graph_s_activation_radius_is_said_to_act_between_steps():
    record = certificate()
    record["proofs"][0]["claims"][0]["activation_radius"] = 0.25
    (sentence,) = claimed(checked(record).certificate)
    assert sentence.endswith("every entry of the state by up to 0.25 after each whole step.")
