"""The evaluation scheme for cells against PyTorch's kernels, symta's evaluator and its exports."""

import json
from itertools import product

import numpy as np
import pytest
import torch

import symta
from symta.arithmetic.floats import FloatArithmetic
from symta.automata.runs import Moves
from symta.certificates.storage import decode
from symta.checker.arithmetics import ROUNDING
from symta.networks.evaluate import evaluate
from symta.structures.dag import Dag
from tests.export.runtimes import session
from tests.soundness.cells.campaign import checked_draw
from tests.soundness.cells.kernels import PATHS, points, worst_error
from tests.values import replace

TYPES = ["float64", "float32", "float16", "bfloat16"]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("layer", "function"), PATHS)
def test_a_layer_s_activations_are_as_accurate_as_assumed(layer, function, dtype):
    z, rounding = points(getattr(torch, dtype), 2**16), ROUNDING[dtype]
    assert worst_error(layer, function, z, rounding.u_s) <= rounding.delta / 2


@pytest.mark.parametrize("onednn", [True, False])
@pytest.mark.parametrize("dtype", TYPES[2:])
def test_a_half_type_s_products_are_summed_in_float32(dtype, onednn, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", onednn)
    rng, rounding = np.random.default_rng(0), ROUNDING[dtype]
    for batch, rows, columns, *orders in product((1, 7, 40), (1, 33), (3, 17, 1500), "CF", "CF"):
        x, W = (
            torch.from_numpy(rng.normal(size=(count, columns)).copy(order)).to(
                getattr(torch, dtype)
            )
            for count, order in zip((batch, rows), orders, strict=True)
        )
        found, x, W = (each.double() for each in (torch.nn.functional.linear(x, W), x, W))
        wide = (columns + 5) * rounding.u_a * (abs(x) @ abs(W).T)
        assert (abs(found - x @ W.T) <= rounding.u * abs(x @ W.T) + wide + rounding.eta).all()


def every_short_input(automaton):
    """A DAG whose nodes are all the inputs of height up to 2, each a root."""
    nodes = []
    for _ in range(3):
        known = range(len(nodes))
        nodes += [(f, [*t]) for f, rank in automaton.symbols for t in product(known, repeat=rank)]
        del nodes[200:]
    return replace(Dag.from_nodes(nodes, automaton.symbols), roots=np.arange(len(nodes)))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("architecture", ["gru", "lstm", "graph", "high-order"])
def test_symta_s_own_runtimes_keep_a_margin_with_nothing_to_spare(architecture, dtype, tmp_path):
    rng = np.random.default_rng(TYPES.index(dtype))
    while not (record := checked_draw(rng, "cover", architecture, dtype))["empty_word"]:
        pass
    record["automaton"]["words"] = "layer" in record["about"]
    certificate = decode(json.dumps(record).encode())
    dag = every_short_input(certificate.automaton)
    outputs = Moves(certificate.automaton).run(dag).outputs
    path = symta.export_network(certificate, tmp_path / "n.onnx", dtype=dtype).path
    runs = session(path).run(["outputs"], symta.onnx_feed(certificate, dag))
    with torch.no_grad():
        runs.append(symta.to_torch(certificate, dtype=dtype).activations(dag)[1].double().numpy())
    if dtype in TYPES[:2]:
        runs.append(evaluate(certificate.network, dag, FloatArithmetic(dtype))[1])
    for found in runs:
        found, right = found[outputs >= 0].astype(float), outputs[outputs >= 0]
        if certificate.network.readout == "argmax":
            leads = found[np.arange(len(right)), right, None] - found
            assert (np.sort(leads)[:, 1:] >= record["proofs"][0]["margin"]).all()
        else:
            assert (abs(found - np.eye(found.shape[1])[right]) <= certificate.eps_in(dtype)).all()
