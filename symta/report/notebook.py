"""How a certificate shows itself in a notebook."""

from html import escape

from symta.certificates.model import Certificate
from symta.checker.statement import claimed, rounded_up, tolerance
from symta.report.inputs import PLAIN, show
from symta.report.latex import abridged

COLOURS = {"proved": "#1a7f37", "refuted": "#cf222e", "undecided": "#9a6700"}
LONGEST_TEXT = 600


def certificate_html(certificate: Certificate) -> str:
    """The verdict, the claims and the main figures, once the checker has confirmed them."""
    if not certificate.checked.valid:
        return f"<b>does not check</b>: {_text(str(certificate.checked.reason))}"
    verdict, automaton = certificate.verdict, certificate.automaton
    claims = "".join(f"<li>{_text(sentence)}</li>" for sentence in claimed(certificate.record))
    cell = 'style="text-align:left"'
    rows = "".join(
        f"<tr><th {cell}>{heading}</th><td {cell}>{_text(text)}</td></tr>"
        for heading, text in _facts(certificate).items()
        if text
    )
    # The classes keep MathJax from typesetting names that hold dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f'<b style="color:{COLOURS[verdict]}">{verdict}</b>: <b>{_text(automaton.name)}</b>'
        f"<ul>{claims}</ul><table>{rows}</table></div>"
    )


def _facts(certificate: Certificate) -> dict[str, str | None]:
    origin, network, nodes = certificate.origin, certificate.network, certificate.counterexample
    eps, float_eps = certificate.eps, certificate.float_eps
    method = (origin.encoding, origin.scaling, network.activation)
    return {
        "Automaton": certificate.automaton.description,
        "Network": ", ".join([*filter(None, method), f"{len(network.states):,} state units"]),
        "Gain": None if certificate.gain is None else repr(certificate.gain),
        "Largest weight": rounded_up(certificate.max_weight),
        "The paper's gain": f"{origin.paper_gain:.2f}" if origin.paper_gain else None,
        "Tolerance": None if eps is None else tolerance(eps),
        f"Tolerance in {certificate.dtype}": None if float_eps is None else tolerance(float_eps),
        "Counterexample": show(nodes, certificate.automaton.words, PLAIN).text if nodes else None,
        "Reason": origin.reason,
        "Notes": "; ".join([*certificate.automaton.source.notes, *origin.notes]),
    }


def _text(text: str) -> str:
    return escape(abridged(text, LONGEST_TEXT))
