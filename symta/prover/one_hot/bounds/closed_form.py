"""Lemma 3: bounds on a high-order unit's input that hold for all tuples of children at once."""

from dataclasses import dataclass

import numpy as np

from symta.arrays import Flags, Floats, Indices
from symta.automata.machine import UNDEFINED, Automaton
from symta.checker.operations import ProductWeights
from symta.networks.weights import HighOrderNetwork
from symta.prover.one_hot.bounds.slack import by_symbol

Range = tuple[Floats, Floats]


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
        units = len(network.states) + len(network.outputs)
        self.weights = network.weights
        self.rank = np.array([symbol.rank for symbol in network.symbols]).reshape(-1, 1)
        self.bias = by_symbol([network.biases[symbol.rank] for symbol in network.symbols], units)
        self.default = by_symbol([w.default for w in self.weights], units)
        self.least = np.minimum(by_symbol([w.extremes[0] for w in self.weights], units), 0)
        self.greatest = np.maximum(by_symbol([w.extremes[1] for w in self.weights], units), 0)
        classes = np.array(
            [_weight_classes(automaton, k, w) for k, w in enumerate(self.weights)]
        ).reshape(len(self.weights), 3, 2, units)
        self.rising, self.falling, self.unruled = classes.transpose(1, 2, 0, 3)
        self._leaks = [_Leaks(self.weights, int(m), units) for m in np.unique(self.rank) if m]

    def bounds(self, children: Children, weights: Range) -> tuple[Range, Range | None]:
        """The range of z at gain 1, with children that are all defined, and with one that is not.

        The first is infinite, inside out, for a unit whose range of `weights` is empty.
        """
        m, d = self.rank, self.default
        down, up = np.zeros_like(d), np.zeros_like(d)
        for leaks in self._leaks:
            leaks.add(children.caps, down, up)
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            product = children.high**m
            rest = (1 + np.divide(children.lows, children.high)) ** m - 1
            by_total = _times(d, children.totals[0] ** m, children.totals[1] ** m)
            lower = np.maximum(
                _times(weights[0] + rest * self.least, product, 1)[0],
                by_total[0] + _times(weights[0] - d, product, 1)[0] + down,
            )
            upper = np.minimum(
                _times(weights[1] + rest * self.greatest, product, 1)[1],
                by_total[1] + _times(weights[1] - d, product, 1)[1] + up,
            )
            defined = (
                np.where(weights[0] == np.inf, np.inf, self.bias + lower),
                np.where(weights[1] == -np.inf, -np.inf, self.bias + upper),
            )
            if children.undefined is None:
                return defined, None
            total = children.undefined * max(children.undefined, children.totals[1]) ** (m - 1.0)
            by_total = _times(d, 0, total)
            lower = self.bias + np.maximum(total * self.least, by_total[0] + down)
            upper = self.bias + np.minimum(total * self.greatest, by_total[1] + up)
        return defined, (np.where(m, lower, np.inf), np.where(m, upper, -np.inf))


class _Leaks:
    """The sums L and L' for the symbols of one rank."""

    def __init__(self, weights: tuple[ProductWeights, ...], rank: int, units: int) -> None:
        own = {k: w for k, w in enumerate(weights) if w.tuples.shape[1] == rank}
        starts = np.cumsum([0, *(len(w.tuples) for w in own.values())])
        self.columns = np.concatenate([w.tuples for w in own.values()]).T.copy()
        rows = np.concatenate([w.rows + at for w, at in zip(own.values(), starts, strict=False)])
        cells = np.concatenate([k * units + w.units for k, w in own.items()])
        excess = np.concatenate([w.values - w.default[w.units] for w in own.values()])
        self.parts = [(rows[side], cells[side], excess[side]) for side in (excess < 0, excess > 0)]

    def add(self, caps: Floats, *sums: Floats) -> None:
        largest = caps[self.columns].max(axis=0)
        for total, (rows, cells, excess) in zip(sums, self.parts, strict=True):
            total += np.bincount(cells, excess * largest[rows], total.size).reshape(total.shape)


def _times(factor: Floats, low: Floats | float, high: Floats | float) -> Range:
    ends = factor * low, factor * high
    return np.minimum(*ends), np.maximum(*ends)


def _weight_classes(automaton: Automaton, symbol: int, w: ProductWeights) -> list[Range]:
    n, rules, units = len(automaton.states), automaton.rules[symbol], len(w.default)
    tuples = min(n ** automaton.symbols[symbol].rank, 2**62)
    without_rule = tuples - len(rules)
    raising = np.zeros(units, dtype=np.int64)
    for first, named, by_default in (
        (0, rules.targets, automaton.sink),
        (n, rules.outputs, automaton.sink_output),
    ):
        raising += np.bincount(first + named[named != UNDEFINED], minlength=units)
        if by_default != UNDEFINED:
            raising[first + by_default] += without_rule
    targets, outputs = (column[w.rows] for column in automaton.step(symbol, w.tuples))
    raises = (w.units == targets) | ((w.units == n + outputs) & (outputs != UNDEFINED))
    unruled = automaton.rule_for(symbol, w.tuples)[w.rows] < 0
    return [
        _extremes(w, raises, raising),
        _extremes(w, ~raises, tuples - raising),
        _extremes(w, unruled, without_rule),
    ]


def _extremes(w: ProductWeights, listed: Flags, size: Indices | int) -> Range:
    """Each unit's range of weights over a class of `size` tuples, some of them `listed`."""
    units, values = w.units[listed], w.values[listed]
    some_unlisted = np.bincount(units, minlength=len(w.default)) < size
    least = np.where(some_unlisted, w.default, np.inf)
    greatest = np.where(some_unlisted, w.default, -np.inf)
    np.minimum.at(least, units, values)
    np.maximum.at(greatest, units, values)
    return least, greatest
