"""PyTorch tensors as an arithmetic, so that whatever the fold runs can be trained."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from symta.arithmetic.activations import activation_named
from symta.arrays import Floats, Indices
from symta.errors import MissingExtraError

try:
    import torch
    from torch import Tensor
except ImportError:
    raise MissingExtraError("torch") from None

_ALWAYS_DENSE = 2**14  # Entries.
_SMALL_TABLE = 2**12  # Entries. Up to here, a whole gradient costs less than a link in the chain.
_DENSE_SPEEDUP = 64  # How many dense entries cost as much as one gathered and scattered entry.


@dataclass(frozen=True)
class TensorArithmetic:
    dtype: torch.dtype = torch.float32
    device: torch.device | str = "cpu"

    def empty(self, rows: int, width: int) -> "Table":
        return Table(torch.empty(rows, width, dtype=self.dtype, device=self.device))

    def constant(self, numbers: Floats | Tensor) -> Tensor:
        """A tensor keeps its place in the autograd graph."""
        if isinstance(numbers, Tensor):
            return numbers.to(self.device, self.dtype)
        return torch.tensor(np.asarray(numbers, order="C"), dtype=self.dtype, device=self.device)

    def matrix(
        self, rows: Indices, columns: Indices, entries: Tensor, shape: tuple[int, int]
    ) -> "Tensor | SparseMatrix":
        places = _index(rows, entries), _index(columns, entries)
        if shape[0] * shape[1] > max(_ALWAYS_DENSE, _DENSE_SPEEDUP * len(entries)):
            return SparseMatrix(*places, entries, shape[0])
        return entries.new_zeros(shape).index_put(places, entries)

    def concatenate(self, values: Sequence[Tensor], axis: int = 0) -> Tensor:
        return torch.cat(list(values), dim=axis)

    def columns(self, table: Tensor, batches: Iterable[Indices]) -> Iterable[Tensor]:
        """The table's columns for each batch, with one gradient for them all."""
        index = _index(np.concatenate(batches := list(batches)), table)
        chosen = table.contiguous().index_select(1, index)
        return chosen.split_with_sizes([*map(len, batches)], 1) if len(batches) > 1 else [chosen]

    def activate(self, name: str, z: Tensor) -> Tensor:
        return activation_named(name).formula(z, torch)


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """Unlike `torch.sparse`, this works in every type, and its gradient is sparse too."""

    rows: Tensor
    columns: Tensor
    entries: Tensor
    height: int

    def __matmul__(self, x: Tensor) -> Tensor:
        terms = self.entries.reshape(-1, *[1] * (x.ndim - 1)) * x.index_select(0, self.columns)
        return x.new_zeros(self.height, *x.shape[1:]).index_add(0, self.rows, terms)


class Table:
    """The fold's table, whose gradient costs only the rows that each step touches.

    Plain indexing would allocate a gradient as large as the table at every step, which is
    quadratic in the depth. Here reads and writes form one chain in the autograd graph, and a
    single gradient table is handed down that chain and updated in place.
    """

    def __init__(self, values: Tensor) -> None:
        self._values = values

    def __getitem__(self, rows: Indices) -> Tensor:
        index = _index(rows, self._values)
        small = self._values.numel() <= _SMALL_TABLE
        if small or not (self._values.requires_grad and torch.is_grad_enabled()):
            return self._values.index_select(0, index)
        self._values, found = _Read.apply(self._values, index)
        return found

    def __setitem__(self, rows: slice, values: Tensor) -> None:
        if values.requires_grad or self._values.requires_grad:
            self._values = _Write.apply(self._values, rows, values)
        else:
            self._values[rows] = values


class _Read(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
        ctx.index = index
        ctx.mark_dirty(table)
        return table, table.index_select(0, index)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        table, found = gradients
        return table.index_add_(0, ctx.index, found), None


class _Write(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, rows: slice, values: Tensor) -> Tensor:
        ctx.rows = rows
        ctx.mark_dirty(table)
        table[rows] = values
        return table

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, Tensor]:
        # These rows were never read before this write, so their gradient need not be cleared.
        (table,) = gradients
        return table, None, table[ctx.rows].clone()


def _index(positions: Indices, like: Tensor) -> Tensor:
    return torch.from_numpy(np.array(positions, dtype=np.int64)).to(like.device)
