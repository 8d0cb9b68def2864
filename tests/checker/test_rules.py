"""One certificate for each rule, which breaks that rule and is turned down for that reason."""

import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from symta import limits
from symta.checker import reading, refutation, setting
from symta.checker.reading import read
from symta.checker.records import Malformed
from symta.checker.verify import check
from tests.checker import samples
from tests.checker.oracle import checked
from tests.checker.samples import NAMES, automaton, bands, proved, refuted, sample

PROOF, CLAIM, INVARIANT = "proofs.0", "proofs.0.claims.0", "proofs.0.invariant"
REGION = f"{INVARIANT}.regions.0"
LEAF = {"eps": 0.5, "gain": None, "nodes": [["f0", []]]}


def changed(name, changes):
    """A sample with new values, or functions of the old ones, at dotted paths."""
    certificate = sample(name)
    for path, value in changes.items():
        *parents, last = (int(key) if key.lstrip("-").isdigit() else key for key in path.split("."))
        place = certificate
        for key in parents:
            place = place[key]
        place[last] = value(place[last]) if callable(value) else value
    return certificate


def shorter(values):
    return values[:-1]


def repeated(values):
    return values[:1] * len(values)


@pytest.mark.parametrize("name", NAMES)
def test_the_samples_are_valid(name):
    certificate = sample(name)
    result = checked(certificate)
    assert (result.valid, result.verdict, result.reason) == (True, certificate["verdict"], None)
    assert [c.eps for c in result.claims] == [p["claims"][0]["eps"] for p in certificate["proofs"]]


