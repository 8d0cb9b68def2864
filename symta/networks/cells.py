"""PyTorch's recurrent layers, each from an input x and the earlier state to the next state."""

from typing import NamedTuple

from symta.networks.graph import Array, OneHot, Vector, activate, blend, concatenate

TANH = "signed-tanh"


class Linear(NamedTuple):
    weight: Array
    bias: Array | None = None

    def __call__(self, x: Vector | OneHot) -> Vector:
        return self.weight @ x if self.bias is None else self.weight @ x + self.bias.vector()


def rnn(ih: Linear, hh: Linear, x: Vector | OneHot, h: Vector, function: str = TANH) -> Vector:
    return activate(function, ih(x) + hh(h))


def gru(ih: Linear, hh: Linear, x: Vector | OneHot, h: Vector) -> Vector:
    n, from_x, from_h = len(h), ih(x), hh(h)
    reset, keep = activate("logistic", from_x[: 2 * n] + from_h[: 2 * n]).split(2)
    return blend(keep, activate(TANH, from_x[2 * n :] + reset * from_h[2 * n :]), h)


def lstm(ih: Linear, hh: Linear, x: Vector | OneHot, state: Vector) -> Vector:
    """The state is h, then c."""
    h, c = state.split(2)
    write, forget, candidate, show = (ih(x) + hh(h)).split(4)
    c = activate("logistic", forget) * c + activate("logistic", write) * activate(TANH, candidate)
    return concatenate([activate("logistic", show) * activate(TANH, c), c])
