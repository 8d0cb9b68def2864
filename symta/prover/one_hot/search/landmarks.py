"""Landmarks: real inputs whose vectors stand for all others, at a resolution that varies.

Every symbol above every tuple of landmarks is an *edge*, and leads to the nearest landmark with
its label. An edge that ends outside that landmark's radius becomes a landmark itself. The result
is a finite automaton that refines the given one and mimics the network.
"""

import numpy as np

from symta.arrays import Indices, all_tuples, nearest_rows
from symta.prover.one_hot.bounds.architectures import alike_symbols
from symta.prover.refute.vectors import Numbered, Parents, Stepper, pruned

NO_CHILD = -1
MOST_LANDMARKS = 20_000
MOST_EDGE_CELLS = 4_000_000  # Edges times units.
WAVE_CELLS = 10_000  # The fixed cost of one symbol in a wave.


class Landmarks:
    """Landmark k is the edge `origins[k]`. Edge e leads to `targets[e]`, missing by `gaps[e]`."""

    def __init__(self, stepper: Stepper) -> None:
        self.stepper, automaton = stepper, stepper.problem.automaton
        self.ranks = {k: automaton.symbols[k].rank for k in alike_symbols(stepper.problem)}
        self.work = 0
        none, no_vectors = np.zeros(0, dtype=np.int64), np.zeros((0, stepper.units))
        self.origins, self.radii = none, np.zeros(0)
        self.symbols, self.children = none, none.reshape(0, automaton.max_rank)
        self.edges = Parents(none, none, none, no_vectors, no_vectors, np.zeros(0))
        self.targets, self.gaps = none, np.zeros(0)
        self._expanded = -1  # The landmarks that have their edges; at -1, not even the leaves do.

    def __len__(self) -> int:
        return len(self.origins)

    def settle(self, below: float, most_work: int) -> bool:
        """Add landmarks until every edge is near one. False if an edge has a margin of `below`
        or less, or the work or the size would pass its limit."""
        while self.edges.margins.min(initial=np.inf) > below and self.work < most_work:
            if self._expanded < len(self):
                if not self.fits(len(self)):
                    return False
                self._expand()
            elif not self._promote():
                return True
        return False

    def fits(self, count: int) -> bool:
        edges = sum(count**rank for rank in self.ranks.values())
        return count <= MOST_LANDMARKS and edges * self.stepper.units <= MOST_EDGE_CELLS

    def input_at(self, edge: int) -> Numbered:
        path = np.append(self.origins, edge)
        nodes = zip(self.symbols[path].tolist(), self.children[path].tolist(), strict=True)
        return pruned([(symbol, below[: self.ranks[symbol]]) for symbol, below in nodes])

    def _expand(self) -> None:
        """Add the edges that have a new landmark among their children."""
        states, x, known = (
            self.edges.states[self.origins],
            self.edges.x[self.origins],
            len(self.gaps),
        )
        parts, symbols, children = [self.edges], [self.symbols], [self.children]
        for symbol, rank in self.ranks.items():
            tuples = all_tuples(len(self), rank)
            if len(tuples := tuples[tuples.max(axis=1, initial=-1) >= self._expanded]):
                parts.append(self.stepper.parents(symbol, tuples, states, x))
                symbols.append(np.full(len(tuples), symbol))
                children.append(np.full((len(tuples), self.children.shape[1]), NO_CHILD))
                children[-1][:, :rank] = tuples
        self.edges = Parents(*map(np.concatenate, zip(*parts, strict=True)))
        self.symbols, self.children = np.concatenate(symbols), np.concatenate(children)
        fresh = np.arange(known, len(self.symbols))
        self.targets = np.append(self.targets, np.full(len(fresh), -1))
        self.gaps = np.append(self.gaps, np.full(len(fresh), np.inf))
        self._expanded = len(self)
        self.work += WAVE_CELLS * len(self.ranks) + self.edges.x.size // 4
        self._route(fresh, np.arange(len(self)))

    def _promote(self) -> bool:
        """Make landmarks of the edges that end too far away, the farthest first."""
        edges, known = self.edges, len(self)
        radii = np.append(self.radii, np.inf)[self.targets]  # A label's first has no limit.
        far = np.flatnonzero(self.gaps >= radii)
        far, chosen = far[np.argsort(-self.gaps[far], kind="stable")], list[int]()
        while len(far) and self.fits(known + len(chosen)):
            chosen.append(edge := far[0])
            apart = np.linalg.norm(edges.x[far] - edges.x[edge], axis=1) >= radii[edge]
            self.work += 1000 + len(far) * self.stepper.units // 2
            far = far[apart | (edges.labels[far] != edges.labels[edge])]
        if not chosen:
            return not self.fits(known)
        self.origins = np.append(self.origins, chosen)
        self.radii = np.append(self.radii, radii[chosen])
        self._route(np.arange(len(self.gaps)), np.arange(known, len(self)))
        self.targets[chosen], self.gaps[chosen] = np.arange(known, len(self)), 0.0
        return True

    def _route(self, edges: Indices, landmarks: Indices) -> None:
        """Lead each of `edges` to the nearest of `landmarks`, if that is nearer than its target."""
        labels, x = self.edges.labels, self.edges.x
        edge_labels, landmark_labels = labels[edges], labels[self.origins[landmarks]]
        for label in np.intersect1d(edge_labels, landmark_labels):
            rows, own = edges[edge_labels == label], landmarks[landmark_labels == label]
            centres = x[self.origins[own]]
            nearest = nearest_rows(x[rows], centres)
            gaps = np.linalg.norm(x[rows] - centres[nearest], axis=1)
            nearer = gaps < self.gaps[rows]
            self.targets[rows[nearer]], self.gaps[rows[nearer]] = own[nearest[nearer]], gaps[nearer]
            self.work += 2000 + len(rows) * (len(own) + 2 * x.shape[1]) // 4
