"""Version 2: graphs, packed arrays, the empty word, and proofs up to a height."""

import base64
import json
from itertools import product

import numpy as np
import pytest

import symta
from symta.certificates.model import Certificate, Problem
from symta.certificates.storage import decode
from symta.checker import statement
from symta.checker.schema import Refutation
from symta.checker.verify import check
from symta.networks.evaluate import evaluate
from symta.structures.dag import Dag
from tests.checker.samples import sample
from tests.networks.graphs import KINDS, random_network
from tests.networks.test_graph import word_nodes

TOMITA = symta.complete(symta.example("tomita4"))


def refuted(network, word, empty_word=True):
    problem = Problem(TOMITA, network, "outputs", "states", empty_word)
    return Certificate("refuted", problem, None, (), Refutation(0.5, None, word_nodes(word)))


def stored(units=3):
    problem = Problem(TOMITA, random_network(TOMITA, "gru", units), "outputs")
    return json.loads(Certificate("undecided", problem, None).data)


def checked(record):
    return check(json.dumps(record).encode())


@pytest.mark.parametrize("kind", KINDS)
def test_a_refutation_is_confirmed_exactly_where_the_network_is_wrong(kind):
    outcomes = set()
    for seed, word in product(range(3), product((0, 1), repeat=4)):
        network = random_network(TOMITA, kind, seed=seed)
        accept, reject = evaluate(network, Dag.from_nodes(word_nodes(word), TOMITA.symbols))[1][0]
        wrong = (accept > reject) == ("000" in "".join(map(str, word)))
        certificate = refuted(network, word)
        assert certificate.checked.valid == wrong
        assert certificate.logits == [accept, reject]
        outcomes.add(wrong)
    assert outcomes == {False, True}


def test_the_empty_word_refutes_only_a_claim_that_has_it():
    networks = (random_network(TOMITA, "tanh", seed=seed) for seed in range(20))
    network = next(each for each in networks if refuted(each, []).checked.valid)
    assert "leaves out" in refuted(network, [], empty_word=False).checked.reason


def test_only_a_claim_about_outputs_leaves_out_the_empty_word():
    assert "leave out" in checked(sample("bands") | {"version": 2, "empty_word": False}).reason
    result = checked(sample("argmax") | {"version": 2, "empty_word": False})
    assert result and "every nonempty word" in statement.claimed(result.certificate)[0]


def test_a_proof_up_to_a_height_proves_nothing_more():
    record = sample("bands") | {"version": 2, "refutation": None}
    record["proofs"][0]["height"] = 7
    assert "leaves it undecided" in checked(record).reason
    result = checked(record | {"verdict": "undecided"})
    assert result.valid and not result and result.claims == ()
    assert "of height at most 7" in statement.claimed(result.certificate)[0]
    certificate = decode(json.dumps(record | {"verdict": "undecided"}).encode())
    assert (certificate.proved_to, certificate.eps, certificate.claims) == (7, None, [])


def test_version_1_has_none_of_it():
    bounded = sample("bands")
    bounded["proofs"][0]["height"] = 7
    for record in stored(), bounded, sample("argmax") | {"empty_word": False}:
        assert checked(record | {"version": 1})[1:3] == (None, "version 1 has no such fields")


def test_large_arrays_are_packed_exactly():
    record = stored(20)
    assert record["network"]["weights"]["hh.weight"]["dtype"] == "float32"
    network = decode(json.dumps(record).encode()).network
    for name, array in random_network(TOMITA, "gru", 20).weights.items():
        assert np.array_equal(network.weights[name], array)


def packed(values, dtype="float32", shape=None):
    data = base64.b64encode(np.array(values, dtype).tobytes()).decode()
    return {"dtype": dtype, "shape": shape or [len(values)], "data": data}


