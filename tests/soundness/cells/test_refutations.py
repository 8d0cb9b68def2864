"""Refutations of graphs: the balls hold PyTorch's logits, and a doubt never counts as a fault."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from flint import arb

from symta.checker.balls import FAR, _lower, root_of_graph
from tests.checker.oracle import checked
from tests.soundness.campaign import faults
from tests.soundness.cells import draws
from tests.soundness.cells.attack import miss
from tests.soundness.cells.campaign import refutation
from tests.soundness.cells.handmade import (
    CHILD,
    certificate,
    constant,
    operation,
    refuted,
    setting_of,
)
from tests.soundness.cells.runtime import FUNCTIONS


@pytest.mark.parametrize("seed", range(16))
def test_a_refutation_checks_exactly_where_pytorch_is_wrong(seed):
    rng, counts = np.random.default_rng(seed), Counter()
    record = draws.problem(rng, "graph", loops=True)
    for _ in range(4):
        refutation(record, rng, counts)
    assert not faults(counts)


@pytest.mark.parametrize("less", [None, 1])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_ends_lie_close_around_the_logits(name, less):
    head = [constant("z"), operation("activation", 0, function=name)]
    record = certificate(head=head, weights={"z": [-0.7, 2.3, -3.5, 4]})
    record["automaton"]["outputs"] = [*"abcd"]
    low, high = root_of_graph(setting_of(record), [(0, [])], Fraction(1), 64, less)[:, 1:]
    logits = miss(record, [["f0", []]])[1]
    logits = logits - (0 if less is None else logits[less])
    assert (low <= high).all()
    assert abs(np.array([low, high], float) / 2**64 - logits).max() < 1e-15


def test_an_end_is_cut_off_far_from_zero():
    assert _lower(arb(2) ** 70, 8) == FAR << 8
    assert _lower(-(arb(2) ** 70), 8) == _lower(arb("nan"), 8) == -FAR << 8


@pytest.mark.parametrize("bias", [1, -1])
@pytest.mark.parametrize(("readout", "n"), [("logistic", 3), ("argmax", 2)])
def test_a_state_that_loses_every_bit_is_computed_again(readout, n, bias):
    """x -> 4 x - 3 x keeps x, but widens its ball sevenfold. Each node is read twice."""
    letter = [CHILD, CHILD | {"position": 1}, operation("affine", 0, 1, matrices=["four", "less"])]
    weights = {"x": [1] * n, "four": (4 * np.eye(n)).tolist(), "less": (-3 * np.eye(n)).tolist()}
    weights["V"] = [[bias] * n, [-bias] * n]
    head = [CHILD, operation("affine", 0, matrices=["V"])]
    record = certificate([0, 2], n, letter, head, weights)
    record["network"]["cells"][0] = [constant("x"), operation("activation", 0, function="logistic")]
    record["network"]["readout"], record["automaton"]["outputs"] = readout, ["y", "n"]
    nodes = [["f0", []], *(["f1", [k, k]] for k in range(40)), ["f1", [0, 40]]]
    (record := refuted(record, nodes))["refutation"]["eps"] = 0.4
    right = "the network is right on the refutation's input"
    assert checked(record).reason == (right if bias > 0 else None)


@pytest.mark.parametrize(("name", "value"), [("add", 5), ("multiply", 6), ("blend", 11)])
def test_an_operation_reads_each_input_in_its_place(name, value):
    last = operation(name, *range(2 + (name == "blend")))
    record = certificate(head=[*map(constant, "abc"), last], weights={"a": [2], "b": [3], "c": [7]})
    ends = root_of_graph(setting_of(record), [(0, [])], Fraction(1), 64, None)
    assert ends[:, 1].tolist() == [value << 64] * 2


@pytest.mark.parametrize(("logit", "wrong"), [(2.0**30, True), (2.0**35, False)])
def test_a_logit_beyond_the_cut_is_not_taken_to_lie_at_it(logit, wrong):
    """arctan misses by about 1 / (pi z), which at the cut is still more than 1e-21."""
    head = [constant("z"), operation("multiply", 0, 0)]
    record = refuted(certificate(head=head, weights={"z": [logit]}), [["f0", []]])
    record["network"]["readout"], record["refutation"]["eps"] = "arctan", 1e-21
    assert checked(record).valid == wrong


def test_no_state_unit_of_a_graph_can_be_refuted():
    """Its entries have no inputs z, so the zeros in their place would count as misses of 1/2."""
    record = refuted(certificate(weights={"x": [1]}), [["f0", []]]) | {"scope": "all-units"}
    record["network"]["states"] = record["automaton"]["states"]
    assert checked(record).reason == "a graph needs scope outputs"
