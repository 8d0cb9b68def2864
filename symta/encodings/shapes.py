"""Families of weights, all in [-1, 1], in which tuning looks for the smallest gain.

These two keep their encoding's sparsity, so they serve at any size and rank.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from symta.arrays import Floats, Indices
from symta.automata.machine import UNDEFINED, Automaton, Rules
from symta.certificates.model import Problem
from symta.checker.operations import ProductWeights
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork

Shape = Mapping[str, float]


class Parameter(NamedTuple):
    start: float
    step: float
    least: float = -1.0
    most: float = 1.0


def target_biases(
    automaton: Automaton, unary: Parameter, higher: Parameter
) -> dict[str, Parameter]:
    """One bias for the targets of rank 1 and one for those of higher ranks, where they occur."""
    ranks = sorted({symbol.rank for symbol in automaton.symbols} - {0})
    return {bias_name(rank): unary if rank == 1 else higher for rank in ranks}


def bias_name(rank: int) -> str:
    return "unary bias" if rank == 1 else "bias"


def targets_by_rank(automaton: Automaton) -> dict[int, Indices]:
    targets: dict[int, list[Indices]] = {}
    for symbol, rules in zip(automaton.symbols, automaton.rules, strict=True):
        targets.setdefault(symbol.rank, []).append(rules.targets)
    return {rank: np.concatenate(parts) for rank, parts in targets.items()}


@dataclass(frozen=True, eq=False)
class Inhibited:
    """High-order weights of both signs, with negative biases.

    Low units are many and high ones few, so a negative bias gains more than it costs. A unit that
    a whole rank never raises is idle there, and its bias is free.
    """

    unit: Problem

    @property
    def parameters(self) -> dict[str, Parameter]:
        automaton = self.unit.automaton
        complete = automaton.is_complete

        def bias(rank: int) -> float:
            """Split the gap between the inputs that n low units and one high unit need.

            The gap runs from -1 to 1, but from 0 where an undefined child leaves all units low.
            """
            low, high = log(max(len(automaton.states), 1)) + 2.3, 4 + 1.6 * log(rank)
            share = max(low / (low + high), 0.5)
            return 2 * share - 1 if complete else share

        found = target_biases(automaton, Parameter(bias(1), 0.03), Parameter(bias(2), 0.03)) | {
            "inhibition": Parameter(1.0, 0.04 if complete else 0.2, 0.0),
            "idle": Parameter(1.0, 0.15),
            "idle at leaves": Parameter(0.1 + bias(1), 0.1),
        }
        if not complete:
            found["output bias"] = Parameter(0.5, 0.05)
        if automaton.sink != UNDEFINED:
            found["sink weight"] = Parameter(1.0, 0.08, 0.0)
            found["sink inhibition"] = Parameter(1.0, 0.06, 0.0)
            found["sink bias"] = Parameter(max(bias(max(automaton.max_rank, 1)), 0.1), 0.05)
        return found

    def shaped(self, shape: Shape) -> Problem:
        automaton, network = self.unit.automaton, self.unit.network
        assert isinstance(network, HighOrderNetwork)
        n, sink = len(network.states), automaton.sink

        def weights(rules: Rules, w: ProductWeights) -> ProductWeights:
            default, values = np.where(w.default > 0, 1.0, -1.0), np.where(w.values > 0, 1.0, -1.0)
            if rules.children.size:
                default[rules.targets] = -shape["inhibition"]
                if sink != UNDEFINED:
                    default[sink] = shape["sink weight"]
                    values[w.units == sink] = -shape["sink inhibition"]
            return replace(w, default=default, values=values)

        def biases(rank: int, targets: Indices) -> Floats:
            bias = np.full(n + len(network.outputs), shape.get("output bias", 0.0) if rank else 0.0)
            bias[:n] = shape["idle" if rank else "idle at leaves"]
            bias[targets] = shape[bias_name(rank)] if rank else 0.0
            if sink != UNDEFINED:
                bias[sink] = shape["sink bias"] if rank else 0.0
            return 0.0 - bias

        network = replace(
            network,
            ranked_biases=tuple(
                (m, biases(m, qs)) for m, qs in sorted(targets_by_rank(automaton).items())
            ),
            weights=tuple(map(weights, automaton.rules, network.weights)),
        )
        return Problem(self.unit.automaton, network, labelling=self.unit.labelling)


@dataclass(frozen=True, eq=False)
class Balanced:
    """First-order weights. The labels share the load of the paper's bias, -(m + 1/2).

    With bias -1, links a and a foreign label -1, a foreign unit stays below -a/2 if a is at most
    2 / (m + 1/2). The unit's own label then puts the threshold between m - 1 and m matches.
    """

    unit: Problem

    @property
    def parameters(self) -> dict[str, Parameter]:
        return {
            "readout": Parameter(0.5, 0.05, 0.0),
            "leaf": Parameter(0.0, 0.1),
            "threshold": Parameter(0.5, 0.04, 0.0),
            "link": Parameter(1.0, 0.06, 0.5, 2.0),
        }

    def shaped(self, shape: Shape) -> Problem:
        network = self.unit.network
        assert isinstance(network, FirstOrderNetwork)

        def link(rank: int) -> float:
            return min(1.0, shape["link"] * 2 / (rank + 0.5))

        def own_label(rank: int) -> float:
            return max(-1.0, 1 - (rank - shape["threshold"]) * link(rank)) if rank else 1.0

        own = network.label_weights > 0
        ranks = [symbol.rank for symbol in network.symbols]
        biases = {rank: np.full_like(w.biases, -1.0) for rank, w in network.weights.items()}
        if 0 in biases:
            biases[0][0, own[np.array(ranks) == 0].any(axis=0)] = -shape["leaf"]
        network = replace(
            network,
            label_weights=np.where(own, np.array([*map(own_label, ranks)])[:, None], -1.0),
            ranked_weights=tuple(
                replace(w, biases=biases[w.rank], values=w.values * link(w.rank))
                for w in network.ranked_weights
            ),
            output_biases=np.full_like(network.output_biases, -shape["readout"]),
        )
        return Problem(self.unit.automaton, network, labelling=self.unit.labelling)


Family = Inhibited | Balanced


def family_for(unit: Problem) -> Family:
    """Its `parameters` make a difference to this network, and `shaped` gives it at gain 1."""
    return Inhibited(unit) if isinstance(unit.network, HighOrderNetwork) else Balanced(unit)
