"""The rules that are particular to high-order networks (eqs. 4-6)."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from symta.arrays import Floats, Indices
from symta.certificates.model import Problem
from symta.checker.schema import NO_PARTNER, Bands, Conditions
from symta.networks.weights import HighOrderNetwork
from symta.prover.one_hot.bounds.bands import BandImage, children_in
from symta.prover.one_hot.bounds.closed_form import ClosedForm
from symta.prover.one_hot.bounds.products import ProductLayer
from symta.prover.one_hot.bounds.regions import Ranges
from symta.prover.one_hot.bounds.slack import Load, by_symbol


class HighOrderBounds:
    """The output units read the children too, so there is no read-out."""

    readout_load, takes_bands = None, True

    def __init__(self, problem: Problem, network: HighOrderNetwork) -> None:
        self.problem, self.network = problem, network
        n, ranks = len(network.states), [symbol.rank for symbol in network.symbols]
        self.biases = by_symbol([network.biases[m] for m in ranks], n + len(network.outputs))

    @cached_property
    def load(self) -> Load:
        weights, n, units = self.network.weights, len(self.network.states), self.biases.shape[1]
        terms = [
            n ** w.tuples.shape[1] if w.admits_dense_sum(n) else len(w.tuples) for w in weights
        ]
        rank = by_symbol([symbol.rank for symbol in self.network.symbols])
        return Load(
            n,
            rank,
            degree=rank,
            additions=by_symbol(terms) + rank * n + 2,
            constants=np.ones_like(rank),
            blocks=np.ones_like(rank),
            bias=abs(self.biases),
            weight=by_symbol([np.maximum(-w.extremes[0], w.extremes[1]) for w in weights], units),
            default=abs(by_symbol([w.default for w in weights], units)),
        )

    @cached_property
    def closed_form(self) -> ClosedForm:
        return ClosedForm(self.problem.automaton, self.network)

    def layer(
        self, symbol: int, children: Indices, paired: Indices, partner: int, cuts: tuple[float, ...]
    ) -> ProductLayer:
        """`paired` lists the units whose sum with the `partner` is wanted too."""
        w = self.network.weights[symbol]
        table = np.tile(w.default[:, None], (1, len(w.tuples) + 1))
        table[w.units, w.rows] = w.values
        pairs = None if partner == NO_PARTNER else table[paired] + table[partner]
        return ProductLayer(table, w.tuples, children, cuts, pairs)

    def readout_margins(
        self, ranges: Ranges, gain: float, conditions: Sequence[Conditions]
    ) -> tuple[Floats, ...]:
        return ()

    def band_image(self, bands: Bands, gain: float, conditions: Sequence[Conditions]) -> BandImage:
        children, form = children_in(bands, self.problem), self.closed_form
        (high, low), undefined = form.bounds(children, (form.rising[0], form.falling[1]))
        if undefined is not None:
            low = np.maximum(low, undefined[1])
        slack = self.load.slack(children.totals[1], gain, conditions)
        high, low, n = gain * high - slack, gain * low + slack, len(bands.caps)
        return BandImage(high[:, :n], low[:, :n], high[:, n:], low[:, n:])
