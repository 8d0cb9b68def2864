"""A network that contracts while it turns: no box holds its state, and an ellipsoid does."""

import numpy as np
import pytest

import symta
from symta.certificates.storage import decode, encode
from symta.checker.cells.obligations import regions_of
from symta.checker.schema import Cover
from symta.networks.evaluate import Evaluator
from symta.report.document import report_tex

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
    assert isinstance(certificate.proofs[0].invariant, Cover), certificate.origin.reason
    return certificate


def test_it_is_proved_stored_reported_and_run(certificate):
    assert symta.check(certificate)
    assert encode(decode(encode(certificate))) == encode(certificate)
    assert "ellipsoid" in report_tex(certificate)
    assert certificate.robustness.conditions.weight_radius >= 1e-6
    words = [["a"] * 3000, ["a", "b"] * 1500]
    assert symta.run(certificate, words, arithmetic="interval") == ["reject", "accept"]


def test_every_real_vector_lies_in_the_region_that_the_targets_name(certificate):
    cover, evaluator = certificate.proofs[0].invariant, Evaluator(certificate.network)
    regions, one = regions_of(cover), np.arange(1)
    assert [symbol.rank for symbol in certificate.automaton.symbols] == [0, 1, 1]
    x, region = evaluator.cell(0, one, []), cover.targets[0]
    for letter in np.random.default_rng(0).integers(2, size=200):
        x = evaluator.cell(1 + letter, one, [x])
        region = cover.targets[1 + letter * len(cover.states) + region]
        u = np.linalg.solve(regions.factors[region], cover.scales * x[0] - cover.centres[region])
        assert u @ u <= 1 and (cover.low[region] <= x).all() and (x <= cover.high[region]).all()
