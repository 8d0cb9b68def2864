"""From an automaton to a certificate that the independent checker has confirmed."""

from dataclasses import replace
from typing import Any

from symta.automata.machine import Automaton
from symta.certificates.checking import check
from symta.certificates.model import Certificate
from symta.formats.load import load
from symta.prover.judge import judge
from symta.prover.one_hot.search.gain import Progress
from symta.prover.one_hot.strategies import build
from symta.prover.options import Options
from symta.prover.refute.refutation import bracket
from symta.theory.gains import least_gain


def certify(automaton: Any, *, progress: Progress | None = None, **options: Any) -> Certificate:
    """Build a network for the automaton, or take the given `weights`, and prove or refute it.

    `automaton` is anything that `load` takes, and the keywords are the fields of `Options`.
    `progress` is called with a short description of each step.

    Guarantee: a verdict of proved or refuted has passed both the prover's rigorous test and the
        independent checker, on the very weights in the certificate.
    """
    chosen, machine, progress = Options(**options), load(automaton), progress or _silent
    if chosen.weights is None:
        certificate = build(machine, chosen, progress)
    else:
        certificate = _judge_weights(machine, chosen, progress)
    if chosen.bracket and certificate.verdict == "proved" and certificate.gain is not None:
        refutation = bracket(certificate.problem, certificate.gain, chosen.eps or 0.5, progress)
        certificate = replace(certificate, refutation=refutation)
    origin = replace(certificate.origin, paper_gain=paper_gain(machine))
    progress("checking the certificate")
    return _checked(replace(certificate, origin=origin))


def paper_gain(automaton: Automaton) -> float:
    """The infimum of eq. 43, with a sink counted if the automaton needs one."""
    states = len(automaton.states) + (not automaton.is_complete)
    return least_gain("biasless", "exclusive", max(states, 1), automaton.max_rank).gain


def _judge_weights(automaton: Automaton, options: Options, progress: Progress) -> Certificate:
    from symta.interop.adopt import adopt
    from symta.prover.posing import posed

    network = adopt(options.weights, automaton, activation=options.activation)
    return judge(posed(automaton, network, options.claim), options, progress)


def _checked(certificate: Certificate) -> Certificate:
    result = check(certificate)
    if result.valid:
        return certificate
    reason = f"the independent checker did not confirm the prover's result: {result.reason}"
    origin = replace(certificate.origin, reason=reason)
    return replace(certificate, verdict="undecided", proofs=(), refutation=None, origin=origin)


def _silent(step: str) -> None:
    pass
