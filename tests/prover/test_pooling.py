"""Large alphabets, whose letters the prover and the checker each bound together."""

import numpy as np
import pytest

import symta
from symta.certificates.model import Certificate
from symta.checker.one_hot import boxes, pooling
from symta.checker.schema import Boxes, Conditions
from symta.prover.one_hot.bounds import pooling as prover_pooling
from symta.prover.one_hot.obligations import holds, obligations_of
from symta.prover.one_hot.search.boxes import BoxSearch
from symta.prover.one_hot.search.closure import Goal
from symta.prover.one_hot.search.layouts import Layout
from symta.prover.refute.refutation import Refuter
from tests.prover.promises import worst_error
from tests.random_automata import random_automaton
from tests.values import replace

CASES = {
    "complete": ("acceptor", 1.0, "biasless"),
    "with a sink": ("acceptor", 0.5, "biasless"),
    "partial": ("moore", 0.5, "biased"),
    "mealy": ("mealy", 1.0, "biasless"),
}


@pytest.fixture(scope="module", params=CASES)
def certificate(request):
    kind, density, encoding = CASES[request.param]
    machine = random_automaton(1, kind, 7, (1,) * 320, density, words=True)
    certificate = symta.certify(machine, encoding=encoding)
    assert isinstance(certificate.proofs[0].invariant, Boxes)
    assert prover_pooling.pool_of(certificate.problem)
    return certificate


def test_the_claim_holds_on_real_words(certificate):
    assert worst_error(certificate) <= certificate.eps


def test_the_checker_needs_no_letter_on_its_own_and_agrees_letter_by_letter(certificate):
    enumerated, original = [], boxes.Goals.enumerate
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(boxes.Goals, "enumerate", lambda *a: enumerated.append(a) or original(*a))
        assert symta.check(replace(certificate)) and len(enumerated) == 1  # The leaf.
        patch.setattr(pooling, "MANY_LETTERS", 10**6)
        assert symta.check(replace(certificate)) and len(enumerated) > 300


def test_no_letter_has_less_room_than_the_pool(certificate, monkeypatch):
    pooled = obligations_of(certificate.problem, certificate.proofs[0])
    monkeypatch.setattr(prover_pooling, "MANY_LETTERS", 10**6)
    apart = obligations_of(replace(certificate.problem), certificate.proofs[0])
    for together, own in zip(pooled, apart, strict=True):
        assert together.symbol == own.symbol and 0 <= together.room <= own.room + 1e-9
        assert together.lowest_high <= own.lowest_high + 1e-9
        assert together.highest_low >= own.highest_low - 1e-9
    assert min(o.lowest_high for o in pooled) == pytest.approx(min(o.lowest_high for o in apart))


@pytest.mark.parametrize("seed", range(4))
def test_one_weak_weight_under_one_letter_is_found(certificate, seed):
    network, rng = certificate.network, np.random.default_rng(seed)
    letter = rng.choice([k for k, w in enumerate(network.weights) if k and (w.values > 0).any()])
    values = network.weights[letter].values.copy()
    values[rng.choice(np.flatnonzero(values > 0))] *= 0.3
    weights = list(network.weights)
    weights[letter] = replace(weights[letter], values=values)
    problem = replace(certificate.problem, network=replace(network, weights=tuple(weights)))
    assert not holds(problem, certificate.proofs[0])
    reason = symta.check(replace(certificate, problem=problem)).reason
    assert f"symbol {network.symbols[letter].name!r}" in reason


def test_pooled_slices_beat_the_papers_gain_by_a_quarter():
    certificate = symta.certify(random_automaton(0, "acceptor", 20, (1,) * 600, words=True))
    assert certificate.origin.paper_gain / certificate.gain >= 1.25


def test_one_wrong_letter_among_many_is_refuted(certificate):
    network = certificate.network
    letter = max(k for k, w in enumerate(network.weights) if (w.values > 0).any())
    weights = list(network.weights)
    weights[letter] = replace(weights[letter], values=-abs(weights[letter].values))
    problem = replace(certificate.problem, network=replace(network, weights=tuple(weights)))
    refutation = Refuter(problem).search()
    assert network.symbols[letter].name in (name for name, _ in refutation.nodes)
    assert symta.check(Certificate("refuted", problem, None, (), refutation)).valid


def test_a_pool_that_fails_blames_no_letter_by_name(certificate):
    search = BoxSearch(certificate.problem, Layout())
    assert search.close(0.5, Goal([Conditions()], 0.0)) is None
    assert "where some letter leads to" in search.obstacle()
