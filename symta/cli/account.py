"""A verdict, as the console tells it."""

from symta.certificates.display.inputs import PLAIN, show
from symta.certificates.model import Certificate
from symta.checker import statement
from symta.checker.schema import Nodes
from symta.ownership import CERTIFICATE


def account(certificate: Certificate) -> list[str]:
    automaton, origin = certificate.automaton, certificate.origin
    network = f"{len(certificate.network.states)} state units, rank {automaton.max_rank}"
    largest = f"The largest weight is {certificate.max_weight:.5g}"
    if certificate.gain is not None:
        network += f", {origin.encoding}, {origin.scaling}, gain {certificate.gain!r}"
        largest += f"; the paper's best bound (eq. 43) is {origin.paper_gain:.5g}"
    elif origin.encoding is not None:
        units = len(certificate.network.states) // (2 if origin.encoding == "lstm" else 1)
        network = f"a stock {origin.encoding.upper()} of {units} units"
    lines = [
        f"{certificate.verdict}: {automaton.name!r} ({network})",
        f"{largest}.",
        *statement.claimed(certificate.record),
        *_input("Counterexample", certificate.counterexample, automaton.words),
    ]
    if certificate.logits is not None:
        logits = zip(certificate.outputs, certificate.logits, strict=True)
        shown = ", ".join(
            f"{name} {'overflows' if z is None else f'{z:.4g}'}" for name, z in logits
        )
        lines.append(f"Expected: {certificate.expected or 'no output'}. Logits: {shown}.")
    lines += _input("Closest to failing", certificate.closest, automaton.words)
    lines += [f"Reason: {origin.reason}."] if origin.reason else []
    return lines + [f"Assumed: {sentence}" for sentence in certificate.assumed]


def _input(heading: str, nodes: Nodes | None, words: bool) -> list[str]:
    if nodes is None:
        return []
    shown = show(nodes, words, PLAIN)
    return [f"{heading}{f' (in full in {CERTIFICATE})' if shown.abridged else ''}: {shown.text}"]
