"""A certificate's report: one LaTeX document, and its parts as fragments for \\input."""

import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from symta.certificates import statement
from symta.certificates.model import Bands, Boxes, Certificate, Verdict
from symta.certificates.storage import decode, digest, encode
from symta.errors import SymtaError
from symta.files import StrPath, read_bytes, replacing, write_atomically
from symta.limits import MAX_CERTIFICATE_BYTES
from symta.networks.discrete import run_automaton
from symta.networks.weights import HighOrderNetwork
from symta.prover.obligations import survey
from symta.report import numbers
from symta.report.comparison import compare
from symta.report.drawing import drawing
from symta.report.exhibits import Exhibit
from symta.report.inputs import TEX, show
from symta.report.latex import Tex, render
from symta.report.pdf import build_pdf
from symta.report.proof import by_argmax, invariant_table, obligations_table, ranges_figure
from symta.report.rules import rules_table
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


def report_tex(certificate: Certificate) -> str:
    """The report's source. It repeats the certificate's verdict; `write_report` checks it first."""
    return _document(_contents(certificate, digest(certificate)))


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
    if isinstance(certificate, Certificate):
        data = encode(certificate)
    else:
        data = read_bytes(certificate, MAX_CERTIFICATE_BYTES)
        certificate = decode(data, certificate)
    if not checked:
        _check(data)
    contents, tex = _contents(certificate, sha256(data).hexdigest()), Path(folder, "report.tex")
    with replacing(tex) as draft:
        draft.write_bytes(_document(contents).encode())
        tex.with_suffix(".pdf").unlink(missing_ok=True)
    parts = _write_fragments(contents, Path(folder, "fragments")) if fragments else ()
    return Written(certificate.verdict, tex, build_pdf(tex) if pdf else None, parts)


def _check(data: bytes) -> None:
    from symta.checker.verify import check

    result = check(data)
    if not result.valid:
        raise DoesNotCheck(str(result.reason))


def _document(contents: dict[str, Any]) -> str:
    return str(render("certificate/report.tex", **contents))


def _write_fragments(contents: dict[str, Any], folder: Path) -> tuple[Path, ...]:
    written = []
    for part in FRAGMENTS:
        path = folder / f"{part}.tex"
        if part == "theorem" or part in contents["exhibits"]:
            write_atomically(path, render("certificate/fragment.tex", part=part, **contents))
            written.append(path)
        else:  # An earlier certificate's must not pass for this one's.
            path.unlink(missing_ok=True)
    return tuple(written)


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
    comparison = compare(certificate)
    found = (
        drawing(automaton) or rules_table(automaton),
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
        "argmax": by_argmax(problem),
        "statements": list(map(numbers.sentence, statement.claimed(certificate))),
        "trusted": list(map(numbers.sentence, statement.trusted(certificate))),
        "proof": proof,
        "bands": invariant if isinstance(invariant, Bands) else None,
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
