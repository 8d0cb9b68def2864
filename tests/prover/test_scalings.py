"""What every scaling promises about the tolerance, and how the scalings compare."""

import random

import pytest

import symta
from symta.checker.arithmetics import ROUNDING
from symta.examples import EXAMPLES
from symta.prover.choices import DTYPES, ENCODINGS, SCALINGS, SIGMOIDS
from symta.prover.one_hot import strategies
from symta.prover.one_hot.search.gain import Descent
from tests.prover.promises import worst_error
from tests.random_automata import random_automaton, varied_automaton


@pytest.mark.parametrize("name", sorted(set(EXAMPLES) - {"listops"}))
def test_every_example_is_within_a_tenth_by_default(name):
    certificate = symta.certify(symta.example(name))
    assert worst_error(certificate) <= certificate.eps <= certificate.float_eps <= 0.1


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_network_that_works_at_any_gain_is_within_a_tenth_unless_more_is_asked(dtype, scaling):
    leaves = random_automaton(2, states=3, ranks=(0, 0, 0))
    default, wide = (
        symta.certify(leaves, scaling=scaling, dtype=dtype, eps=e) for e in (None, 0.4)
    )
    assert worst_error(default) <= default.eps <= default.float_eps <= 0.1 < wide.eps == 0.4
    assert wide.gain < default.gain
    cause = "--eps can ask for more" if dtype == "float32" else "rounding in bfloat16"
    assert cause in default.origin.notes[0]


def drawn(seed):
    rng = random.Random(seed)
    options = {
        "encoding": rng.choice(ENCODINGS),
        "activation": rng.choice(SIGMOIDS),
        "dtype": rng.choice(DTYPES),
        "eps": rng.choice([None, None, 0.45, 0.3, 0.1, 0.01, 1e-3, 1e-6, 1e-12, 1e-40]),
        "weight_radius": rng.choice([0, 0, 0, 1e-3, 0.1]),
        "activation_radius": rng.choice([0, 0, 0, 1e-4, 0.01]),
    }
    return varied_automaton(seed, max_rank=3), options


HARD = [
    ("example:tomita1", {"eps": 0.3}),
    ("example:tomita2", {"encoding": "first-order", "dtype": "bfloat16", "eps": 0.001}),
    (
        "example:boolean",
        {"encoding": "biased", "activation": "softsign", "dtype": "real", "eps": 1e-12},
    ),
]


def largest_weight(automaton, **options):
    """Infinite without a proof. With one, its tolerances are checked on the way."""
    try:
        certificate = symta.certify(automaton, **options)
    except symta.InputError:
        return float("inf")
    if certificate.verdict != "proved":
        assert "independent checker" not in certificate.origin.reason
        return float("inf")
    eps = options.get("eps")
    assert certificate.claims[0].eps == certificate.eps <= (eps or 0.1)
    assert (eps or 0) >= 0.1 or (certificate.float_eps or 0) <= 0.1
    return certificate.max_weight


@pytest.mark.parametrize("case", range(90))
def test_a_search_is_never_worse_than_the_papers_condition(case):
    automaton, options = HARD[case] if case < len(HARD) else drawn(case)
    scalings = ["tuned"] * (case < len(HARD) or case % 5 == 0) + ["tight", "exclusive"]
    weights = [largest_weight(automaton, scaling=scaling, **options) for scaling in scalings]
    assert weights == sorted(weights)
    assert case >= len(HARD) or weights[-1] < float("inf")


def test_the_condition_serves_where_the_search_finds_nothing(monkeypatch):
    monkeypatch.setattr(Descent, "least", lambda descent, guess: None)
    weights = [largest_weight("example:red_black", scaling=s) for s in ("tuned", "exclusive")]
    assert weights[0] <= weights[1] < float("inf")


@pytest.fixture
def crowded(monkeypatch):
    """An automaton on which float32 errs as it does on one with 2^13 times the states."""
    monkeypatch.setattr(strategies, "MANY_UNITS", 10)
    coarse = ROUNDING["float32"]._replace(u_a=2.0**-24 * 2**13, delta=2.0**-21 * 2**13)
    monkeypatch.setitem(ROUNDING, "float32", coarse)
    return lambda states: random_automaton(0, states=states, ranks=(1, 1), words=True)


@pytest.mark.parametrize("scaling", ["exclusive", "tight"])
def test_a_gain_that_rounding_raises_is_announced_before_the_search(crowded, scaling):
    with pytest.warns(UserWarning, match="rounding in float32.*--dtype float64") as caught:
        said = []
        certificate = symta.certify(
            crowded(70), scaling=scaling, progress=lambda step: said.append(len(caught))
        )
    assert (certificate.verdict, said[0]) == ("proved", 1)
    assert certificate.gain > certificate.origin.paper_gain + 0.01
    assert "was raised" in certificate.origin.notes[0] and "float64" in certificate.origin.notes[0]


def test_rounding_that_no_gain_makes_up_is_undecided_without_a_search(crowded):
    steps = []
    with pytest.warns(UserWarning, match="at any gain; --dtype float64"):
        certificate = symta.certify(crowded(150), progress=steps.append)
    assert (certificate.verdict, steps) == ("undecided", ["checking the certificate"])
    assert "--dtype float64" in certificate.origin.reason
    assert symta.certify(crowded(150), dtype="float64").verdict == "proved"
