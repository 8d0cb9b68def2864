import numpy as np
import pytest

import symta
from symta.prover.one_hot.obligations import _room, holds
from tests.prover.handmade import disguised, leaky_memory, worst_errors
from tests.random_automata import random_automaton, random_trees
from tests.values import replace


@pytest.mark.parametrize("encoding", ["biased", "first-order"])
@pytest.mark.parametrize(
    "automaton",
    [
        symta.example("tomita3"),
        symta.example("boolean"),
        random_automaton(5, "mealy", states=2),
        random_automaton(6, "moore", states=3, ranks=(0, 1, 2), density=0.7),
    ],
    ids=["words", "trees", "mealy", "partial"],
)
def test_outputs_are_proved_without_one_hot_states(automaton, encoding):
    built = symta.certify(automaton, encoding=encoding, scaling="exclusive")
    certificate = symta.certify(automaton, weights=disguised(built.network))
    assert (certificate.verdict, certificate.problem.scope) == ("proved", "outputs")
    assert certificate.robustness.conditions.weight_radius > 0
    for tree in random_trees(automaton, 1, size=30):
        assert worst_errors(certificate, tree).max() <= certificate.eps


def test_a_memory_just_short_of_leaking_is_proved():
    automaton, weights = leaky_memory(-0.003)
    certificate = symta.certify(automaton, weights=weights)
    assert certificate.verdict == "proved"
    assert 0 < certificate.robustness.conditions.weight_radius < 0.003  # That much makes it leak.


def test_many_boxes_prove_a_gain_below_the_tight_one():
    certificate = symta.certify(symta.example("tomita3"), gain=2.88)
    assert certificate.verdict == "proved"
    proof = certificate.proofs[0]
    assert len(proof.invariant.labels) > 30
    narrow = replace(
        proof.invariant,
        regions=tuple(replace(r, high=(r.low + r.high) / 2) for r in proof.invariant.regions),
    )
    assert not holds(certificate.problem, replace(proof, invariant=narrow))


@pytest.mark.parametrize("seed", range(4))
def test_room_among_many_regions_agrees_with_trying_them_all(seed):
    random = np.random.default_rng(seed)

    def boxes(count, width):
        centres = random.random((count, 1, 3)) * [[1], [-1]]
        floors = centres - width * random.random((count, 2, 3))
        return np.append(floors, np.full((count, 2, 1), -np.inf), axis=2)

    images, regions = boxes(1500, 0.03), boxes(400, 0.2)
    labels, region_labels = random.integers(3, size=1500), random.integers(2, size=400)
    depths = (images[:, None, :, :3] - regions[..., :3]).min(axis=(2, 3))
    expected = depths.max(axis=1, initial=-np.inf, where=labels[:, None] == region_labels)
    with np.errstate(invalid="ignore"):
        room = _room(images, labels, regions, region_labels)
        assert 0.1 < (room >= 0).mean() < 0.9
        assert np.array_equal(np.maximum(room, 0), np.maximum(expected, 0))
        assert np.array_equal(room >= 0, expected >= 0)
        images[:, 0, 0] = np.nan
        assert not (_room(images, labels, regions, region_labels) >= 0).any()
