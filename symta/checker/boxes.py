"""Section 4, Boxes: one obligation for each symbol and each tuple of regions."""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil, prod
from typing import Any

import numpy as np

from symta.checker import schema
from symta.checker.bands import Children, least_weights, lemma_3
from symta.checker.exact import LONG, ONE, Array, above, activations, enclose, signed
from symta.checker.layers import SHORT, Block, Ends, ProductLayer, SumLayer, columns
from symta.checker.setting import LONG_STEP, Products, Rejected, Setting, require
from symta.checker.slack import Slack

BLOCK = 2**17  # About how many partial sums are held at once.


class Regions:
    """A box invariant. Arrays have the regions on their last axis."""

    def __init__(self, setting: Setting, proof: schema.Proof, boxes: schema.Boxes) -> None:
        self.setting, self.boxes, self.margin = setting, boxes, proof.margin
        n, count, name = setting.n, len(boxes.regions), setting.network.activation
        self.labels = np.array([region.label for region in boxes.regions], int)
        self.with_label = dict(_groups(self.labels))
        low = np.array([region.low for region in boxes.regions]).reshape(count, n).T
        high = np.array([region.high for region in boxes.regions]).reshape(count, n).T
        require((low <= high).all(), "a region has a low end above its high end")
        self.is_high = np.arange(n)[:, None] == self.labels
        near = np.where(self.is_high, low, -high) < proof.margin
        for unit, region in np.argwhere(near & setting.all_units)[:1].tolist():
            raise Rejected(f"{setting.unit(unit)} is within the margin of 0 in region {region}")
        self.edges = np.stack([low, -high], axis=1)
        lows, highs = activations(name, np.stack([low, high]))
        self.low, self.high = lows[0], highs[1]
        self.totals = np.stack([self.low.sum(0), self.high.sum(0)])
        self.paired = np.array([region.pair is not None for region in boxes.regions], bool)
        self.pairs = np.zeros((2, count))
        for number, region in enumerate(boxes.regions):
            if region.pair is not None:
                self._pair(number, region.label, min(region.pair[0], 0), max(region.pair[1], 0))
        sums = np.maximum(-self.low, self.high).sum(0) if name == "signed-tanh" else self.totals[1]
        self.slack = Slack(setting, proof.claims, Fraction(sums.max(initial=ONE), ONE))

    def _pair(self, region: int, label: int, below: float, over: float) -> None:
        """Lemma 2: the label's and the partner's share of the total."""
        setting, two = self.setting, [label, self.boxes.partner]
        usable = isinstance(setting.network, schema.HighOrder) and two[0] != two[1]
        require(usable and min(two) >= 0 and label < setting.n, f"region {region} can have no pair")
        self.pairs[:, region] = below, -over
        least = Fraction(self.edges[label, 0, region])

        def share(sigma: float, end: int) -> int:
            points = (z.as_integer_ratio() for z in (least, Fraction(sigma) - least))
            return sum(enclose(setting.network.activation, *z, LONG)[end] for z in points)

        if least >= 0:
            self.totals[0, region] += max(0, share(below, 0) - self.low[two, region].sum())
        if least >= Fraction(over):
            self.totals[1, region] += min(0, share(over, 1) - self.high[two, region].sum())

    def of(self, label: int) -> Array:
        return self.with_label.get(label, np.zeros(0, int))

    def blocks(self, symbol: int) -> list[Block]:
        """Every tuple of regions, or in closed form those to which a rule applies."""
        if not self.boxes.closed_form:
            every = np.arange(len(self.labels))[None]
            blocks = [[every] * self.setting.ranks[symbol]]
        else:
            alike: dict[tuple[int, ...], list[list[Array]]] = {}
            for children in self.setting.children(symbol).tolist():
                choices = [self.of(state) for state in children]
                alike.setdefault(tuple(map(len, choices)), []).append(choices)
            blocks = [list(map(np.stack, zip(*rules, strict=True))) for rules in alike.values()]
        return [block for block in blocks if all(regions.size for regions in block)]

    def fail(self, where: str, label: int, short: Array) -> Rejected:
        """`short` marks the bounds, the pair's last, that miss each region of the label."""
        if not (regions := self.of(label)).size:
            return Rejected(f"at {where}, the label {label} has no region")
        nearest = short.sum(axis=(0, 1)).argmin()
        unit = int(short[:, :, nearest].any(axis=1).argmax())
        what = self.setting.unit(unit) if unit < self.setting.n else "the pair"
        return Rejected(f"at {where}, {what} may leave region {regions[nearest]}, the nearest")


