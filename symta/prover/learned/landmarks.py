"""A finite automaton that refines the given one and mimics the network.

Its states are *regions*, each founded by one real input, its landmark. A symbol above a tuple of
regions is an *edge*. Edges are numbered as they appear, and nothing is ever removed.
"""

import numpy as np

from symta.arrays import Floats, Indices, all_tuples
from symta.checker.operations import ARGMAX
from symta.checker.setting import Numbered, Setting
from symta.networks.evaluate import Evaluator

NONE = -1


class Landmarks:
    def __init__(self, setting: Setting, evaluator: Evaluator) -> None:
        self.setting, self.evaluator = setting, evaluator
        self.founders = self.symbols = self.states = self.targets = np.zeros(0, np.int64)
        self.children = np.zeros((0, max(setting.ranks)), np.int64)  # Filled up with NONE.
        self.points, self.margins = np.zeros((0, evaluator.width)), np.zeros(0)
        self._expanded = -1  # The regions that have their edges; at -1, not even the leaves do.

    def __len__(self) -> int:
        return len(self.founders)

    def edges_above(self, regions: int) -> int:
        return sum(regions**rank for rank in self.setting.ranks)

    def found(self, members: Indices, founder: int) -> int:
        """A new region, to which these edges lead."""
        self.targets[members] = region = len(self)
        self.founders = np.append(self.founders, founder)
        return region

    @np.errstate(all="ignore")
    def expand(self) -> None:
        """Add the edges that have a new region among their children."""
        parts = [(self.symbols, self.children, self.states, self.points, self.margins)]
        for symbol, rank in enumerate(self.setting.ranks) if self._expanded < len(self) else ():
            tuples = all_tuples(len(self), rank)
            if not len(tuples := tuples[tuples.max(axis=1, initial=-1) >= self._expanded]):
                continue
            below = self.founders[tuples]
            labels, outputs = self.setting.step(symbol, self.states[below])
            points = self.evaluator.cell(symbol, labels, list(self.points[below.T]))
            claimed = (outputs >= 0) & (self.setting.empty_word or rank > 0)
            margins = np.where(claimed, self._margins(points, outputs), np.inf)
            children = np.full((len(tuples), self.children.shape[1]), NONE)
            children[:, :rank] = tuples
            states = self.setting.state_of[labels]
            parts.append((np.full(len(tuples), symbol), children, states, points, margins))
        if len(parts) > 1:
            columns = map(np.concatenate, zip(*parts, strict=True))
            self.symbols, self.children, self.states, self.points, self.margins = columns
            self.targets = np.append(self.targets, [NONE] * (len(self.states) - len(self.targets)))
        self._expanded = len(self)

    def input_at(self, edge: int) -> Numbered:
        """The real input whose vector is the edge's point."""
        wanted, pending = {edge}, [edge]
        while pending:
            below = set(self._below(pending.pop())) - wanted
            wanted, pending = wanted | below, pending + list(below)
        place = {each: k for k, each in enumerate(sorted(wanted))}
        return [(int(self.symbols[e]), [place[k] for k in self._below(e)]) for e in place]

    def _below(self, edge: int) -> list[int]:
        children = self.children[edge]
        return list(self.founders[children[children != NONE]].tolist())

    def _margins(self, points: Floats, outputs: Indices) -> Floats:
        z = self.evaluator.head(points)
        right = np.arange(z.shape[1]) == outputs[:, None]
        if self.evaluator.network.readout == ARGMAX:
            return np.where(right, np.inf, z[np.arange(len(z)), outputs, None] - z).min(axis=1)
        return np.where(right, z, -z).min(axis=1)
