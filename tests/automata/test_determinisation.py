import csv
import math
import random
from itertools import product

import numpy as np
import pytest

from symta.automata import nondeterministic, simulation
from symta.automata.nondeterministic import resolve, tree_nfa, word_nfa
from symta.automata.operations import minimise
from symta.errors import LimitError
from symta.formats import timbuk
from symta.formats.hints import Hints
from tests.automata.oracles import agree, is_minimal, stepper, subset_stepper


def random_nfa(seed):
    rng = random.Random(seed)
    states = range(rng.randint(2, 5))
    accepting = [q for q in states if rng.random() < 0.4]
    if seed % 3 == 0:
        moves = [m for m in product(states, ["a", "b", None], states) if rng.random() < 0.2]
        return word_nfa(rng.sample(states, rng.randint(0, 2)), moves, accepting=accepting)
    ranks = rng.choice([(0, 0, 2), (0, 0, 1, 2), (0, 2, 2), (0, 0, 3)][: 3 + (len(states) < 4)])
    rules = [
        (f"f{k}", rng.choices(states, k=rank), rng.choice(states))
        for k, rank in enumerate(ranks)
        for _ in range(rng.randint(1, 2 + 4 * rank))
    ]
    return tree_nfa(rules, accepting=accepting, symbols={"unused": 1})


def nth_from_last(n):
    """Moves that reach state n when the nth letter from the end is an a."""
    moves = [(0, "a", 0), (0, "b", 0), (0, "a", 1)]
    moves += [(k, letter, k + 1) for k in range(1, n) for letter in "ab"]
    return moves


@pytest.fixture(params=["plain", "simulation"])
def either_way(request, monkeypatch):
    """Let one of the two racing methods always win."""
    lead = math.inf if request.param == "plain" else -math.inf
    monkeypatch.setattr(nondeterministic, "_STEPS_PER_TURN", lead)


def test_the_language_is_kept_and_the_result_is_minimal(either_way):
    for seed in range(150):
        nfa = random_nfa(seed)
        automaton = resolve(nfa)
        assert agree(nfa.alphabet, subset_stepper(nfa), stepper(automaton)), seed
        if nfa.choice():
            assert len(minimise(automaton).states) == len(automaton.states), seed
            assert len(automaton.states) > 5 or is_minimal(automaton), seed


def finish(search):
    while True:
        try:
            next(search)
        except StopIteration as end:
            return end.value


def greatest(pairs, holds):
    while (kept := {pair for pair in pairs if holds(pairs, *pair)}) != pairs:
        pairs = kept
    return pairs


@pytest.mark.parametrize("seed", range(25))
def test_simulations_match_their_definitions(seed, monkeypatch):
    monkeypatch.setattr(simulation, "_BYTES_AT_ONCE", 1)  # Several batches, if rules are many.
    rng = np.random.default_rng(seed)
    size, count = (14, 150) if seed < 3 else (5, 12)
    leaves, rules = rng.integers(size, size=(3, 1)), rng.integers(size, size=(count, 3))
    accepting, rows = rng.random(size) < 0.3, rules.tolist()
    everything = list(product(range(size), repeat=2))

    def below(pairs, p, q):
        theirs = [r for r in rows if r[2] == q]
        return all(
            any((a, c) in pairs and (b, d) in pairs for c, d, _ in theirs)
            for a, b, target in rows
            if target == p
        )

    def above(pairs, p, q):
        return all(
            any(s[i] == q and (r[1 - i], s[1 - i]) in down and (r[2], s[2]) in pairs for s in rows)
            for r, i in product(rows, (0, 1))
            if r[i] == p
        )

    down = greatest({(p, q) for p, q in everything if p not in leaves or q in leaves}, below)
    up = greatest({(p, q) for p, q in everything if accepting[p] <= accepting[q]}, above)
    found = finish(simulation.downward(size, [leaves, rules]))
    assert {pair for pair in everything if found[pair]} == down
    found = finish(simulation.upward(accepting, [leaves, rules], found))
    assert {pair for pair in everything if found[pair]} == up


def test_a_deterministic_acceptor_keeps_its_states_and_names():
    automaton = resolve(tree_nfa([("a", [], "x")] * 2, accepting=["x"], states=["idle", "x"]))
    assert (automaton.states, automaton.source.notes) == (("idle", "x"), ())


def test_the_note_gives_the_sizes():
    automaton = resolve(word_nfa([0], nth_from_last(3), accepting=[3]))
    assert automaton.source.notes == (
        "nondeterministic (4 states, 8 rules): determinised and minimised to 8 states and 17 rules",
    )


def test_simulation_prevents_an_explosion():
    everything_after_an_a = word_nfa(
        [0], [*nth_from_last(40), (40, "a", 40), (40, "b", 40)], accepting=range(1, 41)
    )
    assert len(resolve(everything_after_an_a, budget=1_000_000).states) == 2


def test_the_budget_stops_it_and_can_be_raised():
    nfa, reports = word_nfa([0], nth_from_last(13), accepting=[13]), []
    with pytest.raises(LimitError, match=r"budget of 50,000 steps, having found [\d,]+ subsets"):
        resolve(nfa, budget=50_000)
    assert len(resolve(nfa, progress=lambda *report: reports.append(report)).states) == 2**13
    assert reports and reports == sorted(reports, key=lambda report: report[1])


def test_high_rank_is_minimised_before_its_rules_are_spelt_out():
    rules = [(f"a{k}", [], q) for k in range(30) for q in ("any", k)]
    rules += [("f", ["any"] * 11, "top"), *(("g", [k], "top") for k in range(30))]
    assert resolve(tree_nfa(rules, accepting=["top"])).rule_count == 32
    rules += [(f"h{k}", [k], "top") for k in range(30)]
    with pytest.raises(LimitError, match="31 states and more than the limit"):
        resolve(tree_nfa(rules, accepting=["top"]))


def test_the_corpus_gives_the_expected_sizes(shared):
    folder = shared / "corpus" / "timbuk"
    for row in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        nfa = timbuk.read((folder / row["file"]).read_text(), Hints())
        minimal = minimise(resolve(nfa))
        assert len(minimal.states) == int(row["minimal_live_states"]), row["file"]
        assert minimal.max_rank == int(row["max_rank"]), row["file"]


def test_a400_agrees_with_its_file_on_a_tree_for_every_rule(shared):
    nfa = timbuk.read((shared / "corpus" / "timbuk" / "artmc" / "A400").read_text(), Hints())
    automaton = resolve(nfa, budget=10_000_000)
    step, subset_step, reached = stepper(automaton), subset_stepper(nfa), {}
    used = [symbol for symbol in nfa.alphabet if len(nfa.tables[symbol])]
    tried = set()
    while fresh := sorted({(s, t) for s in used for t in product(reached, repeat=s.rank)} - tried):
        tried.update(fresh)
        for (name, _), below in fresh:
            state, output = step(name, below)
            subset, expected = subset_step(name, [reached[q] for q in below])
            assert output == expected
            if state >= 0:
                reached.setdefault(state, subset)
    assert len(reached) == len(automaton.states) == 11
