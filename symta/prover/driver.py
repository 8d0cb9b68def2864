"""From an automaton to a certificate that the independent checker has confirmed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from symta.automata.machine import Automaton
from symta.certificates.model import Certificate
from symta.checker.arithmetics import Arithmetic
from symta.checker.schema import Scope
from symta.formats.load import AutomatonLike, load
from symta.prover.judge import judge
from symta.prover.one_hot.search.gain import Progress
from symta.prover.one_hot.strategies import build
from symta.prover.options import Options
from symta.prover.refute.refutation import bracket as refuted_below
from symta.theory.gains import least_gain


def certify(
    automaton: AutomatonLike,
    *,
    encoding: str = Options.encoding,
    scaling: str = Options.scaling,
    activation: str | None = None,
    gain: float | None = None,
    eps: float | None = None,
    dtype: Arithmetic | None = None,
    weight_radius: float = 0.0,
    activation_radius: float = 0.0,
    bracket: bool = False,
    cell: str | None = None,
    spare: int = 0,
    weights: Any = None,
    claim: Scope | None = None,
    symbols: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    nonlinearity: str | None = None,
    empty_word: bool = False,
    effort: float = 1.0,
    progress: Progress | None = None,
) -> Certificate:
    """Build a network for the automaton, or take the given `weights`, and prove or refute it.

    docs/certify.md describes the keywords. `progress` is called with a few words on each step.

    Guarantee: the independent checker has confirmed the verdict, on the very weights in the
        certificate.
    """
    keywords = {k: value for k, value in locals().items() if k not in ("automaton", "progress")}
    chosen, machine, progress = Options.of(**keywords), load(automaton), progress or _silent
    if chosen.cell is not None:
        from symta.prover.stock import build_stock

        certificate = build_stock(machine, chosen.cell, chosen, progress)
    elif chosen.weights is None:
        certificate = build(machine, chosen, progress)
    else:
        certificate = _judge_weights(machine, chosen, progress)
    if chosen.bracket and certificate.verdict == "proved" and certificate.gain is not None:
        refutation = refuted_below(
            certificate.problem, certificate.gain, chosen.eps or 0.5, progress
        )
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
    from symta.interop.model import with_empty_word
    from symta.prover.scope import problem_for

    stated = ("activation", "symbols", "outputs", "nonlinearity")
    network = adopt(options.weights, automaton, **{k: getattr(options, k) for k in stated})
    if options.empty_word:
        network = with_empty_word(network)
    if not options.dtype_given and network.provenance.dtype:
        options = replace(options, dtype=network.provenance.dtype)
    return judge(problem_for(automaton, network, options.claim), options, progress)


def _checked(certificate: Certificate) -> Certificate:
    result = certificate.checked
    if result.valid:
        return certificate
    reason = f"the independent checker did not confirm the prover's result: {result.reason}"
    origin = replace(certificate.origin, reason=reason)
    return replace(certificate, verdict="undecided", proofs=(), refutation=None, origin=origin)


def _silent(step: str) -> None:
    pass
