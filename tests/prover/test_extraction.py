import csv
import json

import numpy as np
import pytest

import symta
from symta.automata.operations import equivalent
from symta.networks.graph import Array, activate, concatenate, network_of, zeros
from symta.networks.weights import Provenance
from tests.networks.graphs import random_network
from tests.pipeline.commands import invoke
from tests.prover.handmade import leaky_memory
from tests.random_automata import random_automaton
from tests.values import replace

ANY_WORD = symta.load("regex:[ab]*")


def built(automaton, **options):
    return symta.certify(automaton, gain=14, **options).network


def brackets():
    """Two ReLU units: the depth, and how often it fell below 0."""

    def cell(symbol, children):
        if not children:
            return zeros(2)
        z = children[0] + Array(symbol.name, np.array([1.0 - 2 * (symbol.name == "b"), 0])).vector()
        fell = activate("relu", Array("minus", -np.eye(1)) @ z[:1])
        return concatenate([activate("relu", z[:1]), fell + z[1:]])

    def head(x):
        return (
            Array("V", np.array([[-1.0, -1], [0, 0]])) @ x + Array("c", np.eye(2)[0] / 2).vector()
        )

    known = Provenance(dtype="float32")
    return network_of(ANY_WORD.symbols, ANY_WORD.outputs, 2, cell, head, provenance=known)


@pytest.mark.parametrize(
    "automaton",
    [
        symta.example("tomita3"),
        symta.example("boolean"),
        symta.example("type_checker"),
        random_automaton(2, "moore", states=9, words=True, ranks=(1, 1, 1)),
        random_automaton(3, states=4),
    ],
)
def test_a_built_network_gives_its_automaton_back(automaton):
    certificate = symta.extract(built(automaton))
    assert certificate.verdict == "proved" and symta.check(certificate)
    assert equivalent(certificate.automaton, automaton)
    assert len(certificate.automaton.states) == len(
        symta.complete(symta.minimise(automaton)).states
    )


@pytest.mark.parametrize(("cell", "spare"), [("gru", 4), ("lstm", 0)])
def test_a_stock_layer_of_60_states_is_proved_without_its_own_boxes(cell, spare):
    automaton = random_automaton(1, states=60, words=True, ranks=(1,) * 4)
    network = symta.certify(automaton, cell=cell, spare=spare).network
    certificate = symta.extract(network, effort=0.2)
    assert certificate.verdict == "proved" and equivalent(certificate.automaton, automaton)


def test_a_state_that_short_inputs_miss_is_found_by_the_judge():
    lock = symta.load("regex:a{20}b*")
    certificate = symta.extract(built(lock))
    assert certificate.verdict == "proved" and equivalent(certificate.automaton, lock)


def test_a_mealy_network_gives_a_moore_machine_with_the_same_answers():
    mealy, words = symta.example("turnstile"), ["coin", "push", "coin push push", "coin coin"]
    certificate = symta.extract(built(mealy))
    assert (certificate.verdict, certificate.automaton.kind) == ("proved", "moore")
    assert symta.run(certificate.automaton, words) == symta.run(mealy, words)


def test_long_range_errors_are_chased_only_on_request():
    automaton, weights = leaky_memory(0.004)
    small, finer = (symta.extract(weights, max_states=most, effort=0.3) for most in (None, 60))
    assert small.verdict == "refuted" and "on short inputs" in small.origin.reason
    assert equivalent(small.automaton, automaton)
    assert len(small.automaton.states) < len(finer.automaton.states) <= 60


@pytest.mark.parametrize("network", [brackets(), random_network(ANY_WORD, "gru", 32)])
def test_a_network_with_no_small_automaton_is_named_as_such(network):
    certificate = symta.extract(network, effort=0.2)
    assert certificate.verdict == "refuted" and len(certificate.automaton.states) < 16
    assert "follows no small automaton" in certificate.origin.reason


