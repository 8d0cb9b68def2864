"""From an invariant that closed to proofs with claims: tolerances and robustness radii."""

from collections.abc import Sequence
from math import inf, nextafter

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.certificates.model import Problem
from symta.checker.schema import Bands, Conditions, Ellipsoids, Invariant, Proof
from symta.checker.statement import rounded_down
from symta.networks.weights import FirstOrderNetwork
from symta.prover.one_hot.bounds.regions import floors_of, ranges_of
from symta.prover.one_hot.bounds.slack import readout_load, state_load
from symta.prover.one_hot.bounds.tolerance import eps_for, least_margin, margin_for
from symta.prover.one_hot.obligations import holds
from symta.prover.one_hot.search.closure import Closure, Goal, Search, padding_for

RADIUS_CELLS = 40_000_000  # The budget of the search for radii, in array elements.
RADIUS_STEPS = 6


def goal_for(problem: Problem, conditions: Sequence[Conditions], eps: float | None) -> Goal:
    margins = [least_margin(problem.network, each.arithmetic) for each in conditions]
    if eps is not None:
        margins.append(margin_for(problem.network, eps))
    return Goal(conditions, max(margins))


def proved(problem: Problem, closure: Closure, goal: Goal, eps: float | None) -> Proof | None:
    """The proof that a closure gives, if it passes the rigorous test on these weights.

    The room that the search left over becomes radii, unless the goal has its own.
    """
    network = problem.network
    margin = goal.least_margin if eps is not None else closure.margin
    attempts = [list(goal.conditions)]
    if Conditions() in goal.conditions:
        spare = _radii(problem, closure.invariant, padding_for(margin) / 10)
        attempts.insert(0, [spare if each == Conditions() else each for each in goal.conditions])
    for conditions in attempts:
        claims = [each.claim(eps_for(network, margin, each.arithmetic)) for each in conditions]
        if eps is not None:
            claims = [claim.conditions.claim(max(claim.eps, eps)) for claim in claims]
        proof = Proof(tuple(claims), margin, closure.invariant)
        if holds(problem, proof):
            return proof
    return None


def most_robust(problem: Problem, search: Search, known: Proof) -> Proof | None:
    """A proof with the largest radii found, at any tolerance below 1/2, if they beat `known`."""
    closes, fails = padding_for(known.margin), known.margin
    best, near = None, Closure(1.0, known.margin, known.invariant)
    most_passes = search.passes + RADIUS_CELLS // max(search.cells, 1)
    for _ in range(RADIUS_STEPS):
        if search.passes + 8 > most_passes:
            break
        slack = (closes * fails) ** 0.5 if best or closes > fails / 64 else fails / 8
        goal = goal_for(problem, [_radii(problem, known.invariant, slack)], None)
        if (closure := search.close(1.0, goal, near)) is None:
            fails = slack
        else:
            best, closes = (closure, goal), slack
    return best and proved(problem, *best, None)


def _radii(problem: Problem, invariant: Invariant, slack: float) -> Conditions:
    """Radii that each use about half of `slack` in Lemma 1."""
    network, t = problem.network, max(_norm(problem, invariant), 1.0)
    loads = [state_load(network)]
    if isinstance(network, FirstOrderNetwork):
        loads.append(readout_load(network))
    per_weight = max((x.constants + x.blocks * t**x.degree).max(initial=1.0) for x in loads)
    per_activation = max(
        (x.weight * x.degree * x.inputs * t ** (x.degree - 1)).max(initial=0.0) for x in loads
    )
    radii = slack / 2 / per_weight, slack / 2 / max(per_activation, slack)
    # Just above two-digit decimals, which are then what is printed.
    return Conditions("real", *(nextafter(float(rounded_down(r, 2)), inf) for r in radii))


def _norm(problem: Problem, invariant: Invariant) -> float:
    activation = ACTIVATIONS[problem.network.activation]
    if isinstance(invariant, Ellipsoids):
        return len(problem.network.states)
    if isinstance(invariant, Bands):
        return 1 + float(np.sum(activation.value(invariant.caps)))
    return ranges_of(floors_of(invariant), invariant.labels, invariant.partner, activation).norm
