"""Choose the weights' shape so that the largest is small.

Each family of shapes is tried at its start. A seeded evolution strategy improves the best with a
cheap invariant, and finer slices of the total then lower the gain of the shape that it found.
Work is counted in array elements, so that every machine delivers the same weights.
"""

from dataclasses import dataclass, replace

import numpy as np

from symta.arrays import Floats
from symta.certificates.model import Boxes, Problem
from symta.encodings.ballast import Ballasted, spare_state
from symta.encodings.shapes import Balanced, Family, Inhibited
from symta.networks.weights import FirstOrderNetwork, max_weight
from symta.prover.bounds.tolerance import margin_for
from symta.prover.search.boxes import BoxSearch
from symta.prover.search.closure import Closure
from symta.prover.search.gain import COARSE, FINE, Descent, Effort, search_like
from symta.prover.search.layouts import Layout, cells_in_a_pass, sliced_layout

WIDEST_EPS = 0.45  # Tuning spends no tolerance past this, unless the untuned weights do.
BALLAST_SAVING = 0.8  # The share of the untuned gain that ballast is expected to need.
BALLAST_PASS = 5_000_000

SCOUTING = Effort(2_000_000, 0, total=40_000_000, region_entries=400_000, patience=25)
FINISHED = Effort(plain_pass=0, total=0)

TRIAL_CELLS = 250_000_000  # For all the trials.
SET_UP_PASSES = 10  # What preparing a search costs.
PASS_CELLS = 15_000  # The fixed cost of a pass.
TRIALS_PER_PARAMETER = 6

SLICED_PASS = 2_500_000
SLICING_CELLS = 100_000_000  # For each layout.
MOST_CUTS = 24


@dataclass(frozen=True, eq=False)
class _Candidate:
    family: Family
    point: Floats
    descent: Descent
    closure: Closure

    @property
    def weight(self) -> float:
        return self.closure.gain * max_weight(self.descent.problem.network)


def tuned(descent: Descent, guess: float, gain: float | None = None) -> Descent:
    """The finished descent of the best shape found, or of the given one if none beats it.

    `gain` is the gain at which the shape will be used, if that is not to be its least.
    """
    unit, untuned = descent.problem, descent.least(guess)
    if untuned is None:
        return descent
    weight, sensible = untuned.gain * max_weight(unit.network), margin_for(unit.network, WIDEST_EPS)
    margin = max(descent.goal.least_margin, min(sensible, untuned.margin))
    scout = replace(descent, goal=replace(descent.goal, least_margin=margin), effort=SCOUTING)
    best = _ballasted(scout, max(margin, sensible), untuned.gain)
    if best is None or best.weight > 0.9 * weight:  # More than the other shapes save.
        starts = [best, _sparse(scout, weight)]
        best = min(filter(None, starts), key=lambda start: start.weight, default=None)
    if best is not None:
        best = _sliced(_evolved(best))
    # Rounding a shape to the chosen type can cost some of its lead.
    if best is None or best.weight * (1 + 4 * descent.precision.rounding) >= weight:
        return replace(descent, effort=FINISHED)
    problem, family = best.descent.problem, best.family
    if isinstance(family, Ballasted) and gain is not None and gain > best.closure.gain:
        # The units near 1/2 must not drift from it as the gain grows.
        problem = _shaped(replace(family, gain=family.gain * gain / best.closure.gain), best.point)
        return replace(descent, problem=problem, closures=[])
    return replace(descent, problem=problem, effort=FINISHED, closures=best.descent.closures)


def _shaped(family: Family, point: Floats) -> Problem:
    return family.shaped(dict(zip(family.parameters, point.tolist(), strict=True)))


def _starting(family: Family, scout: Descent) -> tuple[Floats, Descent]:
    point = np.array([parameter.start for parameter in family.parameters.values()])
    return point, replace(scout, problem=_shaped(family, point), closures=[])


def _sparse(scout: Descent, guess: float) -> _Candidate | None:
    unit = scout.problem
    family = Balanced(unit) if isinstance(unit.network, FirstOrderNetwork) else Inhibited(unit)
    point, descent = _starting(family, scout)
    closure = descent.least(guess)
    return closure and _Candidate(family, point, descent, closure)


def _ballasted(scout: Descent, margin: float, untuned: float) -> _Candidate | None:
    """Only boxes over every tuple can tell ballast from noise."""
    unit, ballast = scout.problem, spare_state(scout.problem.automaton)
    if ballast is None or cells_in_a_pass(unit, Layout()) > BALLAST_PASS:
        return None
    family = Ballasted(unit, ballast, margin, BALLAST_SAVING * untuned)
    point, descent = _starting(family, scout)
    search = BoxSearch(descent.problem, Layout())
    for share in (0.9, 1.0):
        if closure := search.close(descent.representable(share * untuned), descent.goal):
            descent.closures.append(closure)
            return _Candidate(
                family, point, descent, descent.lower(search, closure, 0.95, COARSE / 2)
            )
    return None


def _evolved(best: _Candidate) -> _Candidate:
    """A (1+1) strategy: move a few parameters, and keep the move if a lower gain then closes."""
    family, random = best.family, np.random.default_rng(0)
    _, steps, least, most = np.array([*family.parameters.values()]).T
    spread, work, move = 1.0, 0, None
    for _ in range(TRIALS_PER_PARAMETER * len(steps)):
        if move is None:
            chosen = random.permutation(len(steps)) < 3
            move = spread * steps * random.normal(size=len(steps)) * chosen
        point = np.clip(best.point + move, least, most)
        descent = replace(best.descent, problem=_shaped(family, point), closures=[])
        descent.progress(f"tuning the weights; the largest is {best.weight:.4g}")
        search = search_like(descent.problem, best.closure.invariant)
        goal = replace(descent.goal, patience=descent.effort.patience)
        if closure := search.close(best.closure.gain * (1 - FINE / 4), goal, best.closure):
            descent.closures.append(closure)
            closure = descent.lower(search, closure, 1 - 2 * FINE, 2 * FINE)
            best, spread = _Candidate(family, point, descent, closure), min(1.2 * spread, 2.0)
        else:
            move, spread = None, max(0.97 * spread, 0.3)
        work += (search.passes + SET_UP_PASSES) * (search.cells + PASS_CELLS)
        if work > TRIAL_CELLS:
            break
    return best


def _sliced(best: _Candidate) -> _Candidate:
    """Halve the slices for as long as that is affordable and lowers the gain."""
    if not isinstance(best.closure.invariant, Boxes):
        return best
    descent = replace(best.descent, effort=Effort(total=SLICING_CELLS))
    problem, closure = descent.problem, best.closure
    layout = sliced_layout(problem, best.closure.invariant, SLICED_PASS)
    while layout and len(layout.cuts) <= MOST_CUTS:
        if cells_in_a_pass(problem, layout) > SLICED_PASS:
            break
        before = closure
        closure = descent.lower(BoxSearch(problem, layout), closure, 1 - 2 * FINE, FINE / 2)
        layout = _halved(layout) if closure is not before and len(layout.cuts) > 1 else None
    return replace(best, descent=descent, closure=closure)


def _halved(layout: Layout) -> Layout:
    """A new cut in each slice. The outer slices are taken to be as wide as their neighbours."""
    edges = np.pad(layout.cuts, 1, mode="reflect", reflect_type="odd")
    return replace(
        layout, cuts=tuple(np.union1d(layout.cuts, (edges[1:] + edges[:-1]) / 2).tolist())
    )
