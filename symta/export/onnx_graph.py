"""A small writer of ONNX graphs, and the activations in operators that are accurate enough."""

from collections.abc import Callable, Sequence
from itertools import count
from math import pi
from typing import Any

import numpy as np

from symta.errors import MissingExtraError

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError:
    raise MissingExtraError("onnx") from None

OPSET, IR_VERSION = 17, 8
TYPES = {
    "float64": TensorProto.DOUBLE,
    "float32": TensorProto.FLOAT,
    "float16": TensorProto.FLOAT16,
    "bfloat16": TensorProto.BFLOAT16,
    "int64": TensorProto.INT64,
}


class Graph:
    """`graph.Add(x, 1.0)` appends a node and returns its result's name.

    A Python float is a constant of the type in which the graph computes; integers are int64.
    """

    def __init__(self, dtype: str, outer: "Graph | None" = None) -> None:
        self.dtype, self.wide = dtype, "float64" if dtype == "float64" else "float32"
        self.nodes: list[Any] = []
        self._top: Graph = outer._top if outer else self
        self._numbers, self._constants = count(), dict[Any, str]()
        self.table = ""  # The weights, by address.

    def __getattr__(self, operator: str) -> Callable[..., str]:
        def append(*inputs: Any, output: str | None = None, **attributes: Any) -> str:
            names, output = list(map(self._operand, inputs)), output or self._fresh()
            self.nodes.append(helper.make_node(operator, names, [output], output, **attributes))
            return output

        return append

    def widened(self, x: str) -> str:
        return self.Cast(x, to=TYPES[self.wide])

    def zeros(self, *shape: Any) -> str:
        return self.Expand(0.0, self.shape(*shape))

    def shape(self, *lengths: Any) -> str:
        """From scalars."""
        if not any(isinstance(length, str) for length in lengths):
            return self._operand(lengths)
        return self.Concat(*(self.Reshape(length, [1]) for length in lengths), axis=0)

    def length(self, x: str, axis: int = 0) -> str:
        return self.Gather(self.Shape(x), axis)

    def between(self, x: str, start: Any, stop: Any, axis: int = 0) -> str:
        return self.Slice(x, self.shape(start), self.shape(stop), [axis])

    def segment(self, x: str, bounds: Any, k: str) -> str:
        """x[bounds[k] : bounds[k + 1]]."""
        return self.between(x, self.Gather(bounds, k), self.Gather(bounds, self.Add(k, 1)))

    def constant(self, array: np.ndarray) -> str:
        """Each is written once, in the outermost graph."""
        top, key = self._top, (array.dtype, array.shape, array.tobytes())
        if key not in top._constants:
            top._constants[key] = top.Constant(value=numpy_helper.from_array(array))
        return top._constants[key]

    def weights(self, addresses: np.ndarray) -> str:
        """A runtime looks them up once, as it loads the model."""
        top, flat = self._top, addresses.ravel().astype(np.int64)
        if len(flat) and (np.diff(flat) == 1).all():
            return top.Reshape(top.between(top.table, flat[0], flat[-1] + 1), addresses.shape)
        return top.Gather(top.table, addresses.astype(np.int32))

    def choose(self, k: str, cases: range, case: Callable[["Graph", int], str]) -> str:
        """The matrix `case(graph, k)`, by bisection."""
        if len(cases) == 1:
            return case(self, cases[0])
        half, branches = len(cases) // 2, {}
        for name, part in ("then_branch", cases[:half]), ("else_branch", cases[half:]):
            inner = Graph(self.dtype, self)
            result = self._matrix(inner.choose(k, part, case))
            branches[name] = helper.make_graph(inner.nodes, self._fresh(), [], [result])
        return self.If(self.Less(k, cases[half]), **branches)

    def loop(self, trips: str, table: str, body: Callable[["Graph", str, str], str]) -> str:
        """Replace a matrix by `body(graph, k, matrix)` for each k below `trips`."""
        inner = Graph(self.dtype, self)
        k, running, before = self._fresh(), self._fresh(), self._fresh()
        after, declare = body(inner, k, before), helper.make_tensor_value_info
        matrices = [self._matrix(before), self._matrix(after)]
        flags = [declare(name, TensorProto.BOOL, []) for name in (running, inner.Identity(running))]
        inputs = [declare(k, TensorProto.INT64, []), flags[0], matrices[0]]
        graph = helper.make_graph(inner.nodes, self._fresh(), inputs, [flags[1], matrices[1]])
        return self.Loop(trips, "", table, body=graph)

    def activate(self, name: str, z: str) -> str:
        """Half types compute in float32, and round what they hand on."""
        x = _ACTIVATIONS[name](self, z)
        return x if self.dtype == self.wide else self.widened(self.Cast(x, to=TYPES[self.dtype]))

    def _fresh(self) -> str:
        return f"#{next(self._top._numbers)}"

    def _matrix(self, name: str) -> Any:
        return helper.make_tensor_value_info(name, TYPES[self.wide], [None, None])

    def _operand(self, value: str | float | Sequence[int] | np.ndarray) -> str:
        if isinstance(value, str):
            return value
        return self.constant(np.asarray(value, self.wide if isinstance(value, float) else None))


def _logistic(g: Graph, z: str) -> str:
    """The Sigmoid operator is less accurate, and leaves [0, 1]."""
    return g.Div(1.0, g.Add(1.0, g.Exp(g.Neg(z))))


def _arctan(g: Graph, z: str) -> str:
    if g.wide == "float32":
        return g.Add(0.5, g.Div(g.Atan(z), pi))
    # onnxruntime has Atan only in float32. For any angle a, arctan z = a + arctan t, where
    # t = (z cos a - sin a) / (cos a + z sin a). From the float32 angle |t| < 2^-20, so
    # arctan t = t to within 2^-60. Clipping z moves the result by less than that.
    z = g.Clip(z, -(2.0**60), 2.0**60)
    angle = g.widened(g.Atan(g.Cast(z, to=TensorProto.FLOAT)))
    sine, cosine = g.Sin(angle), g.Sin(g.Sub(pi / 2, g.Abs(angle)))
    rest = g.Div(g.Sub(g.Mul(z, cosine), sine), g.Add(cosine, g.Mul(z, sine)))
    return g.Add(0.5, g.Div(g.Add(angle, rest), pi))


_ACTIVATIONS: dict[str, Callable[[Graph, str], str]] = {
    "logistic": _logistic,
    "tanh": lambda g, z: _logistic(g, g.Mul(z, 2.0)),
    "arctan": _arctan,
    "softsign": lambda g, z: g.Mul(0.5, g.Add(1.0, g.Div(z, g.Add(1.0, g.Abs(z))))),
    "hard-sigmoid": lambda g, z: g.Clip(g.Div(g.Add(z, 3.0), 6.0), 0.0, 1.0),
    "signed-tanh": lambda g, z: g.Sub(g.Mul(2.0, _logistic(g, g.Mul(z, 2.0))), 1.0),
    "relu": lambda g, z: g.Max(z, 0.0),
}
