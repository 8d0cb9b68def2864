"""Where children that lie in bands can take their parent (Lemmas 3 and 4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Floats, Indices
from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.numbering import numbered_rules
from symta.certificates.model import Problem
from symta.checker.architectures import SumWeights
from symta.checker.schema import Bands, Conditions
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork
from symta.prover.one_hot.bounds.closed_form import Children, ClosedForm
from symta.prover.one_hot.bounds.slack import by_symbol, readout_load, state_load


@dataclass(frozen=True, eq=False)
class BandImage:
    """The least input of each unit when it should be high, and its greatest when it should be low.

    A row stands for a symbol, except that a first-order read-out has a single row.
    """

    state_high: Floats
    state_low: Floats
    output_high: Floats
    output_low: Floats

    @property
    def output_margin(self) -> float:
        return float(np.minimum(self.output_high, -self.output_low).min(initial=np.inf))


class ProductBands:
    def __init__(self, automaton: Automaton, network: HighOrderNetwork) -> None:
        self.automaton, self.activation = automaton, network.activation
        self.form, self.load = ClosedForm(automaton, network), state_load(network)

    def image(self, bands: Bands, gain: float, conditions: Sequence[Conditions]) -> BandImage:
        children = _children(bands, self.activation, self.automaton)
        weights = self.form.rising[0], self.form.falling[1]
        (high, low), undefined = self.form.bounds(children, weights)
        if undefined is not None:
            low = np.maximum(low, undefined[1])
        slack = self.load.slack(children.totals[1], gain, conditions)
        high, low, n = gain * high - slack, gain * low + slack, len(bands.caps)
        return BandImage(high[:, :n], low[:, :n], high[:, n:], low[:, n:])


class SumBands:
    def __init__(self, automaton: Automaton, network: FirstOrderNetwork) -> None:
        self.automaton, self.network = automaton, network
        self.load, self.readout = state_load(network), readout_load(network)
        rules = numbered_rules(automaton)
        self.own_symbol = np.arange(len(automaton.symbols))[:, None] == rules.symbols
        self.ranks = [symbol.rank for symbol in automaton.symbols]
        biases = [network.weights[rank].biases.sum(axis=0) for rank in self.ranks]
        self.base = by_symbol(biases, len(network.states)) + network.label_weights
        pool_targets = np.full(network.pool_count, UNDEFINED)
        pool_targets[network.pool_of] = rules.targets
        self.matches = {
            rank: _matches(automaton, network.weights[rank], rank, pool_targets)
            for rank in set(self.ranks)
        }
        own_output = np.arange(len(automaton.outputs))[:, None] == rules.outputs
        v, if_none = network.output_weights, -np.inf if automaton.is_complete else 0.0
        self.raising = v.min(axis=1, initial=np.inf, where=own_output)
        self.lowering = v.max(axis=1, initial=if_none, where=~own_output)

    def image(self, bands: Bands, gain: float, conditions: Sequence[Conditions]) -> BandImage:
        network, n = self.network, len(bands.caps)
        children = _children(bands, network.activation, self.automaton)
        pooled = np.bincount(network.pool_of, children.caps, network.pool_count).astype(float)
        by_rank = {rank: self._sums(rank, children.high, pooled) for rank in self.matches}
        matching, missing, foreign = (
            self.base + by_symbol([by_rank[rank][k] for rank in self.ranks], n) for k in range(3)
        )
        slack = self.load.slack(children.totals[1], gain, conditions)
        v, c = network.output_weights, network.output_biases
        output_high = c + _least(self.raising, children.high) + np.minimum(v, 0) @ children.caps
        output_low = c - _least(-self.lowering, children.high) + np.maximum(v, 0) @ children.caps
        output_slack = self.readout.slack(children.totals[1], gain, conditions)
        can_fire = self.own_symbol & (matching != np.inf)
        return BandImage(
            np.subtract(gain * matching, slack, out=np.full_like(slack, np.inf), where=can_fire),
            gain * np.where(self.own_symbol, missing, foreign) + slack,
            gain * output_high - output_slack,
            gain * output_low + output_slack,
        )

    def _sums(self, rank: int, high: float, pooled: Floats) -> tuple[Floats, Floats, Floats]:
        """Lemma 4's three cases, without the biases."""
        w, (least, greatest, other) = self.network.weights[rank], self.matches[rank]
        noise = w.values * pooled[w.pools]
        down = np.bincount(w.units, np.minimum(noise, 0), other.shape[1])
        up = np.bincount(w.units, np.maximum(noise, 0), other.shape[1])
        best = np.maximum(greatest, other)  # Not negative, so greatest when the unit is at 1.
        foreign = best.sum(axis=0) + up
        missing = foreign - (best - other).min(axis=0, initial=np.inf)
        return _least(least, high).sum(axis=0) + down, missing, foreign


BandBounds = ProductBands | SumBands


def band_bounds(problem: Problem) -> BandBounds | None:
    """None where neither lemma applies."""
    automaton, network = problem.automaton, problem.network
    if problem.scope != "all-units":
        return None
    if isinstance(network, HighOrderNetwork):
        return ProductBands(automaton, network)
    if problem.labelling != "rules":
        return None
    kinds = np.unique(network.pool_of * len(automaton.states) + numbered_rules(automaton).targets)
    one_target_a_pool = len(kinds) == len(np.unique(network.pool_of))
    return SumBands(automaton, network) if one_target_a_pool else None


def _children(bands: Bands, activation: str, automaton: Automaton) -> Children:
    ends = np.append(bands.caps, bands.floor)
    lower, upper = ACTIVATIONS[activation].enclose(ends, ends)
    high, caps = float(lower[-1]), upper[:-1]
    lows = float(np.sort(caps)[1:].sum())
    undefined = None if automaton.is_complete else float(caps.sum())
    return Children(high, caps, lows, (high, 1 + lows), undefined)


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
