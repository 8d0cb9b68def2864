"""Symbols whose cells differ only in their constants form a family, which can share a batch."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from msgspec.structs import astuple, replace

from symta.checker import operations as ops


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
