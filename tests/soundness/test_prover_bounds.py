"""Corners of the prover's bounds that built networks do not reach."""

import json

import numpy as np

from symta.certificates.storage import decode
from symta.prover.one_hot.bounds.contraction import contraction
from symta.prover.one_hot.bounds.slack import state_load
from tests.checker.samples import sample


def test_listed_weights_may_all_equal_their_defaults():
    pairs = np.indices((3, 3)).reshape(2, -1).T
    assert contraction(np.zeros((0, 9)), pairs, pairs)(np.ones((2, 3, 3))).shape == (2, 0, 9)


def test_a_radius_moves_a_bias_that_is_not_stored():
    certificate = sample("argmax")
    certificate["automaton"]["words"] = False
    network = decode(json.dumps(certificate).encode()).network
    assert len(network.weights[0].biases) == 0
    assert state_load(network).constants[:, 0].tolist() == [2, 3, 3]
