"""Symbols whose cells differ only in their constants form a family, which can share a batch."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import astuple, replace

from symta.arrays import Indices
from symta.checker import operations as ops
from symta.networks.products import DenseProducts
from symta.networks.weights import Network


def families(cells: Sequence[ops.Cell]) -> list[list[int]]:
    found: dict[Hashable, list[int]] = {}
    for symbol, cell in enumerate(cells):
        found.setdefault(tuple(map(_form, cell)), []).append(symbol)
    return list(found.values())


def _form(op: ops.Operation) -> Hashable:
    if isinstance(op, ops.Constant):
        return op.array, op.row is None, op.column is None
    if isinstance(op, ops.Products):
        return op.inputs, op.states, op.function, op.biases.tobytes()
    return type(op), *astuple(op)


def together(alike: Sequence[Any]) -> Any:
    """One operation for those at one place in a family. A constant may list rows or columns."""
    for axis in ("row", "column") if isinstance(alike[0], ops.Constant) else ():
        if len(set(numbers := [getattr(op, axis) for op in alike])) > 1:
            return replace(alike[0], **{axis: np.array(numbers)})
    return alike[0]


class OneHotSymbol(ops.Operation, frozen=True):
    count: int


class Letters(NamedTuple):
    """The symbols of rank 1 as one cell."""

    numbers: Indices  # Each symbol's place in the family.
    cell: tuple[ops.Operation, ...]
    without_logits: tuple[ops.Operation, ...]  # Enough for every letter but the last.

    @classmethod
    def of(cls, network: Network, most_products: int) -> "Letters | None":
        """None unless they are one family. Products pay for every letter's weights at each node."""
        is_letter = np.array([symbol.rank == 1 for symbol in network.symbols])
        cells, numbers = (
            [network.graph.cells[k] for k in is_letter.nonzero()[0]],
            is_letter.cumsum(),
        )
        if len(families(cells)) != 1:
            return None
        cell = tuple(map(together, zip(*cells, strict=True)))
        if not isinstance(cell[-1], ops.Products):
            return cls(numbers - 1, cell, cell)
        if len(cells) > most_products:
            return None
        ends: list[Any] = [own[-1] for own in cells]
        before, last = (
            (*cell[:-1], OneHotSymbol((), len(cells))),
            DenseProducts.of(ends, len(cell) - 1),
        )
        inner = replace(
            last, biases=last.biases[: last.states], matrix=last.matrix[:, : last.states]
        )
        return cls(numbers - 1, (*before, last), (*before, inner))
