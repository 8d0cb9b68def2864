"""Families of weights, all in [-1, 1], in which tuning looks for the smallest gain.

A family keeps its encoding's sparsity. Each parameter has a start, a step and a range.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from symta.arrays import Floats
from symta.automata.machine import UNDEFINED
from symta.automata.numbering import numbered_rules
from symta.certificates.model import Problem
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork, ProductWeights

Shape = Mapping[str, float]


class Parameter(NamedTuple):
    start: float
    step: float
    least: float = -1.0
    most: float = 1.0


def parameters(unit: Problem) -> dict[str, Parameter]:
    """The parameters that make a difference to this network."""
    automaton = unit.automaton
    ranks = {symbol.rank for symbol in automaton.symbols}
    if isinstance(unit.network, FirstOrderNetwork):
        return {
            "readout": Parameter(0.5, 0.05, 0.0),
            "leaf": Parameter(0.0, 0.1),
            "threshold": Parameter(0.5, 0.04, 0.0),
            "link": Parameter(1.0, 0.06, 0.5, 2.0),
        }
    # With no sink, an undefined node leaves all units low, and only a bias can keep them so.
    least_bias = 0.0 if automaton.is_complete else 0.35
    found = {
        "inhibition": Parameter(1.0, 0.04, 0.0),
        "idle": Parameter(0.8, 0.15),
        "idle at leaves": Parameter(0.2, 0.1),
        "surplus": Parameter(0.0, 0.1),
    }
    if 1 in ranks:
        found["unary bias"] = Parameter(max(0.22, least_bias), 0.03)
    if ranks - {0, 1}:
        found["bias"] = Parameter(max(0.06, least_bias), 0.02)
    if automaton.sink != UNDEFINED:
        found["sink weight"] = Parameter(0.85, 0.08, 0.0)
        found["sink inhibition"] = Parameter(0.95, 0.06, 0.0)
        found["sink bias"] = Parameter(0.1, 0.06)
    if not automaton.is_complete:
        found["output bias"] = Parameter(0.3, 0.05)
    return found


def shaped(unit: Problem, shape: Shape, surplus: Floats) -> Problem:
    """`surplus` is each state unit's spare margin when high, which a lower bias can spend."""
    if isinstance(unit.network, HighOrderNetwork):
        return replace(unit, network=_high_order(unit, unit.network, shape, surplus))
    return replace(unit, network=_first_order(unit, unit.network, shape))


def _high_order(
    unit: Problem, network: HighOrderNetwork, shape: Shape, surplus: Floats
) -> HighOrderNetwork:
    """Low units are many and high ones few, so a negative bias gains more than it costs.

    A unit that a symbol never raises gets full inhibition, and one that a whole rank never raises
    is idle there, so its bias is free.
    """
    automaton, n = unit.automaton, len(network.states)
    sink, rules = automaton.sink, numbered_rules(automaton)

    def weights(symbol: int, w: ProductWeights) -> ProductWeights:
        default, values = np.where(w.default > 0, 1.0, -1.0), np.where(w.values > 0, 1.0, -1.0)
        if automaton.symbols[symbol].rank:
            default[automaton.rules[symbol].targets] = -shape["inhibition"]
            if sink != UNDEFINED and len(w.values):
                default[sink] = shape["sink weight"]
                values[w.units == sink] = -shape["sink inhibition"]
        return replace(w, default=default, values=values)

    def biases(rank: int) -> Floats:
        bias = np.full(n + len(network.outputs), shape.get("output bias", 0.0) if rank else 0.0)
        own = [k for k, symbol in enumerate(automaton.symbols) if symbol.rank == rank]
        raised = rules.targets[np.isin(rules.symbols, own)]
        bias[:n] = shape["idle" if rank else "idle at leaves"]
        bias[raised] = 0.0
        if rank:
            common = shape["unary bias" if rank == 1 else "bias"]
            bias[raised] = common + shape["surplus"] * surplus[raised]
        if sink != UNDEFINED:
            bias[sink] = shape["sink bias"] if rank else 0.0
        return np.clip(0.0 - bias, -1.0, 1.0)

    return replace(
        network,
        biases={rank: biases(rank) for rank in network.biases},
        weights=tuple(map(weights, range(len(network.weights)), network.weights)),
    )


def _first_order(unit: Problem, network: FirstOrderNetwork, shape: Shape) -> FirstOrderNetwork:
    """The paper's bias of -(m + 1/2) is its largest weight. Here the label weights share that load.

    With bias -1, links a and a foreign label -1, a foreign unit stays below -a/2 if a is at most
    2 / (m + 1/2). The unit's own label then puts the threshold between m - 1 and m matches.
    """

    def link(rank: int) -> float:
        return min(1.0, shape["link"] * 2 / (rank + 0.5))

    def own_label(rank: int) -> float:
        return max(-1.0, 1 - (rank - shape["threshold"]) * link(rank)) if rank else 1.0

    own = network.label_weights > 0
    ranks = [symbol.rank for symbol in network.symbols]
    labels = np.where(own, np.array([*map(own_label, ranks)])[:, None], -1.0)
    biases = {rank: np.full_like(w.biases, -1.0) for rank, w in network.weights.items()}
    if 0 in biases:
        biases[0][0, own[np.array(ranks) == 0].any(axis=0)] = -shape["leaf"]
    return replace(
        network,
        label_weights=labels,
        weights={
            rank: replace(w, biases=biases[rank], values=w.values * link(rank))
            for rank, w in network.weights.items()
        },
        output_biases=np.full_like(network.output_biases, -shape["readout"]),
    )
