from dataclasses import replace

import numpy as np
import pytest

from symta.automata.build import from_function, from_table, from_word_function, from_word_table
from symta.automata.machine import UNDEFINED, Rules
from symta.automata.operations import complete
from symta.errors import InputError, LimitError
from symta.examples import example
from tests.random_automata import reference_output, word_nodes

PARITY = {"one": 1, ("not", 0): 1, ("not", 1): 0}


def test_the_keywords_choose_the_kind():
    tree = [("one", []), ("not", [0])]
    assert reference_output(from_table(PARITY, accepting=[0]), tree) == "accept"
    assert reference_output(from_table(PARITY, state_outputs={0: "no", 1: "yes"}), tree) == "no"
    assert reference_output(from_table({"one": (1, "x"), ("not", 1): (0, "y")}), tree) == "y"


def test_one_name_may_have_several_ranks():
    automaton = from_table({"f": 0, ("f", 0): 1, ("f", 0, 1): 0}, accepting=[1])
    assert automaton.symbols == (("f", 0), ("f", 1), ("f", 2))


def test_a_function_is_called_once_for_each_reachable_tuple():
    calls = []

    def step(symbol, *below):
        calls.append((symbol, *below))
        return 1 if not below else sum(below) if sum(below) < 6 else None

    automaton = from_function({"a": 0, "f": (2, 3)}, step, accepting=lambda n: n == 5)
    assert sorted(automaton.states) == list("12345")
    assert len(calls) == len(set(calls)) == 1 + 5**2 + 5**3
    assert automaton.rule_count == 1 + 10 + 10


def test_words_as_a_table_and_as_a_function_are_equal():
    table = from_word_table(0, {(q, "a"): (1 - q, q) for q in (0, 1)})
    assert table == from_word_function("a", 0, lambda q, _: (1 - q, q))
    assert [reference_output(table, word_nodes("a" * n)) for n in range(3)] == [None, "0", "1"]


def test_states_that_print_alike_stay_apart():
    automaton = from_table({"a": 1, "b": "1", "c": "1_2", "d": frozenset("yx")}, accepting=[1])
    assert automaton.states == ("1", "1_2'", "1_2", "{x,y}")


def test_an_endless_function_is_stopped():
    with pytest.raises(LimitError, match="budget of 1,000 calls"):
        from_function({"a": 0, "f": 2}, lambda _, *n: sum(n) + 1, accepting=[1], budget=1000)


@pytest.mark.parametrize(
    ("rules", "options", "message"),
    [
        (PARITY, {}, "rule one -> 1: a Mealy machine needs a pair"),
        (PARITY, {"accepting": [1], "states": [1]}, r"rule not\(0\) -> 1: 0 is not among"),
        (PARITY, {"accepting": [1], "symbols": {"one": 0, "not": 2}}, "not of rank 1 is not"),
        (PARITY, {"accepting": [2]}, "accepting state 2"),
        (PARITY, {"accepting": "1"}, "collection of states"),
        (PARITY, {"accepting": [1], "state_outputs": str}, "one or"),
        (PARITY, {"state_outputs": {1: "x"}}, "nothing for the state 0"),
        (PARITY, {"state_outputs": ["x", "y"]}, "mapping or a function"),
        (PARITY, {"accepting": [1], "symbols": {"one": -1}}, "rank of one"),
        (PARITY, {"accepting": [1], "symbols": ["one"]}, "not a pair"),
        ({"a": [0]}, {"accepting": []}, r"rule a -> \[0\]: .*unhashable"),
        ({"a": 0, ("a",): 1}, {"accepting": []}, "rule for a is given twice"),
        ({("f", *[0] * 65): 0}, {"accepting": []}, "limit is 64"),
        ([("a", 0)], {"accepting": []}, "must be a mapping"),
    ],
)
def test_faults_are_named(rules, options, message):
    with pytest.raises(InputError, match=message):
        from_table(rules, **options)


def unary(children, targets, outputs):
    leaf = Rules(np.zeros((1, 0), dtype=int), np.array([0]), np.array([0]))
    return {"rules": (leaf, Rules(np.array(children), np.array(targets), np.array(outputs)))}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"states": ("p", "p")}, "'p' is twice among the states"),
        ({"kind": "mealy"}, "outputs do not fit"),
        ({"outputs": ("yes", "no")}, "accept and reject"),
        ({"sink": 2}, "sink is not among"),
        ({"sink": 0}, "rule for one mentions the sink"),
        ({"words": True}, "one start state"),
        ({"rules": ()}, "one table of rules"),
        (unary([[0]], [2], [0]), "state that does not exist"),
        (unary([[UNDEFINED]], [0], [0]), "state that does not exist"),
        (unary([[0]], [0], [2]), "output that does not exist"),
        (unary([[0]], [0], [1]), r"not\(1\) does not emit"),
        (unary([[0, 0]], [0], [0]), "shape of rank 1"),
        (unary([[0], [1], [0]], [0] * 3, [0] * 3), r"not\(1\) is given twice"),
    ],
)
def test_construction_checks_the_invariants(change, message):
    with pytest.raises(InputError, match=message):
        replace(from_table(PARITY, accepting=[1]), **change)


def test_equality_ignores_order_and_nothing_else():
    automaton = from_table(PARITY, accepting=[1])
    assert automaton == from_table(dict(reversed(PARITY.items())), accepting=[1], states=[0, 1])
    for other in [
        from_table(PARITY, accepting=[0]),
        from_table({**PARITY, ("not", 0): 0}, accepting=[1]),
        from_table({"one": 1, ("not", 1): 0}, accepting=[1]),
        from_table(PARITY, accepting=[1], symbols={"one": 0, "not": 1, "two": 0}),
        replace(automaton, states=("x", "y")),
        "parity",
    ]:
        assert automaton != other and other != automaton
    assert from_table({"a": (0, "x"), "b": (0, "y")}) != from_table({"a": (0, "y"), "b": (0, "x")})


def test_display_is_short_and_escaped():
    moves = {(k, "<b>"): k + 1 for k in range(5000)}
    html = from_word_table(0, moves, accepting=range(5000), name="<script>")._repr_html_()
    assert "<script>" not in html and html.count("<b>") == 1 and "&lt;b&gt;" in html
    assert "4,976 more rules" in html and len(html) < 4000
    assert repr(complete(example("signs"))) == (
        "<Automaton 'signs': tree Moore machine, 3 states with the sink, "
        "4 symbols, 9 rules, rank 2>"
    )
