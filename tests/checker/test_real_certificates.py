"""The prover's own certificates check, are true on small inputs, and stay true when altered."""

import json
import random

import pytest

from symta.certificates.storage import encode
from symta.prover.driver import certify
from tests.checker.oracle import checked
from tests.checker.tampering import altered, assert_true
from tests.random_automata import varied_automaton


@pytest.mark.parametrize("encoding", ["biased", "biasless", "first-order"])
@pytest.mark.parametrize("scaling", ["exclusive", "tight"])
@pytest.mark.parametrize("seed", [1, 4])
def test_altered_real_certificates(encoding, scaling, seed):
    data = encode(certify(varied_automaton(seed, max_rank=2), encoding=encoding, scaling=scaling))
    assert checked(json.loads(data))[:2] == (True, "proved")
    assert_true(json.loads(data))
    rng = random.Random(seed)
    for _ in range(15):
        if checked(certificate := altered(json.loads(data), rng)).valid:
            assert_true(certificate)
