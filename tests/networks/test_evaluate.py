import numpy as np
import pytest
from flint import arb, ctx

import symta
from symta.arithmetic.activations import ACTIVATIONS
from symta.arithmetic.balls import BallArithmetic
from symta.arithmetic.floats import FLOAT32, FLOAT64
from symta.arithmetic.intervals import INTERVALS
from symta.arrays import all_tuples
from symta.checker.operations import ProductWeights
from symta.networks.circuit import Circuit
from symta.networks.evaluate import Evaluator, evaluate
from symta.networks.stretches import in_stretches, rough_vectors
from symta.networks.words import Letters
from symta.structures.dag import Dag
from symta.structures.fold import fold
from symta.structures.reader import Reader
from symta.structures.schedule import levels, schedule
from symta.structures.words import Words
from tests.arithmetic.oracle import activate
from tests.networks.samples import node_by_node, random_dag, random_first_order, random_high_order
from tests.values import replace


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
        assert all(b.overlaps(t) for b, t in zip(balls.flat, truth.flat, strict=True))
    assert max(float(ball.rad()) for ball in balls.flat) < 1e-30


def long_word(network, length):
    letters = np.random.default_rng(0).choice(["0", "1"], length).tolist()
    (dag,) = Reader(network.symbols, True).values([letters])
    return dag


@pytest.mark.parametrize("gain", [4, 1.5, 0.2])
def test_a_run_in_stretches_is_an_ordinary_run(gain):
    threshold = symta.threshold_network(symta.example("tomita5"), "biasless").network
    network = replace(threshold.mapped(lambda w: gain * w), activation="logistic")
    dag, evaluator = long_word(network, 5000), Evaluator(network)
    plain = fold(schedule(dag, np.arange(len(dag))), evaluator.cell, FLOAT64, evaluator.width)
    plain = np.hstack(evaluator.activations(plain))
    np.testing.assert_allclose(everywhere(evaluator, dag), plain, atol=1e-12)
    box = everywhere(Evaluator(network, INTERVALS), dag)
    assert np.all((box.lo < plain) & (plain < box.hi))


@pytest.mark.parametrize("gain", [2.05, 3])
def test_stretches_follow_a_network_that_forgets_slowly(gain):
    parity = symta.from_word_function("01", 0, lambda q, a: q ^ int(a), accepting=[0])
    threshold = symta.threshold_network(parity, "biasless").network
    network = replace(threshold.mapped(lambda w: gain * w), activation="logistic")
    dag, evaluator = long_word(network, 20_000), Evaluator(network)
    plain = fold(dag, evaluator.cell, FLOAT64, evaluator.width)
    rough = rough_vectors(dag, evaluator.cell, 2)
    floats, box = (
        in_stretches(dag, levels(dag), dag.roots, rough, Evaluator(network, kind).cell, kind)
        for kind in (FLOAT64, INTERVALS)
    )
    np.testing.assert_allclose(floats, plain, rtol=0, atol=1e-14)
    assert np.all((box.lo < plain) & (plain < box.hi) & (box.hi - box.lo < 1e-9))


@pytest.mark.parametrize("length", [0, 1, 40])
def test_a_lone_word_gives_the_last_row_of_the_fold(length):
    network = random_high_order(np.random.default_rng(length), 4)
    dag = Dag.from_nodes([("b", []), *(("g", [v]) for v in range(length))], network.symbols)
    for arithmetic, tolerance in (FLOAT64, 1e-12), (FLOAT32, 1e-4):
        row = np.hstack(evaluate(network, dag, arithmetic))
        assert row.dtype == arithmetic.dtype
        np.testing.assert_allclose(row, everywhere(Evaluator(network), dag)[-1:], atol=tolerance)


def test_stretches_that_do_not_settle_give_nothing():
    dag = long_word(symta.example("tomita1"), 5000)

    def count(label, nodes, children):
        return children[0] + 1 if children else 0

    rough = np.zeros((1, 1)), np.zeros(len(dag), dtype=int)
    assert in_stretches(dag, levels(dag), dag.roots, rough, count, FLOAT64) is None


def test_intervals_stay_narrow_where_the_network_contracts():
    network = symta.certify(symta.example("tomita3")).network
    box = evaluate(network, long_word(network, 50_000), INTERVALS).states
    assert (box.hi - box.lo).max() < 1e-10


def test_a_sum_modulo_ten_factorises():
    tuples = all_tuples(10, 4)
    circuit = Circuit.build(tuples, tuples.sum(axis=1) % 10, 10, total=False)
    assert circuit.widest == 100


@pytest.mark.parametrize("encoding", ["biasless", "first-order"])
@pytest.mark.parametrize("lengths", [[0, 0], [3, 0, 7, 7, 1], [1] * 40])
def test_words_that_share_their_steps_give_the_rows_of_the_fold(encoding, lengths):
    threshold = symta.threshold_network(symta.example("tomita3"), encoding).network
    network, rng = replace(threshold, activation="logistic"), np.random.default_rng(0)
    network = network.mapped(lambda w: w + rng.normal(size=w.shape))
    words = [rng.choice(["0", "1"], length).tolist() for length in lengths]
    dag, evaluator = Dag.union([*Reader(network.symbols, True).values(words)]), Evaluator(network)
    rows = evaluator.words(Words.of(dag), Letters.of(network, 2))
    np.testing.assert_allclose(
        rows, fold(dag, evaluator.cell, FLOAT64, evaluator.width), atol=1e-12
    )


