"""What the fold and the cells ask of an arithmetic.

A value is an array. Like a NumPy array or a PyTorch tensor it offers `+`, `-`, `*` and `@` with
broadcasting, `shape`, `T`, `reshape`, `sum(axis)`, and indexing by slices and NumPy integer arrays.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

from symta.arrays import Floats, Indices

Value = Any
Function = Callable[[Sequence[Value]], Value]  # Of inputs or of children.


class Arithmetic(Protocol):
    def empty(self, rows: int, width: int) -> Any:
        """A table. The fold assigns each row once, by slices, and reads rows by integer arrays."""

    def constant(self, numbers: Floats) -> Value:
        """The value of an array of weights or inputs."""

    def matrix(
        self, rows: Indices, columns: Indices, entries: Value, shape: tuple[int, int]
    ) -> Any:
        """A matrix M, zero but for `entries` at distinct places, for use as `M @ value`."""

    def concatenate(self, values: Sequence[Value], axis: int = 0) -> Value: ...

    def activate(self, name: str, z: Value) -> Value: ...


@runtime_checkable
class Enclosing(Arithmetic, Protocol):
    """An arithmetic whose values are sets that contain the exact real result."""

    @property
    def points(self) -> Arithmetic:
        """The arithmetic of the endpoints."""

    def unit_ends(self, x: Value) -> tuple[Value, Value] | None:
        """The exact endpoints, or None unless all of them are proved to lie in [0, 1]."""

    def between(
        self, lo: Value, hi: Value, magnitude: Value, roundings: int, underflows: float
    ) -> Value:
        """Enclose all from `lo` to `hi`, two polynomials that were evaluated in `points`.

        Their terms' absolute values sum to at most twice `magnitude`, each term was rounded at
        most `roundings` times, and the results' sensitivities to every operand and intermediate
        sum to at most `underflows`.
        """
