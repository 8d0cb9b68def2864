"""One ONNX model for inputs of any size and shape. docs/export.md describes its feed."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from symta.checker.operations import ARGMAX
from symta.errors import InputError
from symta.export.addresses import CONSTANTS, addressed
from symta.export.onnx_graph import (
    IR_VERSION,
    OPSET,
    TYPES,
    Graph,
    TensorProto,
    helper,
    numpy_helper,
)
from symta.export.onnx_rules import Step, terms
from symta.export.stock import StockLayer
from symta.interop.packed import describe, pack
from symta.interop.weight_files import graph_digest
from symta.networks.families import families
from symta.networks.weights import Network
from symta.prover.precision import PRECISIONS

_STEP_NUMBERS = 2**21  # What one step's intermediate results may hold.

Ports = Mapping[str, tuple[int, list[str | int]]]  # The type and shape of each input or output.


def onnx_model(network: Network, dtype: str, about: dict[str, str]) -> Any:
    g, packed = Graph(dtype), pack(network)
    arrays = {name: packed.pop(name) for name in [*packed] if packed[name].dtype.kind == "f"}
    description = describe(network) | packed
    flat = (g.Reshape(g.widened(name), [-1]) for name in arrays)
    g.table = g.Concat(np.array(CONSTANTS, g.wide), *flat, axis=0)
    own, n = addressed(description, arrays), len(network.states)
    rows = _fold(g, own)
    head = Step(g, own.graph.weights, g.Unsqueeze(g.Transpose(rows), [0]))
    outputs = g.Transpose(head.cell([own.graph.head]))
    outputs = outputs if network.readout == ARGMAX else g.activate(network.readout, outputs)
    result = TYPES["float32" if dtype == "bfloat16" else dtype]  # NumPy has no bfloat16.
    g.Cast(outputs, to=result, output="outputs")
    g.Cast(g.between(rows, 0, n, axis=1), to=result, output="states")
    rank = max(1, *(symbol.rank for symbol in network.symbols))
    feed: dict[str, list[str | int]] = {"symbols": ["nodes"], "children": ["nodes", rank]}
    feed |= {"levels": ["nodes"], "roots": ["inputs"]}
    inputs = {name: (TensorProto.INT64, shape) for name, shape in feed.items()}
    widths = {"outputs": len(network.outputs), "states": n}
    results: Ports = {name: (result, ["inputs", width]) for name, width in widths.items()}
    return _model(g, inputs, results, description, arrays, about)


def stock_model(layer: StockLayer, dtype: str, about: dict[str, str]) -> Any:
    """One standard RNN, GRU or LSTM node, and the read-out."""
    g = Graph(dtype)
    inputs: Ports = {"input": (TYPES[g.wide], ["steps", "words", len(layer.symbols)])}
    results: Ports = {layer.write_onnx(g): (TYPES[g.wide], ["steps", "words", len(layer.outputs)])}
    return _model(g, inputs, results, layer.description, layer.weights, about)


def _model(
    g: Graph, inputs: Ports, outputs: Ports, description: Any, arrays: Any, about: dict[str, str]
) -> Any:
    """The initialisers and the metadata hold the network, so the model can be read back."""
    if taken := arrays.keys() & {*inputs, *outputs}:
        raise InputError(f"the array {taken.pop()!r} has the name of an ONNX input or output")
    stored, nearest = helper.tensor_dtype_to_np_dtype(TYPES[g.dtype]), PRECISIONS[g.dtype].nearest
    tensors = [numpy_helper.from_array(nearest(a).astype(stored), k) for k, a in arrays.items()]
    given, found = (
        [helper.make_tensor_value_info(name, *form) for name, form in ports.items()]
        for ports in (inputs, outputs)
    )
    model = helper.make_model(
        helper.make_graph(g.nodes, "symta", given, found, tensors),
        producer_name="symta",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
    text = json.dumps(description, default=np.ndarray.tolist, separators=(",", ":"))
    helper.set_model_props(model, about | {"symta": text})
    model.metadata_props.add(key="graph_sha256", value=graph_digest(model))
    return model


def _fold(g: Graph, network: Network) -> str:
    """The vectors at the roots. A step takes nodes of one level and one symbol.

    ONNX copies a table to extend it. So the S steps run in rounds of sqrt(S), each with a table
    of its own, and a row is copied about sqrt(S) times rather than S times.
    """
    graph, ranks = network.graph, [symbol.rank for symbol in network.symbols]
    groups, places = families(graph.cells), np.empty((2, len(ranks)), np.int64)
    for number, members in enumerate(groups):
        places[0, members], places[1, members] = number, range(len(members))

    width = len(graph.states)
    batch = max(1, _STEP_NUMBERS // max(width * (max(ranks) + 1), *map(terms, graph.cells)))
    nodes = g.Add(g.length("symbols"), _zero_or_failure(g, ranks))
    keys, order = "#keys", "#nodes"
    unsorted = g.Add(g.Mul("levels", len(ranks)), "symbols")
    g.nodes.append(helper.make_node("TopK", [unsorted, g.shape(nodes)], [keys, order], largest=0))
    place = g.Range(0, nodes, 1)
    row_of = g.ScatterElements(place, order, g.Add(place, 1))  # Row 0 of a table is a blank.
    symbols, children = g.Gather("symbols", order), g.Gather(g.Gather(row_of, "children"), order)
    same = g.Equal(keys, g.Gather(keys, g.Max(g.Sub(place, 1), 0)))
    begins = g.Or(g.Not(same), g.Equal(g.Mod(place, batch), 0))
    bounds = g.Concat(g.Squeeze(g.NonZero(begins), [0]), g.shape(nodes), axis=0)
    steps = g.Sub(g.length(bounds), 1)
    span = g.Add(g.Cast(g.Sqrt(g.widened(steps)), to=TensorProto.INT64), 1)
    blank = g.zeros(1, width)

    def run_round(g: Graph, number: str, earlier: str) -> str:
        first, known = g.Mul(number, span), g.Sub(g.length(earlier), 1)

        def run_step(g: Graph, k: str, recent: str) -> str:
            step = g.Add(first, k)
            symbol = g.Gather(symbols, g.Gather(bounds, step))
            rows = g.between(g.segment(children, bounds, step), 0, g.Gather(ranks, symbol), axis=1)
            # One of the two is blank. A child that is not yet computed is out of range.
            old = g.Gather(earlier, g.Where(g.Greater(rows, known), 0, rows))
            new = g.Gather(recent, g.Max(g.Sub(rows, known), 0))
            x = g.Transpose(g.Add(old, new), perm=[1, 2, 0])
            family, member = (g.Gather(numbers, symbol) for numbers in places)

            def case(g: Graph, k: int) -> str:
                return Step(g, graph.weights, x, member).cell([graph.cells[f] for f in groups[k]])

            return g.Concat(recent, g.Transpose(g.choose(family, range(len(groups)), case)), axis=0)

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
