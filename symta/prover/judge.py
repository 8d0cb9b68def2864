"""The verdict on a network whose weights are fixed."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf, nextafter

import numpy as np

from symta.certificates.model import Certificate, Origin, Problem
from symta.checker.schema import Boxes, Conditions, Proof, Refutation
from symta.prover.one_hot.bounds.bands import band_bounds
from symta.prover.one_hot.bounds.ellipsoids import takes_ellipsoids
from symta.prover.one_hot.claims import goal_for, most_robust, proved
from symta.prover.one_hot.obligations import holds
from symta.prover.one_hot.search.bands import BandSearch
from symta.prover.one_hot.search.boxes import BoxSearch
from symta.prover.one_hot.search.closure import Closure, Goal, Search
from symta.prover.one_hot.search.cover import CoverSearch
from symta.prover.one_hot.search.ellipsoids import EllipsoidSearch
from symta.prover.one_hot.search.gain import Effort, Progress
from symta.prover.one_hot.search.layouts import plain_layout, sliced_layout
from symta.prover.options import Options
from symta.prover.refute.refutation import (
    QUICK,
    STEADY,
    THOROUGH,
    margin_at,
    refutation_from,
    refute,
)

# Work, in array elements.
SHARPEN_CELLS = 1_000_000  # Up to here, boxes are tried even if bands closed: their eps is smaller.
SPLIT_CELLS = (1_000_000, 6_000_000, 40_000_000)
BRIEF_COVER, LONG_COVER = 100_000_000, 800_000_000
TWO_PROOFS_WEIGHTS = 1_000_000  # Past this, the radii are those that the first proof has to spare.
PATIENCE = 300  # Passes. A tight gain was reached in warm starts, and is judged from a cold one.
NEARLY_HALF = 0.499

Finding = tuple[Proof, ...] | Refutation | None


class _RestartingSearch(BoxSearch):
    """Tuned or trained weights may be wrong on perfect one-hot vectors, which never occur.
    If the boxes fail from there, they are grown again from the leaves alone."""

    def close(self, gain: float, goal: Goal, near: Closure | None = None) -> Closure | None:
        if (closure := super().close(gain, goal, near)) or near:
            return closure
        empty = np.zeros((0, len(self.problem.network.states)))
        none = Boxes.of(np.zeros(0, dtype=np.int64), empty, empty, np.zeros((0, 2)))
        return super().close(gain, goal, Closure(gain, 0.0, none))


def judge(problem: Problem, options: Options, progress: Progress) -> Certificate:
    searches: list[Search] = []
    found = next(filter(None, _attempts(problem, options, searches, progress)), None)
    if isinstance(found, Refutation):
        return Certificate("refuted", problem, None, refutation=found)
    if found:
        return Certificate("proved", problem, None, found)
    reason = _reason(problem, searches, options)
    return Certificate("undecided", problem, None, origin=Origin(reason=reason))


def _attempts(
    problem: Problem, options: Options, searches: list[Search], progress: Progress
) -> Iterator[Finding]:
    """Proofs and refutations take turns, the cheapest first. `searches` collects those tried."""
    eps = options.eps or 0.5

    def by_cover(allowance: int) -> Iterator[Finding]:
        progress("seeking regions from the network")
        cover.allowance = allowance
        yield prove(problem, [cover], options)
        if cover.least_real_margin <= margin_at(problem, eps):
            yield refutation_from(cover.landmarks.stepper, cover.worst_input(), eps)

    def by_search(budget: int) -> Finding:
        progress("seeking a counterexample")
        return refute(problem, eps, budget)

    progress("seeking an invariant")
    searches += _plain_searches(problem)
    yield prove(problem, searches, options)
    yield by_search(QUICK)
    for count, search in enumerate(_split_searches(problem, searches)):
        if count == 1:
            yield by_search(STEADY)
        progress("splitting the boxes")
        searches.append(search)
        yield prove(problem, [search], options)
    cover = CoverSearch(problem)
    if is_small := cover.is_affordable:
        searches.append(cover)
        yield from by_cover(BRIEF_COVER)
    if takes_ellipsoids(problem) and is_small:
        progress("seeking ellipsoids from the network")
        searches.insert(0, EllipsoidSearch(problem))
        yield prove(problem, searches[:1], options)
    yield by_search(THOROUGH)
    if is_small and not cover.exhausted:
        yield from by_cover(LONG_COVER)


def prove(problem: Problem, searches: list[Search], options: Options) -> tuple[Proof, ...]:
    """Proofs of all that `options` asks, and of the largest radii; none if any part fails."""
    found = _best(problem, searches, options.conditions, options.eps)
    if found is not None:
        proofs = [found[1]]
    elif options.eps is not None and len(options.conditions) > 1:
        # Rounding may need a wider tolerance than the one asked of the reals.
        found = _best(problem, searches, options.conditions[:1], options.eps)
        rounded = found and _best(problem, searches, options.conditions[1:], None)
        if found is None or rounded is None:
            return ()
        proofs = [found[1], rounded[1]]
    else:
        return ()
    if Conditions() in options.conditions:
        is_small = sum(array.size for array in problem.network.arrays()) <= TWO_PROOFS_WEIGHTS
        if is_small and (robust := most_robust(problem, *found)):
            proofs.append(robust)
        elif not any(claim.conditions.weight_radius for claim in proofs[0].claims):
            proofs[0] = _with_small_radii(problem, proofs[0])
    return tuple(proofs)


def _with_small_radii(problem: Problem, proof: Proof) -> Proof:
    """A sensitive network gets the radii that fit into its invariant as it is."""
    for radius in (nextafter(10.0**-k, inf) for k in range(5, 11)):
        wider = Conditions("real", radius, radius)
        claims = [
            wider.claim(claim.eps) if claim.conditions == Conditions() else claim
            for claim in proof.claims
        ]
        if holds(problem, candidate := Proof(tuple(claims), proof.margin, proof.invariant)):
            return candidate
    return proof


def _best(
    problem: Problem, searches: list[Search], conditions: list[Conditions], eps: float | None
) -> tuple[Search, Proof] | None:
    goal = replace(goal_for(problem, conditions, eps), patience=PATIENCE)
    closed: list[tuple[Search, Closure]] = []
    for search in searches:
        if (not closed or search.cells <= SHARPEN_CELLS) and (closure := search.close(1.0, goal)):
            closed.append((search, closure))
    for search, closure in sorted(closed, key=lambda pair: -pair[1].margin):
        if proof := proved(problem, closure, goal, eps):
            return search, proof
    return None


def _plain_searches(problem: Problem) -> Iterator[Search]:
    if problem.scope == "outputs":
        return
    if bounds := band_bounds(problem):
        yield BandSearch(problem, bounds)
    if layout := plain_layout(problem, Effort().plain_pass):
        yield _RestartingSearch(problem, layout)


def _split_searches(problem: Problem, plain: list[Search]) -> Iterator[Search]:
    """The cuts are placed by the boxes at the nearest larger gain that closes."""
    for search in [search for search in plain if isinstance(search, BoxSearch)]:
        attempts = (search.close(gain, Goal([Conditions()], 0.0)) for gain in (1.02, 1.06, 1.2, 2))
        if (closure := next(filter(None, attempts), None)) is not None:
            assert isinstance(closure.invariant, Boxes)
            layouts = (sliced_layout(problem, closure.invariant, cells) for cells in SPLIT_CELLS)
            for layout in dict.fromkeys(filter(None, layouts)):
                yield _RestartingSearch(problem, layout)


def _reason(problem: Problem, searches: list[Search], options: Options) -> str:
    if not searches:
        return "no counterexample was found, and the network is too large for any invariant here"
    last = searches[-1:]
    if options.conditions != [Conditions()] and _best(problem, last, [Conditions()], options.eps):
        wanted = "these radii" if Conditions() not in options.conditions else options.dtype
        return f"an invariant closed over the reals but not with {wanted}; try dtype real, no radii"
    if options.eps is None and refute(problem, NEARLY_HALF, QUICK):
        return (
            "a unit comes very near 1/2, but none was found to cross it; "
            f"ask for an eps up to {NEARLY_HALF} to get a counterexample"
        )
    return f"no counterexample was found, and no invariant closed: {last[0].obstacle()}"