MALFORMED = [
    ("bands", {"format": "other"}, "format"),
    ("bands", {"version": 3, "novelty": 1}, "version 3 needs a newer symta"),
    ("bands", {"novelty": 1}, "unknown field"),
    ("bands", {"gain": float("nan")}, "malformed"),
    ("bands", {"gain": 10**400}, "out of range"),
    ("bands", {"automaton.states": repeated}, "automaton.states has an entry twice"),
    ("bands", {"automaton.symbols.1.0": "f0"}, "automaton.symbols has an entry twice"),
    ("partial bands", {"automaton.outputs": repeated}, "automaton.outputs has an entry twice"),
    ("bands", {"automaton.symbols.1.1": 65}, "ranks, has a number outside 0 to 64"),
    ("bands", {"automaton.words": True}, "a word automaton has one leaf"),
    ("partial bands", {"automaton.words": True}, "a word automaton has one leaf"),
    ("bands", {"automaton.outputs": ["reject", "accept"]}, "accept and reject"),
    ("bands", {"automaton.state_outputs.2": -1}, "state_outputs has a number outside"),
    ("partial bands", {"automaton.state_outputs.0": 0}, "state_outputs has a number outside"),
    ("bands", {"automaton.sink": 3}, "sink is not a state"),
    ("bands", {"automaton.sink": -2}, "sink is not a state"),
    ("bands", {"automaton.rules": shorter}, "automaton.rules has 3 entries, not 4"),
    ("bands", {"automaton.rules.3.children": shorter}, "children has"),
    ("bands", {"automaton.rules.3.children": repeated}, "children has an entry twice"),
    ("bands", {"automaton.rules.0.targets": [0, 1]}, "cannot have 2 rows at rank 0"),
    ("bands", {"automaton.rules.3.children.0": 2**70}, "Expected `int` <="),
    ("bands", {"automaton.rules.0.targets.0": -1}, "targets has a number outside"),
    ("partial bands", {"automaton.rules.0.outputs.0": 3}, "outputs has a number outside"),
    ("partial bands", {"automaton.rules.0.outputs.0": -2}, "outputs has a number outside"),
    ("bands", {"automaton.rules.3.children.0": 2}, "names the sink"),
    ("bands", {"automaton.rules.0.targets.0": 2}, "names the sink"),
    ("bands", {"automaton.rules.0.outputs.0": 1}, "not those of the targets"),
    ("bands", {"network.states": repeated}, "network.states has an entry twice"),
    ("bands", {"network.activation": "signed-tanh"}, "unknown activation"),
    ("bands", {"network.biases": shorter}, "lacks a rank in use"),
    ("bands", {"network.biases": lambda b: b + b[:1]}, "biases has an entry twice"),
    ("bands", {"network.biases.0.1": shorter}, "biases has 4 entries, not 5"),
    ("bands", {"network.biases.0.1.0": -(2.0**41)}, "past 2^40"),
    ("bands", {"network.weights": shorter}, "network.weights has 3 entries"),
    ("bands", {"network.weights.0.default": shorter}, "default has 4 entries"),
    ("bands", {"network.weights.0.count": 10**18}, "cannot have"),
    ("bands", {"network.weights.0.count": -1}, "cannot have"),
    ("bands", {"network.weights.3.count": 10**30}, "tuples has"),
    ("bands", {"network.weights.3.tuples": repeated}, "tuples has an entry twice"),
    ("bands", {"network.weights.3.tuples.0": 3}, "tuples has a number outside"),
    ("bands", {"network.weights.0.rows": None}, "only one of rows and units"),
    ("bands", {"network.weights.0.rows.0": 1}, "rows has a number outside"),
    ("bands", {"network.weights.0.units.0": 5}, "units has a number outside"),
    ("bands", {"network.weights.0.units": repeated}, "weights[0] has an entry twice"),
    ("dense boxes", {"network.weights.2.values": shorter}, "values has"),
    ("argmax", {"network.activation": "relu"}, "unknown activation"),
    ("argmax", {"network.readout": "signed-tanh"}, "unknown read-out"),
    ("argmax", {"network.pool_of.0": 10**12}, "pool_of has a number outside"),
    ("argmax", {"network.label_weights": shorter}, "label_weights has 2 entries"),
    ("argmax", {"network.label_weights": []}, "label_weights is not an array of 2"),
    ("argmax", {"network.label_weights.0": shorter}, "rows differ"),
    ("argmax", {"network.output_weights": shorter}, "output_weights has 1 entries"),
    ("argmax", {"network.output_weights.0": shorter}, "rows differ"),
    ("argmax", {"network.output_biases": shorter}, "output_biases has 1 entries"),
    ("argmax", {"network.weights": shorter}, "lacks a rank in use"),
    ("argmax", {"network.weights.1.biases.1": shorter}, "rows differ"),
    ("argmax", {"network.weights.1.values.0": 1e300}, "past 2^40"),
    ("argmax", {"network.weights.1.positions.0": 1}, "positions has a number outside"),
    ("argmax", {"network.weights.1.units.0": 3}, "units has a number outside"),
    ("argmax", {"network.weights.1.pools.0": 3}, "pools has a number outside"),
    ("argmax", {"network.weights.1.pools": repeated}, "weights[1] has an entry twice"),
    ("bands", {f"{INVARIANT}.caps": shorter}, "caps has 2 entries"),
    ("boxes", {f"{INVARIANT}.partner": 3}, "partner is not a unit"),
    ("boxes", {f"{INVARIANT}.partner": -2}, "partner is not a unit"),
    ("boxes", {f"{REGION}.label": -2}, "not a label"),
    ("boxes", {f"{INVARIANT}.cuts": [1.1, 0.9]}, "cuts do not increase"),
    ("boxes", {f"{REGION}.label": 3}, "not a label"),
    ("boxes", {f"{REGION}.low": shorter}, "low has 2 entries"),
    ("boxes", {f"{REGION}.high": shorter}, "high has 2 entries"),
    ("refuted", {"refutation.nodes": []}, "is empty"),
    ("refuted", {"refutation.nodes": [["f3", []]]}, "unknown symbol"),
    ("refuted", {"refutation.nodes": [["f2", [0]]]}, "precedes a child"),
    ("refuted", {"refutation.nodes": [["f0", []], ["f2", [-1]]]}, "precedes a child"),
]


