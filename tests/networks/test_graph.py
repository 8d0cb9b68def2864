"""Cells written as equations compute those equations, in every arithmetic."""

import numpy as np
import pytest

import symta
from symta.arithmetic.balls import BallArithmetic
from symta.arithmetic.floats import FLOAT32
from symta.arithmetic.intervals import INTERVALS
from symta.checker import operations as ops
from symta.networks.evaluate import evaluate
from symta.structures.dag import Dag
from symta.structures.symbol import START
from tests.networks.graphs import KINDS, by_pytorch, random_network

TOMITA = symta.example("tomita4")


def word_nodes(letters):
    return [(START.name, []), *((str(letter), [k]) for k, letter in enumerate(letters))]


@pytest.mark.parametrize("kind", KINDS)
def test_a_stock_cell_is_pytorchs(kind):
    pytest.importorskip("torch")
    network = random_network(TOMITA, kind)
    assert [symbol.name for symbol in TOMITA.symbols if symbol.rank] == ["0", "1"]
    words = [np.random.default_rng(k).integers(2, size=k).tolist() for k in (1, 2, 7, 12)]
    dag = Dag.union([Dag.from_nodes(word_nodes(word), TOMITA.symbols) for word in words])
    truth = np.array([by_pytorch(network, kind, word) for word in words])
    np.testing.assert_allclose(evaluate(network, dag).outputs, truth, atol=1e-12)
    np.testing.assert_allclose(evaluate(network, dag, FLOAT32).outputs, truth, atol=1e-3)
    balls = evaluate(network, dag, BallArithmetic(200)).outputs.interval()
    box = evaluate(network, dag, INTERVALS).outputs
    np.testing.assert_allclose([balls.lo, balls.hi], [truth, truth], atol=1e-12)
    assert np.all((box.lo <= balls.hi) & (balls.lo <= box.hi) & (box.hi - box.lo < 1e-6))


def test_a_sum_with_matrices_is_one_operation_and_a_gru_blends():
    kinds = [[type(op) for op in random_network(TOMITA, k).cells[-1]] for k in ("tanh", "gru")]
    assert kinds[0].count(ops.Affine) == 1 and ops.Add not in kinds[0]
    assert kinds[1][-1] is ops.Blend and kinds[1].count(ops.Multiply) == 1


def test_a_long_word_in_stretches_gives_the_same_result():
    network = random_network(TOMITA, "gru")
    word = np.random.default_rng(0).integers(2, size=6000).tolist()
    whole, ending = (Dag.from_nodes(word_nodes(w), TOMITA.symbols) for w in (word, word[-2000:]))
    np.testing.assert_allclose(evaluate(network, whole)[1], evaluate(network, ending)[1], atol=1e-9)
