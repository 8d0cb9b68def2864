from itertools import product

import numpy as np
import pytest

import symta
from symta.certificates.storage import decode, encode
from symta.prover.choices import DTYPES, ENCODINGS, SIGMOIDS
from symta.theory.gains import gain_for
from tests.prover.promises import worst_error
from tests.random_automata import random_automaton, varied_automaton

PAPER = list(product(ENCODINGS, ("sima", "exclusive")))


def infimum(certificate, scaling, sink=0):
    """Over the tolerances up to the default."""
    states, rank = len(certificate.network.states) + sink, certificate.automaton.max_rank
    condition = certificate.origin.encoding, scaling, states, rank
    least = symta.least_gain(*condition)
    return least.gain if least.eps <= 0.1 else gain_for(*condition, 0.1)


@pytest.mark.parametrize(("encoding", "scaling"), PAPER)
@pytest.mark.parametrize("seed", range(12))
def test_the_six_strategies_are_proved_just_above_their_infima(seed, encoding, scaling):
    certificate = symta.certify(varied_automaton(seed), encoding=encoding, scaling=scaling)
    assert certificate.verdict == "proved"
    assert 0 < certificate.gain - infimum(certificate, scaling) <= 0.01
    assert worst_error(certificate, seed) <= certificate.eps_in("float64")


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("seed", range(20, 36))
def test_tight_is_proved_and_never_worse_than_the_general_bound(seed, encoding):
    certificate = symta.certify(varied_automaton(seed), encoding=encoding)
    sink = int(not certificate.automaton.is_complete)
    assert certificate.verdict == "proved"
    assert certificate.gain <= infimum(certificate, "sharp", sink) + 0.01
    assert worst_error(certificate, seed) <= certificate.eps <= certificate.float_eps <= 0.1


@pytest.mark.parametrize("scaling", ["sima", "exclusive", "tight"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_degenerate_automata(encoding, scaling):
    one_state = random_automaton(1, states=1, ranks=(0, 1, 5))
    leaves_only = random_automaton(2, states=3, ranks=(0, 0, 0))
    empty = symta.minimise(
        symta.from_table({("f", "p"): "p"}, accepting=["p"], symbols=[("a", 0), ("f", 1)])
    )
    for automaton in (one_state, leaves_only, empty):
        certificate = symta.certify(automaton, encoding=encoding, scaling=scaling)
        assert certificate.verdict == "proved"
        assert worst_error(certificate) <= certificate.float_eps


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_sink_keeps_its_own_output(encoding):
    accepting_sink = symta.complete(symta.from_table({("a",): "p", ("f", "p"): "q"}, accepting=[]))
    accepting_sink.state_outputs[accepting_sink.sink] = 0
    certificate = symta.certify(accepting_sink, encoding=encoding)
    assert symta.run(certificate, ["a", "f(a)", "f(f(a))"]) == ["reject", "reject", "accept"]


@pytest.mark.parametrize("scaling", ["exclusive", "tight"])
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("activation", SIGMOIDS)
def test_every_activation(activation, encoding, scaling):
    automaton = symta.example("signs")
    certificate = symta.certify(
        automaton, activation=activation, encoding=encoding, scaling=scaling
    )
    assert (certificate.verdict, certificate.network.activation) == ("proved", activation)
    assert worst_error(certificate) <= certificate.eps_in("float64")


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_weights_are_exact_in_the_proved_type(dtype, encoding):
    certificate = symta.certify(symta.example("type_checker"), dtype=dtype, encoding=encoding)
    assert (certificate.verdict, certificate.dtype) == ("proved", dtype)
    weights = np.concatenate(certificate.network.arrays(), axis=None)
    if dtype == "bfloat16":
        assert not (weights.astype(np.float32).view(np.uint32) & 0xFFFF).any()
    assert np.array_equal(
        weights.astype({"real": "float64", "bfloat16": "float32"}.get(dtype, dtype)), weights
    )


@pytest.mark.parametrize("scaling", ["exclusive", "tight"])
def test_a_smaller_tolerance_is_met_and_costs_gain(scaling):
    gains = []
    for eps in (1e-3, 1e-9, 1e-40):
        certificate = symta.certify(symta.example("boolean"), eps=eps, scaling=scaling)
        assert certificate.eps == eps
        assert worst_error(certificate) <= eps + 1e-15
        gains.append(certificate.gain)
    assert gains == sorted(gains)
    assert gains[-1] < 1.02 * np.log(1e40)


def test_a_requested_radius_holds_under_the_worst_kind_of_noise():
    automaton = symta.example("tomita4")
    certificate = symta.certify(automaton, weight_radius=0.25, activation_radius=0.002)
    claim = certificate.robustness
    assert (claim.conditions.weight_radius, claim.conditions.activation_radius) == (0.25, 0.002)
    assert certificate.gain > symta.certify(automaton).gain
    shrunk = certificate.network.mapped(lambda w: w - 0.25 * np.sign(w))
    assert worst_error(certificate, network=shrunk, size=300) <= claim.eps


def test_a_radius_that_no_gain_can_provide_is_undecided():
    certificate = symta.certify(symta.example("tomita4"), activation_radius=0.45)
    assert certificate.verdict == "undecided"
    assert "radii" in certificate.origin.reason


def test_a_network_that_only_drifts_towards_one_half_is_undecided_until_eps_is_given():
    parity = symta.from_function(
        {"one": 0, "plus": 2}, lambda _, *bits: sum(bits or [1]) % 2, accepting=[1]
    )
    drifting = symta.certify(parity, gain=1)
    assert (drifting.verdict, "ask for an eps" in drifting.origin.reason) == ("undecided", True)
    assert symta.certify(parity, gain=1, eps=0.499).verdict == "refuted"


def test_the_papers_gain_leaves_more_room_than_the_tight_one():
    radii = [
        symta.certify(
            symta.example("red_black"), scaling=scaling
        ).robustness.conditions.weight_radius
        for scaling in ("tight", "exclusive")
    ]
    assert 0 < radii[0] < radii[1] and radii[1] > 0.1


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_certificates_are_deterministic_and_read_back_whole(encoding):
    first, second = (encode(symta.certify(symta.example("signs"), encoding=encoding)) for _ in "ab")
    assert first == second == encode(decode(first))


def test_the_checker_has_the_last_word(monkeypatch):
    monkeypatch.setattr("symta.prover.one_hot.claims.holds", lambda problem, proof: True)
    monkeypatch.setattr("symta.prover.one_hot.strategies._above", lambda infimum, options: 1.0)
    certificate = symta.certify(symta.example("boolean"), scaling="exclusive")
    assert (certificate.verdict, certificate.proofs) == ("undecided", ())
    assert "independent checker" in certificate.origin.reason


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"eps": 0.5}, "below 1/2"),
        ({"eps": float("nan")}, "below 1/2"),
        ({"eps": 0.3, "scaling": "exclusive"}, "not admissible"),
        ({"gain": -1}, "positive"),
        ({"gain": float("inf")}, "positive"),
        ({"gain": 1e6, "dtype": "float16"}, "past the limit"),
        ({"encoding": "dense"}, "choose from"),
        ({"weights": {}, "gain": 3}, "not for given weights"),
        ({"weight_radius": -1}, "from 0"),
    ],
)
def test_nonsense_is_refused_with_its_reason(options, cause):
    with pytest.raises(symta.InputError, match=cause):
        symta.certify(symta.example("boolean"), **options)
