"""The rules that are particular to first-order networks (eqs. 7-8)."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from symta.arrays import Flags, Floats, Indices
from symta.automata.machine import UNDEFINED, Automaton
from symta.certificates.model import Problem
from symta.checker.architectures import SumWeights
from symta.checker.operations import ARGMAX
from symta.checker.schema import Bands, Conditions
from symta.networks.weights import FirstOrderNetwork
from symta.prover.one_hot.bounds.bands import BandImage, children_in
from symta.prover.one_hot.bounds.regions import SIDES, Ranges, output_margins
from symta.prover.one_hot.bounds.slack import Load, by_symbol
from symta.prover.one_hot.bounds.tuples import outputs_of


class FirstOrderBounds:
    closed_form = None

    def __init__(self, problem: Problem, network: FirstOrderNetwork) -> None:
        self.problem, self.network = problem, network
        self._automaton = problem.automaton
        n, self._ranks = len(network.states), [symbol.rank for symbol in network.symbols]
        biases, rank = [network.weights[m].biases for m in self._ranks], by_symbol(self._ranks)
        self.biases = by_symbol([bias.sum(axis=0) for bias in biases], n) + network.label_weights
        reach = {m: _sum_of_largest(w, n) for m, w in network.weights.items()}
        self.load = Load(
            n,
            rank,
            degree=np.ones_like(rank),
            additions=rank * n + by_symbol([max(4, len(bias)) for bias in biases]),
            constants=by_symbol([max(len(bias), 1) + 1 for bias in biases]),
            blocks=rank,
            bias=by_symbol([abs(b).sum(axis=0) for b in biases], n) + abs(network.label_weights),
            weight=by_symbol([reach[m] for m in self._ranks], n),
            default=np.zeros_like(rank),
        )
        one, c = np.ones((1, 1)), abs(network.output_biases)[None]
        v = abs(network.output_weights).max(axis=1, initial=0.0)[None]
        self.readout_load = Load(n, one, one, (n + 4) * one, one, one, c, v, 0 * one)

    def layer(self, symbol: int, children: Indices, *of_products: object) -> "SumLayer":
        return SumLayer(self.network, children)

    def readout_margins(
        self, ranges: Ranges, gain: float, conditions: Sequence[Conditions]
    ) -> tuple[Floats, ...]:
        """`output_margins` for each region."""
        network, outputs = self.network, outputs_of(self.problem, ranges.labels)
        slack = self.readout_load.slack(ranges.norm, gain, conditions, on_grid=True)[0]
        v, c, regions = network.output_weights, network.output_biases, len(outputs)
        ends = ranges.units.reshape(2 * v.shape[1], regions)

        def signed(v: Floats, c: Floats, slack: Floats) -> Floats:
            linear = (signed_weights(v) @ ends).T.reshape(regions, 2, len(c))
            signed = gain * (linear + SIDES * c) - slack
            signed[~ranges.present] = np.inf
            return signed

        if network.readout != ARGMAX:
            return output_margins(self.problem, signed(v, c, slack), outputs)
        lead = np.full(regions, np.inf)
        for y in np.unique(outputs[outputs != UNDEFINED]):
            others = np.arange(len(c)) != y
            leads = signed(v[y] - v[others], c[y] - c[others], slack[y] + slack[others])[:, 0]
            lead[outputs == y] = leads[outputs == y].min(axis=1, initial=np.inf)
        return lead, np.full(regions, np.inf)

    @cached_property
    def takes_bands(self) -> bool:
        """Lemma 4 needs a unit for each rule, and one target for each pool."""
        pools = self.network.pool_of
        return self.problem.labelling == "rules" and bool(
            (self._pool_targets[pools] == self._automaton.rule_targets).all()
        )

    @cached_property
    def _pool_targets(self) -> Indices:
        targets = np.full(self.network.pool_count, UNDEFINED)
        targets[self.network.pool_of] = self._automaton.rule_targets
        return targets

    @cached_property
    def _matches(self) -> dict[int, tuple[Floats, Floats, Floats]]:
        automaton, weights = self.problem.automaton, self.network.weights
        return {m: _matches(automaton, weights[m], m, self._pool_targets) for m in set(self._ranks)}

    def band_image(self, bands: Bands, gain: float, conditions: Sequence[Conditions]) -> BandImage:
        network, n = self.network, len(bands.caps)
        children = children_in(bands, self.problem)
        pooled = np.bincount(network.pool_of, children.caps, network.pool_count).astype(float)
        by_rank = {rank: self._sums(rank, children.high, pooled) for rank in self._matches}
        matching, missing, foreign = (
            self.biases + by_symbol([by_rank[rank][k] for rank in self._ranks], n) for k in range(3)
        )
        slack = self.load.slack(children.totals[1], gain, conditions)
        v, c = network.output_weights, network.output_biases
        own_output = np.arange(len(c))[:, None] == self._automaton.rule_outputs
        if_none = -np.inf if self.problem.automaton.is_complete else 0.0
        raising = v.min(axis=1, initial=np.inf, where=own_output)
        lowering = v.max(axis=1, initial=if_none, where=~own_output)
        output_high = c + _least(raising, children.high) + np.minimum(v, 0) @ children.caps
        output_low = c - _least(-lowering, children.high) + np.maximum(v, 0) @ children.caps
        output_slack = self.readout_load.slack(children.totals[1], gain, conditions)
        own_symbol = np.arange(len(self._ranks))[:, None] == self._automaton.rule_symbols
        can_fire = own_symbol & (matching != np.inf)
        return BandImage(
            np.subtract(gain * matching, slack, out=np.full_like(slack, np.inf), where=can_fire),
            gain * np.where(own_symbol, missing, foreign) + slack,
            gain * output_high - output_slack,
            gain * output_low + output_slack,
        )

    def _sums(self, rank: int, high: float, pooled: Floats) -> tuple[Floats, Floats, Floats]:
        """Lemma 4's three cases, without the biases."""
        w, (least, greatest, other) = self.network.weights[rank], self._matches[rank]
        noise = w.values * pooled[w.pools]
        down = np.bincount(w.units, np.minimum(noise, 0), other.shape[1])
        up = np.bincount(w.units, np.maximum(noise, 0), other.shape[1])
        best = np.maximum(greatest, other)  # Not negative, so greatest when the unit is at 1.
        foreign = best.sum(axis=0) + up
        missing = foreign - (best - other).min(axis=0, initial=np.inf)
        return _least(least, high).sum(axis=0) + down, missing, foreign


