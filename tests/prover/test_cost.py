"""Work and memory that a search for boxes must not take."""

import random
import tracemalloc

import symta
from symta.checker.schema import Conditions
from symta.encodings.threshold import encoded
from symta.prover.one_hot.claims import goal_for
from symta.prover.one_hot.search.boxes import BoxSearch
from symta.prover.one_hot.search.gain import Effort
from symta.prover.one_hot.search.layouts import Layout, plain_layout
from tests.random_automata import random_automaton


def test_a_pass_never_holds_the_images_of_every_letter_at_once():
    states, letters, outputs = 60, 40, 500
    machine = random_automaton(0, "mealy", states, (1,) * letters, words=True, outputs=outputs)
    problem = encoded(machine, "biasless", "logistic")
    search, goal = BoxSearch(problem, Layout()), goal_for(problem, [Conditions()], 0.1)
    assert search.close(9.0, goal)
    tracemalloc.start()
    assert search.close(9.0, goal)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < letters * states * (states + outputs) * 2 * 8 / 3


def test_boxes_are_sought_for_few_rules_of_high_rank_but_not_for_many():
    def layout(count):
        rng, rules = random.Random(0), {f"a{q}": q for q in range(30)}
        rules |= {("f", *rng.choices(range(30), k=11)): rng.randrange(30) for _ in range(count)}
        problem = encoded(symta.from_table(rules, accepting=[0]), "biasless", "logistic")
        return plain_layout(problem, Effort().plain_pass)

    assert layout(500).closed_form and layout(4000) is None


def test_trying_a_few_rules_first_finds_the_same_gain(monkeypatch):
    rng, rules = random.Random(0), {f"a{q}": q for q in range(20)}
    rules |= {("f", *rng.choices(range(20), k=9)): rng.randrange(20) for _ in range(450)}
    automaton = symta.from_table(rules, accepting=[0])
    certificate = symta.certify(automaton)
    assert certificate.proofs[0].invariant.closed_form
    monkeypatch.setattr("symta.prover.one_hot.search.boxes.MANY_RULES", 10**6)
    assert certificate.gain <= 1.005 * symta.certify(automaton).gain
