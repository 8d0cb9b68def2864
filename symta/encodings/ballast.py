"""High-order weights that put a spare unit to work as a constant input.

A state that is no rule's child, such as an acceptor's root, has a unit that no parent needs to
read. Held just below 1/2, and just above it at its own nodes, that unit is *ballast*. A product
with the ballast in some places is a term of lower order in the other children, which widens the
gap between high and low inputs at no cost in weight:

- a unit that the symbol never raises meets a larger total, and all but vanishes;
- a target is rewarded for each child that fits one of its rules, and its bias takes that back.

The ballast's own nodes would inhibit nothing, so they carry the sink just below 1/2 as well.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Floats, Indices, all_tuples
from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.numbering import numbered_rules
from symta.certificates.model import Problem
from symta.encodings.shapes import Parameter, Shape, bias_name, target_biases, targets_by_rank
from symta.networks.weights import HighOrderNetwork, ProductWeights

HIGH = 0.9  # A typical high unit. It only centres the parameters.
BALLAST_LOW, BALLAST_HIGH = 1.35, 1.15  # Its inputs, in multiples of the margin.


def spare_state(automaton: Automaton) -> int | None:
    """A state that some rule gives and none reads, in an automaton with a sink."""
    if automaton.sink == UNDEFINED or not automaton.max_rank:
        return None
    children = np.concatenate([rules.children.ravel() for rules in automaton.rules])
    spare = np.setdiff1d(numbered_rules(automaton).targets, children)
    return int(spare[0]) if len(spare) else None


@dataclass(frozen=True, eq=False)
class Ballasted:
    """At the gain `gain`, the units that hover near 1/2 keep at least `margin` from it in z."""

    unit: Problem  # The biasless network.
    ballast: int
    margin: float
    gain: float

    @property
    def parameters(self) -> dict[str, Parameter]:
        automaton = self.unit.automaton

        def by_size(few: float, many: float) -> float:
            """Many low units need more inhibition than few."""
            return float(np.interp(np.log(len(automaton.states)), np.log([12, 80]), [few, many]))

        biases = target_biases(
            automaton, unary=Parameter(0.22, 0.03), higher=Parameter(by_size(-0.02, 0.13), 0.03)
        )
        return biases | {
            "reward": Parameter(by_size(0.8, 1.0), 0.1, 0.0),  # A rule but for its ballast.
            "penalty": Parameter(by_size(0.0, 0.6), 0.2, 0.0),  # Any other tuple with ballast.
            "leaf bias": Parameter(0.0, 0.2),
            "sink weight": Parameter(0.78, 0.08, 0.0),
            "sink floor": Parameter(by_size(0.28, 0.5), 0.06),  # Its input where no rule applies.
            "sink low": Parameter(1.8, 0.2, 1.0, 20.0),  # At the ballast's nodes, in margins.
        }

    def shaped(self, shape: Shape) -> Problem:
        automaton, network = self.unit.automaton, self.unit.network
        assert isinstance(network, HighOrderNetwork)
        n, c = len(automaton.states), self._level()

        def biases(rank: int, targets: Indices) -> Floats:
            bias = np.where(np.arange(n + len(network.outputs)) < n, -1.0, 0.0)
            if rank:
                earned = _reward(shape, rank, c) * _mixed(rank, c) - c**rank
                bias[targets] = -shape[bias_name(rank)] - earned
            else:
                bias[targets] = -shape["leaf bias"]
            bias[self.ballast] = -BALLAST_LOW * self.margin / self.gain
            bias[automaton.sink] = 0.0
            return np.clip(bias, -1.0, 1.0)

        network = replace(
            network,
            biases={m: biases(m, targets) for m, targets in targets_by_rank(automaton).items()},
            weights=tuple(self._weights(k, w, shape) for k, w in enumerate(network.weights)),
        )
        return replace(self.unit, network=network)

    def _level(self) -> float:
        activation = ACTIVATIONS[self.unit.network.activation]
        return float(activation.value(np.array(-BALLAST_LOW * self.margin)))

    def _weights(self, symbol: int, w: ProductWeights, shape: Shape) -> ProductWeights:
        automaton, ballast, sink = self.unit.automaton, self.ballast, self.unit.automaton.sink
        n, m, rules = len(automaton.states), w.tuples.shape[1], automaton.rules[symbol]
        default = w.default.copy()
        default[ballast] = 0.0
        if not len(rules):
            return replace(w, default=default)

        # A dense table, with a row for each tuple and a column for each unit that the rules touch.
        units = np.unique(np.r_[rules.targets, ballast, sink, n : len(default)])
        column, tuples = np.searchsorted(units, np.arange(len(default))), all_tuples(n, m)
        place = n ** np.arange(m - 1, -1, -1)
        ruled = rules.children @ place
        table = np.tile(default[units], (len(tuples), 1))
        table[ruled[w.rows], column[w.units]] = w.values

        dead = (tuples == sink).any(axis=1)
        ballasted, c = (tuples == ballast).any(axis=1) & ~dead, self._level()
        table[ballasted] = np.where(units < n, -shape["penalty"], 0.0)
        for mask in filter(any, product((False, True), repeat=m)):
            weight = -1.0 if all(mask) else _reward(shape, m, c)
            table[np.where(mask, ballast, rules.children) @ place, column[rules.targets]] = weight

        own, step = ruled[rules.targets == ballast], self.margin / self.gain / HIGH**m
        table[:, column[ballast]] = 0.0
        table[own, column[ballast]] = (BALLAST_LOW + BALLAST_HIGH) * step
        default[sink], offset = shape["sink weight"], 0.0
        if m and not len(own):  # The ballast gives the sink a bias for this symbol.
            offset = (shape["sink floor"] - default[sink] * HIGH**m) / (_mixed(m, c) + c**m)
        table[:, column[sink]] = np.select([dead, ballasted], [1.0, offset], default[sink])
        table[ruled, column[sink]] = -1.0
        table[own, column[sink]] = -shape["sink low"] * step
        return _sparse(default, tuples, units, np.clip(table, -1.0, 1.0))


def _mixed(rank: int, level: float) -> float:
    """The sum of the products that mix high units with ballast."""
    return (HIGH + level) ** rank - HIGH**rank - level**rank


def _reward(shape: Shape, rank: int, level: float) -> float:
    """A higher rank spreads the reward of rank 2, which is about all that a bias can take back."""
    return shape["reward"] * (_mixed(2, level) / _mixed(rank, level) if rank > 2 else 1.0)


def _sparse(default: Floats, tuples: Indices, units: Indices, table: Floats) -> ProductWeights:
    differs = table != default[units]
    listed = differs.any(axis=1)
    rows, columns = np.nonzero(differs[listed])
    return ProductWeights(default, tuples[listed], rows, units[columns], table[differs])
