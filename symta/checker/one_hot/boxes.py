"""Section 4, Boxes: one obligation for each symbol and each tuple of regions."""

from collections.abc import Callable, Iterable
from functools import partial
from operator import mul

import numpy as np

from symta.checker import schema
from symta.checker.exact import LONG, Array, above, signed
from symta.checker.one_hot.bands import Children, least_weights, lemma_3
from symta.checker.one_hot.blocks import Block, blocks_of, cut, tuples
from symta.checker.one_hot.layers import Grid, ProductLayer, SumLayer, columns, planned
from symta.checker.one_hot.pooling import can_pool, hulls
from symta.checker.one_hot.regions import Regions, groups
from symta.checker.one_hot.settings import FirstOrderSetting, HighOrderSetting
from symta.checker.operations import ProductWeights
from symta.checker.setting import LONG_STEP, Rejected, Setting, require

Where = Callable[[int], str]  # Describes an obligation, given its number.

_CLOSED = "closed_form needs high order and scope all-units"


def high_order_boxes(setting: HighOrderSetting, proof: schema.Proof, boxes: schema.Boxes) -> None:
    require(setting.all_units or not boxes.closed_form, _CLOSED)
    regions = Regions(setting, proof, boxes)
    batches, units = setting.batches(), setting.n + setting.outputs
    offsets = [regions.slack.high_order(setting, b[0], setting.side_by_side(b)) for b in batches]
    grid, plans = Grid(regions, offsets, pow), []
    for batch, offset in zip(batches, offsets, strict=True):
        offset = offset.reshape(2, len(batch), units)
        if can_pool(setting, grid, batch) and _holds_pooled(setting, grid, batch, offset):
            continue
        for k, symbol in enumerate(batch):  # Their work is counted before any of it is done.
            w = setting.network.weights[symbol]
            column_of, whole = columns(w), blocks_of(regions, symbol)
            parts = planned(grid, whole, w, len(set(column_of.tolist())))
            plans.append((symbol, w, offset[:, k], column_of, parts if whole else None))
    children = regions.worst_child() if regions.boxes.closed_form else None
    for symbol, w, offset, column_of, blocks in plans:
        if blocks is not None:
            layer = ProductLayer(w, column_of, grid)
            Goals(grid, offset, column_of).enumerate(symbol, layer, blocks)
        if children is not None:
            Goals(grid, offset, np.arange(units)).closed_form(symbol, w, children)


def _holds_pooled(setting: HighOrderSetting, grid: Grid, batch: list[int], offset: Array) -> bool:
    """If not, the symbols may still hold one by one."""
    goals = Goals(grid, offset.min(axis=1), np.arange(offset.shape[2]))
    try:
        for hull in hulls(setting, grid, batch):
            goals.meet(*hull, str)
    except Rejected:
        return False
    return True


def first_order_boxes(setting: FirstOrderSetting, proof: schema.Proof, boxes: schema.Boxes) -> None:
    require(not boxes.closed_form, _CLOSED)
    require(all(r.pair is None for r in boxes.regions), "a first-order region can have no pair")
    regions = Regions(setting, proof, boxes)
    offsets = {
        s: offset for m in setting.sums for s, offset in regions.slack.first_order(setting, m)
    }
    grid, n, count = Grid(regions, offsets.values(), mul), setting.n, len(regions.labels)
    terms = sum(len(w.values) + m * n for m, w in setting.sums.items())
    nodes = sum(count ** setting.ranks[symbol] + count for symbol in offsets)
    setting.spend(grid.step * 12 * (terms * count + nodes * (n + 16)))
    setting.spend(4 * LONG_STEP * setting.outputs * n * count)
    for m, w in setting.sums.items():
        layer = SumLayer(w, m, setting.pools[1], grid)
        for symbol in (symbol for symbol in offsets if setting.ranks[symbol] == m):
            blocks = cut(blocks_of(regions, symbol), [0] * m + [n + m])
            Goals(grid, offsets[symbol], np.arange(n)).enumerate(symbol, layer, blocks)
    _read_out(setting, regions)


def _read_out(setting: FirstOrderSetting, regions: Regions) -> None:
    """Each output unit is a signed row of `both`: its weights, then its offset."""
    n, argmax = setting.n, setting.network.readout == "argmax"
    both = np.dstack([signed(setting.readout[0]), regions.slack.readout(setting)])
    for output, group in groups(setting.output_of[regions.labels]).items():
        if output >= 0 or setting.all_units:
            right = np.arange(setting.outputs)[:, None] == output
            rows = both[0, output] + both[1] if argmax else np.where(right, both[0], both[1])
            z = np.maximum(rows[:, :n], 0) @ regions.low[:, group]
            z += np.minimum(rows[:, :n], 0) @ regions.high[:, group]
            z = (z >> LONG) + rows[:, n:] - 2 * n  # Two rounded weights may meet each negative x.
            for y, i in np.argwhere((z < above(regions.margin)) & ~(right & argmax))[:1].tolist():
                raise Rejected(f"in region {group[i]}, {setting.unit(n + y)} may miss the margin")


