"""The search for many boxes a label, found from the network: one box around each landmark.

With the edges' targets fixed, the least boxes that hold every edge's image are a fixed point.
Where they grow too wide, the landmarks whose incoming edges are most to blame get a smaller
radius. New landmarks are real inputs, drawn to where the proof fails, so a wrong network is often
refuted on the way.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from symta.arrays import Indices
from symta.automata.machine import UNDEFINED
from symta.certificates.model import Problem
from symta.checker.schema import Boxes
from symta.prover.one_hot.search.closure import Closure, Goal, closure_within
from symta.prover.one_hot.search.landmarks import Landmarks
from symta.prover.one_hot.search.widening import Blame, Pass, blame, pass_cells, passes
from symta.prover.refute.vectors import Numbered, Stepper

WIDEST_PADDING, LEAST_PADDING = 2.0**-9, 2.0**-17  # In z.
MOST_PASSES, PATH_PASSES = 400, 100
LEAST_ALLOWANCE = 20_000_000
BLAMED_SHARE = 0.1  # Edges with this much of the largest blame are refined.
NARROWING = 0.6  # A landmark's new radius, over the gap of its blamed edge.

AT_THE_LIMIT = "the search reached its limit"
NO_GAP_TO_BLAME = "finer boxes did not help"
ALONG_ONE_INPUT = "finer boxes cannot help, since they widen too fast even along one input"


class CoverSearch:
    """Each call of `close` may spend `allowance`, and keeps the landmarks of the calls before."""

    def __init__(self, problem: Problem, allowance: int = 0) -> None:
        self.problem, self.allowance = problem, allowance
        self.landmarks = Landmarks(Stepper(problem))
        self.passes = self.cells = 0
        self._failed: tuple[Pass, Indices] | None = None  # With the origins of its landmarks.
        self._cause, self._padding = AT_THE_LIMIT, WIDEST_PADDING

    def close(self, gain: float, goal: Goal, near: Closure | None = None) -> Closure | None:
        assert gain == 1, "landmarks belong to one network"
        landmarks, self._cause, self._padding = self.landmarks, AT_THE_LIMIT, WIDEST_PADDING
        most_work, next_trial = landmarks.work + self.allowance, 32
        while not self.exhausted and landmarks.settle(goal.least_margin, most_work):
            edges = np.arange(len(landmarks.targets))
            self.cells = pass_cells(landmarks, len(edges))
            for last in islice(self._passes(edges, goal, self._padding), MOST_PASSES):
                if not _is_right(last, goal) or landmarks.work > most_work:
                    break
                if last.closed:  # Any later call is for radii, which deserve less work.
                    self.allowance = min(self.allowance, max(LEAST_ALLOWANCE, 100 * self.cells))
                    return closure_within(gain, goal, np.inf, last.margin, _boxes(last))
            if self._failed is None or not _is_right(last, goal):
                self._failed = last, landmarks.origins
            blamed = blame(landmarks, last, self._padding, goal.least_margin)
            self._refine(blamed, float(last.slack.mean()))
            if self.exhausted or len(landmarks) >= next_trial:
                next_trial = 3 * len(landmarks) // 2
                # With one edge into each, a box bounds one real input, as any box proof must.
                along = islice(self._passes(blamed.widest, goal, 0.0), PATH_PASSES)
                if not all(_is_right(each, goal) for each in along):
                    self._cause = ALONG_ONE_INPUT
        return None

    @property
    def exhausted(self) -> bool:
        """Whether more work would be wasted."""
        return self._cause != AT_THE_LIMIT

    @property
    def is_affordable(self) -> bool:
        """One-hot vectors have had a box or more for each state already, and need many more."""
        states = len(self.problem.automaton.states)
        return self.landmarks.fits(states * (16 if self.problem.scope == "all-units" else 1))

    @property
    def least_real_margin(self) -> float:
        return float(self.landmarks.edges.margins.min(initial=np.inf))

    def worst_input(self) -> Numbered:
        return self.landmarks.input_at(int(self.landmarks.edges.margins.argmin()))

    def obstacle(self) -> str:
        if self._failed is None:
            return f"{AT_THE_LIMIT} at a real margin of {self.least_real_margin:.3g}"
        (last, origins), landmarks, automaton = self._failed, self.landmarks, self.problem.automaton
        margins = np.append(last.edge_margins, last.region_margins)
        edge = np.append(last.edges, origins)[margins.argmin()]
        state, symbol = landmarks.edges.states[edge], automaton.symbols[landmarks.symbols[edge]]
        name = "no state" if state == UNDEFINED else repr(automaton.states[state])
        units = "the outputs" if self.problem.scope == "outputs" else "the units"
        return (
            f"{units} could not be kept right where {symbol.name!r} leads to {name}: the margin "
            f"fell to {last.margin:.3g} with {len(origins):,} regions; {self._cause}"
        )

    def _passes(self, edges: Indices, goal: Goal, padding: float) -> Iterator[Pass]:
        cells = pass_cells(self.landmarks, len(edges))
        self.landmarks.work += 20 * cells  # For setting out, and for the blame.
        for each in passes(self.landmarks, edges, goal, padding):
            self.passes += 1
            self.landmarks.work += cells
            yield each

    def _refine(self, blamed: Blame, slack: float) -> None:
        """Narrow the padding, or the blamed landmarks."""
        landmarks, on_gaps = self.landmarks, blamed.on_gaps
        if blamed.on_noise > on_gaps.sum() and self._padding > max(LEAST_PADDING, slack / 8):
            self._padding /= 4
        elif on_gaps.sum() > blamed.on_noise / 16:
            edges = np.flatnonzero(on_gaps >= BLAMED_SHARE * on_gaps.max())
            radii = NARROWING * landmarks.gaps[edges]
            np.minimum.at(landmarks.radii, landmarks.targets[edges], radii)
        else:
            self._cause = NO_GAP_TO_BLAME


def _is_right(last: Pass, goal: Goal) -> bool:
    """With the room that `closure_within` keeps back."""
    return last.margin - WIDEST_PADDING * min(last.margin, 1) > goal.least_margin


def _boxes(last: Pass) -> Boxes:
    low, high = last.signed[:, 0], -last.signed[:, 1]
    pairs = np.column_stack([low[:, -1], high[:, -1]])
    return Boxes.of(last.ranges.labels, low[:, :-1], high[:, :-1], pairs)
