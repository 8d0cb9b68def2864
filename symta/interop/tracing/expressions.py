"""Vectors of a graph over unknowns: the current letter, and the state before and after it."""

from msgspec.structs import replace

from symta.checker.operations import Child
from symta.networks.graph import Vector

LETTER = -1  # As the row or column of a constant: the current letter's.


def placeholder(width: int) -> Vector:
    return Vector(Child((), 0), (), width)


class Variable:
    """A part of the state. `before` and `after` stand for its values around the current letter."""

    start: Vector
    update: Vector

    def __init__(self, width: int) -> None:
        self.before, self.after = placeholder(width), placeholder(width)


def below(*results: Vector) -> list[Vector]:
    """These vectors, and all that they are computed from."""
    found, pending = dict[Vector, None](), [*results]
    while pending:
        if (vector := pending.pop()) not in found:
            found[vector] = None
            pending += vector.inputs
    return [*found]


def function_of(vector: Vector) -> str | None:
    return getattr(vector.operation, "function", None)


def reads_letter(vector: Vector) -> bool:
    return LETTER in (getattr(vector.operation, axis, None) for axis in ("row", "column"))


def substituted(vector: Vector, known: dict[Vector, Vector], letter: int = LETTER) -> Vector:
    """With each key of `known` replaced by its value, and this letter as the current one."""
    if vector not in known:
        inputs = tuple(substituted(part, known, letter) for part in vector.inputs)
        operation = vector.operation
        if reads_letter(vector):
            axis = "row" if getattr(operation, "row", None) == LETTER else "column"
            operation = replace(operation, **{axis: letter})
        same = inputs == vector.inputs and operation is vector.operation
        known[vector] = vector if same else Vector(operation, inputs, vector.width, vector.arrays)
    return known[vector]