def word_network(letters, kind):
    """A partial Mealy machine of 12 states: as built, or with every weight on its own."""
    rng = np.random.default_rng(letters)
    draws = rng.integers(12, size=(12, letters, 2)).tolist()
    moves = {(q, str(a)): tuple(draws[q][a]) for q, a in np.ndindex(12, letters)}
    moves |= {(q, "0"): ((q + 1) % 12, q % 2) for q in range(12)}
    if kind == "partial":
        del moves[11, "0"]
    encoding = kind if kind in ("biased", "first-order") else "biasless"
    threshold = symta.threshold_network(symta.from_word_table(0, moves), encoding).network
    network = replace(threshold.mapped(lambda w: 6 * w), activation="logistic")
    if kind == "noisy":
        return network.mapped(lambda w: w + rng.normal(0, 0.1, w.shape))
    if kind == "dense":
        places = np.indices((len(network.states), len(network.graph.states))).reshape(2, -1)
        tuples = np.arange(len(network.states))[:, None]
        weights = (
            ProductWeights.of(w.default, tuples, *places, rng.normal(size=places.shape[1]))
            for w in network.weights[1:]
        )
        return replace(network, weights=(network.weights[0], *weights))
    return network


@pytest.mark.parametrize("kind", ["biasless", "biased", "partial", "noisy", "dense", "first-order"])
@pytest.mark.parametrize("letters", [1, 3, 9])
@pytest.mark.parametrize("lengths", [[30], [0, 25, 40], [*range(60), *[45] * 100]])
def test_every_way_to_run_words_gives_the_rows_of_the_fold(kind, letters, lengths, monkeypatch):
    monkeypatch.setattr("symta.networks.words.batch_limit", lambda _: 70)
    network, rng = word_network(letters, kind), np.random.default_rng(0)
    words = [rng.integers(letters, size=length).tolist() for length in rng.permutation(lengths)]
    (dag,) = Reader(network.symbols, True).values(words)
    wanted = everywhere(Evaluator(network), dag)[dag.roots]
    np.testing.assert_allclose(np.hstack(evaluate(network, dag)), wanted, atol=1e-11)
    single = np.hstack(evaluate(network, dag, FLOAT32))
    assert single.dtype == np.float32 and abs(single - wanted).max() < 1e-3
    box = INTERVALS.concatenate(evaluate(network, dag, INTERVALS), axis=1)
    assert np.all((box.lo <= wanted) & (wanted <= box.hi))


@pytest.mark.parametrize("kind", ["biasless", "noisy", "first-order"])
def test_long_words_in_pieces_give_the_rows_of_the_fold(kind, monkeypatch):
    monkeypatch.setattr("symta.networks.words._LONG_WORD", 1)
    network, rng = word_network(9, kind), np.random.default_rng(0)
    words = [rng.integers(9, size=length).tolist() for length in (3, 4200, 0, 256, 513)]
    (dag,) = Reader(network.symbols, True).values(words)
    evaluator = Evaluator(network)
    wanted = np.hstack(evaluator.activations(fold(dag, evaluator.cell, FLOAT64, evaluator.width)))
    np.testing.assert_allclose(np.hstack(evaluator(dag)), wanted, atol=1e-12)
    box = INTERVALS.concatenate(evaluate(network, dag, INTERVALS), axis=1)
    assert np.all((box.lo <= wanted) & (wanted <= box.hi))


@pytest.mark.parametrize("seed", range(12))
def test_intervals_on_words_and_their_pieces_hold_the_exact_values(seed, monkeypatch):
    monkeypatch.setattr("symta.networks.stretches._SHORTEST", 8)
    network = sample(seed)[0].mapped(lambda w: w * [0.2, 1, 3][seed % 3])
    lengths = 0, 150, 1, 12, 13, 24
    chains = ([("a", []), *(("g", [k]) for k in range(length))] for length in lengths)
    dag = Dag.union([Dag.from_nodes(nodes, network.symbols) for nodes in chains])
    box = INTERVALS.concatenate(evaluate(network, dag, INTERVALS), axis=1)
    with ctx.workprec(2000):
        truth = np.array(node_by_node(network, dag, arb, activate), dtype=object)[dag.roots]
        for lo, exact, hi in zip(box.lo.flat, truth.flat, box.hi.flat, strict=True):
            assert exact.rad() < 1e-100 and not (exact < lo or exact > hi)


def test_many_short_words_beside_a_long_one_do_not_go_one_by_one(monkeypatch):
    network, chained = word_network(3, "biasless"), []
    monkeypatch.setattr(
        "symta.networks.words.logistic_chain", lambda _, start: chained.append(1) or start
    )
    for words in [[0] * 300], [[0] * 300, *[[1]] * 1000]:
        evaluate(network, *Reader(network.symbols, True).values(words))
    assert chained == [1]


@pytest.mark.parametrize("gain", [2.001, 4])
def test_a_long_word_is_the_same_whether_or_not_the_network_forgets(gain, monkeypatch):
    parity = symta.from_word_function("01", 0, lambda q, a: q ^ int(a), accepting=[0])
    threshold = symta.threshold_network(parity, "biasless").network
    network = replace(threshold.mapped(lambda w: gain * w), activation="logistic")
    dag = long_word(network, 5000)
    wanted = np.hstack(evaluate(network, dag))
    monkeypatch.setattr("symta.networks.words._LONG_WORD", 4096)
    np.testing.assert_allclose(np.hstack(evaluate(network, dag)), wanted, atol=1e-12)
