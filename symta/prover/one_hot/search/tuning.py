"""Choose the weights' shape so that the largest is small.

A seeded evolution strategy improves a family's first shape with a cheap invariant, and finer
slices of the total then lower the gain of the shape that it found.
Work is counted in array elements, so that every machine delivers the same weights.
"""

from dataclasses import replace

import numpy as np

from symta.checker.schema import Boxes
from symta.encodings.shapes import Family, Shape, family_for
from symta.prover.one_hot.search.boxes import BoxSearch
from symta.prover.one_hot.search.closure import Closure
from symta.prover.one_hot.search.gain import FINE, Descent, Effort, search_like
from symta.prover.one_hot.search.layouts import Layout, cells_in_a_pass, sliced_layout

SCOUTING = Effort(sliced_pass=0, total=60_000_000, region_entries=400_000, patience=25)
REFINING = Effort(total=90_000_000)

TRIAL_CELLS = 140_000_000  # For all the trials.
SET_UP_PASSES = 10  # What preparing a search costs.
RESERVED_PASSES = 150  # With fewer left, `_refined` makes better use of the time.
PASS_CELLS = 15_000  # The fixed cost of a pass.
TRIALS_PER_PARAMETER = 6

SLICED_PASS = 2_500_000  # Small automata get less, so that they stay quick.
MOST_CUTS = 24


def tuned(untuned: Descent, guess: float) -> tuple[Descent, Closure | None]:
    """The descent of the best shape found, and its closure at the least gain."""
    family = family_for(untuned.problem)
    shape = {name: parameter.start for name, parameter in family.parameters.items()}
    descent = replace(untuned, problem=family.shaped(shape), effort=SCOUTING, closures=[])
    if (closure := descent.least(guess)) is None:
        return descent, None
    return _refined(*_evolved(family, shape, descent, closure))


def _evolved(
    family: Family, shape: Shape, best: Descent, least: Closure
) -> tuple[Descent, Closure]:
    """A (1+1) strategy: move a few parameters, and go on that way if a lower gain closes."""
    _, steps, *limits = np.array([*family.parameters.values()]).T
    cells = search_like(best.problem, least.invariant).cells + PASS_CELLS
    passes, spread, move, random = (
        best.times * TRIAL_CELLS // cells,
        1.0,
        None,
        np.random.default_rng(0),
    )
    goal = replace(best.goal, patience=best.effort.patience)
    for _ in range(int(best.times * TRIALS_PER_PARAMETER * len(steps))):
        if passes < RESERVED_PASSES:
            break
        if move is None:
            chosen = random.permutation(len(steps)) < 3
            move = spread * steps * random.normal(size=len(steps)) * chosen
        point = np.clip(np.array([*shape.values()]) + move, *limits)
        moved = dict(zip(shape, point.tolist(), strict=True))
        best.progress(f"tuning the weights; the largest is {least.gain:.4g}")
        search = search_like(problem := family.shaped(moved), least.invariant)
        if closure := search.close(least.gain * (1 - FINE / 4), goal, least):
            shape, best = moved, replace(best, problem=problem, closures=[closure])
            least = best.lower(search, closure, 1 - 2 * FINE, 2 * FINE)
            move, spread = 1.5 * move, min(1.2 * spread, 2.0)
        else:
            move, spread = None, max(0.97 * spread, 0.3)
        passes -= search.passes + SET_UP_PASSES
    return best, least


def _refined(descent: Descent, closure: Closure) -> tuple[Descent, Closure]:
    """Lower the gain with more care, halving the slices while that is affordable and helps."""
    descent = replace(descent, effort=REFINING)
    problem, boxes = descent.problem, closure.invariant
    most_cells = descent.times * min(SLICED_PASS, 100_000 + 1000 * len(problem.network.states) ** 2)
    layout = sliced_layout(problem, boxes, most_cells) if isinstance(boxes, Boxes) else None
    if layout is None:
        closure = descent.lower(search_like(problem, boxes), closure, 1 - 2 * FINE, FINE)
    while layout and cells_in_a_pass(problem, layout) <= most_cells:
        coarser = closure
        closure = descent.lower(BoxSearch(problem, layout), closure, 1 - 2 * FINE, FINE / 2)
        helped = closure is not coarser
        layout = _halved(layout) if helped and 2 <= len(layout.cuts) < MOST_CUTS / 2 else None
    return descent, descent.lower(descent.bands, closure, 1 - FINE, FINE)


def _halved(layout: Layout) -> Layout:
    """A new cut in each slice. The outer slices are taken to be as wide as their neighbours."""
    edges = np.pad(layout.cuts, 1, mode="reflect", reflect_type="odd")
    cuts = np.union1d(layout.cuts, (edges[1:] + edges[:-1]) / 2)
    return replace(layout, cuts=tuple(cuts.tolist()))
