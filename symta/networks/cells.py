"""PyTorch's recurrent layers, each from an input x and the earlier state to the next state."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from symta.arithmetic.protocol import Value
from symta.networks.graph import Array, OneHot, Vector, activate, blend, concatenate

TANH = "signed-tanh"
Activate = Callable[[str, Value], Value]


class Linear(NamedTuple):
    weight: Array
    bias: Array | None = None

    def __call__(self, x: Vector | OneHot) -> Vector:
        return self.weight @ x if self.bias is None else self.weight @ x + self.bias.vector()


def rnn(ih: Linear, hh: Linear, x: Vector | OneHot, h: Vector, function: str = TANH) -> Vector:
    return activate(function, ih(x) + hh(h))


def gru(ih: Linear, hh: Linear, x: Vector | OneHot, h: Vector) -> Vector:
    return gru_gates(activate, ih(x), hh(h), h)


def lstm(ih: Linear, hh: Linear, x: Vector | OneHot, state: Vector) -> Vector:
    """The state is h, then c."""
    h, c = state.split(2)
    write, forget, candidate, show = (ih(x) + hh(h)).split(4)
    return concatenate(lstm_gates(activate, write, candidate, show, [(forget, c)]))


def gru_gates(g: Activate, from_x: Value, from_h: Value, h: Value) -> Value:
    """On vectors of a graph, or on rows in any arithmetic."""
    n = h.shape[1]
    gates = g("logistic", from_x[..., : 2 * n] + from_h[..., : 2 * n])
    reset, keep = gates[:, :n], gates[:, n:]
    return blend(keep, g(TANH, from_x[..., 2 * n :] + reset * from_h[..., 2 * n :]), h)


def lstm_gates(
    g: Activate, write: Value, candidate: Value, show: Value, earlier: Iterable[tuple[Value, Value]]
) -> tuple[Value, Value]:
    """h and c, likewise. `earlier` pairs each forget gate's input with the c that it keeps."""
    c = g("logistic", write) * g(TANH, candidate)
    for forget, memory in earlier:
        c = g("logistic", forget) * memory + c
    return g("logistic", show) * g(TANH, c), c
