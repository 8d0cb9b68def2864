"""Build an automaton's network, and choose its gain by one of the four scalings."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

import numpy as np

from symta.automata.machine import Automaton
from symta.certificates.model import Bands, Certificate, Origin, Problem, Proof
from symta.encodings.sigmoid import analog
from symta.encodings.threshold import ENCODINGS, threshold_network
from symta.errors import LimitError
from symta.limits import LEAST_EPS, MAX_WEIGHT
from symta.networks.weights import largest_link, max_weight
from symta.prover.bounds.bands import band_bounds
from symta.prover.bounds.tolerance import eps_for, margin_for
from symta.prover.claims import goal_for, most_robust, proved
from symta.prover.judge import judge, prove
from symta.prover.options import Options
from symta.prover.precision import PRECISIONS
from symta.prover.search.bands import BandSearch
from symta.prover.search.boxes import BoxSearch
from symta.prover.search.closure import Closure, Search
from symta.prover.search.gain import Descent, Progress
from symta.prover.search.layouts import Layout
from symta.theory.gains import gain_for, least_gain

ABOVE_INFIMUM = 2.0**-8  # The conditions are strict. A gain lies between once and twice this above.


def build(automaton: Automaton, options: Options, progress: Progress) -> Certificate:
    # Šíma's construction moves each threshold to the middle of the gap below it (eq. 26).
    shift = ENCODINGS[options.encoding].clearance / 2 if options.scaling == "sima" else 0.0
    threshold = threshold_network(automaton, options.encoding)
    unit = analog(threshold, options.activation or "logistic", shift)
    if options.scaling == "tuned":
        from symta.prover.tuning import tuned

        unit = tuned(unit, options, progress)
    if options.gain is not None:
        certificate = _at_gain(unit, options.gain, options, progress)
    elif options.scaling in ("sima", "exclusive"):
        certificate = _by_the_paper(unit, options, progress)
    else:
        certificate = _by_search(unit, options, progress)
    origin = replace(certificate.origin, encoding=options.encoding, scaling=options.scaling)
    return replace(certificate, origin=origin)


def delivered(unit: Problem, gain: float, options: Options) -> Problem:
    """The network at this gain, with every weight exactly representable in the chosen type."""
    precision = PRECISIONS[options.dtype]
    largest, limit = gain * max_weight(unit.network), min(MAX_WEIGHT, precision.largest)
    if largest > limit:
        raise LimitError(f"the weights would reach {largest:.4g}, past the limit of {limit:.6g}")
    return replace(unit, network=unit.network.mapped(lambda w: precision.nearest(gain * w)))


def _at_gain(unit: Problem, gain: float, options: Options, progress: Progress) -> Certificate:
    gain = float(PRECISIONS[options.dtype].nearest(np.array(gain)))
    return replace(judge(delivered(unit, gain, options), options, progress), gain=gain)


def _by_the_paper(unit: Problem, options: Options, progress: Progress) -> Certificate:
    if certificate := _from_condition(unit, options.scaling, options):
        return _with_radii(certificate, options)
    # The paper's conditions know nothing of rounding or radii, which may need a larger gain.
    least = _above(_condition(unit, options.scaling, options)[0], options)
    certificate = _by_search(unit, options, progress, at_least=least)
    if certificate.gain is not None and certificate.gain > least:
        note = f"the condition allows the gain {least}, which was raised for rounding or the radii"
        certificate = replace(certificate, origin=replace(certificate.origin, notes=(note,)))
    return certificate


def _condition(unit: Problem, scaling: str, options: Options) -> tuple[float, float | None]:
    """The infimum of the gain under a general condition, and the tolerance that goes with it."""
    sizes = max(len(unit.network.states), 1), unit.automaton.max_rank
    activation = unit.network.activation
    if options.eps is not None:
        return gain_for(options.encoding, scaling, *sizes, options.eps, activation), options.eps
    optimum = least_gain(options.encoding, scaling, *sizes, activation)
    return optimum.gain, optimum.eps if LEAST_EPS <= optimum.eps < 0.5 else None


def _above(infimum: float, options: Options) -> float:
    return PRECISIONS[options.dtype].above((ceil(infimum / ABOVE_INFIMUM) + 1) * ABOVE_INFIMUM)


def _from_condition(unit: Problem, scaling: str, options: Options) -> Certificate | None:
    """The gain and tolerance come from the condition; the proof is of the weights, as ever."""
    infimum, eps = _condition(unit, scaling, options)
    gain = _above(infimum, options)
    problem = delivered(unit, gain, options)
    goal = goal_for(problem, options.conditions, eps)
    # Where the infimum is only a limit, any tolerance that closes will do.
    margins = [margin_for(problem.network, eps)] if eps else [gain * 0.7**k for k in range(40)]
    for margin in (margin for margin in margins if margin >= goal.least_margin):
        bands = Bands(margin, np.full(len(problem.network.states), -margin))
        if proof := proved(problem, Closure(1.0, margin, bands), goal, eps):
            return Certificate("proved", problem, gain, (proof,))
    return None


def _with_radii(certificate: Certificate, options: Options) -> Certificate:
    if options.weight_radius or options.activation_radius:
        return certificate
    problem = certificate.problem
    robust = most_robust(problem, _band_search(problem), certificate.proofs[0])
    return replace(certificate, proofs=(*certificate.proofs, *filter(None, [robust])))


def _by_search(
    unit: Problem, options: Options, progress: Progress, at_least: float | None = None
) -> Certificate:
    goal = goal_for(unit, options.conditions, options.eps)
    descent = Descent(unit, goal, PRECISIONS[options.dtype], progress)
    general = _condition(unit, "sharp", replace(options, eps=None))[0]
    if at_least is None:
        best = descent.least(max(general, goal.least_margin))
    else:
        best = descent.rise(_band_search(unit), at_least)
    if options.scaling == "tight" and options.eps is None:
        # The iteration's padding can leave it just above the general bound.
        above_general = best is None or best.gain > _above(general, options)
        if above_general and (certificate := _from_condition(unit, "sharp", options)):
            return certificate
    if best is None:
        reason = f"no gain was found at which the claim holds in {options.dtype}"
        if options.weight_radius or options.activation_radius:
            reason += " with these radii"
        problem = delivered(unit, gain := _above(general, options), options)
        return Certificate("undecided", problem, gain, origin=Origin(reason=reason))
    for closure in _by_rising_gain(descent, best):
        problem = delivered(unit, closure.gain, options)
        if proofs := _proofs_from(problem, closure, options):
            origin = Origin(curve=_curve(unit, descent.closures))
            return Certificate(
                "proved",
                problem,
                largest_link(problem.network) or closure.gain,
                proofs,
                origin=origin,
            )
    return _at_gain(unit, best.gain, options, progress)


def _by_rising_gain(descent: Descent, best: Closure) -> Iterator[Closure]:
    """Rounding the weights to a short type can spoil the best gain; then try those just above."""
    yield best
    for step in range(8):
        yield replace(best, gain=descent.representable(best.gain * (1 + 2.0 ** (step - 8))))


def _proofs_from(problem: Problem, closure: Closure, options: Options) -> tuple[Proof, ...]:
    goal = goal_for(problem, options.conditions, options.eps)
    if proof := proved(problem, closure, goal, options.eps):
        return (proof,)
    found = closure.invariant
    if isinstance(found, Bands):
        return prove(problem, [_band_search(problem)], options)
    layout = Layout(found.partner, found.cuts, found.closed_form)
    return prove(problem, [BoxSearch(problem, layout)], options)


def _band_search(problem: Problem) -> Search:
    bounds = band_bounds(problem)
    assert bounds is not None  # Every built network has bands.
    return BandSearch(problem, bounds)


def _curve(unit: Problem, closures: list[Closure]) -> tuple[tuple[float, float], ...]:
    """The closures that no other beats in both gain and tolerance."""
    points, margin = [], 0.0
    for closure in sorted(closures, key=lambda closure: (closure.gain, -closure.margin)):
        if closure.margin > margin:
            margin = closure.margin
            points.append((closure.gain, eps_for(unit.network, margin, "real")))
    return tuple(points)
