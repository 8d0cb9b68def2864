"""Lemma 3: bounds on a high-order unit's input that hold for all tuples of children at once."""

from dataclasses import dataclass

import numpy as np

from symta.arrays import Flags, Floats, Indices
from symta.automata.graphs import joined
from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.numbering import first_rule_numbers, numbered_rules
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
        n, weights, rules = len(network.states), network.weights, numbered_rules(automaton)
        units, ranks = n + len(network.outputs), [symbol.rank for symbol in network.symbols]
        self.rank = np.array(ranks).reshape(-1, 1)
        self.bias = by_symbol([network.biases[m] for m in ranks], units)
        self.default = d = by_symbol([w.default for w in weights], units)

        # The exceptions of all the symbols, each with its cell and its tuple's rule (-1 for none).
        symbol = np.repeat(np.arange(len(ranks)), [len(w.values) for w in weights])
        unit = joined(w.units for w in weights)
        cell, value = symbol * units + unit, np.concatenate([[], *(w.values for w in weights)])
        row = joined(automaton.rule_for(k, w.tuples)[w.rows] for k, w in enumerate(weights))
        rule = np.where(row < 0, -1, first_rule_numbers(automaton)[symbol] + row)
        targets = np.append(rules.targets, automaton.sink)
        outputs = np.append(rules.outputs, automaton.sink_output)
        lit = np.array([targets, np.where(outputs == UNDEFINED, UNDEFINED, n + outputs)])
        raises = (unit == lit[:, rule]).any(axis=0)

        tuples = np.array([min(n**m, 2**62) for m in ranks], dtype=np.int64)[:, None]
        without_rule = tuples - np.diff(first_rule_numbers(automaton))[:, None]
        by_rules = (rules.symbols * units + lit[:, :-1])[lit[:, :-1] != UNDEFINED]
        raising = np.bincount(by_rules, minlength=d.size).reshape(d.shape)
        raising += without_rule * np.isin(np.arange(units), lit[:, -1])

        def extremes(listed: Flags | slice, size: Indices | float) -> Range:
            """Each unit's range of weights over a class of `size` tuples, some of them `listed`."""
            some_unlisted = np.bincount(cell[listed], minlength=d.size).reshape(d.shape) < size
            least, greatest = (np.where(some_unlisted, d, end) for end in (np.inf, -np.inf))
            np.minimum.at(least.reshape(-1), cell[listed], value[listed])
            np.maximum.at(greatest.reshape(-1), cell[listed], value[listed])
            return least, greatest

        self.rising, self.falling = extremes(raises, raising), extremes(~raises, tuples - raising)
        self.unruled = extremes(rule < 0, without_rule)
        least, greatest = extremes(slice(None), np.inf)
        self.least, self.greatest = np.minimum(least, 0), np.maximum(greatest, 0)
        self._leaks = [_Leaks(weights, m, units) for m in set(ranks) if m]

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