@pytest.mark.parametrize(("name", "changes", "fault"), MALFORMED)
def test_malformed(name, changes, fault):
    data = json.dumps(changed(name, changes)).encode()
    with pytest.raises(Malformed) as error:
        read(data)
    assert fault in str(error.value)
    assert check(data)[:4] == (False, None, str(error.value), ())


@given(st.from_regex(r"-?[1-9][0-9]{0,40}(\.[0-9]{1,40})?(e-[0-9]{1,3})?", fullmatch=True))
@example("9007199254740993")
@example("9007199254740993.0000000000000000000000001")
@example("2.4703282292062328e-324")
def test_a_number_denotes_the_nearest_binary64(text):
    data = json.dumps(sample("undecided") | {"gain": "?"}).replace('"?"', text).encode()
    assert read(data).gain == float(text)


def test_the_limits_are_those_of_the_rest_of_symta():
    assert reading.MAX_RANK == limits.MAX_RANK
    assert checked(samples.high_order(automaton(0), limits.MAX_WEIGHT)).valid
    assert not checked(samples.high_order(automaton(0), limits.MAX_WEIGHT + 1)).valid


WITH_SINK = {"automaton.states": lambda q: [*q, "sink"], "automaton.sink": 2}
WITH_SINK["automaton.state_outputs"] = [-1] * 3

