"""A network that contracts while it turns: no box holds its state, and an ellipsoid does."""

import json

import numpy as np
import pytest

import symta
from symta.certificates.storage import decode, encode
from symta.checker.schema import Conditions, Ellipsoids
from symta.checker.verify import check
from symta.prover.one_hot.obligations import holds
from symta.report.document import report_tex
from tests.values import replace

ENDS_IN_B = symta.from_word_table(
    "no",
    {(q, a): "yes" if a == "b" else "no" for q in ("no", "yes") for a in "ab"},
    accepting=["yes"],
)
TURN = 0.8 * np.array([[1, -1], [1, 1]]) / np.sqrt(2)  # Its absolute values have the radius 1.13.


def turning(architecture):
    """Units 0 and 1 turn about their middle, and reach the read-out; unit 2 follows the letter."""
    names = [symbol.name for symbol in ENDS_IN_B.symbols]
    push = {"<start>": [0.02, 0, -3], "a": [0.01, 0, -3], "b": [0.01, 0, 3]}
    U = np.array([push[name] for name in names]).T
    X = np.zeros((3, 3))
    X[:2, :2] = 4 * TURN
    b, v, c = -X.sum(axis=1) / 2, np.array([30.0, 0, 4]), -17.0
    arrays = {"symbols": names, "outputs": ["accept", "reject"], "b0": np.zeros(3), "b1": b}
    if architecture == "first-order":
        leaf = {"U0": U, "X0": np.zeros((0, 3, 3))}
        return (
            arrays | leaf | {"U1": U, "X1": X[None], "V": np.array([v, -v]), "c": np.array([c, -c])}
        )
    # A fourth unit stays at 1/2, and carries the letter's push.
    W1, V1 = np.zeros((4, 4, 3)), np.zeros((2, 4, 3))
    W1[:2, :2], W1[:3, 3] = X[:2, :2, None], 2 * U
    V1[0, 0], V1[0, 3] = v[0], U[2]
    V1[1] = -V1[0]
    leaf = {
        "W0": np.vstack([U, np.zeros(3)]),
        "b0": np.zeros(4),
        "V0": np.zeros((2, 3)),
        "c0": np.array([-2.0, 2]),
    }
    return arrays | leaf | {"W1": W1, "b1": np.append(b, 0), "V1": V1, "c1": np.array([-15.0, 15])}


@pytest.fixture(scope="module", params=["first-order", "high-order"])
def certificate(request):
    certificate = symta.certify(ENDS_IN_B, weights=turning(request.param))
    assert isinstance(certificate.proofs[0].invariant, Ellipsoids), certificate.origin.reason
    return certificate


def test_it_is_proved_stored_reported_and_run(certificate):
    assert symta.check(certificate)
    assert encode(decode(encode(certificate))) == encode(certificate)
    assert "ellipsoids" in report_tex(certificate)
    assert certificate.robustness.conditions.weight_radius >= 1e-6
    words = [["a"] * 3000, ["a", "b"] * 1500]
    assert symta.run(certificate, words, arithmetic="interval") == ["reject", "accept"]


def test_every_real_vector_lies_in_the_region_that_the_targets_name(certificate):
    found, names = certificate.proofs[0].invariant, [s.name for s in certificate.automaton.symbols]
    word = np.random.default_rng(0).choice(["a", "b"], 200).tolist()
    x = symta.trace(certificate, word).states.lo
    region = 0
    for name, z in zip(["<start>", *word], np.log(x / (1 - x)), strict=True):
        region = found.targets[names.index(name)][region]
        offset = z - found.centres[region]
        assert offset @ np.linalg.solve(found.shapes[region], offset) <= 1


def altered(found):
    def replace(found, **changes):
        names = "labels", "centres", "shapes", "targets"
        return found.of(**{name: getattr(found, name) for name in names} | changes)

    yield replace(found, shapes=found.shapes * 0.9)
    yield replace(found, shapes=-found.shapes)
    yield replace(found, shapes=found.shapes + 4 * np.eye(found.shapes.shape[1]))
    yield replace(found, centres=found.centres + 0.01)
    yield replace(found, labels=found.labels * 0)
    yield replace(found, targets=found.targets[:1] + found.targets[:0:-1])


def test_prover_and_checker_both_refuse_an_altered_proof(certificate):
    proof = certificate.proofs[0]
    wider = Conditions("real", weight_radius=0.01).claim(proof.claims[0].eps)
    proofs = [replace(proof, invariant=found) for found in altered(proof.invariant)]
    for wrong in (
        *proofs,
        replace(proof, margin=proof.margin + 0.1),
        replace(proof, claims=(wider,)),
    ):
        assert not holds(certificate.problem, wrong)
        result = symta.check(replace(certificate, proofs=(wrong,)))
        assert (result.valid, result.verdict) == (False, "proved")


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
def test_a_malformed_invariant_is_named(certificate, change, reason):
    record = json.loads(encode(certificate))
    change(record["proofs"][0]["invariant"])
    assert reason in check(json.dumps(record).encode()).reason
