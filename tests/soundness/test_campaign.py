"""A short campaign, and evidence that its oracle can tell a false proof."""

import json

import numpy as np
import pytest

import symta
from symta.certificates.storage import encode
from tests.soundness.adversary import Adversary, Broken
from tests.soundness.campaign import family, faults


@pytest.mark.parametrize("seed", range(10))
def test_no_verdict_is_false(seed):
    counts = family(seed)
    assert not faults(counts)
    assert counts["proofs accepted"] and counts["proofs rejected"]
    assert counts["refutations accepted"] and counts["nodes run by the oracle"]


@pytest.mark.parametrize("dtype", ["real", "float32"])
@pytest.mark.parametrize("encoding", ["biasless", "first-order"])
def test_the_oracle_breaks_what_is_slightly_false(encoding, dtype):
    data = encode(symta.certify(symta.example("boolean"), encoding=encoding, dtype=dtype))

    def attack(change):
        certificate = json.loads(data)
        del certificate["proofs"][1:], certificate["proofs"][0]["claims"][:-1]
        change(certificate["proofs"][0]["claims"][0])
        Adversary([certificate], np.random.default_rng(0)).attack()

    attack(lambda claim: None)
    with pytest.raises(Broken, match="tolerance"):
        attack(lambda claim: claim.update(eps=claim["eps"] / 2))
    with pytest.raises(Broken, match="invariant"):
        attack(lambda claim: claim.update(weight_radius=0.3))
