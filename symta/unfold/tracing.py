"""A network's cells as graphs of operations, for `certify` to judge against a finite rule."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from symta.checker.operations import SIGMOIDS
from symta.errors import InputError
from symta.interop.model import NO_LEAVES, Model, child
from symta.interop.orders import numerals
from symta.networks.graph import Array, Vector, activate, concatenate, zeros
from symta.structures.symbol import BOUNDARY, Symbol
from symta.text import listed
from symta.unfold.cells import Cell, Children, Layout

EMBED, HEAD = "embed", "output"


# An arithmetic that records each operation.
_TRACER: Any = SimpleNamespace(
    activate=activate,
    concatenate=lambda values, axis=0: concatenate(values),
    constant=lambda x: Array(str(x.ravel().tolist()), x.ravel().astype(float)).vector(),
)


def traced(network: Any, alphabet: Sequence[Symbol], letters: list[str] | None) -> Model:
    """A node's vector is its cell's value, with zeros up to the widest."""
    cells: dict[str, Cell] = network.cells
    names = [*dict.fromkeys(name for name, rank in alphabet if rank)]
    if not names or (cells.keys() ^ {*names}) - {EMBED, HEAD} or {*names} - cells.keys():
        raise InputError(
            f"the rule has the cells {listed(names, 8, repr)}, and the network "
            f"{listed(cells, 8, repr)}; it may add only {EMBED!r} and {HEAD!r}"
        )
    leaves = [name for name, rank in alphabet if not rank and name != BOUNDARY]
    order = letters or numerals(leaves) or []
    features = network.layouts[EMBED if EMBED in cells else names[0]].widths[0]
    if not len({*order}) == len(order) == features or {*leaves} - {*order}:
        raise InputError(
            f"symbols= must name each of the {features} one-hot features of an input, "
            f"in order; the letters are {listed(leaves, 12, repr)}"
        )
    width = max(len(order), *(cell.width + cell.memory for cell in cells.values()))
    weights: dict[str, dict[str, Any]] = {name: {} for name in cells}
    for key, array in network.weights.items():
        name, _, part = key.rpartition("/")
        values = np.array(array, float)
        own = Array(f"{key}.T", values.T.copy()) if values.ndim > 1 else Array(key, values).vector()
        weights[name][part] = own

    def value(name: str, below: list[Vector]) -> Vector:
        layout: Layout = network.layouts[name]
        bag = len(below) - len(layout.widths) + layout.pooled
        if bag < 0 or (bag and not layout.pooled):
            raise InputError(f"the rule's {name!r} has {len(below)} children, unlike the network's")
        rows = [*below, zeros(width)] if layout.pooled and not bag else below
        try:
            return cells[name](_TRACER, weights[name], Children.of(layout, rows, np.array([bag])))
        except (TypeError, AttributeError) as error:
            raise InputError(
                f"the cell {name!r} is no graph of symta's operations: {error}"
            ) from None

    def state(symbol: Symbol) -> Vector:
        if symbol.rank:
            x = value(symbol.name, [child(width, position) for position in range(symbol.rank)])
        elif symbol.name == BOUNDARY:
            x = zeros(width)
        else:
            x = Array("one-hot", np.eye(len(order))).vector(order.index(symbol.name))
            x = value(EMBED, [x]) if EMBED in cells else x
        return x if len(x) == width else concatenate([x, zeros(width - len(x))])

    last = cells[HEAD if HEAD in cells else names[-1]]
    is_chance = last.width == 1 and getattr(last, "activation", None) in SIGMOIDS
    states = {symbol: state(symbol) for symbol in alphabet}
    z = value(HEAD, [child(width)]) if HEAD in cells.keys() - {*names} else child(width)
    z = z[:1] + Array("-1/2", np.array([-0.5])).vector() if is_chance else z[: last.width]
    wiring = (
        f"The network is unfolded as the rule is, over inputs that are one-hot in the order "
        f"{listed(order, 64, repr)}{f' and pass through {EMBED!r}' * (EMBED in cells)}. The logits "
        f"are the value of {repr(HEAD) if HEAD in cells else 'a node'}{', less 1/2' * is_chance}."
    )
    return Model(states, z, None, (wiring, NO_LEAVES))