def check_boxes(setting: Setting, proof: schema.Proof, boxes: schema.Boxes) -> None:
    high_order = isinstance(setting.network, schema.HighOrder)
    closable = high_order and setting.all_units
    require(closable or not boxes.closed_form, "closed_form needs high order and scope all-units")
    regions = Regions(setting, proof, boxes)
    if high_order:
        weights = {symbol: setting.products(symbol) for symbol in setting.distinct_symbols}
        offsets = {symbol: regions.slack.high_order(w) for symbol, w in weights.items()}
        _high_order(Enumeration(regions, offsets), weights)
    else:
        offsets = {s: o for m in setting.sums for s, o in regions.slack.first_order(m)}
        _first_order(Enumeration(regions, offsets))


class Enumeration:
    """The obligations in short integers: machine ones wherever the guard allows."""

    def __init__(self, regions: Regions, offsets: dict[int, Array]) -> None:
        self.regions, self.setting, self.offsets = regions, regions.setting, offsets
        setting, drop = regions.setting, LONG - SHORT
        low, high = regions.low >> drop, -(-regions.high >> drop)
        totals = np.stack([regions.totals[0] >> drop, -(-regions.totals[1] >> drop)])
        total = np.vstack([np.maximum(-low, high).sum(0), totals]).max(initial=1 << SHORT)
        t, m = Fraction(total, 1 << SHORT), max(setting.ranks, default=0)
        # The guard. No coefficient exceeds 2W, so no sum of products exceeds `sums` before it is
        # shifted. Whatever else is formed adds up at most eight numbers below `most`.
        spread = t**m if isinstance(setting.network, schema.HighOrder) else max(m, 1) * t
        sums = 2 * (ceil(setting.largest_weight) + 1) * ceil(spread)
        stored = (abs(a).max(initial=regions.margin) for a in (regions.edges, regions.pairs))
        moved = (abs(offset).max(initial=0) >> LONG for offset in offsets.values())
        most = 1 + max(sums, *map(ceil, stored), *moved)
        bits = 63 - SHORT - sums.bit_length()
        dtype: Any = np.int64
        if bits < 22 or 8 * most << bits >= 2**63:
            bits, dtype = 64, object
        self.ends = Ends(
            low.astype(dtype), high.astype(dtype), totals.astype(dtype), t, bits, dtype
        )
        self.step = LONG_STEP * (1 + most.bit_length() // 64) if dtype is object else 1
        self.edges, self.pairs = (above(a, bits, dtype) for a in (regions.edges, regions.pairs))
        self.free, self.margin = -8 * most << bits, ceil(Fraction(regions.margin) * 2**bits)

    def run(self, symbol: int, layer: ProductLayer | SumLayer, widths: list[int]) -> None:
        regions, setting, n = self.regions, self.setting, self.setting.n
        offset = (self.offsets[symbol].T >> LONG - self.ends.bits).astype(self.ends.dtype)
        pairs = np.full_like(self.pairs, self.free)
        if regions.paired.any():
            two = offset[regions.labels[regions.paired]] + offset[regions.boxes.partner]
            pairs[:, regions.paired] = self.pairs[:, regions.paired] - two.T
        goals, column_of = self.edges - offset[:n, :, None], layer.column_of[:n]
        # Units that share a column share its bounds, which must then meet the hardest goal.
        order = np.argsort(column_of, kind="stable")
        starts = np.flatnonzero(np.diff(column_of[order], prepend=-1))
        hardest = _flat(np.maximum.reduceat(goals[order], starts), pairs)
        for block in _cut(regions.blocks(symbol), widths):
            children = _tuples(block)
            labels, outputs = setting.step(symbol, setting.state_of[regions.labels[children]])
            for part, bounds, pair in layer.bounds(block, labels):
                found = _flat(bounds[: len(starts)], pair)
                for label, group in _groups(labels[part]):
                    mine = regions.of(label)
                    for i in group[~_inside(setting, found.take(group, 1), hardest.take(mine, 1))][
                        :1
                    ]:
                        short = bounds[column_of, :, i, None] < goals[:, :, mine]
                        short = np.vstack([short, [pair[:, i, None] < pairs[:, mine]]])
                        raise regions.fail(self._node(symbol, children[part[i]]), label, short)
                if isinstance(layer, ProductLayer):
                    short = bounds[layer.column_of[n:]] + offset[n:, :, None] < self.margin
                    for y, i in _wrong_outputs(setting, short, outputs[part]):
                        raise _too_near(setting, y, self._node(symbol, children[part[i]]))

    def _node(self, symbol: int, children: Array) -> str:
        states = self.setting.state_of[self.regions.labels[children]]
        names = map(self.setting.state, states.tolist())
        places = zip(names, children.tolist(), strict=True)
        return self.setting.node(symbol, [f"{name} in region {r}" for name, r in places])


def _high_order(run: Enumeration, weights: dict[int, Products]) -> None:
    regions, setting, boxes = run.regions, run.setting, run.regions.boxes
    widths = {}  # At most how many partial sums there are before each child, and after the last.
    for symbol, w in weights.items():
        m, width = setting.ranks[symbol], len(set(columns(w).tolist()))
        widths[symbol] = [min(len(w.values), setting.n ** (m - p) * width) for p in range(m)]
        widths[symbol].append(width + setting.outputs + m)
        setting.spend(run.step * 8 * run.edges.size)
        for block in regions.blocks(symbol):
            sizes = _sizes(block)
            terms = sum(
                size * count for size, count in zip(sizes[1:], widths[symbol], strict=False)
            )
            tests = (sizes[-1] * (widths[symbol][-1] + 8) + 1000) * (2 + len(boxes.cuts))
            setting.spend(run.step * 12 * (terms + tests))
    partner = boxes.partner if regions.paired.any() else -1
    children = _worst_child(regions) if boxes.closed_form else None
    for symbol, w in weights.items():
        if regions.blocks(symbol):
            run.run(symbol, ProductLayer(w, run.ends, partner, boxes.cuts), widths[symbol])
        if children is not None:
            _closed_form(regions, symbol, w, children, run.offsets[symbol])


def _worst_child(regions: Regions) -> Children:
    defined, others = regions.labels >= 0, np.where(regions.is_high, 0, regions.high)
    a, s, s0, low, high = (
        Fraction(value, ONE)
        for value in (
            regions.low[regions.is_high].min(initial=ONE),
            others.sum(0)[defined].max(initial=0),
            regions.totals[1, ~defined].max(initial=0),
            regions.totals[0, defined].min(initial=ONE * max(regions.setting.n, 1)),
            regions.totals[1, defined].max(initial=0),
        )
    )
    return Children(a, s, s0, (low, high), others.max(axis=1, initial=0))


def _closed_form(
    regions: Regions, symbol: int, w: Products, children: Children, offset: Array
) -> None:
    """Lemma 3, for the tuples to which no rule applies."""
    setting, m = regions.setting, w.tuples.shape[1]
    n, sink, count = setting.n, setting.automaton.sink, setting.unruled[symbol]
    unruled = setting.step(symbol, w.tuples)[0, w.rows] == sink
    least = np.stack([least_weights(w, sign, unruled, count) for sign in (1, -1)])
    occurs = count and (m == 0 or (regions.labels >= 0).any()), m and regions.of(-1).size
    kinds, mine = ("to which no rule applies", "not all defined"), regions.of(sink)
    setting.spend(16 * LONG_STEP * n * len(mine))
    for bounds, happens, kind in zip(lemma_3(w, children, least), occurs, kinds, strict=True):
        if happens:
            z, where = (bounds + offset).T[:, :, None], setting.node(symbol, kind)
            short = z[:n] < above(regions.edges[:, :, mine])
            pair = np.zeros((2, len(mine)), bool)
            if regions.paired[mine].any():
                pair = z[sink] + z[regions.boxes.partner] < above(regions.pairs[:, mine])
            short = np.vstack([short, [pair & regions.paired[mine]]])
            if short.any(axis=(0, 1)).all():
                raise regions.fail(where, sink, short)
            short = z[n:] < ceil(Fraction(regions.margin) * ONE)
            for y, _ in _wrong_outputs(setting, short, np.array([setting.sink_output])):
                raise _too_near(setting, y, where)


def _first_order(run: Enumeration) -> None:
    regions, setting, n, count = run.regions, run.setting, run.setting.n, len(run.regions.labels)
    terms = sum(len(w.values) + m * n for m, w in setting.sums.items())
    tuples = sum(count ** setting.ranks[symbol] + count for symbol in run.offsets)
    setting.spend(run.step * 12 * (terms * count + tuples * (n + 16)))
    setting.spend(4 * LONG_STEP * setting.outputs * n * count)
    for m, w in setting.sums.items():
        layer = SumLayer(w, m, setting.pools[1], run.ends)
        for symbol in (symbol for symbol in run.offsets if setting.ranks[symbol] == m):
            run.run(symbol, layer, [0] * m + [n + m])
    units = np.column_stack  # Each output unit as a row: its weights, then its offset.
    V, offset = signed(setting.readout[0]), regions.slack.readout()
    plus, minus = units([V[0], offset[0]]), units([V[1], offset[1]])
    for output, group in _groups(setting.output_of[regions.labels]):
        if output < 0 and not setting.all_units:
            continue
        right = np.arange(setting.outputs)[:, None] == output
        argmax = setting.output_activation == "argmax"
        rows = plus[output] + minus if argmax else np.where(right, plus, minus)
        z = np.maximum(rows[:, :n], 0) @ regions.low[:, group]
        z += np.minimum(rows[:, :n], 0) @ regions.high[:, group]
        z = (z >> LONG) + rows[:, n:] - 2 * n  # Two rounded weights may meet each negative x.
        short = (z < ceil(Fraction(regions.margin) * ONE)) & ~(right & argmax)
        for y, i in np.argwhere(short)[:1].tolist():
            raise _too_near(setting, y, f"a node in region {group[i]}")


def _wrong_outputs(setting: Setting, short: Array, outputs: Array) -> list[list[int]]:
    """The first (output unit, tuple) that is `short` of the margin on the side that counts."""
    is_high = np.arange(setting.outputs)[:, None] == outputs
    wrong = np.where(is_high, short[:, 0], short[:, 1]) & (setting.all_units | (outputs >= 0))
    return np.argwhere(wrong)[:1].tolist()


def _too_near(setting: Setting, output: int, where: str) -> Rejected:
    return Rejected(f"at {where}, {setting.unit(setting.n + output)} may miss the margin")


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


def _flat(bounds: Array, pair: Array) -> Array:
    return np.ascontiguousarray(np.vstack([bounds.reshape(2 * len(bounds), pair.shape[1]), pair]))


def _groups(keys: Array) -> Iterator[tuple[int, Array]]:
    """Each key, with the places where it occurs."""
    order = np.argsort(keys, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else ():
        yield int(keys[group[0]]), group


def _sizes(block: Block) -> list[int]:
    """How many tuples the block has of its first 0, 1, 2, ... children."""
    batch = len(block[0]) if block else 1
    return [batch * prod(regions.shape[1] for regions in block[:p]) for p in range(len(block) + 1)]


def _tuples(block: Block) -> Array:
    sizes = _sizes(block)
    result = np.zeros((len(block), sizes[-1]), int)
    for p, regions in enumerate(block):
        spread = result[p].reshape(sizes[0], -1, regions.shape[1], sizes[p] // sizes[0])
        spread[:] = regions[:, None, :, None]
    return result.T


def _cut(blocks: list[Block], widths: list[int]) -> Iterator[Block]:
    """The same tuples, in blocks whose partial sums take little memory."""
    pending = blocks[::-1]
    while pending:
        sizes = _sizes(block := pending.pop())
        held = max(size * width for size, width in zip(sizes, widths, strict=True))
        if sizes[-1] == 1 or held <= max(BLOCK, widths[0]):
            yield block
        elif sizes[0] > 1:
            half = sizes[0] // 2
            pending += [[r[half:] for r in block], [r[:half] for r in block]]
        else:
            p = next(p for p, regions in enumerate(block) if regions.size > 1)
            halves = np.array_split(block[p], 2, axis=1)
            pending += [[*block[:p], half, *block[p + 1 :]] for half in reversed(halves)]
