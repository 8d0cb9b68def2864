"""One ONNX model for inputs of any size and shape. docs/export.md describes its feed."""

import json
from typing import Any

import numpy as np

from symta.checker.operations import ARGMAX
from symta.export.certified import Certified
from symta.export.onnx_cells import Cell
from symta.export.onnx_graph import (
    IR_VERSION,
    OPSET,
    TYPES,
    Graph,
    TensorProto,
    helper,
    numpy_helper,
)
from symta.interop.named_arrays import HASH
from symta.interop.packed import describe, pack
from symta.interop.weight_files import graph_digest
from symta.networks.weights import HighOrderNetwork, Network
from symta.prover.precision import PRECISIONS


def certified_model(source: Certified) -> Any:
    about = {HASH: source.sha256, "dtype": source.dtype, "eps": repr(source.eps)}
    return onnx_model(source.certificate.network, source.dtype, about)


def onnx_model(network: Network, dtype: str, about: dict[str, str]) -> Any:
    """The initialisers are the network's packed arrays, so the model can be read back."""
    g, arrays, n = Graph(dtype), pack(network), len(network.states)
    counts = {name: array.tolist() for name, array in arrays.items() if name.endswith("_counts")}
    weights = {name: g.widened(name) for name, array in arrays.items() if array.dtype.kind == "f"}
    cell = Cell(network, arrays, weights)
    rows = _fold(g, cell)
    if isinstance(network, HighOrderNetwork):
        outputs = g.between(rows, n, cell.width, axis=1)
    else:
        outputs = g.MatMul(rows, g.Transpose(weights["output_weights"]))
        outputs = g.Add(outputs, weights["output_biases"])
        outputs = outputs if network.readout == ARGMAX else g.activate(network.readout, outputs)
    result = TYPES["float32" if dtype == "bfloat16" else dtype]  # NumPy has no bfloat16.
    g.Cast(outputs, to=result, output="outputs")
    g.Cast(g.between(rows, 0, n, axis=1), to=result, output="states")

    declare, rank = helper.make_tensor_value_info, max(1, *(s.rank for s in network.symbols))
    feed: dict[str, list[str | int]] = {"symbols": ["nodes"], "children": ["nodes", rank]}
    feed |= {"levels": ["nodes"], "roots": ["inputs"]}
    graph = helper.make_graph(
        g.nodes,
        "symta",
        [declare(name, TensorProto.INT64, shape) for name, shape in feed.items()],
        [
            declare("outputs", result, ["inputs", len(network.outputs)]),
            declare("states", result, ["inputs", n]),
        ],
        [_tensor(name, array, dtype) for name, array in arrays.items() if name not in counts],
    )
    model = helper.make_model(
        graph,
        producer_name="symta",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
    helper.set_model_props(model, about | {"symta": json.dumps(describe(network) | counts)})
    model.metadata_props.add(key="graph_sha256", value=graph_digest(model))
    return model


def _tensor(name: str, array: np.ndarray, dtype: str) -> Any:
    if array.dtype.kind != "f":
        return numpy_helper.from_array(array.astype(np.int64), name)
    stored = helper.tensor_dtype_to_np_dtype(TYPES[dtype])
    return numpy_helper.from_array(PRECISIONS[dtype].nearest(array).astype(stored), name)


def _fold(g: Graph, cell: Cell) -> str:
    """The activations at the roots. A step takes nodes of one level and one symbol.

    ONNX copies a table to extend it. So the S steps run in rounds of sqrt(S), each with a table
    of its own, and a row is copied about sqrt(S) times rather than S times.
    """
    network, ranks = cell.network, [symbol.rank for symbol in cell.network.symbols]
    nodes = g.Add(g.length("symbols"), _zero_or_failure(g, ranks))
    keys, order = "sorted_keys", "sorted_nodes"
    unsorted = g.Add(g.Mul("levels", len(ranks)), "symbols")
    g.nodes.append(helper.make_node("TopK", [unsorted, g.shape(nodes)], [keys, order], largest=0))
    place = g.Range(0, nodes, 1)
    row_of = g.ScatterElements(place, order, g.Add(place, 1))  # Row 0 of a table is a blank.
    symbols, children = g.Gather("symbols", order), g.Gather(g.Gather(row_of, "children"), order)
    same = g.Equal(keys, g.Gather(keys, g.Max(g.Sub(place, 1), 0)))
    begins = g.Or(g.Not(same), g.Equal(g.Mod(place, cell.batch), 0))
    bounds = g.Concat(g.Squeeze(g.NonZero(begins), [0]), g.shape(nodes), axis=0)
    steps = g.Sub(g.length(bounds), 1)
    span = g.Add(g.Cast(g.Sqrt(g.widened(steps)), to=TensorProto.INT64), 1)
    blank = g.zeros(1, cell.width)

    def run_round(g: Graph, number: str, earlier: str) -> str:
        first, known = g.Mul(number, span), g.Sub(g.length(earlier), 1)

        def run_step(g: Graph, k: str, recent: str) -> str:
            step = g.Add(first, k)
            symbol = g.Gather(symbols, g.Gather(bounds, step))
            rows = g.between(g.segment(children, bounds, step), 0, g.Gather(ranks, symbol), axis=1)
            # One of the two is blank. A child that is not yet computed is out of range.
            old = g.Gather(earlier, g.Where(g.Greater(rows, known), 0, rows))
            new = g.Gather(recent, g.Max(g.Sub(rows, known), 0))
            x = g.between(g.Add(old, new), 0, len(network.states), axis=2)
            z = cell.inputs(g, symbol, g.Transpose(x, perm=[1, 2, 0]))
            return g.Concat(recent, g.activate(network.activation, g.Transpose(z)), axis=0)

        recent = g.loop(g.Min(span, g.Sub(steps, first)), blank, run_step)
        return g.Concat(earlier, g.between(recent, 1, g.length(recent)), axis=0)

    table = g.loop(g.Div(g.Add(steps, g.Sub(span, 1)), span), blank, run_round)
    return g.Gather(table, g.Gather(row_of, "roots"))


def _zero_or_failure(g: Graph, ranks: list[int]) -> str:
    """ONNX has no assertion, but an index out of range stops the run and names its node."""
    needed = g.Less(np.arange(max(1, *ranks)), g.Unsqueeze(g.Gather(ranks, "symbols"), [1]))
    wrong = g.Xor(needed, g.GreaterOrEqual("children", 0))
    wrong = g.Or(wrong, g.Unsqueeze(g.Less("symbols", 0), [1]))
    faults = g.length(g.NonZero(wrong), 1)
    return g.Gather([0], faults, output="children_must_match_the_ranks_of_the_symbols")