class SumLayer:
    def __init__(self, network: FirstOrderNetwork, children: Indices) -> None:
        n, rank = len(network.states), children.shape[1]
        w = network.weights[rank]
        self.width, self.columns, self.pair_columns = n + 1, np.arange(n), np.arange(0)
        dense = np.zeros((rank, n, network.pool_count))
        dense[w.positions, w.units, w.pools] = w.values
        self._weights = [signed_weights(x[:, network.pool_of]) for x in dense]
        self._children = [np.unique(column, return_inverse=True) for column in children.T]
        self._count = len(children)

    def signed_bounds(self, ranges: Ranges) -> tuple[Floats, Flags]:
        n = self.width - 1  # The last column stands in for the pair.
        signed, ends = np.zeros((2, n + 1, self._count)), np.vstack(list(ranges.units))
        for weights, (regions, index) in zip(self._weights, self._children, strict=True):
            terms = (weights @ ends.take(regions, axis=1)).take(index, axis=1)
            signed[:, :n] += terms.reshape(2, n, self._count)
        return signed.reshape(1, -1, self._count), np.ones((1, self._count), dtype=bool)


def signed_weights(weights: Floats) -> Floats:
    """The matrix that takes the lower ends of x, then the upper, to bounds of W x and of -W x."""
    up, down = np.maximum(weights, 0), np.minimum(weights, 0)
    return np.block([[up, down], [-down, -up]])


def _sum_of_largest(weights: SumWeights, units: int) -> Floats:
    largest = np.zeros((weights.rank, units))
    np.maximum.at(largest, (weights.positions, weights.units), abs(weights.values))
    return largest.sum(axis=0)


def _least(weight: Floats, high: float) -> Floats:
    """The least product of a weight with an activation between `high` and 1."""
    return np.minimum(weight * high, weight)


def _matches(
    automaton: Automaton, w: SumWeights, rank: int, pool_targets: Indices
) -> tuple[Floats, Floats, Floats]:
    """By position and unit: the least and greatest matching weight, and the greatest other."""
    wanted = np.concatenate(
        [
            rules.children if symbol.rank == rank else np.full((len(rules), rank), UNDEFINED)
            for symbol, rules in zip(automaton.symbols, automaton.rules, strict=True)
        ]
    ).T
    targets = pool_targets[w.pools]
    filled = targets != UNDEFINED
    matching = filled & (targets == wanted[w.positions, w.units])
    pools_of_state = np.bincount(
        pool_targets[pool_targets != UNDEFINED], minlength=len(automaton.states) + 1
    )
    unlisted = pools_of_state[wanted]
    at = w.positions[matching], w.units[matching]
    np.subtract.at(unlisted, at, 1)
    least, greatest = np.where(unlisted, 0.0, np.inf), np.where(unlisted, 0.0, -np.inf)
    np.minimum.at(least, at, w.values[matching])
    np.maximum.at(greatest, at, w.values[matching])
    other, rest = np.zeros(wanted.shape), filled & ~matching
    np.maximum.at(other, (w.positions[rest], w.units[rest]), w.values[rest])
    return least, greatest, other
