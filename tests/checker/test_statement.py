"""The sentences say what was checked, and no more."""

import json
from fractions import Fraction

import numpy as np
import pytest

from symta.checker import statement
from symta.checker.reading import read
from tests.checker.samples import claim, sample
from tests.soundness.cells.handmade import certificate as graph


def opened(certificate):
    return read(json.dumps(certificate | {"version": 2}).encode())


def with_claims(certificate, *claims):
    certificate["proofs"][0]["claims"] = claims
    return opened(certificate)


def test_a_bound_has_four_digits_on_its_safe_side():
    assert (statement.rounded_down(2 / 3), statement.rounded_up(1 / 3)) == ("0.6666", "0.3334")


@pytest.mark.parametrize("eps", [0.3, 0.49991, 0.4999999, np.nextafter(0.5, 0)])
def test_a_tolerance_is_seen_to_be_below_a_half(eps):
    assert Fraction(eps) <= Fraction(statement.tolerance(eps)) < Fraction(1, 2)


@pytest.mark.parametrize(
    ("name", "changes", "inputs"),
    [
        ("bands", {}, "every tree and DAG"),
        ("bands", {"scope": "outputs"}, "every tree and DAG"),
        ("bands", {"empty_word": False}, "every tree and DAG other than a single leaf"),
        ("partial bands", {}, "every tree and DAG"),
        ("dense boxes", {}, "every tree and DAG for which the automaton has an output"),
        ("argmax", {}, "every word"),
        ("argmax", {"empty_word": False}, "every nonempty word"),
    ],
)
def test_a_claim_names_its_inputs(name, changes, inputs):
    assert f", on {inputs}, " in statement.claimed(opened(sample(name) | changes))[0]


@pytest.mark.parametrize(
    ("unit", "named"), [(None, "some state or output unit"), ("state unit 'q1'", "state unit 'q1'")]
)
def test_a_refutation_names_its_unit_and_rounds_its_miss_down(unit, named):
    certificate = sample("refuted")
    certificate["refutation"]["eps"] = 0.3
    (sentence,) = statement.claimed(opened(certificate), unit)
    assert sentence.endswith(f"{named} misses its value by more than 0.29999999999999998.")


@pytest.mark.parametrize("network", ["bands", "split bands", "graph"])
def test_each_floating_point_claim_has_its_assumption(network):
    certificate = graph() if network == "graph" else sample(network)
    claims = (claim(0.4, name) for name in ("real", "float16", "float64"))
    half, double = statement.runtime_assumptions(with_claims(certificate, *claims))
    what = "each operation of a cell" if network == "graph" else "each unit's input"
    stores = "only stores its weights and results in float16. It"
    assert half.startswith(f"For float16: the runtime {stores} computes {what} by sums")
    assert double.startswith(f"For float64: the runtime computes {what} by sums")
    assert "full float32" in half and "2^-21" in half
    assert "full float64" in double and "2^-50" in double


def test_binary64_is_trusted_as_soon_as_one_proof_uses_cells():
    certificate = sample("argmax")
    assert "binary64" not in statement.trusted(opened(certificate))[0]
    certificate["proofs"] += graph()["proofs"]
    assert "binary64" in statement.trusted(opened(certificate))[0]
