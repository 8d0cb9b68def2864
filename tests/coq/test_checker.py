"""Coq's checker by itself: it accepts what `certify` writes, and refuses what is false."""

import itertools
import json
from copy import deepcopy

import pytest

import symta
from symta.checker import schema
from symta.coq.writing import ACTIVATIONS
from tests.checker import samples
from tests.checker.oracle import Model, checked
from tests.checker.samples import sample
from tests.coq.asking import record_of, verdicts

ENCODINGS = ("biased", "biasless", "first-order")
SCALINGS = ("sima", "exclusive", "tight", "tuned")
RULES = ("bands", "partial bands", "split bands", "boxes", "partial boxes", "split boxes")
RULES += ("closed form",)


def real(name):
    certificate = sample(name) | {"refutation": None, "gain": None}
    claim_of(certificate)["arithmetic"] = "real"
    return certificate


def claim_of(certificate):
    return certificate["proofs"][0]["claims"][0]


def refused_among(certificates):
    answers = verdicts({name: record_of(each) for name, each in certificates.items()})
    return {name for name, accepted in answers.items() if not accepted}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_what_certify_writes_is_accepted(encoding):
    cases = [(name, {"scaling": s}) for name in ("monotone_path", "turnstile") for s in SCALINGS]
    cases += [("tomita4", {"activation": activation}) for activation in ACTIVATIONS]
    cases += [("boolean", {"activation": a, "eps": 1e-9, "dtype": "real"}) for a in ACTIVATIONS]
    cases += [("signs", {"weight_radius": 0.05, "activation_radius": 0.002})]
    cases += [("tomita2", {"eps": 1e-250, "dtype": "real"}), ("boolean", {"gain": 30})]
    records = {
        f"{name} {options}": symta.certify(f"example:{name}", encoding=encoding, **options).record
        for name, options in cases
    }
    assert verdicts(records) == dict.fromkeys(records, True)
    kinds = {type(proof.invariant) for record in records.values() for proof in record.proofs}
    assert kinds == {schema.Bands, schema.Boxes}


def test_coq_is_as_sharp_as_the_python_checker():
    """Each radius is raised to within a thousandth of where the Python checker refuses."""
    edges = {}
    for name, radius in itertools.product(RULES, ("weight_radius", "activation_radius")):
        certificate, good, bad = real(name), 1e-12, 1.0
        while bad > 1.001 * good:
            middle = claim_of(certificate)[radius] = (good * bad) ** 0.5
            good, bad = (middle, bad) if checked(certificate) else (good, middle)
        claim_of(certificate)[radius] = good
        assert checked(certificate)
        edges[name, radius] = certificate
    assert refused_among(edges) == set()


def wrong_output(certificate):
    automaton = certificate["automaton"]
    flipped = [[1 - min(y, 1) for y in rules["outputs"]] for rules in automaton["rules"]]
    for rules, outputs in zip(automaton["rules"], flipped, strict=True):
        rules["outputs"] = outputs
    if automaton["kind"] == "acceptor":
        automaton["state_outputs"] = [1 - y for y in automaton["state_outputs"]]


def wrong_rule(certificate):
    """The weights that carry out the rules of rank 2 are lost."""
    w = certificate["network"]["weights"][-1]
    w["values"] = [0.0] * len(w["values"])


def wrong_without_a_rule(certificate):
    """A unit fires, at rank 2, on children to which no rule applies."""
    network = certificate["network"]
    w = network["weights"][-1]
    if network["architecture"] == "high-order":
        listed = {row for row, unit in zip(w["rows"], w["units"], strict=True) if unit == 0}
        for row in set(range(w["count"])) - listed:
            w["rows"].append(row)
            w["units"].append(0)
            w["values"].append(w["default"][0])
        w["default"][0] = max(w["values"])
    else:
        w["biases"][0][-1] += max(w["values"])


def small_eps(certificate):
    claim_of(certificate)["eps"] = 1e-6


def wide_margin(certificate):
    small_eps(certificate)
    certificate["proofs"][0]["margin"] = 14.0


def test_a_false_claim_is_refused_under_each_rule():
    faults = wrong_output, wrong_rule, wrong_without_a_rule, small_eps, wide_margin
    false = {}
    for name, fault in itertools.product(RULES, faults):
        fault(certificate := real(name))
        assert Model(certificate).worst_miss() > claim_of(certificate)["eps"], (name, fault)
        false[name, fault.__name__] = certificate
    for name in RULES:
        # Within these radii are the network with no weights, and children that are all 0.
        for change in {"weight_radius": 40.0}, {"activation_radius": 1.0}, {"eps": 0.5}:
            false[name, *change] = real(name)
            claim_of(false[name, *change]).update(change)
    assert refused_among(false | {name: real(name) for name in RULES}) == set(false)


def test_counterexamples_are_confirmed_only_where_the_network_is_wrong():
    machine, cases, truth = samples.automaton(2, density=0.6, ranks=(0, 1, 2)), {}, {}
    weak = samples.high_order(machine, 3.0, biased=True), samples.first_order(machine, 5.0)
    for (k, network), eps in itertools.product(enumerate(weak), (0.2, 0.5)):
        model = Model(network)
        for nodes, *root in model.inputs()[:5:2]:
            cases[k, eps, len(nodes)] = record_of(samples.refuted(network, nodes, eps))
            truth[k, eps, len(nodes)] = bool(model.miss(*root) > eps)
    assert verdicts(cases) == truth and set(truth.values()) == {True, False}


def test_a_biasless_network_needs_its_sink():
    """After an undefined node every product vanishes, and the units revive at 1/2."""
    network = samples.high_order(samples.automaton(2, density=0.6, ranks=(0, 1, 2)), 9.0)
    assert Model(network).worst_miss() > 0.49
    boxes = sample("partial boxes")["proofs"][0]["invariant"]
    for region in boxes["regions"]:
        hot = [unit == region["label"] for unit in range(2)]
        region.update(low=[6 if h else -99 for h in hot], high=[99 if h else -6 for h in hot])
    defined = [region for region in boxes["regions"] if region["label"] >= 0]
    invariants = {
        "bands": samples.bands(network, 6.0),
        "boxes": boxes,
        "closed form": boxes | {"closed_form": True},
        "no region for undefined nodes": boxes | {"closed_form": True, "regions": defined},
    }
    false = {name: samples.proved(network, each, 6.0) for name, each in invariants.items()}
    assert refused_among(false) == set(false)


def test_pairs_and_cuts_carry_weight_and_are_not_taken_on_trust():
    proved = json.loads(symta.certify("example:signs").data)
    altered = {name: deepcopy(proved) for name in ("no pairs", "false pairs", "no cuts", "gap")}
    boxes = {name: each["proofs"][0]["invariant"] for name, each in altered.items()}
    for one, other in zip(*(boxes[k]["regions"] for k in ("no pairs", "false pairs")), strict=True):
        one["pair"], other["pair"] = None, other["pair"] and [0.0, 0.0]
    boxes["no cuts"]["cuts"] = []
    lowest = min(boxes["gap"]["regions"], key=lambda region: region["low"][region["label"]])
    boxes["gap"]["regions"].remove(lowest)
    assert refused_among(altered | {"as written": proved}) == set(altered)