class Goals:
    """What one symbol's signed bounds on z - b must reach.

    Bounds have the shape (columns, 2, obligations). Unit i takes the column `column_of[i]`, and
    the pair the last.
    """

    def __init__(self, grid: Grid, offset: Array, column_of: Array) -> None:
        self.grid, self.regions, self.setting = grid, grid.regions, grid.regions.setting
        n, paired = self.setting.n, self.regions.paired
        offset = (offset.T >> LONG - grid.bits).astype(grid.dtype)
        self.edges = grid.edges.copy()
        self.edges[:n] -= offset[:n, :, None]
        if paired.any():
            two = offset[self.regions.labels[paired]] + offset[grid.partner]
            self.edges[n][:, paired] -= two.T
        self.margins = (grid.margin - offset[n:])[:, :, None]
        self.edge_columns, self.output_columns = np.append(column_of[:n], -1), column_of[n:]
        # Units that share a column share its bounds, which must then meet the hardest edge.
        order = np.argsort(self.edge_columns)
        self.distinct, starts = np.unique(self.edge_columns[order], return_index=True)
        self.hardest = np.concatenate(np.maximum.reduceat(self.edges[order], starts))

    def enumerate(
        self, symbol: int, layer: ProductLayer | SumLayer, blocks: Iterable[Block]
    ) -> None:
        for block in blocks:
            children = tuples(block)
            states = self.setting.state_of[self.regions.labels[children]]
            labels, outputs = self.setting.step(symbol, states)
            for part, bounds in layer.bounds(block, labels):
                where = partial(self._node, symbol, children, part)
                self.meet(bounds, labels[part], outputs[part], where)

    def closed_form(self, symbol: int, w: ProductWeights, children: Children) -> None:
        """Lemma 3, for the tuples to which no rule applies."""
        setting, labels, m = self.setting, self.regions.labels, w.tuples.shape[1]
        sink, count = setting.automaton.sink, setting.unruled[symbol]
        unruled = setting.step(symbol, w.tuples)[0, w.rows] == sink
        least = np.stack([least_weights(w, sign, unruled, count) for sign in (1, -1)])
        occurs = count and (m == 0 or (labels >= 0).any()), m and (labels < 0).any()
        kinds = "to which no rule applies", "not all defined"
        for z, happens, kind in zip(lemma_3(w, children, least), occurs, kinds, strict=True):
            if happens:
                z = np.vstack([z.T >> LONG - self.grid.bits, [0, 0]])[:, :, None]
                if min(sink, self.grid.partner) >= 0:
                    z[-1] = z[sink] + z[self.grid.partner]
                where = partial(lambda text, _: text, setting.node(symbol, kind))
                self.meet(z, np.array([sink]), np.array([setting.sink_output]), where)

    def meet(self, bounds: Array, labels: Array, outputs: Array, where: Where) -> None:
        setting, found = self.setting, bounds[self.distinct].reshape(-1, len(labels))
        for label, group in groups(labels).items():
            mine = self.regions.of(label)
            for i in group[~_inside(setting, found.take(group, 1), self.hardest.take(mine, 1))]:
                require(mine.size, f"at {where(i)}, the label {label} has no region")
                short = (bounds[self.edge_columns, :, i, None] < self.edges[:, :, mine]).max(axis=1)
                nearest = short.sum(axis=0).argmin()
                unit = int(short[:, nearest].argmax())
                what = setting.unit(unit) if unit < setting.n else "the pair"
                raise Rejected(f"at {where(i)}, {what} may leave region {mine[nearest]}")
        short = bounds[self.output_columns] < self.margins
        wrong = np.where(np.arange(len(short))[:, None] == outputs, short[:, 0], short[:, 1])
        for y, i in np.argwhere(wrong & (setting.all_units | (outputs >= 0)))[:1].tolist():
            raise Rejected(f"at {where(i)}, {setting.unit(setting.n + y)} may miss the margin")

    def _node(self, symbol: int, children: Array, part: Array, i: int) -> str:
        states, names = self.setting.state_of[self.regions.labels], self.setting.automaton.states
        places = (
            f"{repr(names[states[r]]) if states[r] >= 0 else 'undefined'} in region {r}"
            for r in children[part[i]]
        )
        return self.setting.node(symbol, f"({', '.join(places)})")


def _inside(setting: Setting, bounds: Array, goals: Array) -> Array:
    """Whether each column of `bounds` meets all of some column of `goals`."""
    count, cost = bounds.shape[1], LONG_STEP if bounds.dtype == object else 1
    if goals.shape[1] > 4 and count > 1:  # Dropping goals and halving can only speed the search.
        setting.spend(cost * (goals.size + bounds.size))
        least, most = bounds.min(axis=1, keepdims=True), bounds.max(axis=1, keepdims=True)
        goals = goals.compress((goals <= most).all(axis=0), axis=1)
        if (goals <= least).all(axis=0).any():
            return np.ones(count, bool)
        if count * goals.shape[1] > 2048:
            result, widest = np.zeros(count, bool), (most - least).argmax()
            for half in np.array_split(np.argsort(bounds[widest]), 2):
                result[half] = _inside(setting, bounds.take(half, axis=1), goals)
            return result
    setting.spend(cost * count * goals.size)
    return np.asarray((bounds[:, None] >= goals[:, :, None]).all(axis=0).any(axis=0))
