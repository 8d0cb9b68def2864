import re
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symta.automata import layout
from symta.certificates.display.inputs import PLAIN, show
from symta.examples import example
from symta.prover.one_hot.obligations import obligations_of
from symta.report.automaton import drawing, rules_table
from symta.report.document import report_tex
from symta.report.network import weights_table
from symta.report.proof import invariant_table, obligations_table, proof_exhibits
from tests.random_automata import random_automaton, word_nodes
from tests.report.samples import banded, boxes_around, bracketed, doubling, scaled


def plain(row):
    return [re.sub(r"\\(ensuremath|texttt|textit)|[{}]", "", cell) for cell in row]


@given(st.lists(st.tuples(st.text("ab", min_size=1, max_size=3), st.integers(1, 9)), max_size=4))
def test_a_word_s_powers_multiply_out_to_the_word(blocks):
    word = "".join(block * times for block, times in blocks)
    shown = show(word_nodes(word), True, PLAIN)
    expanded = re.sub(
        r"(?:\((.*?)\)|(\w))\^(\d+)", lambda m: (m[1] or m[2]) * int(m[3]), shown.text
    )
    assert shown.size == len(word)
    assert shown.abridged or expanded.replace("the empty word", "").replace(" ", "") == word


def test_long_inputs_are_abridged():
    assert show(word_nodes("c" + "ab" * 50_000), True, PLAIN).text == "c (a b)^50000"
    word = show(word_nodes(f"{3**9000:b}"), True, PLAIN)
    tree = show(doubling(100_000), False, PLAIN)
    assert tree.depth == 100_000
    for shown in (word, tree):
        assert shown.abridged and "…" in shown.text and len(shown.text) < 400


def test_trees_are_terms_or_definitions():
    nodes = [("a", []), ("g", [0]), ("f", [1, 0])]
    assert show(nodes, False, PLAIN).text == "f(g(a),a)"
    assert show(doubling(7), False, PLAIN).text.endswith("t7 = and(t6,t6); t8 = and(t7,t7)")


@pytest.mark.parametrize("seed", range(8))
def test_a_state_diagram_has_every_edge(seed):
    automaton = random_automaton(seed, states=1 + seed, ranks=(1, 1), density=0.8, words=True)
    picture = drawing(automaton).picture
    drawn = re.findall(r"\\draw\[->\] \(q(\d)\).*\(q(\d)\);", picture)
    letters = [rules for rules in automaton.rules if rules.children.shape[1]]
    edges = {
        (str(p), str(q)) for r in letters for (p,), q in zip(r.children, r.targets, strict=True)
    }
    assert sorted(drawn) == sorted(edges)
    assert picture.count("state,accept]") == (automaton.state_outputs == 0).sum()


def test_each_rule_of_a_tree_automaton_has_a_tile():
    tiles = drawing(example("boolean")).picture.split(r"\begin{scope}")[1:]
    rules = [tuple(re.findall(r"\\texttt\{(\w+)\}", tile)) for tile in tiles]
    assert len(rules) == 12 and {("F", "and", "T", "F"), ("T", "not", "F")} <= set(rules)


def test_a_tangled_cycle_is_drawn_without_crossings():
    edges = [(0, 2), (2, 4), (4, 1), (1, 3), (3, 0)]
    place = layout.places(list(range(5)), edges, 0.3)
    order = sorted(place, key=lambda q: np.angle(place[q]))
    spans = sorted(sorted(map(order.index, edge)) for edge in edges)
    assert not any(a < c < b < d for (a, b), (c, d) in combinations(spans, 2))


def test_many_rules_are_abridged_not_drawn():
    automaton = example("type_checker")
    table = rules_table(automaton)
    assert drawing(automaton) is None and "Some of" in table.caption and "54" in table.caption
    shown = {plain([cell])[0].split("(")[0] for row in table.blocks[0] for cell in row[::2]}
    assert len(shown) == len(automaton.symbols)


def test_the_start_and_the_accepting_states_are_named():
    automaton = random_automaton(1, states=20, ranks=(1, 1), words=True)
    (tex,) = plain([report_tex(banded(automaton))])
    assert re.search(r"It starts in q\d+\.\nIt accepts in (q\d+, ){5}q\d+ and \d+ more\.", tex)


def test_the_weights_table_counts_every_stored_weight():
    for encoding in ("biasless", "first-order"):
        network = scaled(example("red_black"), 3.0, encoding).network
        rows = [plain(row) for block in weights_table(network).blocks for row in block]
        counts = [int(row[2]) for row in rows]
        assert sum(counts) == sum(array.size for array in network.arrays())
    assert rows[0][3] == "-7.5, -1.5"


def test_abridged_tables_still_bound_every_row():
    automaton = random_automaton(1, states=20, ranks=(0, 0, *[1] * 18))
    boxes = boxes_around(20, 9.0, 30.0)
    boxes.low[np.arange(20), np.arange(20)] = 9.00009 - np.arange(20) / 4
    certificate = banded(automaton)
    shown, (rest,) = invariant_table(certificate.problem, boxes).blocks
    assert plain(shown[0]) == ["q19", "1", "4.250", "-9", "0.0141"]
    assert plain(rest)[:3] == ["14 others", "14", "5.750"]
    obligations = obligations_of(certificate.problem, certificate.proofs[0])
    blocks = obligations_table(certificate.problem, obligations).blocks
    rows = [plain(row) for block in blocks for row in block]
    assert sum(int(row[2]) for row in rows) == sum(each.count for each in obligations)
    assert min(float(row[3]) for row in rows) <= min(each.lowest_high for each in obligations)


def test_no_bar_enters_the_band():
    certificate = bracketed()
    problem, proof = certificate.problem, certificate.proofs[0]
    picture = proof_exhibits(problem, proof)["ranges"].picture
    boxes = re.findall(r"fill=(\w+).*?,([\d.]+)\) rectangle .*?,([\d.]+)\)", picture)
    heights = {
        wanted: [float(y) for colour, *ends in boxes if colour == wanted for y in ends]
        for wanted in ("orange", "black", "blue")
    }
    assert len(heights["blue"]) == len(heights["orange"]) == 2 * (4 + 3)
    assert max(heights["orange"]) <= min(heights["black"])
    assert max(heights["black"]) <= min(heights["blue"])