INVALID = [
    ("bands", {"labelling": "rules"}, "needs labelling by states"),
    ("split bands", {"labelling": "states"}, "Mealy needs rule labels"),
    ("split bands", WITH_SINK, "allows no sink"),
    ("argmax", {"scope": "all-units"}, "signed-tanh needs scope outputs"),
    ("split bands", {"network.readout": "argmax"}, "argmax needs scope outputs"),
    (
        "split bands",
        {"automaton.rules.0.targets": [], "automaton.rules.0.outputs": []},
        "the rules",
    ),
    ("bands", {"network.states": lambda q: q[::-1]}, "units are not the states"),
    ("undecided", {"scope": "outputs", "automaton.sink": -1}, "complete acceptor"),
    ("undecided", {"verdict": "proved"}, "there is no proof"),
    ("bands", {"refutation.gain": None}, "a bracket needs a gain"),
    ("bands", {"refutation.gain": -0.5}, "a bracket needs a gain"),
    ("bands", {"refutation.gain": 5.0}, "a bracket needs a gain"),
    ("bands", {"gain": None}, "a bracket needs a gain"),
    ("bands", {"refutation.gain": 4.0}, "the network is right"),
    ("boxes", {"verdict": "refuted", "refutation": LEAF}, "there is a proof"),
    ("boxes", {"verdict": "undecided"}, "there is a proof"),
    ("undecided", {"verdict": "refuted"}, "has no refutation"),
    ("bands", {"verdict": "refuted", "proofs": []}, "has no refutation"),
    ("refuted", {"verdict": "undecided"}, "there is a refutation"),
    ("bands", {"gain": 4.999}, "gain is not the largest weight"),
    ("argmax", {"gain": 1.5}, "gain is not the largest weight, 2.0"),
    ("bands", {f"{PROOF}.claims": []}, "there is no claim"),
    ("bands", {f"{PROOF}.margin": 0.0}, "margin is not positive"),
    ("bands", {f"{CLAIM}.weight_radius": -1e-9}, "a radius is negative"),
    ("bands", {f"{CLAIM}.activation_radius": -1e-9}, "a radius is negative"),
    ("partial bands", {f"{CLAIM}.weight_radius": 1e-9}, "radii need real arithmetic"),
    ("bands", {f"{CLAIM}.eps": 0.5}, "eps is not below 1/2"),
    ("bands", {f"{CLAIM}.eps": lambda eps: eps - 2e-9}, "margin does not give eps"),
    ("bands", {f"{CLAIM}.arithmetic": "float32"}, "margin does not give eps"),
    ("split bands", {"network.readout": "softsign"}, "margin does not give eps"),
    ("split bands", {"network.activation": "softsign"}, "margin does not give eps"),
    ("bands", {f"{PROOF}.claims": lambda c: [*c, samples.claim(0.4, "real", 1.0)]}, "its band"),
    ("bands", {"proofs": lambda p: [*p, p[0] | {"margin": 4.3}]}, "proof 1: state unit 'q0'"),
    ("bands", {"scope": "outputs"}, "bands need scope all-units"),
    ("bands", {f"{INVARIANT}.floor": 4.1}, "'q0', where it should be high, is within the margin"),
    ("bands", {f"{INVARIANT}.caps.1": -4.1}, "'q1', where it should be low, is within the margin"),
    ("bands", {f"{INVARIANT}.floor": 4.9}, "should be high, may leave its band at symbol 'f3'"),
    ("bands", {f"{INVARIANT}.caps.0": -5.1}, "should be low, may leave its band at symbol 'f1'"),
    ("bands", {"network.biases.0.1.3": -1.0}, "output unit 'accept', where it should be high"),
    (
        "partial bands",
        {"network.biases.1.1.0": -3.0, "network.weights.1.default.0": -9.0},
        "all def",
    ),
    (
        "split bands",
        {"network.pool_of": lambda p: [p[0], *[1 - p[0]] * (len(p) - 1)]},
        "two targets",
    ),
    ("split bands", {f"{INVARIANT}.floor": 6.99}, "should be high, may leave its band"),
    ("split bands", {"network.label_weights.0.1": 14.0}, "should be low, may leave its band"),
    ("split bands", {"network.output_biases.0": -4.0}, "output unit 'x'"),
    ("boxes", {f"{REGION}.low.0": 6.0}, "low end above its high end"),
    ("boxes", {f"{REGION}.low.0": 2.9}, "state unit 'q0' is within the margin of 0 in region 0"),
    ("boxes", {f"{REGION}.high.1": -2.9}, "state unit 'q1' is within the margin of 0 in region 0"),
    ("boxes", {f"{INVARIANT}.partner": -1}, "region 0 can have no pair"),
    ("boxes", {f"{INVARIANT}.partner": 0}, "region 0 can have no pair"),
    ("argmax", {f"{INVARIANT}.partner": 1, f"{REGION}.pair": [-9, 9]}, "can have no pair"),
    ("boxes", {f"{REGION}.pair": [0, 0]}, "the pair may leave region 0"),
    ("boxes", {f"{INVARIANT}.regions": []}, "symbol 'f0' with children (), the label 0 has no"),
    ("boxes", {f"{REGION}.low.0": 4.95}, " in region 0), state unit 'q0' may leave region 0"),
    ("boxes", {"network.biases.2.1.4": 3.0}, "output unit 'reject' may miss the margin"),
    ("split boxes", {f"{INVARIANT}.closed_form": True}, "closed_form needs"),
    ("dense boxes", {f"{INVARIANT}.closed_form": True}, "closed_form needs"),
    (
        "closed form",
        {f"{INVARIANT}.regions": shorter},
        "no rule applies, the label 2 has no region",
    ),
    ("closed form", {f"{INVARIANT}.regions.2.low.2": 4.9}, "'sink' may leave region 2"),
    ("closed form", {f"{INVARIANT}.partner": 0, f"{INVARIANT}.regions.2.pair": [0, 0]}, "the pair"),
    ("closed form", {"network.weights.2.default.4": 1.0}, "no rule applies, output unit 'reject'"),
    ("argmax", {f"{REGION}.high.2": lambda z: z - 0.01}, "state unit 'h2' may leave region 0"),
    ("argmax", {"network.output_biases.1": 2.0}, "output unit 'reject' may miss the margin"),
    ("split boxes", {"network.output_biases.0": -4.0}, "output unit 'x' may miss the margin"),
    ("refuted", {"refutation.eps": 0.0}, "eps is not above 0"),
    ("refuted", {"refutation.eps": 0.51}, "at most 1/2"),
    ("refuted", {"refutation": LEAF}, "the network is right"),
]


