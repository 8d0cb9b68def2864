"""A certificate's report: one LaTeX document, and its parts as fragments for \\input."""

import re
from typing import Any

from symta.automata.runs import Moves
from symta.certificates.model import Certificate
from symta.checker import statement
from symta.checker.schema import Bands, Boxes, Ellipsoids
from symta.networks.weights import HighOrderNetwork, by_argmax
from symta.prover.one_hot.obligations import survey
from symta.report import numbers
from symta.report.comparison import compare
from symta.report.drawing import drawing
from symta.report.exhibits import floated
from symta.report.inputs import TEX, show
from symta.report.latex import Tex, render
from symta.report.proof import invariant_table, obligations_table
from symta.report.ranges import ranges_figure
from symta.report.rules import rules_table, special_states
from symta.report.weights import weights_table
from symta.structures.dag import Dag

# In the order in which the report shows them.
EXHIBITS = ("automaton", "weights", "invariant", "obligations", "ranges", "gains", "curve")
FRAGMENTS = ("theorem", *EXHIBITS)


def report_tex(certificate: Certificate, file_hash: str | None = None) -> str:
    """The report's source. It repeats the certificate's verdict; `write_report` checks it first."""
    return _document(_contents(certificate, file_hash or certificate.sha256))


def report_sources(certificate: Certificate, file_hash: str) -> tuple[str, dict[str, str]]:
    """The report's source, and its fragments by name."""
    contents = _contents(certificate, file_hash)
    return _document(contents), _fragments(contents)


def _document(contents: dict[str, Any]) -> str:
    return render("certificate/report.tex", **contents)


def _fragments(contents: dict[str, Any]) -> dict[str, str]:
    parts = ("theorem", *contents["exhibits"])
    return {part: render("certificate/fragment.tex", part=part, **contents) for part in parts}


def _contents(certificate: Certificate, file_hash: str) -> dict[str, Any]:
    """All that the templates print."""
    problem, automaton, nodes = (
        certificate.problem,
        certificate.automaton,
        certificate.counterexample,
    )
    proof = min(certificate.proofs, key=lambda p: min(c.eps for c in p.claims), default=None)
    invariant = proof.invariant if proof else None
    obligations = survey(problem, proof) if proof else []
    comparison, drawn = compare(certificate), drawing(automaton)
    found = (
        drawn or rules_table(automaton),
        weights_table(certificate.network),
        invariant_table(problem, invariant) if isinstance(invariant, Boxes) else None,
        obligations_table(problem, obligations),
        ranges_figure(problem, proof, obligations) if proof else None,
        comparison.table if comparison else None,
        comparison.figure if comparison else None,
    )
    exhibits = {key: exhibit for key, exhibit in zip(EXHIBITS, found, strict=True) if exhibit}
    root = Moves(automaton).run(Dag.from_nodes(nodes, automaton.symbols))[::2] if nodes else ()
    prefix = "symta:" + re.sub("[^A-Za-z0-9]+", "-", automaton.name)[:40]
    labels = {part: Tex(f"{prefix}:{part}:{file_hash[:8]}") for part in FRAGMENTS}
    return {
        "n": numbers,
        "certificate": certificate,
        "automaton": automaton,
        "network": certificate.network,
        "origin": certificate.origin,
        "hash": file_hash,
        "prefix": Tex(prefix),
        "labels": labels,
        "high_order": isinstance(certificate.network, HighOrderNetwork),
        "argmax": by_argmax(problem.network),
        "statements": list(map(numbers.sentence, statement.claimed(certificate.record))),
        "trusted": list(map(numbers.sentence, statement.trusted(certificate.record))),
        "special_states": [] if drawn else special_states(automaton),
        "proof": proof,
        "bands": invariant if isinstance(invariant, Bands) else None,
        "ellipsoids": invariant if isinstance(invariant, Ellipsoids) else None,
        "counterexample": show(nodes, automaton.words, TEX) if nodes else None,
        "root": [int(values[0]) for values in root],
        "comparison": comparison,
        "exhibits": exhibits,
        "floats": {k: floated(v, f"{prefix}:{k}", file_hash[:8]) for k, v in exhibits.items()},
        "see": {k: Tex(rf"{v.kind}~\ref{{{labels[k]}}}") for k, v in exhibits.items()},
    }
