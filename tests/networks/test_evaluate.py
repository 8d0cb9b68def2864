import numpy as np
import pytest
from flint import arb, ctx

from symta.arithmetic.activations import ACTIVATIONS
from symta.arithmetic.balls import BallArithmetic
from symta.arithmetic.floats import FLOAT32
from symta.arithmetic.intervals import INTERVALS
from symta.networks.evaluate import Evaluator, evaluate
from tests.arithmetic.oracle import activate
from tests.networks.samples import node_by_node, random_dag, random_first_order, random_high_order


def sample(seed):
    rng = np.random.default_rng(seed)
    activation, states = list(ACTIVATIONS)[seed % 6], int(rng.integers(1, 5))
    if seed % 5:
        return random_high_order(rng, states, activation), random_dag(rng, 16)
    readout = rng.choice(["logistic", "argmax"])
    return random_first_order(rng, states, activation, readout), random_dag(rng, 16)


def everywhere(evaluator, dag):
    return evaluator.arithmetic.concatenate(evaluator(dag, every_node=True), axis=1)


@pytest.mark.parametrize("seed", range(60))
def test_every_arithmetic_agrees_with_the_equations(seed):
    network, dag = sample(seed)
    with ctx.workprec(400):
        truth = np.array(node_by_node(network, dag, arb, activate), dtype=object)
    nearest = truth.astype(float)
    for merge in (True, False):
        floats = everywhere(Evaluator(network, merge=merge), dag)
        np.testing.assert_allclose(floats, nearest, atol=1e-9)
        box = everywhere(Evaluator(network, INTERVALS, merge=merge), dag)
        slack = arb(2) ** -300  # The oracle's own radius, where an activation saturates.
        with ctx.workprec(400):
            for lo, exact, hi in zip(box.lo.flat, truth.flat, box.hi.flat, strict=True):
                assert arb(lo) - slack <= exact <= arb(hi) + slack
        assert (box.hi - box.lo).max() < 1e-6
    single = everywhere(Evaluator(network, FLOAT32), dag)
    assert single.dtype == np.float32
    np.testing.assert_allclose(single, nearest, atol=2e-3)
    for bits in (4, 150):
        balls = everywhere(Evaluator(network, BallArithmetic(bits)), dag)
        assert all(b.overlaps(t) for b, t in zip(balls.items.flat, truth.flat, strict=True))
    assert max(float(ball.rad()) for ball in balls.items.flat) < 1e-30


@pytest.mark.parametrize("seed", range(1, 6))
def test_step_gives_the_pre_activations(seed):
    network, dag = sample(seed)
    states = evaluate(network, dag, every_node=True).states
    evaluator = Evaluator(network)
    for v, (_, below) in enumerate(dag.nodes()):
        z = evaluator.step(dag.labels[v], [states[[child]] for child in below])
        x = ACTIVATIONS[network.activation].value(z)
        np.testing.assert_allclose(x[0, : len(network.states)], states[v], atol=1e-12)
