import json

import pytest
from click.testing import CliRunner

from symta.automata.build import from_table
from symta.automata.operations import complete
from symta.cli import main
from symta.encodings.costs import ENCODINGS, cost, info
from symta.encodings.threshold import threshold_network
from symta.examples import example
from tests.random_automata import varied_automaton


def run(*arguments):
    return CliRunner().invoke(main, ["info", *map(str, arguments)])


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("prepare", [lambda automaton: automaton, complete])
def test_costs_are_those_of_the_built_network(encoding, prepare):
    for seed in range(40):
        automaton = prepare(varied_automaton(seed, max_rank=3))
        network, found = threshold_network(automaton, encoding).network, cost(automaton, encoding)
        assert found.units == len(network.states)
        assert found.stored_weights == sum(array.size for array in network.arrays())


def test_dense_weights_are_those_of_the_arrays():
    automaton = from_table({"a": "p", ("f", "p", "p"): "q", ("f", "p", "q"): "q"}, accepting=["q"])
    # W0, b0, V0, c0, W2, b2, V2, c2; then U0, b0, U2, X2, b2, V, c.
    assert cost(automaton, "biasless").dense_weights == 6 + 3 + 4 + 2 + 54 + 3 + 36 + 2
    assert cost(automaton, "first-order").dense_weights == 6 + 3 + 6 + 18 + 3 + 6 + 2


def test_an_encoding_that_cannot_be_built_still_has_a_cost():
    automaton = complete(from_table({"a": "p", ("f", *"p" * 64): "q"}, accepting=["q"]))
    costs = info(automaton).encodings
    assert costs["first-order"].units == 3**64 + 1 and not costs["first-order"].within_limits
    assert costs["biasless"].within_limits and costs["biasless"].gains["sharp"] < 10


def test_a_word_automaton_hides_its_start_leaf():
    found = info(example("tomita4"))
    assert (found.states, found.symbols, found.rules, found.ranks) == (4, 2, 8, {1: 2})
    output = run("example:tomita4").stdout
    assert "word acceptor" in output and "<start>" not in output and "3.59" in output


def test_json_gives_the_notes_and_the_paper_s_gain(shared):
    found = json.loads(run(shared / "corpus/timbuk/artmc/A0053", "--json").stdout)
    assert (found["states"], found["max_rank"], found["complete"]) == (29, 2, False)
    assert "determinised" in found["notes"][0]
    assert found["encodings"]["biasless"]["units"] == 30
    assert found["encodings"]["biasless"]["gains"]["exclusive"] == pytest.approx(10.883, abs=1e-3)


def test_names_cannot_steer_the_terminal(tmp_path):
    path = tmp_path / "a.dot"
    path.write_text('digraph { __start -> a; a [shape=doublecircle]; a -> a [label="x&#27;[2J"]; }')
    result = run(path)
    assert result.exit_code == 0 and "\x1b" not in result.stdout and r"\x1b[2J" in result.stdout


def test_a_missing_file_is_bad_input(tmp_path):
    assert run(tmp_path / "absent").exit_code == 2
