import itertools

import pytest

import symta
from symta.prover.refute.refutation import STEADY, Refuter
from symta.prover.refute.shrinking import root_margins, shrunk
from symta.prover.refute.vectors import Stepper
from tests.prover.handmade import leaky_memory, worst_errors
from tests.random_automata import random_automaton, random_trees, word_nodes
from tests.values import replace

ENCODINGS = ("biased", "biasless", "first-order")


@pytest.mark.parametrize(
    ("encoding", "automaton"),
    [
        ("biasless", random_automaton(1, states=4)),
        ("biasless", random_automaton(2, "moore", states=5, words=True, ranks=(1, 1))),
        ("biased", random_automaton(3, "mealy", states=3, density=0.8)),
        ("first-order", random_automaton(4, states=2)),
    ],
)
def test_a_hard_search_fails_on_a_proved_network_and_succeeds_just_below(encoding, automaton):
    certificate = symta.certify(automaton, encoding=encoding, bracket=True)
    assert certificate.verdict == "proved"
    assert Refuter(certificate.problem, certificate.eps).search(2 * STEADY) is None
    for tree in random_trees(automaton, 0, size=40):
        assert worst_errors(certificate, tree).max() <= certificate.eps

    scale = certificate.breaks_at / certificate.gain
    assert 0.75 < scale < 1
    assert worst_errors(certificate, certificate.counterexample, scale)[-1] >= 0.5
    lower = certificate.network.mapped(lambda weights: 0.995 * scale * weights)
    assert Refuter(replace(certificate.problem, network=lower)).search(2 * STEADY) is not None


def test_the_bracket_is_narrow_on_a_real_automaton(shared):
    certificate = symta.certify(shared / "corpus/timbuk/artmc/A646", bracket=True)
    assert 0.95 * certificate.gain <= certificate.breaks_at < certificate.gain


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_small_gain_is_refuted_by_a_small_input(encoding):
    certificate = symta.certify(symta.example("boolean"), encoding=encoding, gain=0.8)
    assert certificate.verdict == "refuted"
    assert len(certificate.counterexample) <= 4
    assert worst_errors(certificate, certificate.counterexample)[-1] >= 0.5


def test_a_word_is_as_short_as_any_that_fails():
    certificate = symta.certify(symta.example("tomita3"), gain=2.3)
    length = len(certificate.counterexample_word)
    assert worst_errors(certificate, certificate.counterexample)[-1] >= 0.5
    for word in itertools.product("01", repeat=length - 1):
        assert worst_errors(certificate, word_nodes(word)).max() < 0.5


def test_the_tolerance_decides_the_verdict():
    automaton = symta.example("tomita4")
    assert symta.certify(automaton, gain=5, eps=0.1).verdict == "proved"
    certificate = symta.certify(automaton, gain=5, eps=0.007)
    assert (certificate.verdict, certificate.refutation.eps) == ("refuted", 0.007)
    assert 0.007 < worst_errors(certificate, certificate.counterexample)[-1] < 0.1


def test_a_state_unit_is_held_to_the_tolerance_by_its_own_activation():
    """Its input is about 15, where the read-out's logistic errs by 3e-7 and softsign by 0.03."""
    automaton = symta.example("tomita1")
    network = symta.certify(automaton, encoding="first-order", gain=30).network
    network = replace(network, activation="softsign")
    assert symta.certify(automaton, weights=network, eps=0.02).verdict == "refuted"


def test_slow_drift_is_found_by_pumping():
    automaton, weights = leaky_memory(4e-7)
    certificate = symta.certify(automaton, weights=weights)
    errors = worst_errors(certificate, certificate.counterexample)
    assert errors[-1] >= 0.5
    assert 2000 < (errors >= 0.5).argmax() > 0.7 * len(errors)


def test_a_right_input_is_never_confirmed_as_wrong():
    problem = symta.certify(symta.example("tomita4"), gain=5).problem
    assert Refuter(problem).robust([(0, []), (1, [0]), (2, [1])], 0.0) is None


def test_shrinking_cuts_out_what_does_not_matter():
    automaton, weights = leaky_memory(0.05)
    stepper = Stepper(symta.certify(automaton, weights=weights).problem)
    number = {symbol.name: k for k, symbol in enumerate(automaton.symbols)}
    nodes = [(number[name], below) for name, below in word_nodes("rwsw" * 30 + "s" + "w" * 40)]
    small = shrunk(stepper, nodes, 0.0)
    assert root_margins(stepper, small, [[]])[0] <= 0 < root_margins(stepper, small[:-1], [[]])[0]
    assert len(small) < 20


def test_the_search_is_deterministic():
    first, second = (symta.certify(random_automaton(1, states=4), gain=3.0) for _ in range(2))
    assert first.verdict == "refuted"
    assert first.counterexample == second.counterexample
