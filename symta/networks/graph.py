"""Write a cell as its equations, and get its graph of operations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np
from msgspec.structs import replace

from symta.arithmetic.protocol import Value
from symta.arrays import Floats
from symta.checker import operations as ops
from symta.networks.weights import GraphNetwork, Provenance
from symta.structures.symbol import Symbol


@dataclass(frozen=True, eq=False)
class Vector:
    """An operation on other vectors. `+` and `*` go entry by entry, and `[a:b]` slices."""

    operation: ops.Known  # Its inputs are numbered when the cell is complete.
    inputs: tuple["Vector", ...]
    width: int
    arrays: tuple["Array", ...] = ()

    def __len__(self) -> int:
        return self.width

    @property
    def shape(self) -> tuple[int, int]:
        """As one row of a batch, so that code which was written for batches can be traced."""
        return 1, self.width

    def __add__(self, other: "Vector") -> "Vector":
        """A sum with matrices in it is one operation, since runtimes group its terms freely."""
        if not any(isinstance(term.operation, ops.Affine) for term in (self, other)):
            return Vector(ops.Add(()), (self, other), self.width)
        a, b = (x if isinstance(x.operation, ops.Affine) else _term(None, x) for x in (self, other))
        assert isinstance(a.operation, ops.Affine) and isinstance(b.operation, ops.Affine)
        matrices = a.operation.matrices + b.operation.matrices
        return Vector(ops.Affine((), matrices), a.inputs + b.inputs, a.width, a.arrays + b.arrays)

    def __mul__(self, other: "Vector") -> "Vector":
        return Vector(ops.Multiply(()), (self, other), self.width)

    def __truediv__(self, divisor: "Vector") -> "Vector":
        """By a constant whose reciprocal is exact."""
        is_constant = isinstance(divisor.operation, ops.Constant) and len(divisor) == 1
        if not is_constant or np.frexp(count := divisor.arrays[0].values.item())[0] != 0.5:
            raise TypeError("it divides by a number that is not a power of two")
        return (
            self * Array(f"{self.width} times 1/{count:g}", np.full(self.width, 1 / count)).vector()
        )

    def __getitem__(self, part: slice | tuple[object, slice]) -> "Vector":
        start, stop, step = (part if isinstance(part, slice) else part[1]).indices(self.width)
        assert step == 1
        whole = (start, stop) == (0, self.width)
        return self if whole else Vector(ops.Slice((), start, stop), (self,), stop - start)

    def split(self, parts: int) -> list["Vector"]:
        size = self.width // parts
        return [self[k * size : (k + 1) * size] for k in range(parts)]


@dataclass(frozen=True)
class OneHot:
    """A letter by its number. A matrix times it is that column, exactly."""

    number: int


@dataclass(frozen=True, eq=False)
class Array:
    """Weights, exactly as stored. Arrays of one name are one array."""

    name: str
    values: Floats

    def __matmul__(self, x: Vector | OneHot) -> Vector:
        if isinstance(x, Vector):
            return _term(self, x)
        column = ops.Constant((), self.name, column=x.number)
        return _term(None, Vector(column, (), len(self.values), (self,)))

    def __rmatmul__(self, x: Vector) -> Vector:
        """For traced code that has vectors as rows. The array holds its matrix's transpose."""
        return _term(self, x)

    def vector(self, row: int | None = None) -> Vector:
        """The array as a constant: a bias, an initial state, or a row of an embedding."""
        return Vector(ops.Constant((), self.name, row), (), self.values.shape[-1], (self,))


def _term(matrix: Array | None, x: Vector) -> Vector:
    if matrix is None:
        return Vector(ops.Affine((), (None,)), (x,), x.width)
    return Vector(ops.Affine((), (matrix.name,)), (x,), len(matrix.values), (matrix,))


def zeros(width: int) -> Vector:
    return Array(f"{width} zeros", np.zeros(width)).vector()


def activate(function: str, z: Vector) -> Vector:
    return Vector(ops.Activation((), function), (z,), z.width)


def blend(z: Value, a: Value, b: Value) -> Value:
    """One operation in a graph: as two products, its bounds would widen even where a = b."""
    if not isinstance(z, Vector):
        return (1 - z) * a + z * b
    return Vector(ops.Blend(()), (z, a, b), z.width)


def concatenate(parts: Sequence[Vector]) -> Vector:
    if len(parts) == 1:
        return parts[0]
    return Vector(ops.Concatenate(()), tuple(parts), sum(map(len, parts)))


def network_of(
    symbols: tuple[Symbol, ...],
    outputs: tuple[str, ...],
    width: int,
    cell: Callable[[Symbol, list[Vector]], Vector],
    head: Callable[[Vector], Vector],
    readout: str = ops.ARGMAX,
    provenance: Provenance = Provenance(),  # noqa: B008
) -> GraphNetwork:
    """`cell` takes a symbol and its children's states to a state; `head` takes that to logits."""
    weights: dict[str, Floats] = {}

    def children(rank: int) -> list[Vector]:
        return [Vector(ops.Child((), position), (), width) for position in range(rank)]

    cells = tuple(_in_order(cell(symbol, children(symbol.rank)), weights) for symbol in symbols)
    last = _in_order(head(*children(1)), weights)
    states = tuple(f"unit {k}" for k in range(width))
    return GraphNetwork(readout, states, weights, cells, last, symbols, outputs, provenance)


def below(*results: Vector) -> dict[Vector, tuple[Vector, ...]]:
    """These vectors and all that they are computed from, each with its inputs."""
    found, pending = {}, [*results]
    while pending:
        if (vector := pending.pop()) not in found:
            found[vector] = vector.inputs
            pending += reversed(vector.inputs)
    return found


def _in_order(result: Vector, weights: dict[str, Floats]) -> ops.Cell:
    """The operations that `result` needs, inputs first. Their arrays are added to `weights`."""
    place = {vector: k for k, vector in enumerate(TopologicalSorter(below(result)).static_order())}
    for array in (array for vector in place for array in vector.arrays):
        known = weights.setdefault(array.name, array.values)
        assert known is array.values or np.array_equal(known, array.values), array.name
    return tuple(
        replace(v.operation, inputs=tuple(map(place.__getitem__, v.inputs))) for v in place
    )
