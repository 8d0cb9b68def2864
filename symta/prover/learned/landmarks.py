"""A finite automaton that refines the given one and mimics the network.

Its states are *regions*, each founded by one real input, its landmark. A symbol above a tuple of
regions is an *edge*. Edges are numbered as they appear, and nothing is ever removed.
"""

import numpy as np

from symta.arrays import Indices, all_tuples, distinct_rows
from symta.checker.setting import Numbered, Setting
from symta.networks.evaluate import Evaluator
from symta.prover.refute.vectors import output_margins, pruned

NONE = -1


class Landmarks:
    def __init__(self, setting: Setting, evaluator: Evaluator, by_pattern: bool) -> None:
        self.setting, self.evaluator, self.by_pattern = setting, evaluator, by_pattern
        self.founders = self.symbols = self.states = self.targets = np.zeros(0, np.int64)
        self.children = np.zeros((0, max(setting.ranks)), np.int64)  # Filled up with NONE.
        self.points, self.margins = np.zeros((0, evaluator.width)), np.zeros(0)
        self._expanded = -1  # The regions that have their edges; at -1, not even the leaves do.

    def __len__(self) -> int:
        return len(self.founders)

    def kinds(self) -> Indices:
        """Edges share a region only if they share a state and, `by_pattern`, their high units."""
        if not self.by_pattern:
            return self.states
        return distinct_rows(np.column_stack([self.states, np.packbits(self.points > 0.5, 1)]))[1]

    def edges_above(self, regions: int) -> int:
        return sum(regions**rank for rank in self.setting.ranks)

    @np.errstate(all="ignore")
    def expand(self) -> None:
        """Add the edges that have a new region among their children."""
        if self._expanded == len(self):
            return
        setting, evaluator = self.setting, self.evaluator
        parts = [(self.symbols, self.children, self.states, self.points, self.margins)]
        for symbol, rank in enumerate(setting.ranks):
            tuples = all_tuples(len(self), rank)
            if not len(tuples := tuples[tuples.max(axis=1, initial=-1) >= self._expanded]):
                continue
            below = self.founders[tuples]
            labels, outputs = setting.step(symbol, self.states[below])
            points = evaluator.cell(symbol, labels, list(self.points[below.T]))
            margins = output_margins(setting.network.readout, evaluator.head(points), outputs)
            margins = np.where((outputs >= 0) & (setting.empty_word or rank > 0), margins, np.inf)
            children = np.full((len(tuples), self.children.shape[1]), NONE)
            children[:, :rank] = tuples
            states = setting.state_of[labels]
            parts.append((np.full(len(tuples), symbol), children, states, points, margins))
        columns = map(np.concatenate, zip(*parts, strict=True))
        self.symbols, self.children, self.states, self.points, self.margins = columns
        self.targets = np.append(self.targets, np.full(len(self.states) - len(self.targets), NONE))
        self._expanded = len(self)

    def input_at(self, edge: int) -> Numbered:
        """The real input whose vector is the edge's point."""
        path = np.append(self.founders, edge)
        nodes = zip(self.symbols[path].tolist(), self.children[path].tolist(), strict=True)
        return pruned([(symbol, below[: self.setting.ranks[symbol]]) for symbol, below in nodes])
