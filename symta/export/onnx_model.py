"""One ONNX model for inputs of any size and shape. docs/export.md describes its feed."""

import json
from typing import Any

import numpy as np

from symta.checker.operations import ARGMAX
from symta.encodings.stock import NAMES
from symta.errors import InputError
from symta.export.onnx_graph import IR_VERSION, OPSET, TYPES, Graph, helper, numpy_helper
from symta.export.onnx_rules import Step, terms
from symta.export.stored import CONSTANTS, Stored
from symta.interop.weight_files import graph_digest
from symta.networks.families import families
from symta.networks.weights import Network
from symta.prover.precision import PRECISIONS

_STEP_NUMBERS = 2**21  # What one step's intermediate results may hold.
# Where ONNX has each of PyTorch's gates, and what makes its GRU PyTorch's.
_GATES = {"rnn": [0], "gru": [1, 0, 2], "lstm": [0, 3, 1, 2]}
_ATTRIBUTES = {"gru": {"linear_before_reset": 1}}


def onnx_model(network: Network, dtype: str, about: dict[str, str]) -> Any:
    g, stored, n = Graph(dtype), Stored.of(network, dense=False), len(network.states)
    flat = (g.Reshape(g.widened(name), [-1]) for name in stored.weights)
    g.table = g.Concat(np.array(CONSTANTS, g.wide), *flat, axis=0)
    rows = _fold(g, own := stored.addressed())
    head = Step(g, own.graph.weights, g.Unsqueeze(g.Transpose(rows), [0]))
    outputs = g.Transpose(head.cell([own.graph.head]))
    outputs = outputs if network.readout == ARGMAX else g.activate(network.readout, outputs)
    result = "float32" if dtype == "bfloat16" else dtype  # NumPy has no bfloat16.
    g.Cast(outputs, to=TYPES[result], output="outputs")
    g.Cast(g.between(rows, 0, n, axis=1), to=TYPES[result], output="states")
    children = ["nodes", max(1, *(symbol.rank for symbol in network.symbols))]
    feed = _ports("int64", symbols=["nodes"], children=children, levels=["nodes"], roots=["inputs"])
    results = _ports(result, outputs=["inputs", len(network.outputs)], states=["inputs", n])
    return _model(g, feed, results, stored, about)


def stock_model(layer: Stored, dtype: str, about: dict[str, str]) -> Any:
    """One standard RNN, GRU or LSTM node on one-hot letters, and the logits after each of them."""
    g, cell, names = Graph(dtype), str(layer.cell), layer.description
    rows = np.arange(len(layer.weights[NAMES[0]])).reshape(len(_GATES[cell]), -1)[_GATES[cell]]
    W, R, b, c = (g.Gather(g.widened(name), rows.reshape(1, -1)) for name in NAMES[:4])
    node, (matrix, bias) = getattr(g, cell.upper()), map(g.widened, NAMES[4:])
    options = {"hidden_size": layer.units} | _ATTRIBUTES.get(cell, {})
    h = node("input", W, R, g.Concat(b, c, axis=1), **options)
    g.Add(g.MatMul(g.Squeeze(h, [1]), g.Transpose(matrix)), bias, output="logits")
    feed = _ports(g.wide, input=["steps", "words", len(names["symbols"])])
    results = _ports(g.wide, logits=["steps", "words", len(names["outputs"])])
    return _model(g, feed, results, layer, about)


def _ports(dtype: str, **shapes: list[Any]) -> list[Any]:
    return [helper.make_tensor_value_info(name, TYPES[dtype], shapes[name]) for name in shapes]


def _model(g: Graph, inputs: Any, outputs: Any, stored: Stored, about: dict[str, str]) -> Any:
    """The initialisers and the metadata hold the network, so the model can be read back."""
    if taken := (arrays := stored.weights).keys() & {port.name for port in inputs + outputs}:
        raise InputError(f"the array {taken.pop()!r} has the name of an ONNX input or output")
    kind, nearest = helper.tensor_dtype_to_np_dtype(TYPES[g.dtype]), PRECISIONS[g.dtype].nearest
    tensors = [numpy_helper.from_array(nearest(a).astype(kind), k) for k, a in arrays.items()]
    model = helper.make_model(
        helper.make_graph(g.nodes, "symta", inputs, outputs, tensors),
        producer_name="symta",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
    text = json.dumps(stored.description, default=np.ndarray.tolist, separators=(",", ":"))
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
    span = g.Add(g.Cast(g.Sqrt(g.widened(steps)), to=TYPES["int64"]), 1)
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
