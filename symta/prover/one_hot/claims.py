"""From an invariant that closed to proofs with claims: tolerances and robustness radii."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf, nextafter

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.certificates.model import Problem
from symta.checker.schema import Bands, Boxes, Conditions, Invariant, Proof
from symta.checker.statement import rounded_down
from symta.prover.one_hot.bounds.architectures import bounds_for
from symta.prover.one_hot.bounds.regions import ranges_of, signed_bounds_of
from symta.prover.one_hot.bounds.tolerance import eps_for, eps_within, margin_for
from symta.prover.one_hot.obligations import holds
from symta.prover.one_hot.search.closure import Closure, Goal, Search, padding_for
from symta.prover.options import DEFAULT_EPS, Options

# Work, in array elements.
SHARPEN_CELLS = 1_000_000  # Up to here, boxes are tried even if bands closed: their eps is smaller.
RADIUS_CELLS = 40_000_000
RADIUS_STEPS = 6
TWO_PROOFS_WEIGHTS = 1_000_000  # Past this, a second invariant is not worth its size.
PATIENCE = 300  # Passes. A tight gain was reached in warm starts, and is judged from a cold one.

Found = tuple[Search, Proof]


def goal_for(problem: Problem, conditions: Sequence[Conditions], eps: float | None) -> Goal:
    """The tolerance `eps` over the reals, and one below 1/2 under each of the conditions."""
    widest = min(eps_within(0.5, each.arithmetic) for each in conditions)
    return Goal(conditions, margin_for(problem.network, min(widest, eps or widest)))


def prove(
    problem: Problem, searches: Sequence[Search], options: Options, near: Closure | None = None
) -> tuple[Proof, ...]:
    """Proofs of all that `options` asks, the least tolerance first; none if any part fails.

    `near` is an invariant that may hold as it is. Failing that, the searches start from it.
    """
    real, *rounded = options.conditions
    is_capped = options.chooses_gain and (options.eps or 0) < DEFAULT_EPS
    widest = eps_within(DEFAULT_EPS if is_capped else 0.5, options.dtype)
    # A gain that was chosen to provide eps claims eps. Fixed weights claim the least they can.
    stated = options.eps if options.chooses_gain else None

    def first(conditions: list[Conditions], eps: float, stated: float | None) -> Found | None:
        goal = replace(goal_for(problem, conditions, eps), patience=PATIENCE)
        for search, closure in _closures(searches, goal, near):
            if proof := proved(problem, closure, goal, stated):
                return search, proof
        return None

    if found := first(options.conditions, options.eps or widest, stated):
        proofs = [found[1]]
    elif (  # Rounding may need a wider tolerance than the one asked of the reals.
        rounded
        and (options.eps or widest) < widest
        and (found := first([real], options.eps or widest, stated))
        and (wider := first(rounded, widest, None))
    ):
        proofs = [found[1], wider[1]]
    else:
        return ()
    is_least_gain = options.chooses_gain and options.seeks_least_gain
    if real == Conditions() and not is_least_gain and (robust := _most_robust(problem, *found)):
        proofs.append(robust)
    return tuple(proofs)


def _closures(
    searches: Sequence[Search], goal: Goal, near: Closure | None
) -> Iterator[tuple[Search, Closure]]:
    """`near` itself, then what the searches find, the largest margin first."""
    if near is not None and near.margin >= goal.least_margin:
        yield searches[0], near
    closed: list[tuple[Search, Closure]] = []
    for search in searches:
        is_worthwhile = not closed or search.cells <= SHARPEN_CELLS
        if is_worthwhile and (closure := search.close(1.0, goal, near)):
            closed.append((search, closure))
    yield from sorted(closed, key=lambda pair: -pair[1].margin)


def proved(problem: Problem, closure: Closure, goal: Goal, eps: float | None) -> Proof | None:
    """The proof that a closure gives, if it passes the rigorous test on these weights.

    It claims `eps`, or else the least tolerance that the closure gives. The room that the search
    left over becomes radii, unless the goal has its own.
    """
    margin = closure.margin if eps is None else goal.least_margin
    spare = _radii(problem, closure.invariant, padding_for(margin) / 10)
    with_spare = tuple(spare if each == Conditions() else each for each in goal.conditions)
    for conditions in dict.fromkeys([with_spare, tuple(goal.conditions)]):
        claims = tuple(
            each.claim(max(eps_for(problem.network, margin, each.arithmetic), eps or 0.0))
            for each in conditions
        )
        if holds(problem, proof := Proof(claims, margin, closure.invariant)):
            return proof
    return None


def _most_robust(problem: Problem, search: Search, known: Proof) -> Proof | None:
    """A proof with larger radii than `known` has, at its tolerance or any wider one below 1/2."""
    if sum(array.size for array in problem.network.arrays()) > TWO_PROOFS_WEIGHTS:
        return None
    has_radii = known.claims[0].weight_radius > 0
    closes, fails = padding_for(known.margin) * (1 if has_radii else 2.0**-20), known.margin
    best, near = None, Closure(1.0, known.margin, known.invariant)
    most_passes = search.passes + RADIUS_CELLS // max(search.cells, 1)
    for _ in range(RADIUS_STEPS):
        if search.passes + 8 > most_passes:
            break
        slack = (closes * fails) ** 0.5 if best or not has_radii else max(fails / 8, closes)
        goal = goal_for(problem, [_radii(problem, known.invariant, slack)], None)
        if (closure := search.close(1.0, goal, near)) is None:
            fails = slack
        else:
            goal = replace(goal, least_margin=min(closure.margin, known.margin))
            best, closes = (closure, goal), slack
    return best and proved(problem, *best, known.claims[0].eps)


def _radii(problem: Problem, invariant: Invariant, slack: float) -> Conditions:
    """Radii that each use about half of `slack` in Lemma 1."""
    bounds, t = bounds_for(problem), max(_norm(problem, invariant), 1.0)
    loads = list(filter(None, [bounds.load, bounds.readout_load]))
    per_weight = max((x.constants + x.blocks * t**x.degree).max(initial=1.0) for x in loads)
    per_activation = max(
        (x.weight * x.degree * x.inputs * t ** (x.degree - 1)).max(initial=0.0) for x in loads
    )
    radii = slack / 2 / per_weight, slack / 2 / max(per_activation, slack)
    # Just above two-digit decimals, which are then what is printed.
    return Conditions("real", *(nextafter(float(rounded_down(r, 2)), inf) for r in radii))


def _norm(problem: Problem, invariant: Invariant) -> float:
    g = ACTIVATIONS[problem.network.activation]
    if isinstance(invariant, Bands):
        return 1 + float(np.sum(g.value(invariant.caps)))
    assert isinstance(invariant, Boxes)
    return ranges_of(signed_bounds_of(invariant), invariant.labels, invariant.partner, g).norm
