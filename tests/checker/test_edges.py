"""Move one unit's biases to just inside, and just outside, the edge that the oracle computes."""

from copy import deepcopy

import numpy as np
import pytest

from tests.checker import samples
from tests.checker.oracle import Model, checked
from tests.checker.samples import automaton, proved

MARGIN = 0.7


def shifted(certificate, unit, step):
    certificate = deepcopy(certificate)
    network, n = certificate["network"], len(certificate["network"]["states"])
    if "readout" not in network:
        rows = [biases for _, biases in network["biases"]]
    elif unit < n:
        rows = network["label_weights"]
    else:
        rows, unit = [network["output_biases"]], unit - n
    for row in rows:
        row[unit] += step
    return certificate


def assert_edges(certificate, obligations, edges_of, *, loose=3e-6):
    """`edges_of` gives the least and greatest inputs that a label allows its state units."""
    model, room = Model(certificate), np.inf
    for label, output, low, high in obligations:
        right, (least, most) = np.arange(model.ny) == output, edges_of(label)
        least = np.append(least, np.where(right, MARGIN, -np.inf))
        most = np.append(most, np.where(right, np.inf, -MARGIN))
        room = np.minimum(room, [low - least, most - high])
    assert room.min() > 0
    for (side, unit), step in np.ndenumerate(room * [[-1], [1]]):
        if np.isfinite(step):
            outward = 1 if side else -1
            assert not checked(shifted(certificate, unit, step + outward * 3e-6)).valid
            assert checked(shifted(certificate, unit, step - outward * loose)).valid


def of_regions(boxes):
    regions = {region["label"]: region for region in boxes["regions"]}
    return lambda label: (regions[label]["low"], regions[label]["high"])


def high_order(sink):
    machine = automaton(
        1, ranks=(0, 0, 2), density=0.5, sink=sink, kind="moore" if sink else "mealy"
    )
    machine["state_outputs"][-1] = 0 if sink else -1
    return samples.high_order(machine, 7.0 if sink else 14.0, not sink, noise=0.4)


@pytest.mark.parametrize(
    ("certificate", "loose"),
    [
        (high_order(sink=True), 1e-9),
        (high_order(sink=False), 1e-9),
        (samples.first_order(automaton(2, ranks=(0, 0, 2), density=0.5), 19.0), 0.5),
        (samples.first_order(automaton(0, 1, (0, 2, 1), density=0.8), 19.0, 1.0, False), 2),
    ],
)
def test_bands(certificate, loose):
    """For first order the oracle is the exact range, and Lemma 4 also counts a high unit's cap."""
    model = Model(certificate)
    caps, units = np.linspace(-4.5, -4.9, model.n), np.arange(model.n)
    certificate = proved(
        certificate, {"kind": "bands", "floor": 4.0, "caps": caps.tolist()}, MARGIN
    )

    def edges_of(label):
        return np.where(units == label, 4.0, -np.inf), np.where(units == label, np.inf, caps)

    assert_edges(certificate, model.band_obligations(4.0, caps), edges_of, loose=loose)


@pytest.mark.parametrize("sink", [False, True])
def test_closed_form(sink):
    model = Model(certificate := high_order(sink))
    boxes = model.closed_boxes(pad=0.6) | {"closed_form": True}
    labels = np.array([region["label"] for region in boxes["regions"]])
    low, high = (model.g(np.array([r[end] for r in boxes["regions"]])) for end in ("low", "high"))
    own, defined = np.arange(model.n) == labels[:, None], labels >= 0
    totals, lows = (low[defined].sum(1).min(), high[defined].sum(1).max()), high * ~own
    known = low[own].min(), lows[defined].sum(1).max(), lows[~defined].sum(), totals, lows.max(0)
    otherwise = model.step(2, (-1, -1))
    found = [each[:4] for each in model.obligations(boxes) if each[0] != otherwise[0]]
    for symbol, m in enumerate(model.ranks):
        for weights, states in zip(
            model.layers[symbol][1], np.ndindex(*[model.n] * m), strict=True
        ):
            if (symbol, *states) not in model.table:
                found.append((*otherwise, *model.lemma_3(symbol, weights, *known)))
    if not sink:
        found.append((*otherwise, *model.lemma_3(2, None, *known)))
    assert_edges(proved(certificate, boxes, MARGIN), found, of_regions(boxes))


def test_signed_first_order_boxes():
    certificate = samples.elman()
    certificate["network"]["readout"] = "logistic"
    certificate["network"]["weights"][1]["values"][2] = 1.0
    model, found = Model(certificate), []
    boxes = model.closed_boxes(pad=0.01)
    for label, output, low, high, _ in model.obligations(boxes):
        ends = model.V[:, None] * np.tanh(of_regions(boxes)(label))
        y = model.c + ends.min(1).sum(1), model.c + ends.max(1).sum(1)
        found.append((label, output, np.append(low, y[0]), np.append(high, y[1])))
    assert_edges(proved(certificate, boxes, MARGIN), found, of_regions(boxes))


@pytest.mark.parametrize("output", [0, 1])
def test_every_output_is_tested_under_scope_outputs(output):
    certificate = samples.high_order(automaton(0, ranks=(0, 0)), 5.0) | {"scope": "outputs"}
    certificate = proved(certificate, Model(certificate).closed_boxes())
    assert checked(certificate).valid
    certificate["network"]["weights"][output]["values"][1] = -5.0
    assert "may miss the margin" in checked(certificate).reason


def in_closed_form():
    """Every tuple is listed, and those of the first two states have rules."""
    certificate = samples.high_order(automaton(0, ranks=(0, 0, 2), sink=True), 9.0, dense=True)
    w = certificate["network"]["weights"][2]
    w |= {"count": 9, "tuples": w["tuples"] + [0, 2, 1, 2, 2, 0, 2, 1, 2, 2]}
    w["values"] += w["default"] * 5
    boxes = Model(certificate).closed_boxes(pad=0.5) | {"closed_form": True}
    boxes["regions"].append({"label": 2, "low": [-10, -10, 8], "high": [-8, -8, 10], "pair": None})
    return proved(certificate, boxes)


@pytest.mark.parametrize("row", range(9))
def test_closed_form_passes_over_no_tuple(row):
    """The states have different numbers of regions, so that no two rules are enumerated alike."""
    certificate = in_closed_form()
    regions = certificate["proofs"][0]["invariant"]["regions"]
    regions.append(regions[0])
    assert checked(certificate).valid
    certificate["network"]["weights"][2]["values"][5 * row + 3] *= -1
    assert "'accept' may miss the margin" in checked(certificate).reason


@pytest.mark.parametrize("side", [0, 1])
def test_closed_form_bounds_a_pair_by_the_sum_of_its_units(side):
    certificate = in_closed_form()
    boxes = certificate["proofs"][0]["invariant"]
    region = boxes["regions"][-1]
    boxes["partner"], region["pair"] = 0, [-0.5, 0.5]
    assert checked(certificate).valid
    certificate["network"]["biases"][1][1][0] += 0.3 if side else -0.3
    assert checked(certificate).valid
    region["pair"][side] /= 2
    assert "the pair may leave" in checked(certificate).reason
