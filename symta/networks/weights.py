"""A network: one of the checker's records, with names for its symbols and outputs.

Every weight is an exact binary64 number.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from msgspec.structs import astuple, replace

from symta.arrays import Floats, Indices
from symta.checker import schema
from symta.checker.architectures import FirstOrder, HighOrder
from symta.checker.arithmetics import Arithmetic
from symta.checker.operations import ARGMAX, Concatenate, Graph, Slice
from symta.checker.records import largest
from symta.structures.symbol import Symbol

WeightMap = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Provenance:
    """What is known of the user's model that a network was read from."""

    assumed: tuple[str, ...] = ()  # Sentences: all that was taken for granted.
    dtype: Arithmetic | None = None  # The type in which the model computes.
    empty_word: bool = True  # Whether the model can run the empty word.
    symbols: tuple[str, ...] = ()  # The letters, by the model's input number.
    outputs: tuple[str, ...] = ()  # The outputs, by the model's class number.


class HighOrderNetwork(HighOrder, frozen=True):
    symbols: tuple[Symbol, ...]
    outputs: tuple[str, ...]
    provenance: Provenance = Provenance()

    @cached_property
    def graph(self) -> Graph:
        return self.graph_over([symbol.rank for symbol in self.symbols])

    def mapped(self, change: WeightMap) -> Self:
        """The same network with `change` applied to every weight and bias."""
        return replace(
            self,
            ranked_biases=tuple((rank, change(bias)) for rank, bias in self.ranked_biases),
            weights=tuple(
                replace(w, default=change(w.default), values=change(w.values)) for w in self.weights
            ),
        )

    def reordered(self, symbols: Indices, outputs: Indices, units: Indices) -> Self:
        """Its weights, with each axis taken in the given order. The names stay as they are."""
        units = np.append(units, len(units) + outputs)
        moved = np.argsort(units)
        return replace(
            self,
            ranked_biases=tuple((rank, bias[units]) for rank, bias in self.ranked_biases),
            weights=tuple(
                replace(w, default=w.default[units], tuples=moved[w.tuples], units=moved[w.units])
                for w in (self.weights[symbol] for symbol in symbols)
            ),
        )


class FirstOrderNetwork(FirstOrder, frozen=True):
    symbols: tuple[Symbol, ...]
    outputs: tuple[str, ...]
    provenance: Provenance = Provenance()

    @cached_property
    def graph(self) -> Graph:
        return self.graph_over([symbol.rank for symbol in self.symbols])

    def mapped(self, change: WeightMap) -> Self:
        return replace(
            self,
            label_weights=change(self.label_weights),
            ranked_weights=tuple(
                replace(w, biases=change(w.biases), values=change(w.values))
                for w in self.ranked_weights
            ),
            output_weights=change(self.output_weights),
            output_biases=change(self.output_biases),
        )

    def reordered(self, symbols: Indices, outputs: Indices, units: Indices) -> Self:
        moved = np.argsort(units)
        return replace(
            self,
            pool_of=self.pool_of[units],
            label_weights=self.label_weights[symbols][:, units],
            ranked_weights=tuple(
                replace(w, biases=w.biases[:, units], units=moved[w.units])
                for w in self.ranked_weights
            ),
            output_weights=self.output_weights[outputs][:, units],
            output_biases=self.output_biases[outputs],
        )


class GraphNetwork(Graph, frozen=True):
    symbols: tuple[Symbol, ...]
    outputs: tuple[str, ...]
    provenance: Provenance = Provenance()

    @property
    def graph(self) -> Graph:
        return self

    def mapped(self, change: WeightMap) -> Self:
        return replace(self, weights={name: change(w) for name, w in self.weights.items()})

    def reordered(self, symbols: Indices, outputs: Indices, units: Indices) -> Self:
        """A graph's units stand for no states, so they keep their places."""
        head, end = self.head, len(self.head)
        if (np.diff(outputs) < 0).any():
            head += tuple(Slice((end - 1,), y, y + 1) for y in outputs.tolist())
            head += (Concatenate(tuple(range(end, len(head)))),)
        return replace(self, cells=tuple(self.cells[f] for f in symbols), head=head)


PaperNetwork = HighOrderNetwork | FirstOrderNetwork
Network = PaperNetwork | GraphNetwork

_NAMED = {HighOrder: HighOrderNetwork, FirstOrder: FirstOrderNetwork, Graph: GraphNetwork}


def named(
    record: schema.Network,
    symbols: tuple[Symbol, ...],
    outputs: tuple[str, ...],
    provenance: Provenance,
) -> Network:
    return _NAMED[type(record)](*astuple(record), symbols, outputs, provenance)


def bare(network: Network) -> schema.Network:
    """The inverse of `named`."""
    (record,) = type(network).__bases__
    return record(*astuple(network)[: len(record.__struct_fields__)])  # type: ignore[attr-defined]


def max_weight(network: Network) -> float:
    """The largest absolute weight or bias."""
    return largest(network.arrays())


def largest_link(network: Network) -> float:
    """The largest absolute weight that is not a bias. In a built network it is the gain H."""
    return largest(network.links())


def by_argmax(network: Network) -> bool:
    return network.readout == ARGMAX
