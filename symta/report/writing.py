"""Check a certificate, and write its report to a folder."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from symta.certificates.model import Certificate, Verdict
from symta.certificates.storage import with_bytes
from symta.checker.verify import check
from symta.errors import SymtaError
from symta.files import StrPath
from symta.ownership import PDF, TEX, claimed, require_replaceable, write_output
from symta.report.document import FRAGMENTS, report_sources
from symta.report.pdf import build_pdf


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


def checked_sources(certificate: Certificate | StrPath) -> tuple[str, dict[str, str]]:
    """Check a certificate or its file; return its report, and its fragments by name."""
    return report_sources(*_checked(certificate))


def _checked(certificate: Certificate | StrPath) -> tuple[Certificate, str]:
    certificate, data = with_bytes(certificate)
    if not (result := check(data)).valid:
        raise DoesNotCheck(str(result.reason))
    return certificate, sha256(data).hexdigest()
