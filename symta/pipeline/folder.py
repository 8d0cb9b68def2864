"""The files of a result, and how an earlier result is kept apart from a run that may yet fail."""

from pathlib import Path

CERTIFICATE, TEX, PDF, RECEIPT = "certificate.json", "report.tex", "report.pdf", "result.json"
FILES = (CERTIFICATE, TEX, PDF, RECEIPT)
EARLIER = ".previous"


def set_aside(folder: Path) -> bool:
    """Rename an earlier result, so that it stays whole but cannot pass for this run's."""
    present = [folder / name for name in FILES if (folder / name).is_file()]
    if (folder / CERTIFICATE) in present:
        discard_earlier(folder)
    for path in present:
        # With no certificate these are the remains of a failed run, which must not displace more.
        if folder / CERTIFICATE in present or not _earlier(path).exists():
            path.replace(_earlier(path))
        else:
            path.unlink()
    return _earlier(folder / CERTIFICATE).exists()


def discard_earlier(folder: Path) -> None:
    for name in FILES:
        _earlier(folder / name).unlink(missing_ok=True)


def _earlier(path: Path) -> Path:
    return path.with_name(path.name + EARLIER)
