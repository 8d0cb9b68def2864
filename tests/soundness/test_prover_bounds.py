"""Corners of the prover's bounds that built networks do not reach."""

import json

import numpy as np
import pytest

from symta.certificates.storage import decode
from symta.prover.one_hot.bounds.architectures import bounds_for
from symta.prover.one_hot.bounds.contraction import contraction
from tests.checker.samples import sample


def test_listed_weights_may_all_equal_their_defaults():
    pairs = np.indices((3, 3)).reshape(2, -1).T
    assert contraction(np.zeros((0, 9)), pairs, pairs)(np.ones((2, 3, 3))).shape == (2, 0, 9)


@pytest.mark.parametrize("small", [0.0, 1e-6, 1e-3, 0.02, 0.3])
def test_the_products_left_out_at_high_rank_are_negligible(small):
    random = np.random.default_rng(0)
    tuples = np.tile(random.integers(0, 12, (20, 9)), (9, 1))
    tuples[random.random(tuples.shape) < 0.2] = 0  # Near misses, with a few small factors.
    coefficients = random.uniform(-1, 1, (3, len(tuples)))
    x = np.maximum(np.eye(12), small) * np.array([0.9, 1])[:, None, None]
    exact = coefficients @ x[:, tuples[:, None], tuples[None]].prod(axis=3)
    assert abs(contraction(coefficients, tuples, tuples)(x) - exact).max() <= 2**-30


def test_a_radius_moves_a_bias_that_is_not_stored():
    certificate = sample("argmax")
    certificate["automaton"]["words"] = False
    problem = decode(json.dumps(certificate).encode()).problem
    assert len(problem.network.weights[0].biases) == 0
    assert bounds_for(problem).load.constants[:, 0].tolist() == [2, 3, 3]
