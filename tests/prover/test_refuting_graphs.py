import csv

import numpy as np
import pytest

import symta
from symta.certificates.model import Certificate, Problem
from symta.networks.graph import Array, activate, network_of
from symta.networks.weights import Provenance
from symta.prover.refute.refutation import FIRST_LEG, QUICK, Refuter
from tests.networks.graphs import KINDS, by_pytorch, linear, random_network

ANY_WORD = symta.load("regex:[ab]*")


def refuted(problem, budget=FIRST_LEG):
    refutation = Refuter(problem).search(budget)
    if refutation is None:
        return None
    certificate = Certificate("refuted", problem, None, refutation=refutation)
    assert certificate.checked.valid
    return certificate


def tally(start, step, dtype="float32", empty_word=False):
    """One ReLU unit, to which `a` adds `step`. The network accepts while the unit is below 1."""
    added = {"a": Array("a", np.array([step])), "b": Array("b", np.zeros(1))}

    def cell(symbol, children):
        if not children:
            return Array("start", np.array([start])).vector()
        kept = Array("keep", np.eye(1) * (start < 1)) @ children[0]
        return activate("relu", kept + added[symbol.name].vector())

    def head(x):
        return Array("V", np.eye(2)[:, 1:]) @ x + Array("c", np.eye(2)[0]).vector()

    known = Provenance(dtype=dtype)
    network = network_of(ANY_WORD.symbols, ANY_WORD.outputs, 1, cell, head, provenance=known)
    return Problem(ANY_WORD, network, "outputs", empty_word=empty_word)


@pytest.mark.parametrize("kind", KINDS)
def test_a_counterexample_fails_in_pytorch(kind):
    automaton = symta.example("tomita5")
    network = random_network(automaton, kind)
    certificate = refuted(Problem(automaton, network, "outputs", empty_word=False))
    letters = [symbol.name for symbol in automaton.symbols if symbol.rank]
    logits = by_pytorch(network, kind, [letters.index(a) for a in certificate.counterexample_word])
    assert automaton.outputs[logits.argmax()] != certificate.expected


def test_a_network_on_trees_is_refuted_by_a_small_tree():
    automaton, rng = symta.example("boolean"), np.random.default_rng(0)
    layers = {s: [linear(rng, f"{s.name}{k}", 4, 4) for k in range(3)] for s in automaton.symbols}

    def cell(symbol, children):
        terms = (layer.weight @ x for layer, x in zip(layers[symbol], children, strict=False))
        return activate("signed-tanh", sum(terms, layers[symbol][0].bias.vector()))

    network = network_of(automaton.symbols, automaton.outputs, 4, cell, linear(rng, "head", 2, 4))
    assert len(refuted(Problem(automaton, network, "outputs")).counterexample) <= 3


def test_the_empty_word_counts_only_if_it_is_claimed():
    assert refuted(tally(2.0, 0.0, empty_word=True)).counterexample_word == []
    assert refuted(tally(2.0, 0.0), QUICK) is None


def test_a_failure_that_rounding_could_undo_is_passed_over():
    assert refuted(tally(0.0, 0.125)).counterexample_word == ["a"] * 9  # At 8, the logits tie.


def test_a_tie_is_a_counterexample_where_nothing_is_worse():
    assert refuted(tally(2.0, 1.0), QUICK).counterexample_word == ["a"]


def test_under_a_tolerance_a_narrow_lead_does_not_hide_a_wrong_answer():
    certificate = symta.certify(ANY_WORD, weights=tally(0.0, 0.125).network, eps=0.1)
    assert certificate.counterexample_word == ["a"] * 9


def test_slow_drift_in_a_graph_is_found_by_pumping():
    assert 1500 <= len(refuted(tally(0.0, 1 / 1500), 4 * FIRST_LEG).counterexample_word) <= 2100


def test_the_closest_input_has_the_least_margin():
    refuter = Refuter(tally(2.0, 0.9))
    assert refuter.search(QUICK) is None
    assert [name for name, _ in refuter.closest()[1:]] == ["a"]


@pytest.mark.parametrize(
    "model", ["tomita7_gru_3_64_2", "regex_lstm_1_20_2", "tomita1_relu_2_10_1"]
)
def test_published_networks_fail_in_their_own_type(shared, model):
    torch = pytest.importorskip("torch")
    folder = shared / "corpus/networks"
    rows = csv.DictReader((folder / "index.csv").read_text().splitlines())
    (row,) = (row for row in rows if row["model"] == f"{model}_gpu.pt")
    path, letters, outputs = folder / "models" / row["model"], row["symbols"], row["outputs"]
    letters, outputs = letters.split(), outputs.split()
    relu = {"nonlinearity": "relu"} if row["cell"] == "relu" else {}
    automaton = folder / "automata" / row["automaton"]
    certificate = symta.certify(automaton, weights=path, symbols=letters, outputs=outputs, **relu)
    assert certificate.verdict == "refuted"
    assert len(certificate.counterexample_word) <= int(row["fails_within"]) + 1

    layer = {"gru": torch.nn.GRU, "lstm": torch.nn.LSTM, "relu": torch.nn.RNN}[row["cell"]]
    rnn = layer(len(letters), int(row["units"]), int(row["layers"]), **relu)
    net = torch.nn.ModuleDict({"rnn": rnn, "fc": torch.nn.Linear(rnn.hidden_size, len(outputs))})
    net.load_state_dict(torch.load(path, map_location="cpu"))
    x = torch.eye(len(letters))[[letters.index(a) for a in certificate.counterexample_word]]
    assert outputs[net.fc(net.rnn(x)[0][-1]).argmax()] != certificate.expected
