"""A certificate's report: one LaTeX document, and its parts as fragments for \\input."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from symta.automata.runs import Moves
from symta.certificates.display.equations import FUNCTIONS
from symta.certificates.display.inputs import show
from symta.certificates.model import Certificate
from symta.checker import statement
from symta.coq.proving import prospect
from symta.networks.weights import by_argmax
from symta.report import numbers
from symta.report.comparison import compare
from symta.report.drawing import drawing
from symta.report.exhibits import floated
from symta.report.latex import Tex, render
from symta.report.network import describe
from symta.report.proof import proof_exhibits
from symta.report.rules import rules_table
from symta.report.states import states_figure
from symta.structures.dag import Dag

EXHIBITS = (
    "automaton",
    "weights",
    "invariant",
    "obligations",
    "ranges",
    "states",
    "gains",
    "curve",
)
FRAGMENTS = ("theorem", "equations", *EXHIBITS)  # In the order in which the report shows them.


def report_tex(certificate: Certificate, file_hash: str | None = None) -> str:
    """The report's source. It repeats the certificate's verdict; `write_report` checks it first."""
    return render(
        "certificate/report.tex", **_contents(certificate, file_hash or certificate.sha256)
    )


def report_sources(certificate: Certificate, file_hash: str) -> tuple[str, Mapping[str, str]]:
    """The report's source, and its fragments by name."""
    contents = _contents(certificate, file_hash)
    parts = ["theorem", *["equations"] * bool(contents["equations"]), *contents["exhibits"]]
    fragments = {part: render("certificate/fragment.tex", part=part, **contents) for part in parts}
    return render("certificate/report.tex", **contents), fragments


def _contents(certificate: Certificate, file_hash: str) -> dict[str, Any]:
    """All that the templates print."""
    automaton, record, nodes = certificate.automaton, certificate.record, certificate.counterexample
    proof = min(certificate.proofs, key=lambda p: min(c.eps for c in p.claims), default=None)
    network, comparison = describe(certificate.network), compare(certificate)
    found = {
        "automaton": drawing(automaton) or rules_table(automaton),
        "weights": network.weights,
        **(proof_exhibits(certificate.problem, proof) if proof else {}),
        "states": states_figure(certificate) if record.scope == "outputs" else None,
        "gains": comparison and comparison.table,
        "curve": comparison and comparison.figure,
    }
    exhibits = {part: exhibit for part, exhibit in found.items() if exhibit}
    prefix, version = "symta:" + re.sub("[^A-Za-z0-9]+", "-", automaton.name)[:40], file_hash[:8]
    labels = {part: Tex(f"{prefix}:{part}:{version}") for part in FRAGMENTS}
    return {
        "n": numbers,
        "show": partial(show, words=automaton.words, notation=numbers.TEX),
        "functions": FUNCTIONS,
        "certificate": certificate,
        "automaton": automaton,
        "network": certificate.network,
        "origin": certificate.origin,
        "argmax": by_argmax(certificate.network),
        "architecture": network.architecture,
        "equations": network.equations,
        "statements": statement.claimed(record),
        "trusted": statement.trusted(record),
        "coq": prospect(record),
        "runtime": statement.runtime_assumptions(record),
        "proof": proof,
        "invariant": proof and proof.invariant.__struct_config__.tag,
        "root": nodes and Moves(automaton).run(Dag.from_nodes(nodes, automaton.symbols)),
        "comparison": comparison,
        "hash": file_hash,
        "prefix": Tex(prefix),
        "labels": labels,
        "exhibits": exhibits,
        "floats": {k: floated(v, f"{prefix}:{k}", version) for k, v in exhibits.items()},
        "see": {k: Tex(rf"{v.kind}~\ref{{{labels[k]}}}") for k, v in exhibits.items()},
    }