@pytest.mark.parametrize(("name", "changes", "reason"), INVALID)
def test_invalid(name, changes, reason):
    certificate = changed(name, changes)
    result = checked(certificate)
    assert (result.valid, result.verdict, result.claims) == (False, certificate["verdict"], ())
    assert reason in result.reason


def test_first_order_bands_need_rule_labels():
    certificate = samples.first_order(automaton(0, ranks=(0, 0)), 14.0) | {"labelling": "states"}
    certificate["network"]["states"] = certificate["automaton"]["states"]
    assert "labelling by rules" in checked(proved(certificate, bands(certificate, 4.0))).reason


def test_first_order_outputs_are_low_where_there_is_no_state():
    certificate = samples.first_order(automaton(0, 1, (0, 1), density=0), 14.0)
    assert checked(proved(certificate, bands(certificate, 4.0))).valid
    certificate["network"] |= {"output_biases": [7.0, -7.0], "output_weights": [[0.0], [0.0]]}
    assert "undefined node" in checked(proved(certificate, bands(certificate, 4.0))).reason


def test_a_root_without_output_refutes_no_claim_about_outputs():
    certificate = samples.high_order(automaton(0, 1, (0, 1), "mealy", density=0), 0.0)
    certificate = refuted(certificate, [["f0", []], ["f1", [0]]])
    assert checked(certificate).valid
    assert "no output" in checked(certificate | {"scope": "outputs"}).reason


def test_overflow_is_refused():
    certificate = samples.high_order(automaton(0), 22000.0)
    for arithmetic, reason in [
        ("float32", None),
        ("float16", "proof 0: a sum may overflow float16"),
    ]:
        assert (
            checked(proved(certificate, bands(certificate, 50.0), arithmetic=arithmetic))[2]
            == reason
        )


def test_too_much_work_is_refused_before_it_starts():
    machine = automaton(0, states=1, ranks=(0, 64), density=1.0, sink=True)
    certificate = sample("boxes") | {"automaton": machine, "gain": None}
    regions = [{"label": q, "low": [-9.0] * 2, "high": [9.0] * 2, "pair": None} for q in (0, 1)]
    certificate["proofs"][0]["invariant"] |= {"regions": regions, "partner": -1}
    empty = {"count": 0, "tuples": [], "rows": [], "units": [], "values": []}
    certificate["network"] |= {"states": ["a", "b"], "biases": [[m, [0.0] * 4] for m in (0, 64)]}
    certificate["network"]["weights"] = [empty | {"default": [1.0] * 4}] * 2
    assert "more than the limit" in checked(certificate | {"scope": "outputs"}).reason


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"undecided"}))
def test_all_work_counts_towards_the_limit(name, monkeypatch):
    monkeypatch.setattr(setting, "WORK_LIMIT", 1000)
    assert "more than the limit" in checked(sample(name)).reason


def test_a_refutation_that_precision_cannot_settle_is_not_confirmed(monkeypatch):
    """Two inexact activations cancel exactly."""
    monkeypatch.setattr(refutation, "PRECISIONS", (64, 256))
    certificate = samples.elman()
    certificate["network"] |= {"output_weights": [[1.0, -1.0, 0.0], [0.0] * 3]}
    certificate["network"] |= {"output_biases": [0.0, 0.0], "label_weights": [[1.0] * 3] * 3}
    assert "256 bits do not show" in checked(refuted(certificate, [["f0", []]])).reason
