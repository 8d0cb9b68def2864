"""A network as graphs of operations on vectors: a cell for each symbol, and a head.

Each operation names its inputs by their places earlier in the cell, and the last one is the cell's
result. `width` gives the length of an operation's result, and refuses inputs that do not fit.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from symta.checker.records import Floats, Indices, Record, need

ARGMAX = "argmax"  # A read-out that applies no activation: the largest logit wins.
SIGMOIDS = ("logistic", "tanh", "arctan", "softsign", "hard-sigmoid")  # From 0 to 1.
FUNCTIONS = (*SIGMOIDS, "signed-tanh", "relu")
WIDEST = 2**20


class Operation(Record, tag_field="operation", tag=str.lower, frozen=True):
    inputs: tuple[int, ...]

    def width(self, inputs: Sequence[int], graph: "Graph") -> int:
        raise NotImplementedError


class Child(Operation, frozen=True):
    """A child's state. In the head, position 0 is the node's own."""

    position: int

    def width(self, inputs: Sequence[int], graph: "Graph") -> int:
        need(not inputs, "a child has no inputs")
        return len(graph.states)


class Constant(Operation, frozen=True):
    """A stored vector, or one row or column of a stored matrix."""

    array: str
    row: int | None = None
    column: int | None = None

    def of(self, weights: Mapping[str, Floats]) -> Floats:
        if self.column is not None:
            return weights[self.array][:, self.column]
        return weights[self.array] if self.row is None else weights[self.array][self.row]

    def width(self, inputs: Sequence[int], graph: "Graph") -> int:
        shape = graph.shape(self.array)
        chosen = [(axis, k) for axis, k in enumerate((self.row, self.column)) if k is not None]
        fits = len(chosen) + 1 == len(shape) and all(0 <= k < shape[a] for a, k in chosen)
        need(fits and not inputs, f"{self.array!r} has no such vector")
        return len(self.of(graph.weights))


class Sparse(Record, frozen=True):
    """A matrix that is zero but for `values`, at distinct places."""

    shape: tuple[int, int]
    rows: Indices
    columns: Indices
    values: Floats


class Affine(Operation, frozen=True):
    """The sum, in any order, of each input times its matrix. An input with none is added as is."""

    matrices: tuple[str | Sparse | None, ...]

    def width(self, inputs: Sequence[int], graph: "Graph") -> int:
        need(len(self.matrices) == len(inputs), "each input needs a matrix or null")
        heights = []
        for matrix, width in zip(self.matrices, inputs, strict=True):
            shape = (width, width) if matrix is None else graph.shape(matrix)
            need(shape[1:] == (width,), f"a matrix of shape {shape} cannot take {width} numbers")
            heights.append(shape[0])
        return _common(heights, max(1, len(heights)))


class Add(Operation, frozen=True):
    def width(self, inputs: Sequence[int], graph: "Graph") -> int:
        return _common(inputs, 2)


class Multiply(Operation, frozen=True):
    """Entry by entry."""

    def width(self, inputs: Sequence[int], graph: "Graph") -> int:
        return _common(inputs, 2)


class Blend(Operation, frozen=True):
    """(1 - z) a + z b, entry by entry, of the inputs z, a and b."""

    def width(self, inputs: Sequence[int], graph: "Graph") -> int:
        return _common(inputs, 3)


class Activation(Operation, frozen=True):
    function: str

    def width(self, inputs: Sequence[int], graph: "Graph") -> int:
        need(self.function in FUNCTIONS, f"unknown activation {self.function!r}")
        return _common(inputs, 1)


class Slice(Operation, frozen=True):
    start: int
    stop: int

    def width(self, inputs: Sequence[int], graph: "Graph") -> int:
        need(0 <= self.start <= self.stop <= _common(inputs, 1), "the slice is outside its input")
        return self.stop - self.start


class Concatenate(Operation, frozen=True):
    def width(self, inputs: Sequence[int], graph: "Graph") -> int:
        need(inputs, "there is nothing to concatenate")
        return sum(inputs)


class ProductWeights(Record, frozen=True, dict=True):
    """One symbol's weights in eqs. 4 and 6, as a default for each unit plus exceptions.

    Unit `units[e]` gives the product indexed by `tuples[rows[e]]` the weight `values[e]`. Any
    other product has that unit's `default` weight. No tuple and no (row, unit) occurs twice.
    """

    default: Floats
    count: int
    tuples: Indices  # Shape (count, rank).
    rows: Indices
    units: Indices
    values: Floats

    @classmethod
    def of(
        cls, default: Floats, tuples: Indices, rows: Indices, units: Indices, values: Floats
    ) -> "ProductWeights":
        return cls(default, len(tuples), tuples, rows, units, values)

    @classmethod
    def side_by_side(cls, ws: Sequence["ProductWeights"]) -> "ProductWeights":
        """One layer with the units of each in turn. A tuple may then be listed twice."""
        counts, entries = np.array([(w.count, len(w.values)) for w in ws]).T
        parts = ((w.default, w.tuples, w.rows, w.units, w.values) for w in ws)
        default, tuples, rows, units, values = map(np.concatenate, zip(*parts, strict=True))
        rows += (counts.cumsum() - counts).repeat(entries)
        units += (np.arange(len(ws)) * len(ws[0].default)).repeat(entries)
        return cls.of(default, tuples, rows, units, values)

    def matrix(self, states: int) -> Floats:
        """Every weight, in shape (states**rank, units), with the tuples in lexicographic order."""
        rank = self.tuples.shape[1]
        matrix = np.tile(self.default, (states**rank, 1))
        flat = self.tuples @ states ** np.arange(rank - 1, -1, -1, dtype=np.int64)
        matrix[flat[self.rows], self.units] = self.values
        return matrix

    def admits_dense_sum(self, states: int) -> bool:
        """Whether the evaluation scheme covers a sum over every tuple, not only those listed."""
        rank = self.tuples.shape[1]
        return rank <= 1 or states**rank <= max(2**14, 4 * self.count)

    @cached_property
    def extremes(self) -> tuple[Floats, Floats]:
        """The least and the greatest of each unit's default and exceptions."""
        least, greatest = self.default.copy(), self.default.copy()
        np.minimum.at(least, self.units, self.values)
        np.maximum.at(greatest, self.units, self.values)
        return least, greatest


