"""A certificate's report: one LaTeX document, and its parts as fragments for \\input."""

import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from symta.certificates import statement
from symta.certificates.model import Bands, Boxes, Certificate, Ellipsoids, Verdict
from symta.certificates.storage import digest, with_bytes
from symta.checker.verify import check
from symta.errors import SymtaError
from symta.files import StrPath, replacing, write_atomically
from symta.networks.discrete import run_automaton
from symta.networks.weights import HighOrderNetwork, by_argmax
from symta.prover.one_hot.obligations import survey
from symta.report import numbers
from symta.report.comparison import compare
from symta.report.drawing import drawing
from symta.report.exhibits import Exhibit
from symta.report.inputs import TEX, show
from symta.report.latex import Tex, render
from symta.report.pdf import build_pdf
from symta.report.proof import invariant_table, obligations_table
from symta.report.ranges import ranges_figure
from symta.report.rules import rules_table, special_states
from symta.report.weights import weights_table
from symta.structures.dag import Dag

# In the order in which the report shows them.
EXHIBITS = ("automaton", "weights", "invariant", "obligations", "ranges", "gains", "curve")
FRAGMENTS = ("theorem", *EXHIBITS)


class DoesNotCheck(SymtaError):
    """The checker does not confirm the certificate's verdict, so it gets no report."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"the certificate does not check, so no report is written: {self.reason}"


@dataclass(frozen=True)
class Written:
    verdict: Verdict
    tex: Path
    pdf: Path | None  # None if it was not asked for, or TeX is absent.
    fragments: tuple[Path, ...]


def report_tex(certificate: Certificate, file_hash: str | None = None) -> str:
    """The report's source. It repeats the certificate's verdict; `write_report` checks it first."""
    return _document(_contents(certificate, file_hash or digest(certificate)))


def write_report(
    certificate: Certificate | StrPath,
    folder: StrPath,
    pdf: bool = True,
    *,
    fragments: bool = False,
    checked: bool = False,
) -> Written:
    """Write report.tex, report.pdf and fragments/ for a certificate or its file.

    The checker runs first, unless `checked` says that it has just accepted this certificate.
    """
    contents = _opened(certificate, checked)
    tex, parts = Path(folder, "report.tex"), _fragments(contents) if fragments else {}
    with replacing(tex) as draft:
        draft.write_bytes(_document(contents).encode())
        tex.with_suffix(".pdf").unlink(missing_ok=True)
    paths = {part: Path(folder, "fragments", f"{part}.tex") for part in FRAGMENTS if fragments}
    for part, path in paths.items():
        if part in parts:
            write_atomically(path, parts[part])
        else:  # An earlier certificate's must not pass for this one's.
            path.unlink(missing_ok=True)
    verdict, built = contents["certificate"].verdict, build_pdf(tex) if pdf else None
    return Written(verdict, tex, built, tuple(paths[part] for part in parts))


def checked_sources(certificate: Certificate | StrPath) -> tuple[str, dict[str, str]]:
    """Check a certificate or its file; return its report, and its fragments by name."""
    contents = _opened(certificate, checked=False)
    return _document(contents), _fragments(contents)


def _opened(certificate: Certificate | StrPath, checked: bool) -> dict[str, Any]:
    certificate, data = with_bytes(certificate)
    if not checked and not (result := check(data)).valid:
        raise DoesNotCheck(str(result.reason))
    return _contents(certificate, sha256(data).hexdigest())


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
    root = run_automaton(automaton, Dag.from_nodes(nodes, automaton.symbols)) if nodes else ()
    return {
        "n": numbers,
        "certificate": certificate,
        "automaton": automaton,
        "network": certificate.network,
        "origin": certificate.origin,
        "hash": file_hash,
        "prefix": "symta:" + re.sub("[^A-Za-z0-9]+", "-", automaton.name)[:40],
        "high_order": isinstance(certificate.network, HighOrderNetwork),
        "argmax": by_argmax(problem.network),
        "statements": list(map(numbers.sentence, statement.claimed(certificate))),
        "trusted": list(map(numbers.sentence, statement.trusted(certificate))),
        "special_states": [] if drawn else special_states(automaton),
        "proof": proof,
        "bands": invariant if isinstance(invariant, Bands) else None,
        "ellipsoids": invariant if isinstance(invariant, Ellipsoids) else None,
        "obligations": sum(each.count for each in obligations),
        "counterexample": show(nodes, automaton.words, TEX) if nodes else None,
        "root": [int(values[0]) for values in root],
        "comparison": comparison,
        "exhibits": exhibits,
        "see": _references(exhibits),
    }


def _references(exhibits: dict[str, Exhibit]) -> dict[str, str]:
    """Numbered here rather than by \\ref, so that TeX needs only one pass."""
    kinds = [exhibit.kind for exhibit in exhibits.values()]
    return {
        key: Tex(f"{kinds[k]}~{kinds[: k + 1].count(kinds[k])}") for k, key in enumerate(exhibits)
    }
