"""From a network alone to its automaton, and the verdict on the two."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from symta.automata.build import ranked_alphabet
from symta.automata.machine import Automaton, Source
from symta.certificates.checking import confirmed
from symta.certificates.model import Certificate
from symta.checker.arithmetics import Arithmetic
from symta.errors import InputError, LimitError
from symta.interop.adopt import adopt
from symta.interop.model import with_empty_word
from symta.limits import MAX_EXTRACTED_STATES
from symta.prover.driver import certify
from symta.prover.extraction.table import Table
from symta.prover.extraction.walks import likeness, settle
from symta.prover.one_hot.search.gain import Progress
from symta.prover.options import Options

USUAL_STATES, CHASED_STATES = 256, 32  # By default: on short inputs, and added for longer ones.
BUDGET = 4_000_000_000  # In array elements, for the usual number of states.
LEAVES_IT = "the network follows this automaton on short inputs, but no exact one was found"
NO_AUTOMATON = (
    "the network follows no small automaton: short inputs already call for more than {:,} states, "
    "and this one differs from it on {:.2%} of those that were tried; a larger effort and "
    "max_states would seek a larger one"
)


def extract(
    weights: Any,
    *,
    symbols: Sequence[Any] | None = None,
    outputs: Sequence[str] | None = None,
    nonlinearity: str | None = None,
    activation: str | None = None,
    empty_word: bool = False,
    max_states: int | None = None,
    dtype: Arithmetic | None = None,
    effort: float = 1.0,
    progress: Progress | None = None,
) -> Certificate:
    """Find the minimal automaton that a network follows, and judge the network against it.

    The result is that of `certify` for its `automaton`. docs/extract.md describes the keywords.
    """
    Options.of(dtype=dtype, effort=effort)
    most = USUAL_STATES if max_states is None else max_states
    if not isinstance(most, Integral) or not 1 <= most <= MAX_EXTRACTED_STATES:
        raise InputError(f"max_states must be from 1 to {MAX_EXTRACTED_STATES:,}, not {most}")
    if isinstance(symbols, Sequence) and any(isinstance(symbol, tuple) for symbol in symbols):
        symbols = ranked_alphabet(symbols)
    stated: dict[str, Any] = {"symbols": symbols, "outputs": outputs, "activation": activation}
    network = adopt(weights, None, nonlinearity=nonlinearity, **stated)
    network = with_empty_word(network) if empty_word else network
    name = Path(weights).stem if isinstance(weights, str | PathLike) else "extracted"
    judge = partial(certify, weights=network, dtype=dtype, effort=effort, progress=progress)

    def judged(automaton: Automaton) -> Certificate:
        """One-hot units are far easier to prove than outputs, but only outputs can refute."""
        source = Source(notes=("The automaton was extracted from the network.",))
        result = judge(automaton := replace(automaton, name=name, source=source))
        final = result.verdict == "proved" or result.problem.scope == "outputs"
        return result if final else judge(automaton, claim="outputs")

    if progress:
        progress("learning the automaton")
    table = Table(network, most, BUDGET * effort * max(1, most / USUAL_STATES))
    stages, settled = settle(table)
    if not settled or len(table.automaton().states) > most:
        automaton, share, is_followed = likeness(stages, most, finest=max_states is not None)
        unending = NO_AUTOMATON.format(min(table.told_apart - 1, most), share)
        return _explained(judged(automaton), LEAVES_IT if is_followed else unending)
    certificate = first = judged(table.automaton())
    table.most_states = most = max_states or len(table.nodes) + CHASED_STATES
    while _chased(table, certificate) and len((automaton := table.automaton()).states) <= most:
        certificate = judged(automaton)
    kept = first if certificate.verdict == "refuted" and not max_states else certificate
    return _explained(kept, LEAVES_IT)


def _chased(table: Table, certificate: Certificate) -> bool:
    """Whether the table could be made to agree with the counterexample, and with short inputs."""
    number, refined = table.network.symbols.index, False
    nodes = [(number((f, len(below))), below) for f, below in certificate.counterexample or ()]
    with suppress(LimitError):
        while nodes and table.refine(nodes):
            refined = True
        return refined and settle(table)[1]
    return False


def _explained(certificate: Certificate, reason: str) -> Certificate:
    told = replace(certificate, origin=replace(certificate.origin, reason=reason))
    return confirmed(told) if certificate.verdict == "refuted" else certificate
