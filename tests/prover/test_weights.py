import numpy as np
import pytest

import symta
from tests.prover.handmade import arrays_of, disguised, noisy, worst_errors
from tests.random_automata import random_automaton, random_trees

PARTIAL = random_automaton(7, states=3, ranks=(0, 0, 1, 2), density=0.7)


@pytest.mark.parametrize("scaling", ["sima", "exclusive", "tight", "tuned"])
@pytest.mark.parametrize("encoding", ["biased", "biasless", "first-order"])
def test_an_exported_network_is_proved_again(encoding, scaling, tmp_path):
    automaton = symta.example("turnstile") if scaling == "tuned" else PARTIAL
    built = symta.certify(automaton, encoding=encoding, scaling=scaling)
    symta.export_network(built, tmp_path / "network.npz")
    again = symta.certify(automaton, weights=tmp_path / "network.npz")
    assert (again.verdict, again.problem.scope) == ("proved", "all-units")
    if scaling == "tight":
        assert symta.certify(automaton, encoding=encoding, gain=built.gain).verdict == "proved"


@pytest.mark.parametrize("encoding", ["biasless", "first-order"])
def test_noise_is_proved_while_small_and_refuted_when_large(encoding):
    network = symta.certify(PARTIAL, encoding=encoding, scaling="exclusive").network
    proved = symta.certify(PARTIAL, weights=noisy(network, 0.05))
    assert (proved.verdict, proved.problem.scope) == ("proved", "all-units")
    for tree in random_trees(PARTIAL, 0, size=30):
        assert worst_errors(proved, tree).max() <= proved.eps
    refuted = symta.certify(PARTIAL, weights=noisy(network, 8.0), claim="all-units")
    assert worst_errors(refuted, refuted.counterexample)[-1] >= 0.5


def test_weights_moved_by_the_radius_stay_right():
    automaton = symta.example("tomita4")
    weights = disguised(symta.certify(automaton, scaling="exclusive").network)
    certificate = symta.certify(automaton, weights=weights)
    claim, random = certificate.robustness, np.random.default_rng(0)
    radius = claim.conditions.weight_radius
    assert radius > 1e-3
    for _ in range(4):
        moved = arrays_of(
            certificate.network, lambda w: w + 0.999 * radius * random.choice([-1, 1], w.shape)
        )
        assert symta.certify(automaton, weights=moved, eps=claim.eps).verdict == "proved"


def test_the_claim_can_be_chosen_where_it_makes_sense():
    network = symta.certify(PARTIAL, scaling="exclusive").network
    certificate = symta.certify(PARTIAL, weights=network, claim="outputs")
    assert (certificate.verdict, certificate.summary()["claim"]) == ("proved", "outputs")
    with pytest.raises(symta.InputError, match="all units"):
        symta.certify(PARTIAL, weights=disguised(network), claim="all-units")


@pytest.mark.parametrize("logits", [1, 2])
def test_a_stock_rnn_is_proved_or_refuted(logits):
    torch = pytest.importorskip("torch")
    rnn, head = torch.nn.RNN(2, 1, bias=False), torch.nn.Linear(1, logits)
    automaton = symta.example("tomita1")

    def verdict(memory):
        """The unit falls on 1s, and a 0 throws it to 1, where `memory` must hold it."""
        with torch.no_grad():
            rnn.weight_ih_l0[:], rnn.weight_hh_l0[:] = torch.tensor([[8.0, -1.0]]), memory
            head.weight[:] = torch.tensor([[4.0], [-4.0]])[-logits:]
            head.bias[:] = torch.tensor([-2.0, 2.0])[-logits:]
        return symta.certify(automaton, weights=(rnn, head))

    assert verdict(3.0).verdict == "proved"
    word = verdict(2.4).counterexample_word
    with torch.no_grad():
        z = head(rnn(torch.eye(2)[[int(letter) for letter in word]])[0][-1])
    assert "0" in word and z[-1] > 0
