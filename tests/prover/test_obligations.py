"""The prover's own rigorous test, apart from the checker."""

import numpy as np
import pytest

import symta
from symta.checker.schema import Bands, Boxes, Conditions
from symta.prover.one_hot.obligations import holds
from tests.values import replace

CASES = {
    "boxes": ("red_black", {}),
    "bands": ("red_black", {"scaling": "exclusive"}),
    "first-order bands": ("type_checker", {"encoding": "first-order", "scaling": "exclusive"}),
    "first-order boxes": ("tomita4", {"encoding": "first-order"}),
}


@pytest.fixture(scope="module", params=CASES)
def proved(request):
    name, options = CASES[request.param]
    certificate = symta.certify(symta.example(name), **options)
    proof = certificate.proofs[0]
    assert isinstance(proof.invariant, Boxes if "boxes" in request.param else Bands)
    assert holds(certificate.problem, proof)
    return certificate.problem, proof


@pytest.mark.parametrize(
    "change", [lambda w: 0.8 * w, lambda w: w + 0.9, lambda w: w * np.nan, lambda w: w * 1e308]
)
def test_other_weights_fail(proved, change):
    problem, proof = proved
    with np.errstate(all="ignore"):
        assert not holds(replace(problem, network=problem.network.mapped(change)), proof)


def test_greater_claims_fail(proved):
    problem, proof = proved
    eps = proof.claims[0].eps
    for claim in (
        Conditions().claim(0.99 * eps),
        Conditions().claim(0.5),
        Conditions("real", weight_radius=2.0).claim(eps),
        Conditions("real", activation_radius=0.2).claim(eps),
    ):
        assert not holds(problem, replace(proof, claims=(claim,)))
    assert not holds(problem, replace(proof, margin=1.1 * proof.margin))


def test_an_invariant_that_leaves_out_reachable_vectors_fails(proved):
    problem, proof = proved
    found = proof.invariant
    if isinstance(found, Bands):
        smaller = replace(found, caps=found.caps - 30)
    else:
        kept = tuple(region for region in found.regions if region.label != found.labels[-1])
        smaller = replace(found, regions=kept)
    assert not holds(problem, replace(proof, invariant=smaller))
