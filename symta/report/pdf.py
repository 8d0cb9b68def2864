"""Running TeX: without shell escape, in a folder of its own, and for a limited time."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from symta.errors import SymtaError
from symta.files import StrPath, write_atomically
from symta.ownership import write_output

ENGINES = ("pdflatex", "lualatex")  # The faster comes first.
TIMEOUT = 120.0  # Seconds for one pass.
HOW_TO_GET_TEX = (
    "install TeX Live or MiKTeX "
    "(on Debian or Ubuntu: apt install texlive-latex-recommended texlive-pictures lmodern)"
)

_OPTIONS = ("-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error")
_SETTINGS = {
    "SOURCE_DATE_EPOCH": "0",
    "openout_any": "p",  # Write nothing outside the folder.
    "max_print_line": "10000",  # Keep each message of the log on one line.
}
_JOB = "document"


class TexError(SymtaError):
    """TeX failed, or did not finish in time."""


@dataclass(frozen=True)
class Typeset:
    pdf: bytes
    log: str

    @property
    def blemishes(self) -> list[str]:
        """The log's lines about lost glyphs, overfull boxes and undefined or repeated labels."""
        warning = "LaTeX Warning: (?:Float too|.* undefined|.* multiply defined)"
        return re.findall(f"^(?:Missing character|Overfull|{warning}).*", self.log, re.MULTILINE)


def find_engine() -> str | None:
    return next(filter(shutil.which, ENGINES), None)


def build_pdf(tex_path: StrPath, *, timeout: float = TIMEOUT) -> Path | None:
    """Build a self-contained document and put its PDF beside it. None means that TeX is absent."""
    source, engine = Path(tex_path), find_engine()
    if engine is None:
        return None
    try:
        result = typeset(source.read_text(encoding="utf-8"), engine, timeout=timeout)
    except TexError as error:
        raise TexError(f"{source} is written, but its PDF is not: {error}") from None
    target = source.with_suffix(".pdf")
    write_output(target, result.pdf)
    return target


def typeset(
    source: str, engine: str, inputs: Mapping[str, str] = {}, *, timeout: float = TIMEOUT
) -> Typeset:
    """Run `engine` on a document that may \\input `inputs`; twice if it has references."""
    with TemporaryDirectory(prefix="symta-") as temporary:
        folder = Path(temporary)
        for file, text in {**inputs, f"{_JOB}.tex": source}.items():
            write_atomically(folder / file, text)
        log = _one_pass(engine, folder, timeout)
        if "There were undefined references" in log or f"No file {_JOB}.toc" in log:
            log = _one_pass(engine, folder, timeout)
        return Typeset((folder / f"{_JOB}.pdf").read_bytes(), log)


def _one_pass(engine: str, folder: Path, timeout: float) -> str:
    transcript = folder / "transcript"
    with transcript.open("wb") as output:
        process = subprocess.Popen(
            [engine, *_OPTIONS, f"{_JOB}.tex"],
            cwd=folder,
            env=os.environ | _SETTINGS,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        status = process.wait(timeout)
    except subprocess.TimeoutExpired:
        raise TexError(f"{engine} did not finish in {timeout:g} s and was stopped") from None
    finally:
        if process.returncode is None:
            _stop(process)
    log_file = folder / f"{_JOB}.log"
    log = (log_file if log_file.exists() else transcript).read_text("utf-8", errors="replace")
    if status or not (folder / f"{_JOB}.pdf").exists():
        raise TexError(f"{engine} failed: {_cause(log, status)}")
    return log


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Kill TeX together with the font builders that it may have started."""
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _cause(log: str, status: int) -> str:
    error = re.search(r"^(?:! *|(?=Missing character))(.+)", log, re.MULTILINE)
    if error is None:
        last = log.strip().rpartition("\n")[2]
        return f"exit status {status}" + (f" ({last[:200]})" if last else "")
    if "not found" in error[1]:
        return f"{error[1].rstrip('.')}; {HOW_TO_GET_TEX}"
    line = re.search(r"^l\.(\d+) ", log[error.end() :], re.MULTILINE)
    return error[1].rstrip(".") + (f" (line {line[1]})" if line else "")
