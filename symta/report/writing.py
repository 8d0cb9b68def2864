"""Check a certificate, and write its report to a folder."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from symta.certificates.model import Certificate, Verdict
from symta.certificates.storage import with_bytes
from symta.checker.verify import check
from symta.errors import SymtaError
from symta.files import StrPath, replacing, write_atomically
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
    certificate, file_hash = _checked(certificate)
    document, parts = report_sources(certificate, file_hash)
    tex = Path(folder, "report.tex")
    with replacing(tex) as draft:
        draft.write_bytes(document.encode())
        tex.with_suffix(".pdf").unlink(missing_ok=True)
    paths = {part: Path(folder, "fragments", f"{part}.tex") for part in FRAGMENTS if fragments}
    for part, path in paths.items():
        if part in parts:
            write_atomically(path, parts[part])
        else:  # An earlier certificate's must not pass for this one's.
            path.unlink(missing_ok=True)
    built = build_pdf(tex) if pdf else None
    return Written(certificate.verdict, tex, built, tuple(paths[p] for p in paths if p in parts))


def checked_sources(certificate: Certificate | StrPath) -> tuple[str, dict[str, str]]:
    """Check a certificate or its file; return its report, and its fragments by name."""
    return report_sources(*_checked(certificate))


def _checked(certificate: Certificate | StrPath) -> tuple[Certificate, str]:
    certificate, data = with_bytes(certificate)
    if not (result := check(data)).valid:
        raise DoesNotCheck(str(result.reason))
    return certificate, sha256(data).hexdigest()
