"""The setting, with the weights of each of the paper's architectures as its lemmas take them."""

from collections.abc import Sequence
from functools import cached_property

import msgspec
import numpy as np

from symta.checker.architectures import FirstOrder, HighOrder, SumWeights
from symta.checker.exact import Array
from symta.checker.operations import ProductWeights
from symta.checker.setting import Setting

BATCH = 2**17  # About how many weights are tested at once.


class HighOrderSetting(Setting):
    network: HighOrder

    @cached_property
    def distinct_symbols(self) -> list[int]:
        return _distinct_symbols(self, self.network.weights)

    def terms(self, symbol: int) -> int:
        """The most products that the evaluation scheme adds up."""
        w = self.network.weights[symbol]
        return self.n ** self.ranks[symbol] if w.admits_dense_sum(self.n) else w.count

    def batches(self) -> list[list[int]]:
        """Each distinct symbol once, among others of the same rank and `terms`."""
        alike: dict[tuple[int, int, int], list[int]] = {}
        size = 0
        for symbol in self.distinct_symbols:
            size += len((w := self.network.weights[symbol]).values) + len(w.default)
            key = self.ranks[symbol], self.terms(symbol), size // BATCH
            alike.setdefault(key, []).append(symbol)
        return list(alike.values())

    def side_by_side(self, symbols: list[int]) -> ProductWeights:
        return ProductWeights.side_by_side([self.network.weights[symbol] for symbol in symbols])


class FirstOrderSetting(Setting):
    network: FirstOrder

    @cached_property
    def distinct_symbols(self) -> list[int]:
        return _distinct_symbols(self, list(self.network.label_weights))

    @cached_property
    def pools(self) -> tuple[Array, Array]:
        """The pools that have a unit, and each unit's place among them."""
        return np.unique(self.network.pool_of, return_inverse=True)

    @cached_property
    def sums(self) -> dict[int, SumWeights]:
        """The ranks in use. Pools are numbered as in `pools`, and zero weights are left out."""
        sums = {}
        for w in (w for w in self.network.ranked_weights if w.rank in self.ranks):
            used = (w.values != 0) & np.isin(w.pools, self.pools[0])
            places = np.asarray(self.pools[0].searchsorted(w.pools[used]))
            entries = w.positions[used], w.units[used], places, w.values[used]
            sums[w.rank] = SumWeights(w.rank, w.biases, *entries)
        return sums

    @property
    def readout(self) -> tuple[Array, Array]:
        """V and c."""
        return self.network.output_weights, self.network.output_biases


def _distinct_symbols(setting: Setting, weights: Sequence[object]) -> list[int]:
    """One of each set of symbols that have the same rank, weights and results."""
    first: dict[bytes, int] = {}
    for symbol, rules in enumerate(setting.automaton.rules):
        numbered = symbol if setting.by_rule and len(rules.targets) else -1
        parts = setting.ranks[symbol], rules, numbered, weights[symbol]
        first.setdefault(msgspec.msgpack.encode(parts, enc_hook=np.ndarray.tobytes), symbol)
    return list(first.values())
