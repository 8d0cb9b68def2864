"""A structure unfolded into a DAG whose nodes name shared cells."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symta.arrays import Floats, Indices
from symta.errors import InputError
from symta.structures.dag import Dag
from symta.structures.symbol import BOUNDARY, Symbol
from symta.unfold.graph import Bags, check_size

SUM, DIVIDE = "<sum>:", "<divide>:"  # Prefixes of the cells that have no weights.
COUNT = "<count>"  # Inputs that hold the divisors of means.


def origin(name: str) -> str:
    """The cell or input whose nodes a sum or a mean was made from; otherwise `name` itself."""
    return name.removeprefix(SUM).removeprefix(DIVIDE)


class Signature(NamedTuple):
    """How a cell reads its children: `slots` of them by position, then perhaps a bag."""

    slots: int = 0
    pooled: bool = False
    recurrent: tuple[int, ...] = ()  # The slots that hold earlier states; the bag is the last.


@dataclass(frozen=True, eq=False)
class Unfolding:
    """The outputs are `dag.roots`, in `shape`. Input leaves take their rows in node order."""

    dag: Dag
    signatures: Mapping[str, Signature]
    inputs: Mapping[str, Floats]
    shape: tuple[int, ...]

    @classmethod
    def batch(cls, parts: Sequence["Unfolding"]) -> "Unfolding":
        """Several unfoldings side by side. Their outputs are flattened and laid end to end."""
        builder = Builder()
        roots = [builder.include(part).ravel() for part in parts]
        return builder.finish(np.concatenate(roots) if roots else [])

    @cached_property
    def sources(self) -> dict[str, list[set[str]]]:
        """For each cell and each of its slots, the names that it reads there."""
        dag, count = self.dag, len(self.dag.symbols)
        ranks = np.diff(dag.offsets)
        parents = np.repeat(dag.labels, ranks)
        slots = np.array([self.signatures[symbol.name].slots for symbol in dag.symbols], np.int64)
        positions = np.arange(len(parents)) - np.repeat(dag.offsets[:-1], ranks)
        keys = (np.minimum(positions, slots[parents]) * count + parents) * count
        sources = {
            name: [set[str]() for _ in range(signature.slots + signature.pooled)]
            for name, signature in self.signatures.items()
        }
        for key in np.unique(keys + dag.labels[dag.children]).tolist():
            slot, parent, child = key // count**2, key // count % count, key % count
            sources[dag.symbols[parent].name][slot].add(dag.symbols[child].name)
        return sources


class Builder:
    """Collects nodes, children first. Nodes are integers, so NumPy indexing selects among them."""

    def __init__(self) -> None:
        self._cells, self._ranks, self._children = array("q"), array("q"), array("q")
        self._numbers: dict[str, int] = {}
        self._signatures: dict[str, Signature] = {}
        self._inputs: dict[str, list[Floats]] = {}

    def __len__(self) -> int:
        return len(self._cells)

    def inputs(self, values: ArrayLike, name: str = "input") -> Indices:
        """One leaf for each feature vector; the features run along the last axis."""
        try:
            rows = np.asarray(values).astype(np.float64, casting="same_kind")
        except (TypeError, ValueError):
            raise InputError(f"{name!r} is not a rectangular array of real numbers") from None
        if rows.ndim == 0 or not rows.shape[-1]:
            raise InputError(f"{name!r} needs a last axis with at least one feature")
        if not np.isfinite(rows).all():
            raise InputError(f"{name!r} holds a NaN or an infinity")
        self._keep_rows(name, rows.reshape(-1, rows.shape[-1]))
        cells = np.full(rows.shape[:-1], self._number(name, Signature()))
        self.reserve(cells.size)
        return self._extend(cells, np.zeros_like(cells), np.empty(0, np.int64))

    @cached_property
    def boundary(self) -> int:
        """Trainable cells read this leaf as zeros."""
        return self.node(BOUNDARY)

    def apply(
        self, cell: str, *slots: ArrayLike, bags: Bags | None = None, recurrent: Sequence[int] = ()
    ) -> Indices:
        """Apply `cell` at every position of the broadcast `slots`, with one bag for each."""
        columns = [np.asarray(nodes) for nodes in slots]
        if any(column.size and column.dtype.kind != "i" for column in columns):
            raise InputError(f"{cell!r} must be given nodes: pass data through Builder.inputs")
        shapes = [column.shape for column in columns] + ([bags.sizes.shape] if bags else [])
        try:
            shape = np.broadcast_shapes(*shapes)
        except ValueError:
            raise InputError(f"{cell!r} is given nodes of unequal shapes {shapes}") from None
        self.reserve(prod(shape) * (1 + len(slots)) + (len(bags.members) if bags else 0))
        number = self._number(cell, Signature(len(slots), bags is not None, tuple(recurrent)))
        ranks = np.full(prod(shape), len(slots)) + (bags.sizes if bags else 0)
        children = np.array([np.broadcast_to(x, shape).flat for x in columns], np.int64).T.ravel()
        if bags:  # Each bag goes after its node's slots.
            ends = len(slots) * np.arange(1, len(ranks) + 1)
            children = np.insert(children, np.repeat(ends, bags.sizes), bags.members)
        return self._extend(np.full(shape, number), ranks, children)

    def node(
        self,
        cell: str,
        *slots: int,
        bag: Sequence[int] | None = None,
        recurrent: tuple[int, ...] = (),
    ) -> int:
        """`apply` for a single node."""
        children = (*slots, *(bag or ()))
        self.reserve(1 + len(children))
        self._cells.append(self._number(cell, Signature(len(slots), bag is not None, recurrent)))
        self._ranks.append(len(children))
        self._children.extend(children)
        return len(self._cells) - 1

    def sums(self, bags: Bags) -> Indices:
        """The sum of each bag."""
        return self.apply(SUM + self._origin(bags.members), bags=bags)

    def divide(self, nodes: Indices, divisor: int) -> Indices:
        return self.apply(DIVIDE + self._origin(nodes), nodes, self.inputs([divisor], COUNT))

    def include(self, part: Unfolding) -> Indices:
        """Copy a finished unfolding, and return its outputs."""
        dag, start = part.dag, len(self)
        self.reserve(len(dag) + len(dag.children))
        for name, rows in part.inputs.items():
            self._keep_rows(name, rows)
        numbers = {name: self._number(name, part.signatures[name]) for name in part.signatures}
        cells = np.array([numbers[symbol.name] for symbol in dag.symbols], dtype=np.int64)
        self._extend(cells[dag.labels], np.diff(dag.offsets), dag.children + start)
        return dag.roots.reshape(part.shape) + start

    def reserve(self, count: int) -> None:
        """Refuse at once if `count` more nodes and links would pass the limit."""
        check_size(len(self._cells) + len(self._children) + count)

    def finish(self, outputs: ArrayLike) -> Unfolding:
        roots = np.array(outputs, dtype=np.int64)
        cells, ranks, children = map(np.array, (self._cells, self._ranks, self._children))
        if ((children < 0) | (children >= np.repeat(np.arange(len(self)), ranks))).any():
            raise InputError("a cell reads something that is not an earlier node of this builder")
        if ((roots < 0) | (roots >= len(self))).any():
            raise InputError("an output is not a node of this builder")
        names, base = list(self._numbers), int(ranks.max(initial=0)) + 1
        keys, labels = np.unique(cells * base + ranks, return_inverse=True)
        symbols = tuple(Symbol(names[key // base], key % base) for key in keys.tolist())
        return Unfolding(
            Dag(symbols, labels, np.r_[0, np.cumsum(ranks)], children, roots.ravel()),
            dict(self._signatures),
            {name: np.concatenate(rows) for name, rows in self._inputs.items()},
            roots.shape,
        )

    def _origin(self, nodes: Indices) -> str:
        """Naming a sum after its terms fixes its width, and keeps unrelated sums apart."""
        if not nodes.size:
            return BOUNDARY
        if nodes.dtype.kind != "i" or not 0 <= nodes.min() <= nodes.max() < len(self):
            raise InputError("only nodes of this builder can be summed")
        names, cells = list(self._numbers), np.frombuffer(self._cells, dtype=np.int64)[nodes]
        origins = {origin(names[cell]) for cell in np.unique(cells).tolist()}
        return min(origins - {BOUNDARY}, default=BOUNDARY)

    def _number(self, name: str, signature: Signature) -> int:
        if self._signatures.setdefault(name, signature) != signature:
            raise InputError(f"{name!r} is used in two different ways; give each use its own name")
        return self._numbers.setdefault(name, len(self._numbers))

    def _keep_rows(self, name: str, rows: Floats) -> None:
        kept = self._inputs.setdefault(name, [])
        if kept and kept[0].shape[1] != rows.shape[1]:
            raise InputError(f"{name!r} has both {kept[0].shape[1]} and {rows.shape[1]} features")
        kept.append(rows)

    def _extend(self, cells: Indices, ranks: Indices, children: Indices) -> Indices:
        nodes = np.arange(len(self), len(self) + cells.size).reshape(cells.shape)
        self._cells.frombytes(cells.tobytes())
        self._ranks.frombytes(ranks.tobytes())
        self._children.frombytes(children.tobytes())
        return nodes
