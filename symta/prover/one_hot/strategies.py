"""Build an automaton's network, and choose its gain by one of the four scalings.

A scaling proposes networks in order of their largest weight, and the first that is proved is
delivered. `tight` proposes all that `exclusive` does, and `tuned` all that `tight` does, so
neither can come out worse.
"""

import heapq
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from math import ceil
from typing import NamedTuple

import numpy as np

from symta.automata.machine import Automaton
from symta.certificates.model import Certificate, Origin, Problem
from symta.checker.schema import Bands, Conditions
from symta.encodings.threshold import encoded
from symta.errors import InputError, LimitError
from symta.limits import LEAST_EPS
from symta.networks.weights import largest_link
from symta.prover.judge import judge
from symta.prover.one_hot.bounds.tolerance import eps_within, margin_for
from symta.prover.one_hot.claims import goal_for, prove
from symta.prover.one_hot.search.closure import Closure
from symta.prover.one_hot.search.gain import Descent, Progress, effort_for, search_like
from symta.prover.one_hot.search.tuning import tuned
from symta.prover.options import DEFAULT_EPS, Options
from symta.prover.precision import PRECISIONS
from symta.theory.gains import Optimum, gain_for, least_gain
from symta.theory.strategies import ENCODINGS

ABOVE_INFIMUM = 2.0**-8  # The conditions are strict. A gain lies between once and twice this above.
EXCESSES = (0.0, *(2.0**-k for k in range(9, 0, -1)))  # For the rounding of the weights.
MANY_UNITS, COSTLY_ROUNDING = 10_000, 1 / 8  # From here on, the user is warned before the search.


class Proposal(NamedTuple):
    descent: Descent  # It has the network at gain 1.
    gain: float
    closure: Closure  # An invariant for that network at a gain nearby.

    @property
    def weight(self) -> float:
        return self.descent.weight_at(self.gain)


def build(automaton: Automaton, options: Options, progress: Progress) -> Certificate:
    # Šíma's construction moves each threshold to the middle of the gap below it (eq. 26).
    shift = ENCODINGS[options.encoding].margin / 2 if options.scaling == "sima" else 0.0
    unit = encoded(automaton, options.encoding, options.activation or "logistic", shift)
    goal = goal_for(unit, options.conditions, _tolerance(options))
    descent = Descent(unit, goal, options.dtype, progress, effort_for(unit), options.effort)
    share, units = descent.rounding_share, len(unit.network.states)
    if share >= COSTLY_ROUNDING and units >= MANY_UNITS:
        warnings.warn(_about_rounding(descent), stacklevel=3)
    if options.gain is None:
        certificate = _first_proved(descent, options)
    else:
        if options.scaling == "tuned" and (best := next(_proposals(descent, options), None)):
            descent = best.descent
        gain = float(descent.precision.nearest(np.array(options.gain)))
        certificate = replace(judge(_delivered(descent, gain), options, progress), gain=gain)
    origin = replace(certificate.origin, encoding=options.encoding, scaling=options.scaling)
    link = largest_link(certificate.network)
    return replace(certificate, gain=link or certificate.gain, origin=origin)


def _first_proved(descent: Descent, options: Options) -> Certificate:
    for proposal in takewhile(lambda p: p.weight <= descent.limit, _proposals(descent, options)):
        source, gain, closure = proposal
        problem, near = _delivered(source, gain), replace(closure, gain=closure.gain / gain)
        if proofs := prove(problem, [search_like(problem, near.invariant)], options, near):
            origin = Origin(curve=source.curve(), notes=_notes(descent, proposal.weight, options))
            return Certificate("proved", problem, gain, proofs, origin=origin)
    reason = f"no gain was found at which the claim holds in {options.dtype}"
    if options.conditions[0] != Conditions():
        reason += " with these radii"
    if descent.rounding_share >= COSTLY_ROUNDING:
        reason += f": {_about_rounding(descent)}"
    gain = _above(_own_condition(descent, options), options)
    return Certificate("undecided", _delivered(descent, gain), gain, origin=Origin(reason=reason))


def _delivered(descent: Descent, gain: float) -> Problem:
    """The network at this gain, with every weight exactly representable in the chosen type."""
    unit, weight, limit = descent.problem, descent.weight_at(gain), descent.limit
    if weight > limit:
        raise LimitError(f"the weights would reach {weight:.4g}, past the limit of {limit:.6g}")
    return replace(unit, network=unit.network.mapped(lambda w: descent.precision.nearest(gain * w)))


