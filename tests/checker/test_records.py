"""What the records tell the rest of symta, and the ends of each range in the format."""

import json

import numpy as np
import pytest

from symta.checker.reading import read
from symta.checker.schema import Boxes, Ellipsoid, Ellipsoids
from symta.checker.setting import Rejected, Setting
from tests.checker import samples
from tests.checker.oracle import checked
from tests.checker.samples import sample
from tests.soundness.cells.handmade import CHILD, certificate, constant, operation, refuted


def opened(record):
    return read(json.dumps(record).encode())


def test_boxes_give_back_their_rows():
    low, pairs = np.array([[1.0, -4.0], [-5.0, 2.0]]), np.array([[-1.0, 2.0], [-np.inf, np.inf]])
    made = Boxes.of(np.arange(2), low, low + 1, pairs)
    assert (made.partner, made.cuts, made.closed_form) == (-1, (), False)
    assert [region.pair for region in made.regions] == [(-1, 2), None]
    for boxes in made, Boxes(-1, (), False, made.regions):
        assert np.array_equal([boxes.low, boxes.high, boxes.pairs], [low, low + 1, pairs])


def test_the_box_around_an_ellipsoid_is_close_and_finite_even_if_it_is_empty():
    found = Ellipsoids((Ellipsoid(0, np.ones(2), np.array([4.0, 1.0, -4.0])),), ())
    assert [*found.low[0], *found.high[0]] == pytest.approx([-1, -1, 3, 3], rel=1e-14)


def test_a_graph_names_its_functions_and_its_matrices():
    curves = [operation("activation", 0, function=name) for name in ("relu", "tanh", "relu")]
    graph = opened(certificate(cell=[constant("x"), *curves], weights={"W": [[2]]})).network
    assert graph.activation == "relu and tanh"
    assert graph.admits_dense_sums()
    assert [matrix.tolist() for matrix in graph.links()] == [[[2]]]
    assert opened(certificate()).network.activation == "no activation"


def test_no_array_that_was_read_can_be_changed():
    w = opened(sample("dense boxes")).network.weights[1]
    assert not any(array.flags.writeable for array in (w.default, w.tuples, w.rows, w.units))


@pytest.mark.parametrize("height", [0, 2**40, 2**40 + 1])
def test_the_greatest_height(height):
    record = sample("bands") | {"version": 2, "verdict": "undecided", "refutation": None}
    record["proofs"][0]["height"] = height
    assert checked(record).valid == (height <= 2**40)


@pytest.mark.parametrize("scale", [2.0**-20, 2.0**20])
def test_the_least_and_the_greatest_scale(scale):
    levels = {"kind": "levels", "scales": [scale], "targets": []}
    assert checked(certificate(invariant=levels)).valid


@pytest.mark.parametrize("extra", [0, 1])
def test_the_widest_vector(extra):
    doubled = [operation("concatenate", k, k) for k in range(20)]
    head = [CHILD, *doubled, operation("concatenate", 20, *[0] * extra), CHILD]
    result = checked(certificate(head=head) | {"proofs": []})
    assert result.reason == ("network.head: a vector has more than 2^20 entries" if extra else None)


def test_a_slice_may_be_empty_and_one_vector_may_be_joined():
    parts = [operation("slice", 0, start=1, stop=1), operation("concatenate", 0)]
    record = certificate(head=[constant("z"), *parts, operation("concatenate", 1, 2)])
    assert checked(record).valid
    assert "is right" in checked(refuted(record, [["f0", []]])).reason


def test_a_first_order_network_of_no_units_is_a_graph_too():
    none = {"biases": [[]], "positions": [], "units": [], "pools": [], "values": []}
    network = samples.elman()["network"] | {"states": [], "pool_of": [], "readout": "logistic"}
    network |= {"label_weights": [[], []], "output_weights": [[]], "output_biases": [1.0]}
    network["weights"] = [none | {"rank": rank} for rank in (0, 1)]
    levels = {"kind": "levels", "scales": [], "targets": [[0]]}
    assert checked(certificate(invariant=levels, height=1) | {"network": network}).valid


def test_the_limit_on_work_is_that_of_the_manual():
    setting = Setting(opened(sample("undecided")))
    setting.spend(2**37)
    with pytest.raises(Rejected, match="more than the limit"):
        setting.spend(1)
