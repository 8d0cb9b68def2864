"""Ordinary floating point on NumPy arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from symta.arithmetic.activations import activation_named
from symta.arrays import Floats, Indices

MIRRORED = "the logistic of -z, in place"

_ALWAYS_DENSE = 2**14  # Entries. Below this, a sparse product's set-up outweighs its savings.
_DENSE_SPEEDUP = 12  # How many dense entries cost as much as one sparse entry.


@dataclass(frozen=True)
class FloatArithmetic:
    dtype: str = "float64"

    def empty(self, rows: int, width: int) -> Floats:
        return np.empty((rows, width), dtype=self.dtype)

    def constant(self, numbers: Floats) -> Floats:
        return np.asarray(numbers, dtype=self.dtype)

    def matrix(
        self, rows: Indices, columns: Indices, entries: Floats, shape: tuple[int, int]
    ) -> Any:
        """Dense or sparse, whichever multiplies faster. Adding a zero rounds nothing."""
        if shape[0] * shape[1] > max(_ALWAYS_DENSE, _DENSE_SPEEDUP * len(entries)):
            from scipy.sparse import csr_array

            return csr_array((entries, (rows, columns)), shape=shape)
        dense = np.zeros(shape, dtype=self.dtype)
        dense[rows, columns] = entries
        return dense

    def concatenate(self, values: Sequence[Floats], axis: int = 0) -> Floats:
        return np.concatenate(values, axis=axis)

    def columns(self, table: Floats, batches: Iterable[Indices]) -> Iterable[Floats]:
        """The table's columns for each batch."""
        return (table.take(batch, axis=1) for batch in batches)

    def activate(self, name: str, z: Floats) -> Floats:
        if name not in ("logistic", MIRRORED) or not getattr(z, "ndim", 0):
            return activation_named(name).value(z)
        x = z if name == MIRRORED else np.negative(z)  # The usual steps, in one array.
        with np.errstate(over="ignore"):
            np.exp(x, out=x)
        x += 1.0
        return np.divide(1.0, x, out=x)


def logistic_chain(matrices: Iterable[Floats], start: Floats) -> Floats:
    """Take x to MIRRORED of M [x, 1] for each M, in bare calls: each costs more than its work."""
    one, z = np.ones_like(start), np.empty_like(start)
    column = np.append(start, np.ones(1, start.dtype))
    x, exp, add, reciprocal = column[:-1], np.exp, np.add, np.reciprocal
    for matrix in matrices:
        reciprocal(add(exp(matrix.dot(column, z), z), one, z), x)
    return x


FLOAT64, FLOAT32 = FloatArithmetic("float64"), FloatArithmetic("float32")