def _proposals(descent: Descent, options: Options) -> Iterator[Proposal]:
    condition = _own_condition(descent, options)
    if descent.rounding_share >= 1:
        return iter(())
    sources = [_by_condition(descent, condition, options)]
    if options.seeks_least_gain:
        with suppress(InputError):  # The paper's condition may not admit the tolerance.
            exclusive = _condition(descent, "exclusive", replace(options, scaling="exclusive"))
            sources.append(_by_condition(descent, exclusive, options))
        guess = max(_infimum(descent, "sharp", options).gain, descent.goal.least_margin)
        least = descent.least(guess)
        sources.insert(0, _by_closure(descent, least))
        if options.scaling == "tuned" and least is not None:
            sources.append(_by_closure(*tuned(descent, descent.weight_at(least.gain))))
    return heapq.merge(*sources, key=lambda proposal: (proposal.weight, proposal.gain))


def _by_closure(descent: Descent, closure: Closure | None) -> Iterator[Proposal]:
    if closure is not None:
        gains = dict.fromkeys(descent.representable(closure.gain * (1 + x)) for x in EXCESSES)
        yield from (Proposal(descent, gain, closure) for gain in gains)


def _by_condition(descent: Descent, condition: Optimum, options: Options) -> Iterator[Proposal]:
    """The condition's gain and tolerance, then larger gains: it ignores rounding and radii."""
    network, gain = descent.problem.network, _above(condition, options)
    margin = margin_for(network, max(condition.eps, LEAST_EPS))
    bands = Bands(margin, np.full(len(network.states), -margin))
    yield Proposal(descent, gain, Closure(gain, margin, bands))
    yield from _by_closure(descent, descent.rise(gain))


def _tolerance(options: Options) -> float:
    return options.eps or eps_within(DEFAULT_EPS, options.dtype)


def _infimum(descent: Descent, bound: str, options: Options, eps: float | None = None) -> Optimum:
    """Of the gain under a general bound: at the tolerance `eps`, or over all tolerances."""
    network, rank = descent.problem.network, descent.problem.automaton.max_rank
    condition = options.encoding, bound, max(len(network.states), 1), rank
    if eps is None:
        return least_gain(*condition, network.activation)
    return Optimum(gain_for(*condition, eps, network.activation), eps, attained=True)


def _condition(descent: Descent, bound: str, options: Options) -> Optimum:
    """The paper's scalings take `eps` as it is given. Otherwise a smaller tolerance serves too."""
    optimum, eps = _infimum(descent, bound, options), _tolerance(options)
    is_free = options.seeks_least_gain or options.eps is None
    return optimum if is_free and optimum.eps <= eps else _infimum(descent, bound, options, eps)


def _own_condition(descent: Descent, options: Options) -> Optimum:
    return _condition(descent, "sharp" if options.seeks_least_gain else options.scaling, options)


def _above(infimum: Optimum, options: Options) -> float:
    steps = ceil(min(infimum.gain, 1e300) / ABOVE_INFIMUM) + 1
    return PRECISIONS[options.dtype].above(steps * ABOVE_INFIMUM)


def _notes(descent: Descent, weight: float, options: Options) -> tuple[str, ...]:
    """Why the largest weight exceeds what the paper's condition asks, if it does."""
    bound = "sima" if options.scaling == "sima" else "exclusive"
    allowed = _above(_condition(descent, bound, options), options)
    if weight > descent.weight_at(allowed):
        cause = "the proof's own rounding needs more"
        if options.conditions[0] != Conditions():
            cause = "the radii need more"
        elif descent.rounding_share > 2.0**-20:
            cause = _about_rounding(descent)
        return (f"the paper's condition allows the gain {allowed}, which was raised: {cause}",)
    optimum = _infimum(descent, bound, options)
    if not options.eps and optimum.eps > DEFAULT_EPS and weight > descent.weight_at(optimum.gain):
        return (
            f"the paper's condition comes down to the gain {optimum.gain:.4g} only near eps "
            f"{optimum.eps:.2g}; the default is at most {DEFAULT_EPS}, and --eps can ask for more",
        )
    return ()


def _about_rounding(descent: Descent) -> str:
    share, problem = descent.rounding_share, descent.problem
    cost = f"{100 * share:.2g}% of a unit's margin, which only a larger gain makes up"
    return (
        f"at n_X = {len(problem.network.states):,} and rank {problem.automaton.max_rank}, rounding "
        f"in {descent.dtype} can take {cost if share < 1 else 'the whole margin at any gain'}; "
        "--dtype float64 avoids that"
    )
