"""Lemma 8: where a symbol takes a tuple of regions, and whether another region holds that."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from symta.checker import operations as ops
from symta.checker import schema
from symta.checker.cells.forms import SLOP, Form, diagonal, lengths
from symta.checker.cells.rules import Run, tuples_at
from symta.checker.records import Floats, Indices
from symta.checker.setting import Setting, require

MOST_NUMBERS = 2**26  # In the blocks of one node, in a cell's matrices, or in a set of regions.
_AT_ONCE = 2**22  # Numbers in the blocks of one batch.
_LEAST_WEIGHT = 2.0**-40


class Regions(NamedTuple):
    """A row for each: the x from `low` to `high` with scales x - centre = factor u, |u| <= 1.

    With no scales, centres and factors have no entries, and a region is a box.
    """

    states: Indices
    low: Floats
    high: Floats
    centres: Floats
    factors: Floats


class Images(NamedTuple):
    """A row for each: an ellipsoid about `centres`, whose shape is `totals` times `shapes`."""

    states: Indices
    low: Floats
    high: Floats
    centres: Floats
    shapes: Floats
    totals: Floats  # The sum of the weights, which is the root of the shape's trace.
    curvature: Floats  # The part of the total that no child's block accounts for.
    margins: Floats  # How far the outputs are right, at least; -inf if a number grew too large.

    def about(self, centres: Floats) -> Floats:
        """The shapes of ellipsoids about other centres that hold these."""
        d, dtype = self.centres - centres, self.shapes.dtype
        weights = lengths(d) + _LEAST_WEIGHT
        d = (d / np.sqrt(weights)[:, None]).astype(dtype)
        shapes = d[:, :, None] * d[:, None]
        shapes += self.shapes
        shapes *= (self.totals + weights).astype(dtype)[:, None, None]
        return shapes


def rows(table: Any, chosen: Any) -> Any:
    return table._make(column[chosen] for column in table)


class Cells:
    """A network's cells on regions. A symbol above a tuple of regions is an *edge*.

    Edges are taken `batch` at a time. Each costs `work` steps, and a batch `overhead` more.
    """

    def __init__(
        self, setting: Setting, conditions: Sequence[schema.Conditions], scales: Floats
    ) -> None:
        network, self.setting, self.scales = setting.network, setting, scales
        require(not _pooled(network), "the rule for cells takes no pooled units")
        self.graph = graph = network.graph_over(setting.ranks)
        self.run = Run(graph, conditions, 0 if graph is network else max([1, *setting.ranks]))
        self.disturbance = max(each.activation_radius for each in conditions)
        self.width, self.rank = len(graph.states), max(setting.ranks, default=0)
        require(len(scales) in (0, self.width), "there is not one scale for each entry")
        head = self._cost(graph.head)
        numbers, work, once = np.max([(0, 0, 0), *map(self._cost, graph.cells)], axis=0).tolist()
        self.work, self.batch = work + head[1], max(1, _AT_ONCE // (numbers + head[0]))
        self.overhead = once + head[2]

    def _cost(self, cell: ops.Cell) -> tuple[int, int, int]:
        """How many numbers an edge's blocks hold, its steps, and the steps of a batch besides."""
        widths, m, rank = self.graph.widths(cell), len(self.scales), max(self.rank, 1)
        entries = links = turned = 0
        for op, width in zip(cell, widths, strict=True):
            read = [op.states ** len(op.inputs)] if isinstance(op, ops.Products) else []
            entries += len(op.inputs) * sum(read)  # The factors of each product.
            if isinstance(op, ops.Affine):
                terms = zip(op.inputs, op.matrices, strict=True)
                read = [widths[k] for k, W in terms if W is not None]
            entries += len(op.inputs) + (0 if isinstance(op, ops.Slice | ops.Constant) else width)
            links, turned = links + width * sum(read), turned + sum(read)
        entries = max(entries, rank * (self.width + 1))  # Even an unread child gets its form.
        columns = m and rank * m + turned // 2
        numbers = (entries + turned) * (columns + 16)  # So no sum has more than 2^22 terms.
        fits = max(numbers, links, 16 * sum(widths)) <= MOST_NUMBERS
        require(fits, "a cell is too large for the rule for cells")
        work = 30 * entries + entries * columns // 2 + (links + m * m) * (columns + 8) // 50
        return numbers, work, 60_000 * max(len(cell), rank) + 30 * sum(widths)

    def no_regions(self) -> Regions:
        box, m = np.zeros((0, self.width)), len(self.scales)
        return Regions(np.zeros(0, int), box, box, np.zeros((0, m)), np.zeros((0, m, m)))

    def edges(self, count: int, leaves: bool = True) -> Iterator[tuple[int, Indices]]:
        """Batches of a symbol and its tuples of regions, both in the order of their numbers."""
        for symbol, rank in enumerate(self.setting.ranks):
            total = count**rank if rank or leaves else 0
            self.setting.spend(total * self.work + self.overhead * -(-total // self.batch))
            for start in range(0, total, self.batch):
                numbers = np.arange(start, min(start + self.batch, total))
                yield symbol, tuples_at(numbers, count, rank)

    def is_silent(self, states: Indices) -> Any:
        """Whether neither a node in this state nor any above it has an output."""
        return (states == self.setting.automaton.sink) & (self.setting.sink_output < 0)

    @np.errstate(all="ignore")
    def above(self, symbol: int, regions: Regions, tuples: Indices) -> Images:
        setting, run, count = self.setting, self.run, len(tuples)
        labels, outputs = setting.step(symbol, regions.states[tuples])
        run.valid = np.ones(count, bool)
        children = [self._form(p, rows(regions, column)) for p, column in enumerate(tuples.T)]
        x = run.disturbed(run(self.graph.cells[symbol], children), self.disturbance)
        margins = self._margins(run(self.graph.head, [x], turning=False), outputs)
        claimed = (outputs >= 0) & (setting.empty_word or bool(children))
        margins = np.where(run.valid, np.where(claimed, margins, np.inf), -np.inf)
        parts = x.low, x.high, *self._ellipsoid(x, len(children), regions.factors.dtype)
        wide = (np.broadcast_to(part, (count, *part.shape[1:])) for part in parts)
        return Images._make([setting.state_of[labels], *wide, margins])

    def _form(self, position: int, child: Regions) -> Form:
        centre, blocks, radius = child.low, {}, child.high - child.low
        if len(self.scales):
            block = child.factors / self.scales.astype(child.factors.dtype)[:, None]
            centre, blocks, radius = child.centres / self.scales, {position: block}, 0 * radius
        spare = SLOP * (1 + abs(centre) + sum(map(lengths, blocks.values()), radius))
        form = Form.of(centre, blocks, radius + spare, child.low, child.high, False)
        return self.run.bounded(form, form.size)

    def _margins(self, z: Form, outputs: Indices) -> Floats:
        """By argmax, the right logit's least lead; otherwise the least logit, times its sign."""
        count = len(outputs)
        right = np.arange(z.centre.shape[1]) == outputs[:, None]
        if self.graph.readout != ops.ARGMAX or not right.size:
            return np.where(right, z.low, -z.high).min(axis=1, initial=np.inf)

        def own(part: Floats) -> Floats:
            return np.broadcast_to(part, (count, *part.shape[1:]))[np.arange(count), outputs, None]

        reach = sum((lengths(own(b) - b) for b in z.blocks.values()), own(z.radius) + z.radius)
        leads = np.maximum(own(z.centre) - z.centre - reach, own(z.low) - z.high)
        loss = SLOP * z.size + self.run.step * z.magnitude  # Storing two logits can tie them.
        leads -= own(loss) + loss
        return np.where(right, np.inf, leads).min(axis=1, initial=np.inf)

    def _ellipsoid(self, x: Form, rank: int, dtype: Any) -> tuple[Floats, ...]:
        """The fields of `Images` from `centres` to `curvature`. Any positive weights would do."""
        m = len(self.scales)
        centres = x.centre[:, :m] * self.scales
        radius = (x.radius + SLOP * x.size)[:, :m] * self.scales
        shapes, totals = np.zeros((len(radius), m, m), dtype), radius.sum(axis=1)
        diagonal(shapes)[:] = radius
        curvature = totals
        for key, block in x.blocks.items():
            weights = lengths(x.norms[key] * self.scales) + _LEAST_WEIGHT
            block = block * (self.scales / np.sqrt(weights)[:, None]).astype(dtype)[..., None]
            shapes += block @ block.mT
            totals, curvature = totals + weights, curvature + (key >= rank) * weights
        return centres, shapes, totals, curvature


@np.errstate(all="ignore")
def holds(regions: Regions, images: Images) -> bool:
    """Whether each region holds the image in its row. The factorisation is only a witness."""
    boxed = (regions.low <= images.low) & (images.high <= regions.high)
    outer, inner = regions.factors @ regions.factors.mT, images.about(regions.centres)
    spare = 4 * SLOP * (diagonal(outer) + diagonal(inner)).sum(axis=1)
    outer -= inner
    diagonal(outer)[:] -= 3 * spare[:, None]
    try:
        root = np.linalg.cholesky(outer)
    except np.linalg.LinAlgError:
        return False
    misses = lengths(lengths(outer - root @ root.mT))
    fits = (misses <= spare) & (spare < np.inf) & (regions.states == images.states)
    return bool(fits.all() and boxed.all())


def _pooled(network: schema.Network) -> bool:
    """Rounding and radii are those of the dense formula, which a sum over pools does not bound."""
    pools = getattr(network, "pool_of", ())
    return not np.array_equal(pools, np.arange(len(pools)))
