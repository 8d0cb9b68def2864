"""Trained networks of unfoldings, judged against the finite rules that they learned."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import symta
from symta.errors import InputError
from symta.networks.evaluate import evaluate
from symta.unfold import (
    GRU,
    LSTM,
    Builder,
    Dense,
    RecursiveNetwork,
    Unfolding,
    finite,
    inner,
    outer,
)

EDGES = [(0, 1), (1, 2), (1, 3)]
PATH = finite.tessellation([0, 1], lambda x, above, left: x & (above | left), border=1)
SEEN = finite.tessellation([0, 1], lambda x, before: x | before, border=0, axes=1)
FAMILIES = {
    "bimachine": (
        finite.bimachine([0, 1], max, max, lambda x, p, q: p & q, (0, 0)),
        ([0, 1, 0, 0],),
        lambda b, x: inner.bidirectional(b, x),
        ("forward", "backward"),
    ),
    "tessellation": (
        PATH,
        ([[1, 0, 1], [1, 1, 0]],),
        lambda b, x: b.apply("output", inner.sweep(b, x, (1, 1), "sweep")),
        ("sweep",),
    ),
    "cellular": (
        finite.cellular([0, 1], lambda left, centre, right: left ^ right, outside=0),
        ([0, 1, 1, 0], 2),
        lambda b, x: b.apply("output", outer.lattice(b, b.apply("embed", x), 2)),
        ("layer", "embed"),
    ),
    "graph": (
        finite.graph_rule([0, 1], lambda own, others: max([own, *others]), 3),
        ([0, 1, 1, 0, 1], EDGES, 2),
        lambda b, x: b.apply("output", outer.layers(b, b.apply("embed", x), EDGES, 2)),
        ("layer", "embed"),
    ),
}


def unfolded(wiring, data):
    b = Builder()
    return b.finish(wiring(b, b.inputs(np.eye(2)[data])))


@pytest.mark.parametrize("cell", [Dense(3, hidden=(4,)), GRU(3), LSTM(3)], ids=repr)
@pytest.mark.parametrize("family", FAMILIES)
def test_the_graph_computes_what_the_network_does(family, cell):
    rule, data, wiring, names = FAMILIES[family]
    example, rng = unfolded(wiring, data[0]), np.random.default_rng(0)
    cells = dict.fromkeys(names, cell) | {"output": Dense(2, "identity")}
    network = RecursiveNetwork.initialise(cells, example)
    network = replace(
        network, weights={k: rng.normal(size=w.shape) for k, w in network.weights.items()}
    )
    graph = symta.adopt(network, rule.automaton)
    found = evaluate(graph, rule.unfold(*data).dag).outputs
    classes = [graph.outputs.index(name) for name in "01"]
    np.testing.assert_allclose(found[:, classes], network(example).reshape(-1, 2), atol=1e-12)
    assert symta.certify(rule.automaton, weights=network).verdict == "refuted"


def chain(b, x):
    return b.apply("output", inner.chain(b, x, "sweep"))


def test_a_trained_network_is_proved_and_exported(tmp_path):
    torch = pytest.importorskip("torch")
    from symta.unfold.training import Trainable

    words = [*map(list, product([0, 1], repeat=4)), [0] * 12, [1] + [0] * 12]
    batch = Unfolding.batch([unfolded(chain, word) for word in words])
    wanted = torch.tensor(np.concatenate([np.maximum.accumulate(word) for word in words])).float()
    model = Trainable(
        RecursiveNetwork.initialise({"sweep": GRU(2), "output": Dense(1, "logistic")}, batch)
    )
    optimiser = torch.optim.Adam(model.parameters(), lr=0.1)
    for _ in range(120):
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy(model(batch)[:, 0], wanted).backward()
        optimiser.step()
    certificate = symta.certify(SEEN.automaton, weights=model)
    assert certificate.verdict == "proved"
    assert "other than a single leaf" in certificate.record.about["claim"][0]
    assert SEEN.run(certificate, "00100") == [0, 0, 1, 1, 1]
    path = symta.export_network(certificate, tmp_path / "n.npz").path
    assert symta.certify(SEEN.automaton, weights=path).verdict == "proved"
    assert symta.certify(SEEN.automaton, weights=model, symbols=["1", "0"]).verdict == "refuted"


def test_what_cannot_be_judged_is_named():
    cells = {"sweep": GRU(2), "output": Dense(2, "identity")}
    network = RecursiveNetwork.initialise(cells, unfolded(chain, [0, 1]))
    letters = finite.tessellation("ab", lambda x, before: 0 + (x == "a"), border=0, axes=1)
    for rule, fault in (
        (PATH, "has 3 children"),
        (letters, "symbols="),
        (FAMILIES["graph"][0], "'layer'"),
    ):
        with pytest.raises(InputError, match=fault):
            symta.adopt(network, rule.automaton)
    cube = finite.tessellation([0, 1], max, border=0, axes=3)
    example = unfolded(lambda b, x: inner.sweep(b, x, (1, 1, 1), "sweep"), np.zeros((2, 2, 2), int))
    with pytest.raises(InputError, match="not a power of two"):
        symta.adopt(RecursiveNetwork.initialise(cells, example), cube.automaton)
