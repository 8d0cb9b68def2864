"""The two architectures as plain data. Every weight is an exact binary64 number."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from symta.arrays import Floats, Indices, all_tuples
from symta.structures.symbol import Symbol

ARGMAX = "argmax"  # A read-out that applies no activation: the largest output wins.
WeightMap = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class ProductWeights:
    """One symbol's weights in eqs. 4 and 6, as a default for each unit plus exceptions.

    Unit `units[e]` gives the product indexed by `tuples[rows[e]]` the weight `values[e]`. Any
    other product has that unit's `default` weight. No tuple and no (row, unit) occurs twice.
    """

    default: Floats  # Shape (n_X + n_Y,).
    tuples: Indices  # Shape (count, rank).
    rows: Indices
    units: Indices
    values: Floats

    @classmethod
    def from_matrix(cls, matrix: Floats, states: int, rank: int) -> "ProductWeights":
        """From shape (states**rank, units), with the tuples in lexicographic order."""
        rows, units = np.indices(matrix.shape).reshape(2, -1)
        return cls(np.zeros(matrix.shape[1]), all_tuples(states, rank), rows, units, matrix.ravel())

    def matrix(self, states: int) -> Floats:
        """Every weight, in the layout of `from_matrix`."""
        rank = self.tuples.shape[1]
        matrix = np.tile(self.default, (states**rank, 1))
        flat = self.tuples @ states ** np.arange(rank - 1, -1, -1, dtype=np.int64)
        matrix[flat[self.rows], self.units] = self.values
        return matrix

    def admits_dense_sum(self, states: int) -> bool:
        """Whether a floating-point claim covers summing every tuple (soundness.md, section 3)."""
        rank = self.tuples.shape[1]
        return rank <= 1 or states**rank <= max(2**14, 4 * len(self.tuples))

    @cached_property
    def extremes(self) -> tuple[Floats, Floats]:
        """The least and the greatest of each unit's default and exceptions."""
        least, greatest = self.default.copy(), self.default.copy()
        np.minimum.at(least, self.units, self.values)
        np.maximum.at(greatest, self.units, self.values)
        return least, greatest


@dataclass(frozen=True, eq=False)
class HighOrderNetwork:
    """The high-order Mealy network (eqs. 4-6).

    State and output units read the same products, so they form one layer, states first.
    """

    symbols: tuple[Symbol, ...]
    states: tuple[str, ...]
    outputs: tuple[str, ...]
    activation: str
    biases: Mapping[int, Floats]  # By rank; shape (n_X + n_Y,).
    weights: tuple[ProductWeights, ...]  # One for each symbol.

    def arrays(self) -> list[Floats]:
        return [*self.biases.values(), *(a for w in self.weights for a in (w.default, w.values))]

    def mapped(self, change: WeightMap) -> "HighOrderNetwork":
        """The same network with `change` applied to every weight and bias."""
        return replace(
            self,
            biases={rank: change(bias) for rank, bias in self.biases.items()},
            weights=tuple(
                replace(w, default=change(w.default), values=change(w.values)) for w in self.weights
            ),
        )


@dataclass(frozen=True, eq=False)
class SumWeights:
    """One rank's weights in eq. 7.

    Unit `units[e]` gives the weight `values[e]` to each unit in pool `pools[e]` of the child at
    `positions[e]`. Every other weight is zero. No (position, unit, pool) occurs twice.
    """

    biases: Floats  # Shape (count, n_X), summed: torch.nn.RNN keeps two.
    positions: Indices
    units: Indices
    pools: Indices
    values: Floats


@dataclass(frozen=True, eq=False)
class FirstOrderNetwork:
    """The first-order Moore network (eqs. 7-8).

    Units that every parent weighs alike share a pool. Split states with one target do, which
    keeps the storage linear in the rules. In a dense network each unit is its own pool.
    """

    symbols: tuple[Symbol, ...]
    states: tuple[str, ...]
    outputs: tuple[str, ...]
    activation: str
    readout: str  # The output units' activation, or ARGMAX.
    pool_of: Indices  # Shape (n_X,).
    label_weights: Floats  # Shape (symbols, n_X).
    weights: Mapping[int, SumWeights]  # By rank.
    output_weights: Floats  # Shape (n_Y, n_X).
    output_biases: Floats

    @cached_property
    def pool_count(self) -> int:
        return int(self.pool_of.max(initial=-1)) + 1

    def arrays(self) -> list[Floats]:
        by_rank = (a for w in self.weights.values() for a in (w.biases, w.values))
        return [self.label_weights, self.output_weights, self.output_biases, *by_rank]

    def mapped(self, change: WeightMap) -> "FirstOrderNetwork":
        """The same network with `change` applied to every weight and bias."""
        return replace(
            self,
            label_weights=change(self.label_weights),
            weights={
                rank: replace(w, biases=change(w.biases), values=change(w.values))
                for rank, w in self.weights.items()
            },
            output_weights=change(self.output_weights),
            output_biases=change(self.output_biases),
        )


Network = HighOrderNetwork | FirstOrderNetwork


def max_weight(network: Network) -> float:
    """The largest absolute weight or bias."""
    return max((float(np.abs(a).max(initial=0.0)) for a in network.arrays()), default=0.0)


def largest_link(network: Network) -> float:
    """The largest absolute weight that is not a bias. In a built network it is the gain H."""
    if isinstance(network, HighOrderNetwork):
        links = [a for w in network.weights for a in (w.default, w.values)]
    else:
        links = [network.label_weights, network.output_weights]
        links += [w.values for w in network.weights.values()]
    return max((float(np.abs(a).max(initial=0.0)) for a in links), default=0.0)


def by_argmax(network: Network) -> bool:
    return isinstance(network, FirstOrderNetwork) and network.readout == ARGMAX
