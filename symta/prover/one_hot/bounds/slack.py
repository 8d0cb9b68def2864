"""Lemma 1: how far a unit's computed input may lie from the exact one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from symta.arrays import Floats
from symta.checker.architectures import SumWeights
from symta.checker.arithmetics import ROUNDING
from symta.checker.schema import Conditions
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork, Network

# Every bound in this package is a sum of products of nonnegative enclosures with weights, whose
# absolute values add up to at most 8 (B + W t^k). No term meets more than 2^27 roundings, or a
# power that magnifies as many, so in any order float64 errs by under 2^-22 of B + W t^k.
# Underflow, flushed or not, adds under 2^-900. The rest is room for the checker's own rounding.
GUARD = 2.0**-20
GUARD_PER_INPUT = 2.0**-28  # The checker enumerates on a grid, and loses this for each input.


@dataclass(frozen=True, eq=False)
class Load:
    """Lemma 1's table for a layer: a row for each symbol, a column for each unit."""

    inputs: int  # n
    rank: Floats  # m; this and the next four are single columns.
    degree: Floats  # k
    additions: Floats  # A
    constants: Floats  # F = constants + blocks * t^k
    blocks: Floats
    bias: Floats  # B
    weight: Floats  # W
    default: Floats  # D

    def slack(
        self, total: float, gain: float, conditions: Sequence[Conditions], *, on_grid: bool = False
    ) -> Floats:
        """The largest slack of any of `conditions`, and the guard; infinite if it may overflow.

        `total` bounds each child's activations, and `gain` multiplies every weight.
        """
        t = max(total, 1.0)
        sizes = gain * self.bias, gain * self.weight, gain * self.default
        guard = GUARD + on_grid * GUARD_PER_INPUT * self.inputs * self.rank
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            inexact = [each for each in conditions if each != Conditions()] or conditions
            worst = np.max([self._slack(t, *sizes, each) for each in inexact], axis=0)
            slack = worst * (1 + GUARD) + guard * (1 + sizes[0] + sizes[1] * t**self.degree)
        return np.where(np.isnan(slack), np.inf, slack)

    def _slack(
        self, t: float, bias: Floats, weight: Floats, default: Floats, conditions: Conditions
    ) -> Floats:
        p, m, k = ROUNDING[conditions.arithmetic], self.rank, self.degree
        error = t * p.u_s + self.inputs * (p.delta + conditions.activation_radius)
        power = (t + error) ** k
        theta = self.additions * p.u_a + (3 * m + 5) * p.u
        gamma = np.where(theta < 0.99, theta / (1 - theta), np.inf)
        underflow = (2 * m + 6) * self.additions * p.eta
        growth = np.maximum(1, 3 * weight) * power
        slack = (
            weight * (k * error * power / (t + error))  # The mean value theorem.
            + conditions.weight_radius * (self.constants + self.blocks * power)
            + gamma * (bias + (weight + 2 * default) * power)
            + (1 + gamma) * underflow * growth
        )
        size = ((1 + gamma) * (bias + growth) + slack) * (1 + 2.0**-10)
        return np.where((size <= p.largest) & (underflow <= 1 / 8), slack, np.inf)


def state_load(network: Network) -> Load:
    """The layer that reads the children; in a high-order network it includes the outputs."""
    if isinstance(network, HighOrderNetwork):
        return _product_load(network)
    n, ranks = len(network.states), [symbol.rank for symbol in network.symbols]
    reach = {rank: _sum_of_largest(w, rank, n) for rank, w in network.weights.items()}
    biases = [network.weights[rank].biases for rank in ranks]
    rank = _column(ranks)
    return Load(
        n,
        rank,
        degree=np.ones_like(rank),
        additions=rank * n + _column([max(4, len(bias)) for bias in biases]),
        constants=_column([max(len(bias), 1) + 1 for bias in biases]),
        blocks=rank,
        bias=by_symbol([abs(bias).sum(axis=0) for bias in biases], n) + abs(network.label_weights),
        weight=by_symbol([reach[rank] for rank in ranks], n),
        default=np.zeros_like(rank),
    )


def readout_load(network: FirstOrderNetwork) -> Load:
    n, one = len(network.states), np.ones((1, 1))
    weight = abs(network.output_weights).max(axis=1, initial=0.0)
    bias = abs(network.output_biases)
    return Load(n, one, one, (n + 4) * one, one, one, bias[None], weight[None], 0 * one)


def by_symbol(rows: Sequence[Floats], units: int) -> Floats:
    return np.array(rows, dtype=np.float64).reshape(len(rows), units)


def _column(values: Sequence[int]) -> Floats:
    return np.array(values, dtype=np.float64).reshape(-1, 1)


def _sum_of_largest(weights: SumWeights, rank: int, units: int) -> Floats:
    largest = np.zeros((rank, units))
    np.maximum.at(largest, (weights.positions, weights.units), abs(weights.values))
    return largest.sum(axis=0)


def _product_load(network: HighOrderNetwork) -> Load:
    n, units = len(network.states), len(network.states) + len(network.outputs)
    ranks = [symbol.rank for symbol in network.symbols]
    terms = [
        n**m if w.admits_dense_sum(n) else len(w.tuples)
        for m, w in zip(ranks, network.weights, strict=True)
    ]
    rank = _column(ranks)
    return Load(
        n,
        rank,
        degree=rank,
        additions=_column(terms) + rank * n + 2,
        constants=np.ones_like(rank),
        blocks=np.ones_like(rank),
        bias=by_symbol([abs(network.biases[m]) for m in ranks], units),
        weight=by_symbol(
            [np.maximum(-w.extremes[0], w.extremes[1]) for w in network.weights], units
        ),
        default=by_symbol([abs(w.default) for w in network.weights], units),
    )
