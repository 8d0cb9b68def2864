"""Choose the weights' shape so that the largest is small.

Each family of shapes is tried at its start. A seeded evolution strategy improves the best with a
cheap invariant, and finer slices of the total then lower the gain of the shape that it found.
Work is counted in array elements, so that every machine delivers the same weights.
"""

from dataclasses import dataclass, replace

import numpy as np

from symta.checker.schema import Boxes
from symta.encodings.shapes import Balanced, Family, Inhibited, Shape
from symta.networks.weights import FirstOrderNetwork, max_weight
from symta.prover.one_hot.search.boxes import BoxSearch
from symta.prover.one_hot.search.closure import Closure
from symta.prover.one_hot.search.gain import FINE, Descent, Effort, search_like
from symta.prover.one_hot.search.layouts import Layout, cells_in_a_pass, sliced_layout

SCOUTING = Effort(sliced_pass=0, total=60_000_000, region_entries=400_000, patience=25)
REFINING = Effort(total=90_000_000)
FINISHED = Effort(plain_pass=0, total=0)  # Leaves a later call of `least` next to nothing to do.

TRIAL_CELLS = 140_000_000  # For all the trials.
SET_UP_PASSES = 10  # What preparing a search costs.
RESERVED_PASSES = 150  # With fewer left, `_refined` makes better use of the time.
PASS_CELLS = 15_000  # The fixed cost of a pass.
TRIALS_PER_PARAMETER = 6

SLICED_PASS = 2_500_000  # Small automata get less, so that they stay quick.
MOST_CUTS = 24


@dataclass(frozen=True, eq=False)
class _Candidate:
    family: Family
    shape: Shape
    descent: Descent
    closure: Closure

    @property
    def weight(self) -> float:
        return self.closure.gain * max_weight(self.descent.problem.network)


def tuned(descent: Descent, guess: float) -> Descent:
    """The finished descent of the best shape found, or of the given one if none beats it."""
    unit, untuned = descent.problem, descent.least(guess)
    if untuned is None:
        return descent
    weight = untuned.gain * max_weight(unit.network)
    if best := _sparse(replace(descent, effort=SCOUTING), weight):
        best = _refined(_evolved(best))
    # Rounding a shape to the chosen type can cost some of its lead.
    if best is None or best.weight * (1 + 4 * descent.precision.rounding) >= weight:
        return replace(descent, effort=FINISHED)
    return replace(best.descent, effort=FINISHED)


def _start(family: Family) -> dict[str, float]:
    return {name: parameter.start for name, parameter in family.parameters.items()}


def _sparse(scout: Descent, guess: float) -> _Candidate | None:
    unit = scout.problem
    family = Balanced(unit) if isinstance(unit.network, FirstOrderNetwork) else Inhibited(unit)
    descent = replace(scout, problem=family.shaped(_start(family)), closures=[])
    closure = descent.least(guess)
    return None if closure is None else _Candidate(family, _start(family), descent, closure)


def _evolved(best: _Candidate) -> _Candidate:
    """A (1+1) strategy: move a few parameters, and go on that way if a lower gain closes."""
    family, random = best.family, np.random.default_rng(0)
    _, steps, least, most = np.array([*family.parameters.values()]).T
    cells = search_like(best.descent.problem, best.closure.invariant).cells + PASS_CELLS
    passes, spread, move = TRIAL_CELLS // cells, 1.0, None
    for _ in range(TRIALS_PER_PARAMETER * len(steps)):
        if passes < RESERVED_PASSES:
            break
        if move is None:
            chosen = random.permutation(len(steps)) < 3
            move = spread * steps * random.normal(size=len(steps)) * chosen
        point = np.clip(np.array([*best.shape.values()]) + move, least, most)
        shape = dict(zip(best.shape, point.tolist(), strict=True))
        descent = replace(best.descent, problem=family.shaped(shape), closures=[])
        descent.progress(f"tuning the weights; the largest is {best.weight:.4g}")
        search = search_like(descent.problem, best.closure.invariant)
        goal = replace(descent.goal, patience=descent.effort.patience)
        if closure := search.close(best.closure.gain * (1 - FINE / 4), goal, best.closure):
            descent.closures.append(closure)
            closure = descent.lower(search, closure, 1 - 2 * FINE, 2 * FINE)
            best = _Candidate(family, shape, descent, closure)
            move, spread = 1.5 * move, min(1.2 * spread, 2.0)
        else:
            move, spread = None, max(0.97 * spread, 0.3)
        passes -= search.passes + SET_UP_PASSES
    return best


def _refined(best: _Candidate) -> _Candidate:
    """Lower the gain with more care, halving the slices while that is affordable and helps."""
    descent = replace(best.descent, effort=REFINING)
    problem, closure, boxes = descent.problem, best.closure, best.closure.invariant
    layout, most_cells = None, min(SLICED_PASS, 100_000 + 1000 * len(problem.network.states) ** 2)
    if isinstance(boxes, Boxes):
        layout = sliced_layout(problem, boxes, most_cells)
    if layout is None:
        closure = descent.lower(search_like(problem, boxes), closure, 1 - 2 * FINE, FINE)
    while layout and cells_in_a_pass(problem, layout) <= most_cells:
        coarser = closure
        closure = descent.lower(BoxSearch(problem, layout), closure, 1 - 2 * FINE, FINE / 2)
        helped = closure is not coarser
        layout = _halved(layout) if helped and 2 <= len(layout.cuts) < MOST_CUTS / 2 else None
    return replace(best, descent=descent, closure=closure)


def _halved(layout: Layout) -> Layout:
    """A new cut in each slice. The outer slices are taken to be as wide as their neighbours."""
    edges = np.pad(layout.cuts, 1, mode="reflect", reflect_type="odd")
    cuts = np.union1d(layout.cuts, (edges[1:] + edges[:-1]) / 2)
    return replace(layout, cuts=tuple(cuts.tolist()))
