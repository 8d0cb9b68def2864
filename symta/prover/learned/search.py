"""Proofs by the rule for cells: a cover of every input or, failing that, levels up to a height."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from math import inf, nextafter

import numpy as np

from symta.arrays import Floats, Indices
from symta.certificates.model import Certificate, Problem
from symta.checker.arithmetics import ROUNDING
from symta.checker.cells.images import Cells, Regions
from symta.checker.cells.obligations import numbers_in
from symta.checker.schema import Conditions, Cover, Levels, Proof
from symta.checker.setting import WORK_LIMIT, Numbered, Rejected, Setting
from symta.networks.evaluate import Evaluator
from symta.prover.learned import refinement
from symta.prover.learned.landmarks import Landmarks
from symta.prover.learned.levels import highest
from symta.prover.learned.refinement import Refinement
from symta.prover.learned.scales import sensitivities
from symta.prover.one_hot.bounds.tolerance import eps_for, eps_within, margin_for
from symta.prover.options import Options

FILE_BYTES = 18_000_000  # For the network and the regions; a larger effort allows more.
MEMORY_BYTES = 350_000_000  # For the images; likewise.
BOXES_FOR_WORDS, BOXES_FOR_TREES, PATTERNS = 0.03, 0.25, 0.25  # Shares of a budget.
MOST_REGIONS = 2**16
RADII = tuple(nextafter(10.0**-k, inf) for k in range(7, 1, -1))
RADII_WORK = 300_000_000  # At least this much goes into larger radii.
SPARE = 1e-4  # Of a margin, for what the checker computes in another precision.

_MORE = "a larger effort, or training with weight decay or fewer units"
_REMEDIES = {
    None: _MORE,
    refinement.FULL: _MORE,
    refinement.NO_MARGIN: "training on the closest input",
    refinement.UNBOUNDED: "a cell with bounded states, such as a GRU or a tanh layer",
    refinement.ALONG_ONE_INPUT: "dtype real, or training on longer inputs",
}


class LearnedSearch:
    """Budgets count steps of about a nanosecond. Each call goes on from the calls before."""

    def __init__(self, problem: Problem, options: Options) -> None:
        self.problem, self.options, self.evaluator = problem, options, Evaluator(problem.network)
        self.record = Certificate("undecided", problem, None).record
        limits = [eps_within(0.5, each.arithmetic) for each in options.conditions]
        self.least_margin = margin_for(problem.network, min(options.eps or 0.5, *limits))
        self._needed = self.least_margin + 2 * SPARE
        self._refinements: dict[str, Refinement] = {}
        self._refusal = "the search did not start"

    def prove(self, budget: float) -> tuple[Proof, ...]:
        """A proof of all that the options ask, and perhaps one with larger radii.

        Plain boxes seldom close on a trained network, but they are cheap and their file is small.
        Patterns, a box for each set of high units, close where units stand for states or rules.
        """
        share = BOXES_FOR_TREES if self.problem.automaton.max_rank > 1 else BOXES_FOR_WORDS
        for shape, part in ("boxes", share), ("ellipsoids", 1.0), ("patterns", PATTERNS):
            if proofs := self._prove(shape, part * budget):
                return proofs
        return () if "ellipsoids" in self._refinements else self._prove("boxes", budget)

    def _prove(self, shape: str, budget: float) -> tuple[Proof, ...]:
        asked = self._with_radius(RADII[0])
        search = self._refinements.get(shape) or self._start(asked, shape)
        if search is None or not search.close(self._needed, search.work + budget):
            return ()
        proofs = [self._proof(asked, search.margin, search.cover())]
        if Conditions() in self.options.conditions:
            proofs += self._most_robust(search)
        # Two covers would double the file, so a little of the margin is given for the radii.
        return tuple(proofs[-1:] if proofs[-1].margin > 0.9 * proofs[0].margin else proofs)

    def prove_from(self, states: Indices, low: Floats, high: Floats) -> tuple[Proof, ...]:
        """A proof by given boxes, a row each, with the largest of a few radii that they allow."""
        count = len(states)
        boxes = Regions(states, low, high, np.zeros((count, 0)), np.zeros((count, 0, 0)))
        for conditions in dict.fromkeys(tuple(self._with_radius(r)) for r in RADII[2::-1]):
            if (cells := self._cells(conditions, boxes=True)) is None:
                break
            if (found := _targets(cells, boxes)) and found[1] > self._needed:
                none = boxes.centres
                cover = Cover(cells.scales, *boxes[:4], np.zeros(count), none, found[0])
                return (self._proof(conditions, found[1], cover),)
        return ()

    def prove_to_a_height(self, budget: float) -> tuple[Proof, ...]:
        found = []
        for boxes, share in (True, 0.05), (False, 0.95):
            if (cells := self._cells(self.options.conditions, boxes)) is not None:
                found.append(highest(cells, self._needed, share * budget))
        best = max(filter(None, found), key=lambda each: len(each[0].targets), default=None)
        if best is None:
            return ()
        # Another machine's hulls differ in their last bits, and high levels amplify that.
        margin = max(0.9 * best[1], self.least_margin + SPARE)
        return (self._proof(self.options.conditions, margin, best[0]),)

    @property
    def closest(self) -> tuple[float, Numbered] | None:
        """The least margin of a real input that the search has met, and that input."""
        marks = [search.landmarks for search in self._refinements.values()]
        margins = [np.nan_to_num(each.margins, nan=inf, posinf=inf) for each in marks]
        met = [(float(m.min()), int(m.argmin()), k) for k, m in enumerate(margins) if len(m)]
        margin, edge, k = min(met, default=(inf, 0, 0))
        return (margin, marks[k].input_at(edge)) if margin < inf else None

    def obstacle(self) -> str:
        """Why no cover closed, and what to try."""
        search = self._refinements.get("ellipsoids") or self._refinements.get("boxes")
        if search is None:
            return self._refusal
        cause = f"{search.obstacle or 'the work ran out'} ({len(search.landmarks):,} regions)"
        remedies = [_REMEDIES[search.obstacle]]
        if any(c[1:] != (0, 0) or ROUNDING[c.arithmetic].u_s for c in self.options.conditions):
            remedies.insert(0, "dtype float32 and no radii")
        return f"{cause}; try {', or '.join(remedies)}"

    def _most_robust(self, search: Refinement) -> list[Proof]:
        """The regions may grow in number only as far as two covers fit into the file."""
        budget = min(RADII_WORK + search.work / 4, 8 * RADII_WORK) * self.options.effort
        found, most_work, count = [], search.work + budget, len(search.landmarks)
        search.most_regions = min(search.most_regions - count, 2 * count + 64)
        for radius in RADII[2:] if count < search.most_regions else ():
            conditions = self._with_radius(radius)
            search.reopen(Cells(search.cells.setting, conditions, search.cells.scales))
            if not search.close(self._needed, most_work):
                break
            found = [self._proof(conditions, search.margin, search.cover())]
        return found

    def _with_radius(self, radius: float) -> list[Conditions]:
        wider = Conditions("real", radius, radius)
        return [wider if each == Conditions() else each for each in self.options.conditions]

    def _proof(
        self, conditions: Sequence[Conditions], margin: float, invariant: Cover | Levels
    ) -> Proof:
        margin = max(min(margin, 2.0**40) * (1 - SPARE / 4) - SPARE, self.least_margin)
        claims = (c.claim(eps_for(self.problem.network, margin, c.arithmetic)) for c in conditions)
        height = len(invariant.targets) if isinstance(invariant, Levels) else None
        return Proof(tuple(claims), margin, invariant, height)

    def _start(self, conditions: Sequence[Conditions], shape: str) -> Refinement | None:
        if cells := self._cells(conditions, boxes=shape != "ellipsoids"):
            landmarks = Landmarks(cells.setting, self.evaluator, shape == "patterns")
            if most := self._most_regions(cells, landmarks):
                self._refinements[shape] = Refinement(cells, landmarks, most)
            else:
                self._refusal = "the network is too large for even one region"
        return self._refinements.get(shape)

    def _most_regions(self, cells: Cells, landmarks: Landmarks) -> int:
        """As many as the file, the memory and the checker's limit on work allow."""
        effort, n, m = max(self.options.effort, 1), cells.width, len(cells.scales)
        weights = sum(array.size for array in self.problem.network.arrays())
        room = effort * FILE_BYTES - min(6 * weights, FILE_BYTES // 2)

        def fits(count: int) -> bool:
            edges = landmarks.edges_above(count)
            stored = (count * (m * (m + 1) + 4 * (2 * n + m + 3)) + 4 * edges) * 4 / 3
            held = edges * (4 * numbers_in(cells) + 32 * n + 200) <= effort * MEMORY_BYTES
            checked = edges * cells.work <= min(effort, 4) * WORK_LIMIT / 12
            return stored <= room and held and checked

        most = 2 * n + 8 if landmarks.by_pattern else MOST_REGIONS
        return bisect_left(range(1, most), True, key=lambda count: not fits(count))

    def _cells(self, conditions: Sequence[Conditions], boxes: bool) -> Cells | None:
        # The sizes are tested before the scales are measured, which takes n^2 numbers.
        plain = np.ones(0 if boxes else self.evaluator.width)
        try:
            cells = Cells(Setting(self.record), conditions, plain)
        except Rejected as error:
            self._refusal = str(error)
            return None
        return cells if boxes else Cells(cells.setting, conditions, self._scales)

    @cached_property
    def _scales(self) -> Floats:
        return sensitivities(self.evaluator, [s.rank for s in self.problem.automaton.symbols])


def _targets(cells: Cells, boxes: Regions) -> tuple[Indices, float] | None:
    """For each edge a box that holds its image, and the least margin."""
    targets, margin = [], inf
    for symbol, tuples in cells.edges(len(boxes.states)):
        images = cells.above(symbol, boxes, tuples)
        edges, own = np.nonzero(images.states[:, None] == boxes.states)
        inside = (boxes.low[own] <= images.low[edges]) & (images.high[edges] <= boxes.high[own])
        found, held = np.full(len(tuples), -1), inside.all(axis=1)
        found[edges[held]], needed = own[held], ~cells.is_silent(images.states)
        if (found[needed] < 0).any():
            return None
        targets.append(found)
        margin = images.margins[needed].min(initial=margin)
    return np.concatenate(targets), margin
