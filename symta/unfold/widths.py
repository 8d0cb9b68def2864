"""How many numbers flow along each link of an unfolding. The boundary fits any width."""

from collections.abc import Iterable, Mapping

import numpy as np

from symta.errors import InputError
from symta.unfold.cells import Cell, Layout
from symta.unfold.unfolding import BOUNDARY, DIVIDE, SUM, Unfolding, origin


def layouts(cells: Mapping[str, Cell], example: Unfolding) -> dict[str, Layout]:
    """What each cell reads in `example`. A slot that is never filled there is like its fellows."""
    found = {}
    for name, cell in cells.items():
        if not isinstance(cell.width, int | np.integer) or cell.width < 1:
            raise InputError(f"the width of {name!r} is {cell.width!r}, not a positive integer")
        _, pooled, recurrent = example.signatures[name]
        seen = [_common_width(cells, example, slot, name) for slot in example.sources[name]]
        states = [seen[slot] for slot in recurrent if seen[slot]]
        usual = [*states, cell.width][0] if recurrent else max(seen) or cell.width
        widths = tuple(width or usual for width in seen)
        found[name] = Layout(widths, tuple(s for s in recurrent if widths[s] == cell.width), pooled)
    return found


def output_width(
    cells: Mapping[str, Cell], known: Mapping[str, Layout], unfolding: Unfolding
) -> int:
    """Also refuses an unfolding that does not fit the cells."""
    for name, slots in unfolding.sources.items():
        if name.startswith(SUM):
            _common_width(cells, unfolding, slots[0], "a sum")
        elif slots and not name.startswith(DIVIDE):
            if name not in known:
                raise InputError(f"the network has no cell {name!r}; its cells are {list(cells)}")
            widths, _, pooled = known[name]
            seen = [_common_width(cells, unfolding, slot, name) for slot in slots]
            same_form = (len(seen), unfolding.signatures[name].pooled) == (len(widths), pooled)
            if not same_form or any(a not in (0, b) for a, b in zip(seen, widths, strict=True)):
                raise InputError(
                    f"{name!r} was made for slots of widths {list(widths)}, not {seen}"
                )
    dag = unfolding.dag
    outputs = {dag.symbols[label].name for label in set(dag.labels[dag.roots].tolist())}
    return _common_width(cells, unfolding, outputs, "the output")


def _common_width(
    cells: Mapping[str, Cell], unfolding: Unfolding, names: Iterable[str], reader: str
) -> int:
    widths = {}
    for name in sorted(set(map(origin, names)) - {BOUNDARY}):
        if name not in cells and name not in unfolding.inputs:
            raise InputError(f"{name!r} is neither a cell of the network nor an input")
        widths[name] = cells[name].width if name in cells else unfolding.inputs[name].shape[1]
    if len(set(widths.values())) > 1:
        raise InputError(
            f"{reader} reads nodes of different widths in one place, {widths}: "
            "first apply a cell that brings them to one width"
        )
    return max(widths.values(), default=0)
