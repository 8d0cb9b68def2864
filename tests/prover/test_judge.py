"""The table of attempts on a network whose weights are fixed."""

import pytest

import symta
from symta.prover import judge


@pytest.mark.parametrize("effort", [1, 3])
def test_attempts_run_in_order_with_their_budgets_until_one_decides(monkeypatch, effort):
    budgets, steps = [], []

    def fruitless(trial, budget):
        budgets.append(budget)

    attempts = (
        judge.Attempt("first", fruitless, 10),
        judge.Attempt("not for this network", fruitless, 20, lambda problem: False),
        judge.Attempt("second", fruitless, 30),
        *judge.ATTEMPTS,
        judge.Attempt("too late", fruitless, 40),
    )
    monkeypatch.setattr(judge, "ATTEMPTS", attempts)
    certificate = symta.certify("example:tomita3", gain=5, effort=effort, progress=steps.append)
    assert certificate.verdict == "proved"
    assert (budgets, steps[:2]) == ([10 * effort, 30 * effort], ["first", "second"])


def test_undecided_names_the_obligation_that_failed(monkeypatch):
    assert symta.certify("example:tomita3", gain=2, eps=0.3).verdict == "refuted"
    monkeypatch.setattr(judge, "ATTEMPTS", judge.ATTEMPTS[:1])
    certificate = symta.certify("example:tomita3", gain=2, eps=0.3)
    assert certificate.verdict == "undecided"
    assert "could not be kept on its side of 1/2 where" in certificate.origin.reason


@pytest.mark.parametrize("eps", [None, 0.3])
def test_fixed_weights_claim_their_least_tolerance_first(eps):
    certificate = symta.certify("example:tomita4", gain=10, eps=eps)
    assert certificate.claims[0].eps == certificate.eps < certificate.float_eps < 1e-4
