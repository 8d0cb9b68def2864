"""Lemma 3: bounds on a high-order unit's input that hold for all tuples of children at once."""

from collections import defaultdict
from dataclasses import dataclass
from math import prod

import numpy as np

from symta.arrays import Flags, Floats, Indices, find_rows
from symta.automata.graphs import joined
from symta.automata.machine import UNDEFINED, Automaton
from symta.checker.operations import ProductWeights
from symta.networks.weights import HighOrderNetwork
from symta.prover.one_hot.bounds.slack import by_symbol

Range = tuple[Floats, Floats]

BATCH = 2**15  # Exceptions at once. More would leave the processor's cache.


@dataclass(frozen=True, eq=False)
class Children:
    """What is known of every child, whatever its state."""

    high: float  # a: the high unit is at least this.
    caps: Floats  # c: each unit that should be low is at most this.
    lows: float  # s: the low units of a defined child sum to at most this.
    totals: tuple[float, float]
    undefined: float | None  # s_0: the total of an undefined child, if there can be one.


class ClosedForm:
    """Every array has a row for each symbol and a column for each state or output unit.

    `rising`, `falling` and `unruled` are the ranges of the weights at the tuples where a unit
    should be high, where it should be low, and to which no rule applies; (inf, -inf) if empty.
    """

    def __init__(self, automaton: Automaton, network: HighOrderNetwork) -> None:
        units, ranks = len(network.states) + len(network.outputs), [m for _, m in network.symbols]
        self.rank = np.array(ranks).reshape(-1, 1)
        self.bias = by_symbol([network.biases[m] for m in ranks], units)
        self.default = d = by_symbol([w.default for w in network.weights], units)
        parts = np.cumsum([len(w.values) for w in network.weights]) // BATCH
        batches = defaultdict[tuple[int, int], list[int]](list)
        for symbol, key in enumerate(zip(ranks, parts.tolist(), strict=True)):
            batches[key].append(symbol)
        self._batches = [_Batch(automaton, network, own, d[own]) for own in batches.values()]
        ranges = np.empty((3, 2, *d.shape))
        for batch in self._batches:
            ranges[:, :, batch.symbols] = batch.ranges
        self.rising, self.falling, self.unruled = map(tuple, ranges)
        self.least = np.minimum(ranges[:, 0].min(axis=0, initial=0), d)
        self.greatest = np.maximum(ranges[:, 1].max(axis=0, initial=0), d)

    def bounds(self, children: Children, weights: Range) -> tuple[Range, Range | None]:
        """The range of z at gain 1, with children that are all defined, and with one that is not.

        The first is infinite, inside out, for a unit whose range of `weights` is empty.
        """
        m, d = self.rank, self.default
        down, up = leaks = np.empty((2, *d.shape))
        for batch in self._batches:
            leaks[:, batch.symbols] = batch.leaks(children.caps)
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            product = children.high**m
            rest = (1 + np.divide(children.lows, children.high)) ** m - 1
            ends = children.totals[0] ** m, children.totals[1] ** m
            lower = np.maximum(
                _below(weights[0] + rest * self.least, product),
                np.minimum(d * ends[0], d * ends[1]) + _below(weights[0] - d, product) + down,
            )
            upper = np.minimum(
                _above(weights[1] + rest * self.greatest, product),
                np.maximum(d * ends[0], d * ends[1]) + _above(weights[1] - d, product) + up,
            )
            lower[weights[0] == np.inf], upper[weights[1] == -np.inf] = np.inf, -np.inf
            defined = self.bias + lower, self.bias + upper
            if children.undefined is None:
                return defined, None
            total = children.undefined * max(children.undefined, children.totals[1]) ** (m - 1.0)
            lower = self.bias + np.maximum(total * self.least, np.minimum(d * total, 0) + down)
            upper = self.bias + np.minimum(total * self.greatest, np.maximum(d * total, 0) + up)
        return defined, (np.where(m, lower, np.inf), np.where(m, upper, -np.inf))


class _Batch:
    """The exceptions of a few symbols of one rank. A cell is a symbol and a unit."""

    def __init__(
        self, automaton: Automaton, network: HighOrderNetwork, symbols: list[int], d: Floats
    ) -> None:
        weights = [network.weights[k] for k in symbols]
        rules = [automaton.rules[k] for k in symbols]
        n, own = len(network.states), np.arange(len(symbols))
        self.symbols, self._shape = np.array(symbols), d.shape
        layer = ProductWeights.side_by_side(weights)
        tuples, row, cell, value = layer.tuples, layer.rows, layer.units, layer.values
        listed, ruled = np.array([w.count for w in weights]), np.array([*map(len, rules)])
        rule = find_rows(  # Of each listed tuple, or -1.
            np.column_stack([own.repeat(ruled), np.concatenate([r.children for r in rules])]),
            np.column_stack([own.repeat(listed), tuples]),
        )
        targets = np.append(joined(r.targets for r in rules), automaton.sink)
        outputs = np.append(joined(r.outputs for r in rules), automaton.sink_output)
        lit = np.array([targets, np.where(outputs == UNDEFINED, UNDEFINED, n + outputs)])

        unit = joined(w.units for w in weights)
        raises = (unit == lit[0, rule][row]) | (unit == lit[1, rule][row])

        every = min(n ** tuples.shape[1], 2**62)
        by_rules = (own.repeat(ruled) * d.shape[1] + lit[:, :-1])[lit[:, :-1] != UNDEFINED]
        raising = np.bincount(by_rules, minlength=d.size).reshape(d.shape)
        raising += (every - ruled[:, None]) * (np.arange(d.shape[1]) == lit[:, -1:]).any(axis=0)

        def extremes(among: Flags, size: Indices) -> Range:
            """Each cell's range of weights over a class of `size` tuples, some of them listed."""
            cells, values = cell[among], value[among]
            some_unlisted = np.bincount(cells, minlength=d.size).reshape(d.shape) < size
            least, greatest = (np.where(some_unlisted, d, end) for end in (np.inf, -np.inf))
            np.minimum.at(least.reshape(-1), cells, values)
            np.maximum.at(greatest.reshape(-1), cells, values)
            return least, greatest

        unruled = extremes((rule < 0)[row], every - ruled[:, None])
        self.ranges = extremes(raises, raising), extremes(~raises, every - raising), unruled
        excess = value - d.take(cell)
        self._columns, self._rows = tuples.T.copy(), row
        self._excess, self._places = excess, cell + d.size * (excess > 0)

    def leaks(self, caps: Floats) -> Floats:
        """The sums L and L'."""
        terms = self._excess * caps[self._columns].max(axis=0, initial=0).take(self._rows)
        sums = np.bincount(self._places, terms, 2 * prod(self._shape))
        return sums.astype(np.float64, copy=False).reshape(2, *self._shape)


def _below(factor: Floats, least: Floats) -> Floats:
    """The least of `factor` times a number from `least` to 1."""
    return np.minimum(factor * least, factor)


def _above(factor: Floats, least: Floats) -> Floats:
    return np.maximum(factor * least, factor)
