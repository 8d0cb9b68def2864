"""Build an automaton's network, and choose its gain by one of the four scalings."""

from dataclasses import replace
from math import ceil

import numpy as np

from symta.automata.machine import Automaton
from symta.certificates.model import Certificate, Origin, Problem
from symta.checker.schema import Bands, Proof
from symta.encodings.sigmoid import analog
from symta.encodings.threshold import threshold_network
from symta.errors import LimitError
from symta.limits import LEAST_EPS, MAX_WEIGHT
from symta.networks.weights import largest_link, max_weight
from symta.prover.judge import judge
from symta.prover.one_hot.bounds.tolerance import eps_for, margin_for
from symta.prover.one_hot.claims import goal_for, most_robust, proved
from symta.prover.one_hot.search.closure import Closure
from symta.prover.one_hot.search.gain import Descent, Progress, band_search, effort_for, search_like
from symta.prover.one_hot.search.tuning import tuned
from symta.prover.options import Options
from symta.prover.precision import PRECISIONS
from symta.theory.gains import gain_for, least_gain
from symta.theory.strategies import ENCODINGS

DEFAULT_EPS = 0.1
ABOVE_INFIMUM = 2.0**-8  # The conditions are strict. A gain lies between once and twice this above.


def build(automaton: Automaton, options: Options, progress: Progress) -> Certificate:
    # Šíma's construction moves each threshold to the middle of the gap below it (eq. 26).
    shift = ENCODINGS[options.encoding].margin / 2 if options.scaling == "sima" else 0.0
    threshold = threshold_network(automaton, options.encoding)
    unit = analog(threshold, options.activation or "logistic", shift)
    goal = goal_for(unit, options.conditions, options.eps or _default_eps(options))
    descent = Descent(unit, goal, PRECISIONS[options.dtype], progress, effort_for(unit))
    if options.scaling == "tuned":
        descent = tuned(descent, _guess(descent, options))
    if options.gain is not None:
        certificate = _at_gain(descent.problem, options.gain, options, progress)
    elif options.scaling in ("sima", "exclusive"):
        certificate = _by_the_paper(descent, options)
    else:
        certificate = _by_search(unit, descent, options)
    origin = replace(certificate.origin, encoding=options.encoding, scaling=options.scaling)
    gain = largest_link(certificate.network) or certificate.gain
    return replace(certificate, gain=gain, origin=origin)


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


def _by_the_paper(descent: Descent, options: Options) -> Certificate:
    unit = descent.problem
    if certificate := _from_condition(unit, options.scaling, options):
        return _with_radii(certificate, options)
    # The paper's conditions know nothing of rounding or radii, which may need a larger gain.
    least = _above(_condition(unit, options.scaling, options)[0], options)
    certificate = _settled(descent, descent.rise(band_search(unit), least), options)
    if certificate.gain is not None and certificate.gain > least:
        note = f"the condition allows the gain {least}, which was raised for rounding or the radii"
        certificate = replace(certificate, origin=Origin(notes=(note,)))
    return certificate


def _condition(unit: Problem, scaling: str, options: Options) -> tuple[float, float | None]:
    """The infimum of the gain under a general condition, and the tolerance that goes with it."""
    sizes = max(len(unit.network.states), 1), unit.automaton.max_rank
    activation = unit.network.activation
    if options.eps is not None:
        return gain_for(options.encoding, scaling, *sizes, options.eps, activation), options.eps
    optimum = least_gain(options.encoding, scaling, *sizes, activation)
    if optimum.eps > _default_eps(options):
        return _condition(unit, scaling, replace(options, eps=_default_eps(options)))
    return optimum.gain, optimum.eps if optimum.eps >= LEAST_EPS else None


def _default_eps(options: Options) -> float:
    """Over the reals, with room for what the dtype adds to it."""
    precision = PRECISIONS[options.dtype]
    return DEFAULT_EPS - precision.activation_error - precision.storage - 2.0**-26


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
        if proofs := _in_every_arithmetic(problem, Closure(1.0, margin, bands), options, eps):
            return Certificate("proved", problem, gain, proofs)
    return None


def _in_every_arithmetic(
    problem: Problem, closure: Closure, options: Options, eps: float | None
) -> tuple[Proof, ...]:
    """One proof, or two if rounding needs a wider tolerance than the reals."""
    if proof := proved(problem, closure, goal_for(problem, options.conditions, eps), eps):
        return (proof,)
    real, *rounded = options.conditions
    if rounded and eps and (proof := proved(problem, closure, goal_for(problem, [real], eps), eps)):
        goal = goal_for(problem, rounded, None)
        wider = band_search(problem).close(1.0, goal)
        if wider and (second := proved(problem, wider, goal, None)):
            return proof, second
    return ()


def _with_radii(certificate: Certificate, options: Options) -> Certificate:
    if options.weight_radius or options.activation_radius:
        return certificate
    problem = certificate.problem
    robust = most_robust(problem, band_search(problem), certificate.proofs[0])
    return replace(certificate, proofs=(*certificate.proofs, *filter(None, [robust])))


def _guess(descent: Descent, options: Options) -> float:
    """A gain at which the search is likely to close: the sharper general bound."""
    general = _condition(descent.problem, "sharp", replace(options, eps=None))[0]
    return max(general, descent.goal.least_margin)


def _by_search(unit: Problem, descent: Descent, options: Options) -> Certificate:
    """`unit` has the encoding's own weights, and `descent` those or tuned ones."""
    general = _guess(descent, options)
    descent.least(general)
    best = min(descent.closures, key=lambda closure: closure.gain, default=None)
    found = np.inf if best is None else best.gain * max_weight(descent.problem.network)
    # The iteration's padding can leave it just above the general bound.
    above_general = found > _above(general, options) * max_weight(unit.network)
    by_bound = above_general and options.eps is None and _from_condition(unit, "sharp", options)
    return by_bound or _settled(descent, best, options)


def _settled(descent: Descent, best: Closure | None, options: Options) -> Certificate:
    """Prove the delivered weights. Rounding them to a short type can call for more gain."""
    unit = descent.problem
    if best is None:
        radii = " with these radii" if options.weight_radius or options.activation_radius else ""
        reason = f"no gain was found at which the claim holds in {options.dtype}{radii}"
        gain = _above(_guess(descent, options), options)
        problem = delivered(unit, gain, options)
        return Certificate("undecided", problem, gain, origin=Origin(reason=reason))
    for excess in (0.0, *(2.0**-k for k in range(9, 0, -1))):
        gain = descent.representable(best.gain * (1 + excess))
        problem = delivered(unit, gain, options)
        proof = proved(problem, best, descent.goal, options.eps)
        if proof is None:
            near = replace(best, gain=best.gain / gain)
            closure = search_like(problem, best.invariant).close(1.0, descent.goal, near)
            proof = proved(problem, closure, descent.goal, options.eps) if closure else None
        if proof:
            origin = Origin(curve=_curve(unit, descent.closures))
            return Certificate("proved", problem, gain, (proof,), origin=origin)
    return _at_gain(unit, best.gain, options, descent.progress)


def _curve(unit: Problem, closures: list[Closure]) -> tuple[tuple[float, float], ...]:
    """The closures that no other beats in both gain and tolerance."""
    points, margin = [], 0.0
    for closure in sorted(closures, key=lambda closure: (closure.gain, -closure.margin)):
        if closure.margin > margin:
            margin = closure.margin
            points.append((closure.gain, eps_for(unit.network, margin, "real")))
    return tuple(points)