@pytest.mark.parametrize("most", [2, 3, 20])
def test_the_states_are_bounded(most):
    assert most - 1 <= len(symta.extract(brackets(), max_states=most).automaton.states) <= most


@pytest.mark.parametrize("most", [0, 1, 2.5, 10**6])
def test_a_bound_that_cannot_be_met_is_refused(most):
    with pytest.raises(symta.InputError, match="max_states"):
        symta.extract(brackets(), max_states=most)


def test_an_empty_word_that_is_left_out_costs_no_state():
    automaton = symta.example("tomita4")
    network = built(automaton, encoding="first-order")
    found = symta.extract(replace(network, provenance=Provenance(empty_word=False))).automaton
    assert len(found.states) == 4 and equivalent(found, automaton)


@pytest.mark.parametrize(("name", "kind"), [("BOOLEAN", "lstm"), ("MODULO_3", "tanh")])
def test_trained_tree_networks_give_their_rules(name, kind):
    pytest.importorskip("torch")
    from tests.prover import trained_trees

    automaton = getattr(trained_trees, name)
    model = trained_trees.trained(automaton, kind, units=16)
    ranks = [tuple(symbol) for symbol in automaton.symbols]
    certificate = symta.extract(
        (model.cell, model.head), symbols=ranks, outputs=automaton.outputs, effort=0.3
    )
    assert equivalent(certificate.automaton, automaton)


@pytest.mark.parametrize(
    ("model", "status"), [("tomita1_gru_1_4_1", 0), ("moore_size_12_inputs_2_output3_3.dot_gru", 1)]
)
def test_the_command_writes_an_automaton_that_aalpy_loads(shared, tmp_path, model, status):
    pytest.importorskip("torch")
    load_automaton_from_file = pytest.importorskip("aalpy.utils").load_automaton_from_file
    corpus = shared / "corpus/networks"
    rows = csv.DictReader((corpus / "index.csv").read_text().splitlines())
    (row,) = (row for row in rows if row["model"].startswith(model))
    orders = ["--symbol-order", row["symbols"].replace(" ", ",")]
    orders += ["--output-order", row["outputs"].replace(" ", ",")]
    weights = corpus / "models" / row["model"]
    done = invoke("extract", weights, *orders, "-o", tmp_path, "--json", "--no-pdf")
    assert done.exit_code == status
    found = symta.load(tmp_path / "automaton.symta")
    assert found == symta.read_certificate(tmp_path / "certificate.json").automaton
    assert json.loads(done.stdout)["automaton_states"] == len(found.states)
    assert invoke("check", tmp_path / "certificate.json").exit_code == status

    invoke("convert", tmp_path / "automaton.symta", "-o", tmp_path / "found.dot")
    kind = "dfa" if found.kind == "acceptor" else "moore"
    ours, theirs = (
        load_automaton_from_file(path, kind)
        for path in (tmp_path / "found.dot", corpus / "automata" / row["automaton"])
    )
    word = np.random.default_rng(0).choice(theirs.get_input_alphabet(), 300).tolist()
    assert len(ours.states) == len(theirs.states)
    assert ours.execute_sequence(ours.initial_state, word) == theirs.execute_sequence(
        theirs.initial_state, word
    )


def test_the_command_takes_ranks_and_keeps_a_users_file(tmp_path):
    symta.export_network(symta.certify("example:boolean"), weights := tmp_path / "trees.npz")
    command = "extract", weights, "-o", tmp_path / "out", "--no-pdf"
    ranks = "--ranks", "true:0,false:0,not:1,and:2,or:2"
    assert invoke(*command, "--ranks", "true,false").exit_code == 2
    assert invoke(*command, *ranks).exit_code == invoke(*command, *ranks).exit_code == 0
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert names == ["automaton.symta", "certificate.json", "report.tex"]
    written = tmp_path / "out" / "automaton.symta"
    assert equivalent(written, "example:boolean")

    written.write_text(edited := "# Mine.\n" + written.read_text())
    assert invoke(*command, *ranks).exit_code == 2
    assert written.read_text() == edited
