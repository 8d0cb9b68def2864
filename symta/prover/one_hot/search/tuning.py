"""Choose the weights' shape so that the largest is small.

Each family of shapes is tried at its start. A seeded evolution strategy improves the best with a
cheap invariant, and finer slices of the total then lower the gain of the shape that it found.
Work is counted in array elements, so that every machine delivers the same weights.
"""

from dataclasses import dataclass, replace

import numpy as np

from symta.certificates.model import Boxes
from symta.encodings.ballast import Ballasted, spare_state
from symta.encodings.shapes import Balanced, Family, Inhibited, Shape
from symta.networks.weights import FirstOrderNetwork, max_weight
from symta.prover.one_hot.bounds.tolerance import margin_for
from symta.prover.one_hot.search.boxes import BoxSearch
from symta.prover.one_hot.search.closure import Closure
from symta.prover.one_hot.search.gain import COARSE, FINE, Descent, Effort, search_like
from symta.prover.one_hot.search.layouts import Layout, cells_in_a_pass, sliced_layout

WIDEST_EPS = 0.45  # Tuning spends no tolerance past this, unless the untuned weights do.
# Shares of the untuned gain, each with a level for the sink at the ballast's nodes.
BALLAST_STARTS = ((0.82, 1.8), (0.82, 2.5), (0.92, 1.8), (0.92, 2.7), (1.05, 4.0))
LIGHTEST_BALLAST = 0.2  # The tolerance caps the ballast, and less is of no use.
BALLAST_PASS = 3_000_000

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
    if best is None or best.weight > 0.9 * weight:  # The other families seldom save more.
        starts = [best, _sparse(scout, weight)]
        best = min(filter(None, starts), key=lambda start: start.weight, default=None)
    if best is not None:
        best = _refined(_evolved(best))
    # Rounding a shape to the chosen type can cost some of its lead.
    if best is None or best.weight * (1 + 4 * descent.precision.rounding) >= weight:
        return replace(descent, effort=FINISHED)
    problem, family = best.descent.problem, best.family
    if isinstance(family, Ballasted) and gain is not None and gain > best.closure.gain:
        # The units near 1/2 must not drift from it as the gain grows.
        problem = replace(family, gain=family.gain * gain / best.closure.gain).shaped(best.shape)
        return replace(descent, problem=problem, closures=[])
    return replace(descent, problem=problem, effort=FINISHED, closures=best.descent.closures)


def _start(family: Family) -> dict[str, float]:
    return {name: parameter.start for name, parameter in family.parameters.items()}


def _sparse(scout: Descent, guess: float) -> _Candidate | None:
    unit = scout.problem
    family = Balanced(unit) if isinstance(unit.network, FirstOrderNetwork) else Inhibited(unit)
    descent = replace(scout, problem=family.shaped(_start(family)), closures=[])
    closure = descent.least(guess)
    return None if closure is None else _Candidate(family, _start(family), descent, closure)


def _ballasted(scout: Descent, margin: float, untuned: float) -> _Candidate | None:
    """Only boxes over every tuple can tell ballast from noise.

    The sink must stay below 1/2 at the ballast's nodes, but not far, so several levels are tried.
    """
    unit, ballast = scout.problem, spare_state(scout.problem.automaton)
    too_light = margin > margin_for(unit.network, LIGHTEST_BALLAST)
    if ballast is None or too_light or cells_in_a_pass(unit, Layout()) > BALLAST_PASS:
        return None
    family = Ballasted(unit, ballast, margin, BALLAST_STARTS[0][0] * untuned)
    goal = replace(scout.goal, patience=scout.effort.patience)
    for share, level in BALLAST_STARTS:
        shape = _start(family) | {"sink low": level}
        scout.progress("trying a spare unit as ballast")
        search = BoxSearch(family.shaped(shape), Layout())
        if closure := search.close(scout.representable(share * untuned), goal):
            descent = replace(scout, problem=search.problem, closures=[closure])
            return _Candidate(family, shape, descent, descent.lower(search, closure, 0.96, COARSE))
    return None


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
    # With ballast, slices cost seconds and save under half a percent.
    if isinstance(boxes, Boxes) and not isinstance(best.family, Ballasted):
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
