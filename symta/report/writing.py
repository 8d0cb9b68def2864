"""Check a certificate, and write its report to a folder."""

from pathlib import Path
from typing import NamedTuple

from symta.certificates.checking import confirmed
from symta.certificates.model import Certificate
from symta.checker.schema import Verdict
from symta.files import StrPath
from symta.ownership import PDF, TEX, claimed, require_replaceable, write_output
from symta.report.document import FRAGMENTS, report_sources
from symta.report.pdf import TexError, find_engine, typeset


class Written(NamedTuple):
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
        document, parts = report_sources(certificate := confirmed(certificate))
        # An earlier certificate's must never stand beside this one's.
        for name in (PDF, *places.values()):
            require_replaceable(root / name)
            (root / name).unlink(missing_ok=True)
        written = {root / places[part]: text for part, text in parts.items() if fragments}
        for path, text in {root / TEX: document, **written}.items():
            write_output(path, text)
        if engine := pdf and find_engine():
            try:
                write_output(root / PDF, typeset(document, engine).pdf)
            except TexError as error:
                raise TexError(f"{root / TEX} is written, but its PDF is not: {error}") from None
    return Written(certificate.verdict, root / TEX, root / PDF if engine else None, tuple(written))