@pytest.mark.parametrize(
    ("array", "fault"),
    [
        (packed([0, 1, np.nan]), "not finite"),
        (packed([0, 1, np.inf]), "not finite"),
        (packed([0, 1, 2], "int32"), "not of this array's kind"),
        (packed([0, 1, 2], shape=[4]), "do not fill"),
        (packed([0, 1, 2], shape=[3, 1, 1]), "neither a vector nor a matrix"),
        (packed([0, 1, 2**41]), "past 2^40"),
        (None, "neither a vector nor a matrix"),
        ([0, 0], "does not end in a vector of 3"),
    ],
)
def test_a_malformed_array(array, fault):
    record = stored()
    record["network"]["weights"]["3 zeros"] = array
    result = checked(record)
    assert result.verdict is None and fault in result.reason


CHILD = {"operation": "child", "inputs": [], "position": 0}
SPARSE = {"shape": [2, 3], "rows": [0], "columns": [0], "values": [1.0]}


@pytest.mark.parametrize(
    ("operation", "inputs", "fields", "fault"),
    [
        ("child", [], {"position": 1}, "does not have"),
        ("child", [], {"position": -1}, "does not have"),
        ("child", [0], {"position": 0}, "has no inputs"),
        ("constant", [], {"array": "none"}, "no array"),
        ("constant", [], {"array": "hh.weight"}, "no such vector"),
        ("constant", [], {"array": "hh.weight", "row": -1}, "no such vector"),
        ("constant", [], {"array": "hh.weight", "column": 3}, "no such vector"),
        ("constant", [], {"array": "hh.weight", "row": 0, "column": 0}, "no such vector"),
        ("constant", [0], {"array": "head.bias"}, "no such vector"),
        ("affine", [], {"matrices": []}, "takes 1 vectors"),
        ("affine", [0], {"matrices": []}, "needs a matrix"),
        ("affine", [0], {"matrices": ["ih.weight"]}, "cannot take 3"),
        ("affine", [0], {"matrices": ["3 zeros"]}, "cannot take 3"),
        ("affine", [0, 0], {"matrices": ["head.weight", None]}, "of one length"),
        ("affine", [0], {"matrices": [SPARSE]}, "only the paper's"),
        ("add", [0], {}, "takes 2"),
        ("add", [0, 1], {}, "too late"),
        ("multiply", [0, -1], {}, "too late"),
        ("blend", [0, 0], {}, "takes 3"),
        ("activation", [0], {"function": "step"}, "unknown activation"),
        ("slice", [0], {"start": 2, "stop": 4}, "outside its input"),
        ("slice", [0], {"start": -2, "stop": 0}, "outside its input"),
        ("concatenate", [], {}, "nothing to concatenate"),
        ("concatenate", [0, 0], {}, "does not end in a vector of 2"),
    ],
)
def test_a_malformed_cell(operation, inputs, fields, fault):
    record = stored()
    record["network"]["head"] = [CHILD, {"operation": operation, "inputs": inputs, **fields}]
    result = checked(record)
    assert result.verdict is None and fault in result.reason


def test_vectors_cannot_double_without_end():
    record = stored()
    doubled = ({"operation": "concatenate", "inputs": [k, k]} for k in range(60))
    record["network"]["head"] = [CHILD, *doubled]
    assert "more than 2^20" in checked(record).reason


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"scope": "all-units"}, "needs scope outputs"),
        ({"gain": 1.0}, "has no gain"),
        ({"verdict": "proved", "proofs": sample("argmax")["proofs"]}, "paper's architectures"),
    ],
)
def test_a_graph_takes_no_one_hot_claim(changes, fault):
    assert fault in checked(stored() | changes).reason


def test_the_word_is_the_one_below_the_root():
    certificate = refuted(random_network(TOMITA, "gru"), [0, 1])
    record = json.loads(certificate.data)
    record["refutation"]["nodes"] += [["0", [2]], ["1", [1]], ["1", [4]]]
    assert decode(json.dumps(record).encode()).counterexample_word == ["0", "1", "1"]


def test_what_was_checked_cannot_be_changed():
    certificate = symta.certify(symta.example("boolean"))
    for each in certificate, decode(certificate.data):
        with pytest.raises(ValueError, match="read-only"):
            each.network.weights[0].values[:] = 0
