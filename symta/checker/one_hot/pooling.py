"""Section 4, Boxes: one hull of the bounds under many letters.

Each unit takes its worst bound over the obligations at which it should be high, and its worst over
the others. An obligation's own bounds are no worse than those that its label and output pick.
"""

from collections.abc import Iterator

import numpy as np

from symta.checker.exact import Array, gathered
from symta.checker.one_hot.blocks import blocks_of
from symta.checker.one_hot.layers import Grid, ProductLayer, planned
from symta.checker.one_hot.settings import HighOrderSetting
from symta.checker.operations import ProductWeights

MANY_LETTERS = 16
MOST_WEIGHTS = 2**22  # In a batch, once the defaults are written out.


def can_pool(setting: HighOrderSetting, grid: Grid, symbols: list[int]) -> bool:
    plain = grid.partner < 0 and not grid.regions.boxes.closed_form
    size = len(symbols) * (setting.n + setting.outputs) * max(setting.n, len(setting.state_of))
    many = len(symbols) >= max(MANY_LETTERS, setting.n // 2)  # Fewer share too few weights.
    return plain and setting.ranks[symbols[0]] == 1 and many and 0 < size <= MOST_WEIGHTS


def hulls(
    setting: HighOrderSetting, grid: Grid, letters: list[int]
) -> Iterator[tuple[Array, Array, Array]]:
    """Signed bounds as `Goals` takes them, with the labels and outputs that they must suit."""
    units, regions, w = setting.n + setting.outputs, grid.regions, setting.side_by_side(letters)
    grid.spend(12 * len(w.default) * (setting.n + len(setting.state_of)))
    steps = np.stack([setting.step(letter, setting.state_of[:, None]) for letter in letters])
    is_high = _lit(setting, steps[:, 0], steps[:, 1]).reshape(len(w.default), -1)
    # Units with the same weights, and high after the same labels, have the same two bounds.
    first, column_of = _distinct(w.matrix(setting.n).T, w.default[:, None], is_high)
    column, unit = np.divmod(np.unique(column_of.reshape(-1, units) * units + range(units)), units)
    kept = first[column_of[w.units]] == w.units
    entries = w.rows[kept], column_of[w.units[kept]], w.values[kept]
    w, is_high = ProductWeights.of(w.default[first], w.tuples, *entries), is_high[first]
    layer = ProductLayer(w, np.arange(len(first)), grid)
    for block in planned(grid, blocks_of(regions, letters[0]), w, len(first)):
        below = regions.labels[block[0][0]]
        for part, bounds in layer.bounds(block, below):
            grid.spend(12 * (len(letters) * len(part) + len(unit)))
            least, most = (np.array(end, grid.dtype) for end in (bounds.min(), bounds.max()))
            cases = is_high[:, None, below[part]], ~is_high[:, None, below[part]]
            worst = (np.maximum(bounds[:-1], np.where(c, least, most)).min(axis=2) for c in cases)
            high, low = (gathered(np.minimum, most, (units, 2), unit, z[column]) for z in worst)
            met = np.zeros((len(setting.state_of), setting.outputs + 1), bool)
            reached = steps[:, :, np.unique(below[part])] + 1
            met[reached[:, 0], reached[:, 1]] = True
            labels, outputs = np.argwhere(met).T - 1
            z = np.where(_lit(setting, labels, outputs)[:, None], high[..., None], low[..., None])
            yield np.vstack([z, bounds[-1:, :, [0] * len(labels)]]), labels, outputs


def _lit(setting: HighOrderSetting, labels: Array, outputs: Array) -> Array:
    """Whether each unit should be high, on a new axis before the last."""
    states, shown = np.arange(setting.n)[:, None], np.arange(setting.outputs)[:, None]
    return np.concatenate([states == labels[..., None, :], shown == outputs[..., None, :]], axis=-2)


def _distinct(*parts: Array) -> tuple[Array, Array]:
    """The first of each set of rows that are equal, bit for bit, and each row's set."""
    rows = np.hstack([np.ascontiguousarray(part).view(np.uint8) for part in parts])
    seen: dict[bytes, int] = {}
    sets = [
        seen.setdefault(row, len(seen)) for row in rows.view(f"V{rows.shape[1]}")[:, 0].tolist()
    ]
    return np.unique(sets, return_index=True)[1], np.array(sets)
