"""Shared cells with their weights, run on any unfolding by the one fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symta.arithmetic.floats import FLOAT64
from symta.arithmetic.intervals import INTERVALS, Interval
from symta.arithmetic.protocol import Arithmetic, Value
from symta.arrays import Floats, Indices
from symta.errors import InputError
from symta.structures.fold import fold
from symta.structures.symbol import Symbol
from symta.unfold.cells import Cell, Children, Layout, Shapes, first_columns
from symta.unfold.plan import plan_for
from symta.unfold.unfolding import BOUNDARY, COUNT, DIVIDE, SUM, Unfolding
from symta.unfold.widths import layouts, output_width

Radius = ArrayLike | Mapping[str, ArrayLike]


@dataclass(frozen=True, eq=False)
class RecursiveNetwork:
    """`weights["layer/W0"]` is the array W0 of the cell `layer`."""

    cells: Mapping[str, Cell]
    layouts: Mapping[str, Layout]
    weights: Mapping[str, Floats]

    def __post_init__(self) -> None:
        shapes = _shapes(self.cells, self.layouts)
        if odd := sorted(shapes.keys() ^ self.weights.keys()):
            raise InputError(
                f"the weights {odd[0]!r} are {'missing' if odd[0] in shapes else 'unused'}"
            )
        for key, shape in shapes.items():
            if np.shape(self.weights[key]) != shape or not np.isfinite(self.weights[key]).all():
                raise InputError(f"the weights {key!r} must be finite numbers of shape {shape}")

    @classmethod
    def initialise(
        cls, cells: Mapping[str, Cell], example: Unfolding, seed: int = 0
    ) -> "RecursiveNetwork":
        """Random weights (Glorot's uniform rule, zero biases) in the shapes that `example` needs.

        `cells["layer"]` also serves `layer:1`, `layer:2` and so on, each with its own weights.
        """
        chosen = {}
        for name, slots in example.sources.items():
            if slots and not name.startswith((SUM, DIVIDE)):
                key = name if name in cells else name.partition(":")[0]
                if key not in cells:
                    raise InputError(f"the unfolding needs a cell {key!r}; given: {list(cells)}")
                chosen[name] = cells[key]
        found = layouts(chosen, example)
        random = np.random.default_rng(seed)
        weights = {
            key: random.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape)) * (len(shape) > 1)
            for key, shape in _shapes(chosen, found).items()
        }
        return cls(chosen, found, weights)

    def __call__(self, unfolding: Unfolding) -> Floats:
        """The outputs in float64, of shape `unfolding.shape` and then their width."""
        return self.run(unfolding, FLOAT64, self.weights, unfolding.inputs)

    def ranges(
        self, unfolding: Unfolding, *, input_radius: Radius = 0.0, weight_radius: Radius = 0.0
    ) -> Interval:
        """Enclose the outputs while each input and each weight moves by at most its radius.

        Guarantee: containment of the exact real outputs, for every such change at once.
        Not claimed: tightness, or the rounding errors of a floating-point run.
        A radius is a number, or a mapping from names of inputs or weights to numbers or arrays.
        """
        data = {name: rows for name, rows in unfolding.inputs.items() if name != COUNT}
        inputs = {**unfolding.inputs, **_around(data, input_radius)}
        return self.run(unfolding, INTERVALS, _around(self.weights, weight_radius), inputs)

    def run(
        self,
        unfolding: Unfolding,
        arithmetic: Arithmetic,
        weights: Mapping[str, Value],
        inputs: Mapping[str, Value],
    ) -> Value:
        """The outputs in any arithmetic, with these weights and inputs in place of the own ones."""
        shown = output_width(self.cells, self.layouts, unfolding)
        stored = [cell.width + cell.memory for cell in self.cells.values()]
        width = max([1, *stored, *(rows.shape[1] for rows in unfolding.inputs.values())])
        plan = plan_for(unfolding, width)
        leaves = {name: arithmetic.constant(rows) for name, rows in inputs.items()}
        own = {
            name: {part: arithmetic.constant(weights[f"{name}/{part}"]) for part in parts}
            for name, parts in self._parts.items()
        }

        def value(name: str, nodes: Indices, below: list[Value]) -> Value:
            if name in leaves:
                return leaves[name][plan.input_rows[nodes]]
            if name == BOUNDARY:
                return arithmetic.constant(np.zeros((len(nodes), width)))
            if name.startswith(SUM):
                return reduce(add, below)
            if name.startswith(DIVIDE):
                return below[0] / below[1][:, :1]
            children = Children.of(self.layouts[name], below, plan.bag_sizes[nodes])
            return self.cells[name](arithmetic, own[name], children)

        def cell(label: int, nodes: Indices, below: list[Value]) -> Value:
            rows = value(plan.names[label], nodes, below)
            if spare := width - rows.shape[1]:
                zeros = arithmetic.constant(np.zeros((len(nodes), spare)))
                return arithmetic.concatenate([rows, zeros], axis=1)
            return rows

        outputs = first_columns(fold(plan.schedule, cell, arithmetic, width), shown)
        return outputs.reshape(*unfolding.shape, shown)

    def as_model(self, alphabet: Sequence[Symbol], letters: list[str] | None) -> Any:
        """What `adopt` reads."""
        from symta.unfold.tracing import traced

        return traced(self, alphabet, letters)

    @cached_property
    def _parts(self) -> dict[str, Shapes]:
        return {name: cell.shapes(self.layouts[name]) for name, cell in self.cells.items()}


def _shapes(cells: Mapping[str, Cell], layouts: Mapping[str, Layout]) -> Shapes:
    return {
        f"{name}/{part}": shape
        for name, cell in cells.items()
        for part, shape in cell.shapes(layouts[name]).items()
    }


def _around(centres: Mapping[str, Floats], radius: Radius) -> dict[str, Interval]:
    radii = radius if isinstance(radius, Mapping) else dict.fromkeys(centres, radius)
    if unknown := radii.keys() - centres.keys():
        raise InputError(f"a radius is given for {unknown.pop()!r}, not one of {list(centres)}")
    boxes = {}
    for name, centre in centres.items():
        try:
            spread = np.broadcast_to(np.asarray(radii.get(name, 0), dtype=float), np.shape(centre))
        except (TypeError, ValueError):
            raise InputError(f"the radius of {name!r} must fit shape {np.shape(centre)}") from None
        if not (spread >= 0).all():
            raise InputError(f"the radius of {name!r} must be 0 or more")
        boxes[name] = Interval.around(centre, spread)
    return boxes
