"""Where children that lie in boxes can take their parent.

An image stands for a group of obligations with one symbol, label and output. Its floors have the
shape (slice, group, side, column); the columns are the state units, the pair, and in a high-order
network the output units. A group that cannot occur in a slice has infinite floors there.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from symta.arrays import Flags, Floats, Indices
from symta.automata.machine import UNDEFINED, Automaton
from symta.certificates.model import Problem
from symta.checker.operations import ARGMAX
from symta.checker.schema import Conditions
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork, Network
from symta.prover.one_hot.bounds.closed_form import ClosedForm
from symta.prover.one_hot.bounds.layers import ProductLayer, SumLayer, signed_weights
from symta.prover.one_hot.bounds.regions import Ranges, has_pair, side_margins
from symta.prover.one_hot.bounds.slack import by_symbol, readout_load, state_load
from symta.prover.one_hot.bounds.tuples import Tuples, outputs_of

SIDES = np.array([[1.0], [-1.0]])


class Enumerated:
    """The images of listed tuples of regions, merged into groups or each on its own."""

    def __init__(
        self,
        problem: Problem,
        blocks: Iterable[Tuples],
        partner: int,
        cuts: tuple[float, ...],
        *,
        merged: bool = True,
    ) -> None:
        network, n = problem.network, len(problem.network.states)
        self.cuts, self._partner, self._n = cuts, partner, n
        self._load, self._bias = state_load(network), symbol_biases(network)
        self._layers: list[tuple[ProductLayer | SumLayer, Indices, Indices]] = []
        self._leaves: dict[int, tuple[Floats, Flags]] = {}
        groups = [np.zeros((4, 0), dtype=np.int64)]
        cells = [np.zeros((0, 2, self._bias.shape[1] + 1), dtype=np.int64)]
        size = 1  # Cell 0 holds the floor of a pair that is not kept.
        for block in blocks:
            if not len(block.children):
                continue
            order = np.lexsort((block.outputs, block.labels))
            children, keys = (
                block.children[order],
                np.array([block.labels, block.outputs])[:, order],
            )
            starts = np.flatnonzero(np.append(True, np.diff(keys).any(axis=0) | (not merged)))
            labels, count = keys[0, starts], len(starts)
            is_paired = has_pair(labels, partner)
            paired, which = np.unique(labels[is_paired], return_inverse=True)
            layer = _layer(network, block.symbol, children, paired, partner)
            columns = np.insert(np.tile(layer.columns, (count, 1)), n, 0, axis=1)
            columns[is_paired, n] = layer.pair_columns[which]
            rows = columns[:, None, :] + layer.width * np.arange(2)[:, None]
            own = size + rows * count + np.arange(count)[:, None, None]
            own[~is_paired, :, n] = 0
            size += 2 * layer.width * count
            cells.append(own)
            sizes = np.diff(starts, append=len(order))
            groups.append(np.vstack([np.full(count, block.symbol), keys[:, starts], sizes]))
            self._layers.append((layer, children.T.copy(), starts))
        self.symbols, self.labels, self.outputs, self.counts = np.hstack(groups)
        self._cells = np.concatenate(cells)

    def offsets(self, norm: float, gain: float, conditions: Sequence[Conditions]) -> Floats:
        """What the biases and the slack add to each floor, for children no larger than `norm`."""
        slack = self._load.slack(norm, gain, conditions, on_grid=True)
        units = (gain * SIDES * self._bias[:, None] - slack[:, None])[self.symbols]
        pair, rows = np.zeros((len(units), 2)), np.flatnonzero(has_pair(self.labels, self._partner))
        if len(rows):
            pair[rows] = units[rows, :, self.labels[rows]] + units[rows, :, self._partner]
        return np.insert(units, self._n, pair, axis=2)

    def floors(self, ranges: Ranges, gain: float, offsets: Floats) -> Floats:
        slices = len(self.cuts) + 1
        parts, occurring = [np.full((slices, 1), -np.inf)], [np.zeros((slices, 0), dtype=bool)]
        for k, (layer, children, starts) in enumerate(self._layers):
            floors, occurs = self._leaves.get(k) or self._grouped(layer, children, starts, ranges)
            if not len(children):  # A leaf reads no region, so once is enough.
                self._leaves[k] = floors, occurs
            parts.append(floors)
            occurring.append(occurs)
        floors = np.concatenate(parts, axis=1).take(self._cells, axis=1)
        floors *= gain
        floors += offsets
        floors[~np.concatenate(occurring, axis=1)] = np.inf
        return floors

    def _grouped(
        self, layer: ProductLayer | SumLayer, children: Indices, starts: Indices, ranges: Ranges
    ) -> tuple[Floats, Flags]:
        floors, occurs = layer.floors(ranges, self.cuts)
        occurs &= ranges.present[children].all(axis=0)
        if len(starts) < occurs.shape[1]:
            if not occurs.all():
                np.copyto(floors, np.inf, where=~occurs[:, None])
            floors = np.minimum.reduceat(floors, starts, axis=2)
            occurs = np.logical_or.reduceat(occurs, starts, axis=1)
        return floors.reshape(len(floors), -1), occurs


class Unruled:
    """The images of all the tuples to which no rule applies, one a symbol, by Lemma 3."""

    def __init__(self, automaton: Automaton, network: HighOrderNetwork) -> None:
        self._form, self._load = ClosedForm(automaton, network), state_load(network)
        self._n, count = len(network.states), len(network.symbols)
        self.symbols, self.counts = np.arange(count), np.ones(count, dtype=np.int64)
        self.labels = np.full(count, automaton.sink)
        self.outputs = np.full(count, automaton.sink_output)

    def offsets(self, norm: float, gain: float, conditions: Sequence[Conditions]) -> Floats:
        return -self._load.slack(norm, gain, conditions, on_grid=True)[:, None]

    def floors(self, ranges: Ranges, gain: float, offsets: Floats) -> Floats:
        (low, high), undefined = self._form.bounds(ranges.worst(), tuple(self._form.unruled))
        if undefined is not None:
            low, high = np.minimum(low, undefined[0]), np.maximum(high, undefined[1])
        floors = gain * np.stack([low, -high], axis=1)
        never = (floors == np.inf).all(axis=(1, 2))
        floors = np.insert(floors + offsets, self._n, -np.inf, axis=2)
        floors[never] = np.inf
        return floors[None]


Images = Enumerated | Unruled


def output_margins(problem: Problem, floors: Floats, outputs: Indices) -> tuple[Floats, Floats]:
    """`side_margins` of output units. A claim about outputs alone ignores a node that has none."""
    free = (outputs == UNDEFINED) & (problem.scope == "outputs")
    high, low = side_margins(floors, outputs)
    return high, np.where(free, np.inf, low)


def readout_margins(
    problem: Problem, ranges: Ranges, gain: float, conditions: Sequence[Conditions]
) -> tuple[Floats, Floats]:
    """`output_margins` for each region of a first-order network."""
    network, outputs = problem.network, outputs_of(problem, ranges.labels)
    assert isinstance(network, FirstOrderNetwork)
    slack = readout_load(network).slack(ranges.norm, gain, conditions, on_grid=True)[0]
    v, c, regions = network.output_weights, network.output_biases, len(outputs)
    ends = ranges.units.reshape(2 * v.shape[1], regions)

    def floors(v: Floats, c: Floats, slack: Floats) -> Floats:
        linear = (signed_weights(v) @ ends).T.reshape(regions, 2, len(c))
        floors = gain * (linear + SIDES * c) - slack
        floors[~ranges.present] = np.inf
        return floors

    if network.readout != ARGMAX:
        return output_margins(problem, floors(v, c, slack), outputs)
    lead = np.full(regions, np.inf)
    for y in np.unique(outputs[outputs != UNDEFINED]):
        others = np.arange(len(c)) != y
        leads = floors(v[y] - v[others], c[y] - c[others], slack[y] + slack[others])[:, 0]
        lead[outputs == y] = leads[outputs == y].min(axis=1, initial=np.inf)
    return lead, np.full(regions, np.inf)


def _layer(
    network: Network, symbol: int, children: Indices, paired: Indices, partner: int
) -> ProductLayer | SumLayer:
    if isinstance(network, FirstOrderNetwork):
        return SumLayer(network, children)
    return ProductLayer(network.weights[symbol], children, paired, partner, len(network.states))


def symbol_biases(network: Network) -> Floats:
    """A row for each symbol: all of a unit's input that no child affects, but a leaf's weight."""
    n, ranks = len(network.states), [symbol.rank for symbol in network.symbols]
    if isinstance(network, HighOrderNetwork):
        return by_symbol([network.biases[rank] for rank in ranks], n + len(network.outputs))
    summed = by_symbol([network.weights[rank].biases.sum(axis=0) for rank in ranks], n)
    return summed + network.label_weights
