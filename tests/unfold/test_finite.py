"""Certified finite-state networks against discrete machines that share no code with them."""

import re
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest

import symta
from symta.errors import InputError, LimitError
from symta.report.document import report_tex
from symta.unfold import Graph, finite
from symta.unfold.examples import EXAMPLES, example


@cache
def certificate_of(name):
    return symta.certify(example(name).automaton)


def run(name, *arguments, **options):
    return example(name).run(certificate_of(name), *arguments, **options)


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_are_proved_checked_and_reported(name, tmp_path):
    symta.write_certificate(certificate_of(name), tmp_path / "certificate.json")
    certificate = symta.read_certificate(tmp_path / "certificate.json")
    assert certificate.verdict == "proved"
    assert symta.check(tmp_path / "certificate.json").verdict == "proved"
    assert "cells of an unfolded network" in report_tex(certificate)


@pytest.mark.parametrize("periodic", [False, True])
def test_rule_110(periodic):
    rows = ["".join(np.random.default_rng(0).choice(["0", "1"], 40))]
    for _ in range(500):
        row = rows[-1][-1] + rows[-1] + rows[-1][0] if periodic else f"0{rows[-1]}0"
        rows.append("".join("01"[row[i : i + 3] not in ("111", "100", "000")] for i in range(40)))
    assert run("rule110", rows[0], 500, periodic=periodic) == [[*map(int, row)] for row in rows]


def test_life():
    board = np.random.default_rng(0).random((9, 12)) < 0.4
    live, cells = {*map(tuple, np.argwhere(board).tolist())}, {*np.ndindex(board.shape)}
    for found in run("life", board, 20):
        assert {(i, j) for i, j in cells if found[i][j]} == live
        near = {(i, j): sum(max(abs(i - a), abs(j - b)) == 1 for a, b in live) for i, j in cells}
        live = {p for p in cells if near[p] == 3 or (near[p] == 2 and p in live)}
    assert live


def test_a_glider_comes_home_round_a_torus():
    board = ["010000", "001000", "111000", "000000", "000000", "000000"]
    first, *others, last = run("life", board, 24, periodic=True)
    assert first == last
    assert first not in others


def test_bimachine():
    long = "".join(np.random.default_rng(0).choice([*"ab|"], 600, p=[0.5, 0.49, 0.01]))
    for word in ["", "a", "|", "a|b", "ab|ab|ba", "|a|b|", long]:
        assert "".join(run("between", word)) == re.sub(r"\|.*\|", lambda m: m[0].upper(), word)


def test_tessellation_automaton():
    maze = np.random.default_rng(1).choice([*"S.#"], (20, 30), p=[0.02, 0.68, 0.3])
    reached, stack = np.zeros(maze.shape, dtype=bool), np.argwhere(maze == "S").tolist()
    while stack:
        i, j = stack.pop()
        if i < 20 and j < 30 and maze[i, j] != "#" and not reached[i, j]:
            reached[i, j] = True
            stack += [(i + 1, j), (i, j + 1)]
    assert run("monotone_path", maze) == reached.tolist()


@pytest.mark.parametrize("directed", [False, True])
def test_reachability(directed):
    networkx = pytest.importorskip("networkx")
    source = networkx.gnm_random_graph(40, 60 if directed else 40, seed=1, directed=directed)
    start = max(source, key=source.degree)
    distance = networkx.shortest_path_length(source, start)
    found = run("reachability", [v == start for v in source], source, 40)
    assert found == [[distance.get(v, 99) <= k for v in source] for k in range(41)]


def test_a_graph_past_the_stated_degree_is_refused():
    def star(degree):
        return [1] * degree + [0], Graph.from_edges(
            degree + 1, [(degree, v) for v in range(degree)]
        )

    assert run("reachability", *star(6), 1)[-1] == [1] * 7
    with pytest.raises(LimitError, match="vertex 7 has 7 neighbours"):
        run("reachability", *star(7), 1)


def test_pair_property():
    random = np.random.default_rng(0)
    cases = [random.choice(10, size, replace=False).tolist() for size in [*range(7)] * 4]
    for digits in [*cases, [5], [5, 5], [1] * 100, [1] * 100 + [9]]:
        assert run("sum_to_ten", digits) is any(a + b == 10 for a, b in combinations(digits, 2))


def test_a_users_property_of_all_pairs():
    network = finite.pair_property(range(3), lambda a, b: a - b <= 1, all)
    certificate = symta.certify(network.automaton)
    for members in product(range(3), repeat=3):
        assert network.run(certificate, members) is (max(members) - min(members) <= 1)
    assert network.run(certificate, []) is True


@pytest.mark.parametrize("encoding", ["biased", "biasless", "first-order"])
def test_a_users_partial_bimachine_in_each_encoding(encoding):
    network = finite.bimachine(
        ["forward", "stop"],  # A letter may share a cell's name.
        forward=lambda letter, parity: 1 - parity if letter == "forward" else None,
        backward=lambda letter, parity: 1 - parity,
        output=lambda letter, left, right: (left, right),
        starts=(0, 0),
    )
    certificate = symta.certify(network.automaton, encoding=encoding, dtype="real")
    found = network.run(certificate, ["forward", "forward", "stop", "forward"])
    assert found == [(1, 0), (0, 1), None, None]


def test_only_a_proof_of_this_network_is_run():
    other = finite.cellular((0, 1), lambda left, centre, right: left, 0, name="rule110")
    with pytest.raises(InputError, match="not for this network"):
        other.run(certificate_of("rule110"), "01", 1)
    with pytest.raises(InputError, match="not proved"):
        other.run(symta.certify(other.automaton, gain=0.5), "01", 1)


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        (["01", "0"], "unequal"),
        (["02"], "'2' is not one of"),
        ([0, 1], "2 deep"),
        ("0110", "list of rows"),
    ],
)
def test_bad_boards_are_refused(board, cause):
    with pytest.raises(InputError, match=cause):
        example("life").unfold(board, 1)


def test_a_rule_must_stay_among_its_states():
    with pytest.raises(InputError, match="gives 2"):
        finite.cellular((0, 1), lambda *window: sum(window), 0)
