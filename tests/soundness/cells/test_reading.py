"""Each rule on the form of a graph, its proofs and their claims refuses a certificate."""

from functools import reduce

import pytest

from tests.checker.oracle import checked
from tests.soundness.cells.campaign import sample
from tests.soundness.cells.handmade import certificate

PROOF, FOUND = ("proofs", 0), ("proofs", 0, "invariant")
COVER, REGION = "a cover of a graph", (*FOUND, "regions", 1)


def shorter(values):
    return values[:-1]


def every(number):
    return lambda values: [number] * len(values)


@pytest.mark.parametrize(
    ("name", "path", "change", "fault"),
    [
        (COVER, ("network", "readout"), "relu", "unknown read-out"),
        (COVER, ("network", "cells"), shorter, "network.cells has"),
        (COVER, ("scope",), "all-units", "needs scope outputs"),
        (COVER, (*PROOF, "height"), -1, "height is not from 0"),
        (COVER, (*PROOF, "height"), 2**40 + 1, "height is not from 0"),
        (COVER, (*PROOF, "claims", 0, "eps"), lambda eps: eps - 2**-20, "does not give eps"),
        (COVER, (*FOUND, "scales"), lambda scales: [scales], "scales is not a list"),
        (COVER, (*FOUND, "scales"), every(2.0**-20.1), "a scale is not from"),
        (COVER, (*FOUND, "scales"), every(2.0**20.1), "a scale is not from"),
        (COVER, (*FOUND, "sizes"), lambda sizes: [[s] for s in sizes], "not an array of 1"),
        (COVER, (*FOUND, "targets"), every(-2), "outside -1"),
        ("levels", (*FOUND, "scales"), every(-1), "a scale is not from"),
        ("levels", (*FOUND, "targets", 0), every(-2), "outside -1"),
        ("levels of boxes", ("network", "weights", 1, "values"), lambda v: [v], "not an array"),
        ("ellipsoids", (*REGION, "label"), -2, "a region's label has"),
        ("ellipsoids", (*REGION, "centre"), lambda centre: [*centre, 0], "a region's centre has"),
        ("ellipsoids", (*REGION, "shape"), shorter, "a region's shape has"),
        ("ellipsoids", (*FOUND, "targets"), shorter, "targets has 2 entries"),
        ("ellipsoids", (*FOUND, "targets", 1), every(-1), "outside 0"),
    ],
)
def test_a_broken_rule_is_named(name, path, change, fault):
    record, (*above, key) = sample(name), path
    assert checked(record).valid
    parent = reduce(lambda part, step: part[step], above, record)
    parent[key] = change(parent[key]) if callable(change) else change
    assert fault in checked(record | {"empty_word": True}).reason


@pytest.mark.parametrize(
    "children", [[0, 0, 1, 0, 0, 0], [0, 0, 0, 1, 0, 0], [1, 0, 0, 0, 1, 0, 0, 1]]
)
def test_a_repeated_rule_is_found_wherever_it_stands(children):
    record, none = certificate(ranks=[0, 2]), [0] * (len(children) // 2)
    record["automaton"] |= {"states": ["p", "q"], "state_outputs": [0, 0]}
    record["automaton"]["rules"][1] = {"children": children, "targets": none, "outputs": none}
    assert "an entry twice" in checked(record).reason
