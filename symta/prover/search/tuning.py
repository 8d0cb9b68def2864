"""Choose the weights' shape so that the largest is small: a seeded (1+1) evolution strategy."""

from dataclasses import replace

import numpy as np

from symta.arrays import Floats
from symta.certificates.model import Boxes
from symta.encodings.shapes import parameters, shaped
from symta.networks.weights import max_weight
from symta.prover.search.closure import Closure
from symta.prover.search.gain import FINE, Descent, Effort, search_like

SCOUTING = Effort(plain_pass=2_000_000, sliced_pass=400_000, total=40_000_000)
FINISHING = Effort(sliced_pass=6_000_000, total=200_000_000, region_entries=400_000)
BUDGET = 450_000_000  # Array elements for all the trials.
SET_UP_PASSES = 12  # What preparing a search costs.
PASS_CELLS = 15_000  # The fixed cost of a pass.
MOST_TRIALS = 150


def tuned(descent: Descent, guess: float) -> Descent:
    """The descent for the best shape found, which is the given one if none beats it."""
    unit = descent.problem
    names, table = zip(*parameters(unit).items(), strict=True)
    point, steps, least, most = np.array(table).T
    surplus = np.zeros(len(unit.network.states))

    def with_shape(point: Floats, effort: Effort) -> Descent:
        problem = shaped(unit, dict(zip(names, point.tolist(), strict=True)), surplus)
        return replace(descent, problem=problem, effort=effort, closures=[])

    plain = replace(descent, effort=SCOUTING, closures=[]).least(guess)
    best = with_shape(point, SCOUTING).least(guess)
    if best is None:
        return descent
    surplus = _surplus(best, len(surplus))

    random, spread, heading = np.random.default_rng(0), 1.0, np.zeros_like(point)
    factor, work = np.diag(steps), 0
    for _ in range(MOST_TRIALS):
        move = factor @ random.normal(size=len(point))
        candidate = np.clip(point + spread * move, least, most)
        trial = with_shape(candidate, SCOUTING)
        search = search_like(trial.problem, best.invariant)
        descent.progress(f"tuning the weights; the largest is {best.gain:.4g}")
        closure = search.close(best.gain * (1 - FINE / 8), descent.goal, best)
        if closure is None:
            spread = max(spread * 0.95, 0.25)
        else:  # Stretch the next moves along the way that has been working.
            best, point, spread = (
                trial.lower(search, closure, 1 - FINE, FINE),
                candidate,
                spread * 1.25,
            )
            heading = 0.7 * (heading + move)
            factor = np.linalg.cholesky(0.9 * factor @ factor.T + 0.1 * np.outer(heading, heading))
        work += (search.passes + SET_UP_PASSES) * (search.cells + PASS_CELLS)
        if work > BUDGET:
            break
    if plain is not None and plain.gain * max_weight(unit.network) < best.gain:
        return replace(descent, effort=FINISHING)
    return replace(with_shape(point, FINISHING), closures=[best])


def _surplus(closure: Closure, units: int) -> Floats:
    """By how much of the gain each unit, at its weakest, is stronger than the typical one."""
    surplus, boxes = np.full(units, np.inf), closure.invariant
    if isinstance(boxes, Boxes):
        rows = np.flatnonzero(boxes.labels >= 0)
        np.minimum.at(surplus, boxes.labels[rows], boxes.low[rows, boxes.labels[rows]])
    known = np.isfinite(surplus)
    typical = np.median(surplus[known]) if known.any() else 0.0
    return np.where(known, surplus - typical, 0.0) / closure.gain
