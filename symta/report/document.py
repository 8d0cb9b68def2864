"""A certificate's report: one LaTeX document, and its parts as fragments for \\input."""

import re
from functools import partial
from typing import Any

from symta.automata.runs import Moves
from symta.certificates.display.equations import FUNCTIONS, Equations
from symta.certificates.display.inputs import show
from symta.certificates.model import Certificate
from symta.checker import statement
from symta.coq.proving import prospect
from symta.networks.weights import GraphNetwork, by_argmax
from symta.report import numbers
from symta.report.automaton import drawing, rules_table
from symta.report.comparison import compare
from symta.report.latex import Tex, render
from symta.report.network import arrays_table, states_figure, weights_table
from symta.report.proof import proof_exhibits
from symta.structures.dag import Dag

TABLES = ("weights", "invariant", "obligations", "gains")
FRAGMENTS = ("theorem", "equations", "automaton", *TABLES, "ranges", "states", "curve")
_LIBRARY = {"n": numbers, "statement": statement, "prospect": prospect, "functions": FUNCTIONS}


def report_tex(certificate: Certificate) -> str:
    """The report's source. It repeats the certificate's verdict; `write_report` checks it first."""
    return render("certificate/report.tex", **_contents(certificate))


def report_sources(certificate: Certificate) -> tuple[str, dict[str, str]]:
    """The report's source, and its fragments by name."""
    contents = _contents(certificate)
    parts = ["theorem", *["equations"] * bool(contents["equations"]), *contents["exhibits"]]
    fragment = partial(render, "certificate/fragment.tex", **contents)
    return render("certificate/report.tex", **contents), {k: fragment(part=k) for k in parts}


def _contents(certificate: Certificate) -> dict[str, Any]:
    """All that the templates print."""
    problem, nodes = certificate.problem, certificate.counterexample
    automaton, network, comparison = problem.automaton, problem.network, compare(certificate)
    proof = min(certificate.proofs, key=lambda p: min(c.eps for c in p.claims), default=None)
    if isinstance(network, GraphNetwork):
        weights = arrays_table(equations := Equations(network, network.symbols))
    else:
        weights, equations = weights_table(network), None
    found = {  # In the order in which the report shows them.
        "automaton": drawing(automaton) or rules_table(automaton),
        "weights": weights,
        **(proof_exhibits(problem, proof) if proof else {}),
        "states": states_figure(certificate) if problem.scope == "outputs" else None,
        "gains": comparison and comparison.table,
        "curve": comparison and comparison.figure,
    }
    exhibits = {part: exhibit for part, exhibit in found.items() if exhibit}
    prefix = "symta:" + re.sub("[^A-Za-z0-9]+", "-", automaton.name)[:40]
    labels = {part: Tex(f"{prefix}:{part}:{certificate.sha256[:8]}") for part in FRAGMENTS}
    return _LIBRARY | {
        "show": partial(show, words=automaton.words, notation=numbers.TEX),
        "certificate": certificate,
        "automaton": automaton,
        "network": network,
        "argmax": by_argmax(network),
        "architecture": network.__struct_config__.tag,
        "equations": equations,
        "proof": proof,
        "root": nodes and Moves(automaton).run(Dag.from_nodes(nodes, automaton.symbols)),
        "comparison": comparison,
        "labels": labels,
        "exhibits": exhibits,
        "floats": {
            k: render("exhibit.tex", exhibit=v, label=labels[k]) for k, v in exhibits.items()
        },
        "see": {k: Tex(rf"{v.kind}~\ref{{{labels[k]}}}") for k, v in exhibits.items()},
    }
