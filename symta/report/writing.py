"""Check a certificate, and write its report to a folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from symta.certificates.checking import confirmed
from symta.certificates.model import Certificate
from symta.checker.schema import Verdict
from symta.files import StrPath
from symta.ownership import PDF, TEX, claimed, require_replaceable, write_output
from symta.report.document import FRAGMENTS, report_sources
from symta.report.pdf import build_pdf


@dataclass(frozen=True)
class Written:
    verdict: Verdict
    tex: Path
    pdf: Path | None  # None if it was not asked for, or TeX is absent.
    fragments: tuple[Path, ...]


def write_report(
    certificate: Certificate | StrPath,
    folder: StrPath,
    pdf: bool = True,
    *,
    fragments: bool = False,
) -> Written:
    """Check a certificate or its file, then write report.tex, report.pdf and fragments/."""
    root = Path(folder)
    places = {part: f"fragments/{part}.tex" for part in FRAGMENTS if fragments}
    with claimed(root, [TEX, PDF, *places.values()]):
        certificate, file_hash = _checked(certificate)
        document, parts = report_sources(certificate, file_hash)
        # An earlier certificate's must never stand beside this one's.
        for name in (PDF, *places.values()):
            require_replaceable(root / name)
            (root / name).unlink(missing_ok=True)
        write_output(root / TEX, document)
        paths = {part: root / places[part] for part in parts if fragments}
        for part, path in paths.items():
            write_output(path, parts[part])
        built = build_pdf(root / TEX) if pdf else None
    return Written(certificate.verdict, root / TEX, built, tuple(paths.values()))


def checked_sources(certificate: Certificate | StrPath) -> tuple[str, Mapping[str, str]]:
    """Check a certificate or its file; return its report, and its fragments by name."""
    return report_sources(*_checked(certificate))


def _checked(certificate: Certificate | StrPath) -> tuple[Certificate, str]:
    certificate = confirmed(certificate)
    return certificate, certificate.sha256
