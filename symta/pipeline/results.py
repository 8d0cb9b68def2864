"""One automaton's folder of results."""

from dataclasses import dataclass
from typing import Any

from symta.certificates.model import Certificate
from symta.ownership import CERTIFICATE, PDF, TEX
from symta.report.document import report_tex
from symta.report.pdf import HOW_TO_GET_TEX, TexError, find_engine, typeset


@dataclass(frozen=True)
class Results:
    """Plain values, so that a worker on another machine can hand them back."""

    summary: dict[str, Any]
    files: dict[str, bytes]


def results_of(certificate: Certificate) -> Results:
    """For a certificate that `certify` has just returned, and so has been checked."""
    tex = report_tex(certificate, certificate.sha256).encode()
    return Results(certificate.summary(), {TEX: tex, CERTIFICATE: certificate.data})


def with_pdf(results: Results) -> tuple[Results, str | None]:
    """The results with their PDF, or else the line that says why there is none."""
    if (engine := find_engine()) is None:
        return results, f"no PDF was built; to get one, {HOW_TO_GET_TEX}"
    try:
        pdf = typeset(results.files[TEX].decode(), engine).pdf
    except TexError as error:
        return results, f"no PDF was built: {error}"
    return Results(results.summary, {PDF: pdf, **results.files}), None
