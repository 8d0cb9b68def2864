"""Section 5 for graphs: one input's logits in Arb's balls, with one rule for each operation."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx

from symta.checker import operations as ops
from symta.checker.exact import Array, floor_of
from symta.checker.setting import LONG_STEP, Numbered, Setting, require

# Each encloses the image of a ball.
FUNCTIONS: dict[str, Callable[[arb], arb]] = {
    "logistic": lambda z: (1 + (z / 2).tanh()) / 2,
    "tanh": lambda z: (1 + z.tanh()) / 2,
    "arctan": lambda z: (1 + 2 * z.atan() / arb.pi()) / 2,
    "softsign": lambda z: (1 + z / (1 + abs(z))) / 2,
    "hard-sigmoid": lambda z: (abs(z + 3) - abs(z - 3) + 6) / 12,
    "signed-tanh": lambda z: z.tanh(),
    "relu": lambda z: z.max(0),
}
FAR = 2**64  # A ball's end counts as far as this from 0, and no further.

exact = np.frompyfunc(arb, 1, 1)


def root_of_graph(
    setting: Setting, nodes: Numbered, ratio: Fraction, bits: int, less: int | None
) -> Array:
    """The ends of the root's logits, less logit `less`, after a place for each state unit.

    A graph has no gain, so the ratio is 1.
    """
    graph = setting.network.graph_over(setting.ranks)
    work = [_work(graph, cell, bits) for cell in graph.cells]
    setting.spend(sum(work[symbol] for symbol, _ in nodes) + _work(graph, graph.head, bits))
    last_use = {child: node for node, (_, below) in enumerate(nodes) for child in below}
    with ctx.workprec(bits):
        run, states = _Run(graph), dict[int, Array]()
        for node, (symbol, below) in enumerate(nodes):
            states[node] = run(graph.cells[symbol], [states[child] for child in below])
            if min(map(arb.rel_one_accuracy_bits, states[node]), default=0) < 0:
                unknown = [(-FAR << bits, FAR << bits)] * (setting.n + setting.outputs)
                return np.array(unknown, dtype=object).T  # More bits are needed, so stop here.
            for child in {child for child in below if last_use[child] == node}:
                del states[child]
        z = run(graph.head, [states[len(nodes) - 1]])
        z = z if less is None else z - z[less]
        ends = [(_lower(ball, bits), -_lower(-ball, bits)) for ball in z]
    return np.array([(0, 0)] * setting.n + ends, dtype=object).T


def _lower(ball: arb, bits: int) -> int:
    """A lower bound, unless the result is -FAR, where no unit counts as wrong (see `wrong`)."""
    if not ball > -FAR:
        return -FAR << bits
    return FAR << bits if ball > FAR else floor_of(ball.lower(), bits)


def _work(graph: ops.Graph, cell: ops.Cell, bits: int) -> int:
    matrices = (m for op in cell for m in getattr(op, "matrices", ()) if m is not None)
    products = sum(graph.weights[name].size for name in matrices)
    widths = graph.widths(cell)
    entries = sum(widths) + sum(1 + widths[k] for op in cell for k in op.inputs) // 4 + len(cell)
    require(products <= 2**26, "a cell has more than 2^26 weights")
    require(entries <= 2**22, "a cell's vectors have more than 2^22 entries")
    return (products * LONG_STEP // 8 + 4 * LONG_STEP * entries) * (1 + bits // 256)


class _Run:
    def __init__(self, graph: ops.Graph) -> None:
        self.weights = graph.weights
        self.matrix = cache(lambda name: arb_mat(graph.weights[name].tolist()))

    def __call__(self, cell: ops.Cell, children: list[Array]) -> Array:
        values: list[Array] = []
        for operation in cell:
            inputs = [values[k] for k in operation.inputs]
            values.append(_RULES[type(operation)](operation, inputs or children, self))
        return values[-1]


def _affine(operation: ops.Affine, inputs: list[Array], run: _Run) -> Array:
    def term(name: Any, x: Array) -> Array:
        return np.array((run.matrix(name) * arb_mat(len(x), 1, x.tolist())).entries(), object)

    terms = zip(operation.matrices, inputs, strict=True)
    return np.sum([x if name is None else term(name, x) for name, x in terms], axis=0)


def _activation(operation: ops.Activation, inputs: list[Array], run: _Run) -> Array:
    return np.asarray(np.frompyfunc(FUNCTIONS[operation.function], 1, 1)(inputs[0]))


# An operation with no inputs is given the children's states in their place.
_RULES: dict[type, Callable[[Any, list[Array], _Run], Array]] = {
    ops.Child: lambda op, x, run: x[op.position],
    ops.Constant: lambda op, x, run: exact(op.of(run.weights)),
    ops.Affine: _affine,
    ops.Add: lambda op, x, run: x[0] + x[1],
    ops.Multiply: lambda op, x, run: x[0] * x[1],
    ops.Blend: lambda op, x, run: (1 - x[0]) * x[1] + x[0] * x[2],
    ops.Activation: _activation,
    ops.Slice: lambda op, x, run: x[0][op.start : op.stop],
    ops.Concatenate: lambda op, x, run: np.concatenate(x),
}
