"""The files of a result, and how an earlier result is kept apart from a run that may yet fail."""

from collections.abc import Sequence
from pathlib import Path

from symta.certificates.model import Certificate
from symta.ownership import CERTIFICATE, EARLIER, PDF, RECEIPT, TEX, is_own, write_output
from symta.report.document import report_tex
from symta.report.pdf import HOW_TO_GET_TEX, TexError, find_engine, typeset

# A file may be known by one that comes after it, so they are moved and removed in this order.
FILES = (CERTIFICATE, PDF, TEX, RECEIPT)


def files_of(certificate: Certificate) -> dict[str, bytes]:
    """For a certificate that `certify` has just returned, and so has been checked."""
    return {TEX: report_tex(certificate).encode(), CERTIFICATE: certificate.data}


def add_pdf(files: dict[str, bytes]) -> str | None:
    """Returns the line that says why there is none, if that is so."""
    if (engine := find_engine()) is None:
        return f"no PDF was built; to get one, {HOW_TO_GET_TEX}"
    try:
        files[PDF] = typeset(files[TEX].decode(), engine).pdf
    except TexError as error:
        return f"no PDF was built: {error}"
    return None


def with_earlier(*names: str) -> list[str]:
    return [*names, *(name + EARLIER for name in names)]


def set_aside(folder: Path, names: Sequence[str] = FILES) -> None:
    """Rename an earlier result, so that it stays whole but cannot pass for this run's."""
    present = [folder / name for name in names if is_own(folder / name)]
    # Without the first file, these are the remains of a failed run, which must not displace more.
    if folder / names[0] in present:
        discard_earlier(folder, names)
    for path in present:
        if (earlier := folder / (path.name + EARLIER)).exists():
            path.unlink()
        else:
            path.replace(earlier)


def discard_earlier(folder: Path, names: Sequence[str] = FILES) -> None:
    for path in filter(is_own, (folder / (name + EARLIER) for name in names)):
        path.unlink()


def write_files(files: dict[str, bytes], folder: Path) -> None:
    """The certificate comes last, so where it stands, its report stands too."""
    for name in sorted(files, key=lambda name: name == CERTIFICATE):
        write_output(folder / name, files[name])
    discard_earlier(folder, [*FILES, *files])