class Products(Operation, frozen=True):
    """Eqs. 4-6 on the inputs' first `states` entries: the state units, then the outputs' logits."""

    states: int
    function: str
    biases: Floats
    weights: ProductWeights

    def width(self, inputs: Sequence[int], graph: "Graph") -> int:
        return len(self.biases)


# A decoder needs the operations listed.
Known = Child | Constant | Affine | Add | Multiply | Blend | Activation | Slice | Concatenate
Cell = tuple[Known | Products, ...]


class Graph(Record, tag_field="architecture", tag="graph", frozen=True):
    """A node's state is its symbol's cell on its children's states. The head gives its logits."""

    readout: str  # The output units' activation, or ARGMAX.
    states: tuple[str, ...]  # A name for each entry of a state.
    weights: dict[str, Floats]
    cells: tuple[Cell, ...]
    head: Cell

    @property
    def activation(self) -> str:
        """The functions that the cells apply, for people."""
        used = (op.function for cell in self.cells for op in cell if isinstance(op, Activation))
        return " and ".join(dict.fromkeys(used)) or "no activation"

    def arrays(self) -> list[Floats]:
        return list(self.weights.values())

    def links(self) -> list[Floats]:
        """The weights that are not biases."""
        return [array for array in self.weights.values() if array.ndim == 2]

    def admits_dense_sums(self) -> bool:
        return True

    def graph_over(self, ranks: Sequence[int]) -> "Graph":
        return self

    def shape(self, array: str | Sparse) -> tuple[int, ...]:
        if isinstance(array, Sparse):
            return array.shape
        need(array in self.weights, f"there is no array {array!r}")
        return self.weights[array].shape

    def widths(self, cell: Cell) -> list[int]:
        """The length of each operation's result."""
        widths: list[int] = []
        for operation in cell:
            need(all(0 <= k < len(widths) for k in operation.inputs), "an input comes too late")
            widths.append(operation.width([widths[k] for k in operation.inputs], self))
            need(widths[-1] <= WIDEST, "a vector has more than 2^20 entries")
        return widths


def _common(widths: Sequence[int], count: int) -> int:
    need(len(widths) == count and len(set(widths)) == 1, f"it takes {count} vectors of one length")
    return widths[0]
