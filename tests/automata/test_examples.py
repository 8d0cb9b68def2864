import re
from itertools import groupby, product

import pytest

from symta.errors import InputError
from symta.examples import EXAMPLES, example
from symta.examples.functions import arithmetic
from tests.automata.oracles import stepper
from tests.random_automata import random_trees, reference_output, word_nodes


def fold(nodes, meaning):
    values = []
    for name, below in nodes:
        values.append(meaning(name, *(values[child] for child in below)))
    return values[-1]


def tomita3(word):
    odd_runs = "".join(letter for letter, run in groupby(word) if len(list(run)) % 2)
    return "10" not in odd_runs


TOMITA = {
    1: lambda w: "0" not in w,
    2: lambda w: re.fullmatch("(10)*", w),
    3: tomita3,
    4: lambda w: "000" not in w,
    5: lambda w: w.count("0") % 2 == w.count("1") % 2 == 0,
    6: lambda w: (w.count("0") - w.count("1")) % 3 == 0,
    7: lambda w: re.fullmatch("0*1*0*1*", w),
}


@pytest.mark.parametrize("number", TOMITA)
def test_tomita_languages(number):
    automaton = example(f"tomita{number}")
    for word in ("".join(letters) for n in range(9) for letters in product("01", repeat=n)):
        accepted = reference_output(automaton, word_nodes(word)) == "accept"
        assert accepted == bool(TOMITA[number](word)), word


def test_boolean_formulas():
    def truth(name, *xs):
        return {"true": True, "false": False, "not": not any(xs), "and": all(xs), "or": any(xs)}[
            name
        ]

    automaton = example("boolean")
    for tree in random_trees(automaton, 0, count=100):
        assert (reference_output(automaton, tree) == "accept") == fold(tree, truth)


def test_arithmetic_modulo_k():
    def value(name, *xs):
        if len(xs) < 2:
            return -xs[0] if xs else int(name)
        return {"+": xs[0] + xs[1], "-": xs[0] - xs[1], "*": xs[0] * xs[1]}[name]

    automaton = arithmetic(7)
    for tree in random_trees(automaton, 0, count=100):
        assert reference_output(automaton, tree) == str(fold(tree, value) % 7)


def test_types():
    leaves = [("true", []), ("zero", [])]
    for children, expected in ([0, 1, 1], "int"), ([0, 0, 0], "bool"), ([0, 0, 1], "error"):
        assert reference_output(example("type_checker"), [*leaves, ("if", children)]) == expected


def test_red_black_trees():
    def paths(name, *below):
        return [name[0] + path for paths in below for path in paths] or [""]

    automaton, accepted = example("red_black"), 0
    for tree in random_trees(automaton, 0, count=400, size=9):
        found = fold(tree, paths)
        balanced = len({path.count("b") for path in found}) == 1
        valid = balanced and not any("rr" in "r" + path for path in found)
        assert (reference_output(automaton, tree) == "accept") == valid
        accepted += valid and len(tree) > 3
    assert accepted


def test_listops_gives_every_label_of_the_test_set(shared):
    automaton = example("listops")
    assert (len(automaton.states), automaton.rule_count) == (10, 444_410)
    step = stepper(automaton)
    rows = (shared / "corpus" / "listops" / "test_d20s_first1000.tsv").read_text().splitlines()
    for label, expression in (row.split("\t") for row in rows):
        stack = [[]]
        for token in expression.replace("(", "").replace(")", "").split():
            if token.startswith("["):
                stack.append([token[1:]])
                continue
            name, *below = stack.pop() if token == "]" else [token]
            state, output = step(name, below)
            stack[-1].append(state)
        assert output == label


def test_examples_load_under_their_own_names():
    assert all(example(name).name == name for name in EXAMPLES if name != "listops")
    with pytest.raises(InputError, match="the examples are boolean"):
        example("../boolean")
