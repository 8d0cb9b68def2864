"""For each rule of covers and levels, a certificate that breaks it and is refused for that."""

from functools import cache

import numpy as np
import pytest

from symta.certificates.model import Certificate, Problem
from symta.certificates.writing import file_of
from symta.checker import schema
from symta.checker.verify import check
from symta.prover.learned.search import LearnedSearch
from symta.prover.options import Options
from tests.networks.samples import TREES, random_first_order, random_high_order
from tests.networks.stock import LAST_ONE, latch
from tests.values import replace


@cache
def sample(kind):
    problem = Problem(LAST_ONE, latch(), "outputs", empty_word=False)
    search = LearnedSearch(problem, Options(weights=problem.network, weight_radius=1e-6))
    if kind == "cover":
        return Certificate("proved", problem, None, search._prove("ellipsoids", 1e9)).record
    return Certificate("undecided", problem, None, search.prove_to_a_height(1e8)).record


def changed(record, path, value):
    """With a new value, or a function of the old one, at a dotted path."""
    if not path:
        return value(record) if callable(value) else value
    key, _, rest = path.partition(".")
    if isinstance(record, dict):
        return record | {key: changed(record[key], rest, value)}
    if key.isdigit():
        return tuple(changed(x, rest, value) if k == int(key) else x for k, x in enumerate(record))
    return replace(record, **{key: changed(getattr(record, key), rest, value)})


def at(place, number):
    def change(array):
        array = array.copy()
        array[place] = number
        return array

    return change


def shorter(values):
    return values[:-1]


PROOF, CLAIM, FOUND = "proofs.0", "proofs.0.claims.0", "proofs.0.invariant"
OUTSIDE, NO_MARGIN = "not within its target", "lack the margin"
FAULTS = [
    ("cover", f"{FOUND}.sizes", lambda sizes: 0.9 * sizes, OUTSIDE),
    ("cover", f"{FOUND}.sizes", lambda sizes: 1e300 * sizes, OUTSIDE),
    ("cover", f"{FOUND}.centres", lambda centres: centres + 0.01, OUTSIDE),
    ("cover", f"{FOUND}.low", lambda low: low + 1e-2, OUTSIDE),
    ("cover", f"{FOUND}.high", lambda high: high - 1e-2, OUTSIDE),
    ("cover", f"{FOUND}.states", lambda states: 1 - states, OUTSIDE),
    ("cover", f"{FOUND}.targets", at(-1, -1), "an edge has no region"),
    ("cover", f"{FOUND}.targets", at(-1, 10**6), "targets has a number outside"),
    ("cover", f"{FOUND}.targets", shorter, "targets has"),
    ("cover", f"{FOUND}.states", at(0, 2), "the regions' states has a number outside"),
    ("cover", f"{FOUND}.factors", lambda factors: factors[:, 1:], "invariant.factors has"),
    ("cover", f"{FOUND}.sizes", shorter, "invariant.sizes has"),
    ("cover", f"{FOUND}.scales", at(0, 0), "a scale is not from"),
    ("cover", FOUND, lambda c: replace(c, low=c.low[:, 1:], high=c.high[:, 1:]), "not as wide"),
    ("cover", f"{PROOF}.margin", 1.9, NO_MARGIN),
    ("cover", "empty_word", True, f"{NO_MARGIN} at symbol '<start>'"),
    ("cover", "network.weights.head", np.negative, NO_MARGIN),
    ("cover", "network.weights.hh", lambda hh: 1.2 * hh, OUTSIDE),
    ("cover", f"{CLAIM}.weight_radius", 0.02, OUTSIDE),
    ("cover", f"{CLAIM}.activation_radius", 0.02, OUTSIDE),
    ("cover", "version", 1, "version 1 has no such fields"),
    ("levels", f"{PROOF}.height", lambda height: height + 1, "not the number of levels"),
    ("levels", f"{PROOF}.height", None, "the verdict is undecided, but there is a proof"),
    ("levels", "verdict", "proved", "leaves it undecided"),
    ("levels", f"{PROOF}.margin", 1.9, NO_MARGIN),
    ("levels", f"{FOUND}.scales", shorter, "not one scale for each entry"),
    ("levels", f"{FOUND}.targets.1", np.array([0]), "lacks a target for each edge"),
    ("levels", f"{FOUND}.targets.1", np.array([0, 1, 2]), "lacks a target for each edge"),
    ("levels", f"{FOUND}.targets.1", np.array([1, 1]), "skip a number"),
    ("levels", f"{FOUND}.targets.1", np.array([0, -1]), "an edge has no region"),
    ("levels", f"{FOUND}.targets.1", np.array([0, 0]), OUTSIDE),  # Two states in one region.
    ("levels", f"{FOUND}.targets.1", np.array([0, 7]), "has a number outside"),
]


def fault_of(record):
    result = check(file_of(record))
    assert not result.valid
    return result.reason


def test_the_samples_are_valid():
    assert check(file_of(sample("cover")))
    bounded = check(file_of(sample("levels")))
    assert bounded.valid and not bounded and not bounded.claims
    assert sample("levels").proofs[0].height > 10


@pytest.mark.parametrize(("kind", "path", "value", "fault"), FAULTS)
def test_a_broken_rule_is_named(kind, path, value, fault):
    record = changed(sample(kind), f"{PROOF}.margin", 1e-3)  # So that only one rule breaks.
    for k in range(2):
        record = changed(record, f"{PROOF}.claims.{k}.eps", 0.4999)
    assert fault in fault_of(changed(record, path, value))


def test_a_number_that_may_overflow_is_refused():
    record = changed(sample("cover"), f"{PROOF}.claims.1.arithmetic", "float16")
    record = changed(record, f"{PROOF}.claims.1.eps", 0.49)
    assert "too large" in fault_of(changed(record, "network.weights.head", lambda w: 1e5 * w))


def unproved(network, scope="outputs", invariant=None):
    invariant = invariant or schema.Levels(np.zeros(0), ())
    proof = schema.Proof((schema.Claim("real", 0.4, 0, 0),), 1.0, invariant, len(invariant.targets))
    return Certificate("undecided", Problem(TREES, network, scope), None, (proof,)).record


def test_what_the_rule_does_not_cover_is_refused():
    rng = np.random.default_rng(0)
    pooled = replace(random_first_order(rng, 3), pool_of=np.array([2, 1, 0]))
    assert "no pooled units" in fault_of(unproved(pooled))
    one_hot = replace(random_high_order(rng, 2), states=TREES.states)
    assert "needs scope outputs" in fault_of(unproved(one_hot, "all-units"))


def test_work_and_memory_are_limited(monkeypatch):
    monkeypatch.setattr("symta.checker.setting.WORK_LIMIT", 10**7)
    assert "more than the limit" in fault_of(sample("levels"))
    monkeypatch.undo()
    monkeypatch.setattr("symta.checker.cells.obligations.MOST_NUMBERS", 50)
    assert "a level is too large" in fault_of(sample("levels"))
    monkeypatch.setattr("symta.checker.cells.images.MOST_NUMBERS", 50)
    assert "a cell is too large" in fault_of(sample("cover"))
