"""Corners of the prover's bounds that built networks do not reach."""

import json

import numpy as np

from symta.certificates.storage import decode
from symta.prover.one_hot.bounds.architectures import bounds_for
from symta.prover.one_hot.bounds.contraction import contraction
from tests.checker.samples import sample


def test_listed_weights_may_all_equal_their_defaults():
    pairs = np.indices((3, 3)).reshape(2, -1).T
    assert contraction(np.zeros((0, 9)), pairs, pairs)(np.ones((2, 3, 3))).shape == (2, 0, 9)


def test_a_radius_moves_a_bias_that_is_not_stored():
    certificate = sample("argmax")
    certificate["automaton"]["words"] = False
    problem = decode(json.dumps(certificate).encode()).problem
    assert len(problem.network.weights[0].biases) == 0
    assert bounds_for(problem).load.constants[:, 0].tolist() == [2, 3, 3]
