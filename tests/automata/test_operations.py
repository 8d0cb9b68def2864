import random
from dataclasses import replace

import numpy as np
import pytest

from symta.automata.build import from_table, from_word_table
from symta.automata.machine import Rules
from symta.automata.operations import complete, equivalent, minimise, trim
from symta.automata.splitting import split_state_names, split_states
from symta.errors import InputError, LimitError
from symta.examples import example
from tests.automata.oracles import is_minimal, labels_along, reached_states, same_outputs
from tests.random_automata import (
    KINDS,
    random_automaton,
    random_trees,
    reference_run,
    varied_automaton,
)


def small(seed, kind=None):
    """Few outputs and few rules, so that states often coincide; sometimes a sink with an output."""
    rng = random.Random(seed)
    automaton = random_automaton(
        seed,
        kind=kind or rng.choice(KINDS),
        states=rng.randint(1, 4),
        ranks=rng.choice([(0, 1), (0, 0, 1), (0, 0, 2), (0, 1, 2), (0, 0, 3)]),
        density=rng.choice([1.0, 0.9, 0.6, 0.3]),
        words=rng.random() < 0.3,
        outputs=rng.randint(1, 2),
    )
    if automaton.kind != "mealy" and not automaton.is_complete and rng.random() < 0.3:
        automaton = complete(automaton)
        return replace(automaton, state_outputs=np.append(automaton.state_outputs[:-1], 0))
    return automaton


@pytest.mark.parametrize("operation", [complete, trim, minimise])
def test_every_output_is_kept(operation):
    for automaton in map(small, range(150)):
        assert same_outputs(automaton, operation(automaton)), automaton.name


def test_high_ranks_keep_every_output():
    for seed in range(30):
        automaton = varied_automaton(seed)
        smaller = complete(minimise(automaton))
        for tree in random_trees(automaton, seed, count=5):
            assert labels_along(automaton, tree) == labels_along(smaller, tree)


def test_the_minimal_automaton_is_minimal():
    shrunk = 0
    for automaton in map(small, range(200)):
        minimal = minimise(automaton)
        assert is_minimal(minimal), automaton.name
        shrunk += len(minimal.states) < len(trim(automaton).states)
    assert shrunk > 20


def test_trimming_leaves_only_reached_states():
    for automaton in map(trim, map(small, range(100))):
        assert set(range(len(automaton.states))) <= reached_states(automaton) | {automaton.sink}


def test_completion_adds_one_fresh_state_and_no_rule():
    partial = from_table({"a": "sink", ("f", "sink"): "q"}, accepting=["q"])
    total = complete(partial)
    assert (total.states, total.sink, total.rule_count) == (("sink", "q", "sink'"), 2, 2)
    assert complete(total) is total
    assert minimise(total) == partial


def test_an_empty_language_has_no_states_but_words_keep_their_start():
    trees = minimise(from_table({"a": 0, ("f", 0, 0): 0}, accepting=[]))
    assert (trees.states, trees.max_rank, len(complete(trees).states)) == ((), 2, 1)
    assert minimise(from_word_table("p", {("p", "a"): "q"}, accepting=[])).states == ("p",)


def test_a_long_chain_is_minimised():
    moves = {(k, "a"): (k + 1) % 6000 for k in range(6000)}
    assert len(minimise(from_word_table(0, moves, accepting=[0, 3000])).states) == 3000


def test_equivalence_matches_brute_force():
    verdicts = []
    for seed in range(400):
        a, b = small(seed, KINDS[seed % 3]), small(seed + 3, KINDS[seed % 3])
        verdicts.append(equivalent(a, b))
        assert verdicts[-1] == same_outputs(a, b), seed
    assert 5 < sum(verdicts) < 395


def test_equivalence_notices_one_changed_rule():
    verdicts = set()
    for seed in range(100):
        a = random_automaton(seed, "mealy", states=3, ranks=(0, 2), outputs=2)
        targets = a.rules[1].targets.copy()
        targets[seed % 9] = (targets[seed % 9] + 1) % 3
        b = replace(a, rules=(a.rules[0], Rules(a.rules[1].children, targets, a.rules[1].outputs)))
        verdicts.add(equivalent(a, b))
        assert equivalent(a, b) == same_outputs(a, b)
    assert verdicts == {True, False}


def test_a_sink_is_equivalent_to_the_rules_that_it_stands_for():
    outputs = {"p": "ok", "bad": "error"}
    spelt = from_table({"a": "p", ("f", "p"): "bad", ("f", "bad"): "bad"}, state_outputs=outputs)
    short = from_table({"a": "p"}, state_outputs=outputs, states=outputs, symbols=spelt.symbols)
    assert equivalent(spelt, replace(short, sink=1))
    assert not equivalent(spelt, short)


def test_kinds_are_not_compared():
    with pytest.raises(InputError, match="acceptor and mealy"):
        equivalent(example("boolean"), example("arithmetic"))


def test_the_split_state_is_the_last_rule_applied():
    for seed in range(60):
        automaton = varied_automaton(seed, max_rank=2)
        automaton = complete(automaton) if seed % 2 else automaton
        split = split_states(automaton)
        assert split.states[: automaton.rule_count] == split_state_names(automaton)
        assert split.kind == ("acceptor" if automaton.kind == "acceptor" else "moore")
        for tree in random_trees(automaton, seed, count=5):
            run, split_run = reference_run(automaton, tree), reference_run(split, tree)
            assert [output for _, output in run] == [output for _, output in split_run]
            for (name, below), (state, _) in zip(tree, split_run, strict=True):
                if state != split.sink:
                    children = ",".join(automaton.states[run[child][0]] for child in below)
                    assert split.states[state] == (f"{name}({children})" if below else name)


def test_split_names_are_distinct_even_if_terms_coincide():
    automaton = from_table({"f(p)": "p", ("f", "p"): "p"}, accepting=["p"])
    assert split_state_names(automaton) == ("f(p)", "f(p)_2")


def test_a_huge_split_is_refused_before_it_is_built():
    with pytest.raises(LimitError, match="1,025 states"):
        split_states(random_automaton(0, states=4, ranks=(0, 5)))
