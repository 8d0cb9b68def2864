"""Trainable cells. Each is written once, and runs in floats, intervals and PyTorch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import add
from typing import NamedTuple, Protocol

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arithmetic.protocol import Arithmetic, Value
from symta.arrays import Indices
from symta.errors import InputError
from symta.networks.cells import TANH, gru_gates, lstm_gates

Shapes = dict[str, tuple[int, ...]]
Weights = Mapping[str, Value]
_ACTIVATION_NAMES = ("identity", "relu", *ACTIVATIONS)


class Layout(NamedTuple):
    """The width of each slot that a cell reads. A bag is the last slot."""

    widths: tuple[int, ...]
    recurrent: tuple[int, ...]  # The slots that hold earlier states as wide as the cell's own.
    pooled: bool

    @property
    def recurrent_bag(self) -> bool:
        return self.pooled and len(self.widths) - 1 in self.recurrent


@dataclass(frozen=True, eq=False)
class Children:
    """What a batch of nodes reads."""

    layout: Layout
    rows: Sequence[Sequence[Value]]  # Each slot's children, with their memory. A bag has many.
    bag_sizes: Indices  # The other members of a bag are padding, and hold zeros.

    @classmethod
    def of(cls, layout: Layout, below: Sequence[Value], bag_sizes: Indices) -> "Children":
        last = len(layout.widths) - 1
        return cls(layout, [*([child] for child in below[:last]), below[last:]], bag_sizes)

    def __getitem__(self, slot: int) -> Value:
        """The child in this slot, or the sum of the bag."""
        return first_columns(reduce(add, self.rows[slot]), self.layout.widths[slot])

    def slots(self) -> list[Value]:
        return [self[slot] for slot in range(len(self.rows))]


class Cell(Protocol):
    """Other cells see a node's first `width` numbers; `memory` more are kept for its successors."""

    @property
    def width(self) -> int: ...

    @property
    def memory(self) -> int: ...

    def shapes(self, layout: Layout) -> Shapes:
        """The shape of each array of weights."""

    def __call__(self, arithmetic: Arithmetic, weights: Weights, children: Children) -> Value:
        """The nodes' values, of shape (batch, width + memory)."""


@dataclass(frozen=True)
class Dense:
    """A feed-forward network on its slots, side by side. `residual` adds the earlier state."""

    width: int
    activation: str = TANH
    hidden: tuple[int, ...] = ()
    hidden_activation: str = "relu"
    residual: bool = False
    memory = 0

    def __post_init__(self) -> None:
        for field in "activation", "hidden_activation":
            if (name := getattr(self, field)) == "tanh":  # As in PyTorch, and not rescaled.
                object.__setattr__(self, field, TANH)
            elif name not in _ACTIVATION_NAMES:
                choices = ", ".join(_ACTIVATION_NAMES)
                raise InputError(f"unknown activation {name!r}; choose from {choices}")

    def shapes(self, layout: Layout) -> Shapes:
        if self.residual and not layout.recurrent:
            raise InputError("a residual cell needs an earlier state of its own width")
        shapes: Shapes = {}
        widths = [sum(layout.widths), *self.hidden, self.width]
        for k, (given, width) in enumerate(pairwise(widths)):
            shapes |= {f"W{k}": (given, width), f"b{k}": (width,)}
        return shapes

    def __call__(self, arithmetic: Arithmetic, weights: Weights, children: Children) -> Value:
        x = slots = children.slots()
        for k, name in enumerate([*[self.hidden_activation] * len(self.hidden), self.activation]):
            z = _affine(arithmetic, x, weights[f"W{k}"], weights[f"b{k}"])
            x = [z if name == "identity" else arithmetic.activate(name, z)]
        return x[0] + _earlier(arithmetic, children, slots) if self.residual else x[0]


@dataclass(frozen=True)
class GRU:
    """A gated recurrent unit, which keeps part of the mean of the earlier states.

    On a chain this is `torch.nn.GRU`, with W and U transposed.
    """

    width: int
    memory = 0

    def shapes(self, layout: Layout) -> Shapes:
        states, gates = len(layout.recurrent) * self.width, 3 * self.width
        others = sum(layout.widths) - states
        return {"W": (others, gates), "b": (gates,), "U": (states, gates), "c": (gates,)}

    def __call__(self, arithmetic: Arithmetic, weights: Weights, children: Children) -> Value:
        recurrent, slots = children.layout.recurrent, children.slots()
        others = [value for slot, value in enumerate(slots) if slot not in recurrent]
        x = _affine(arithmetic, others, weights["W"], weights["b"])
        h = _affine(arithmetic, [slots[slot] for slot in recurrent], weights["U"], weights["c"])
        zero = np.zeros((1, self.width))
        earlier = _earlier(arithmetic, children, slots) if recurrent else arithmetic.constant(zero)
        return gru_gates(arithmetic.activate, x, h, earlier)


@dataclass(frozen=True)
class LSTM:
    """Long short-term memory with a forget gate for each earlier state, as in a tree LSTM.

    The columns of W are the input gate, the candidate, the output gate, then the forget gates.
    The gate of a bag's member also reads that member, through F.
    """

    width: int

    @property
    def memory(self) -> int:
        return self.width

    def shapes(self, layout: Layout) -> Shapes:
        gates = (3 + len(layout.recurrent)) * self.width
        shapes: Shapes = {"W": (sum(layout.widths), gates), "b": (gates,)}
        return shapes | {"F": (self.width, self.width)} if layout.recurrent_bag else shapes

    def __call__(self, arithmetic: Arithmetic, weights: Weights, children: Children) -> Value:
        n, layout = self.width, children.layout
        z = _affine(arithmetic, children.slots(), weights["W"], weights["b"])
        write, candidate, show, *forget = (z[:, k : k + n] for k in range(0, z.shape[1], n))
        bag = len(layout.widths) - 1 if layout.pooled else None
        earlier = (
            (gate + row[:, :n] @ weights["F"] if slot == bag else gate, row[:, n : 2 * n])
            for slot, gate in zip(layout.recurrent, forget, strict=True)
            for row in children.rows[slot]
        )
        h_and_c = lstm_gates(arithmetic.activate, write, candidate, show, earlier)
        return arithmetic.concatenate(h_and_c, axis=1)


def first_columns(value: Value, count: int) -> Value:
    """Skips a needless slice, which PyTorch would charge a copy for."""
    return value if value.shape[1] == count else value[:, :count]


def _affine(arithmetic: Arithmetic, slots: Sequence[Value], matrix: Value, bias: Value) -> Value:
    if not slots:
        return bias
    return (arithmetic.concatenate(slots, axis=1) if len(slots) > 1 else slots[0]) @ matrix + bias


def _earlier(arithmetic: Arithmetic, children: Children, slots: Sequence[Value]) -> Value:
    """The mean of the earlier states."""
    layout = children.layout
    total = reduce(add, (slots[slot] for slot in layout.recurrent))
    if len(layout.recurrent) == 1 and not layout.recurrent_bag:
        return total
    extra = children.bag_sizes[:, None] - 1 if layout.recurrent_bag else np.zeros((1, 1))
    return total / arithmetic.constant(np.maximum(len(layout.recurrent) + extra, 1.0))
