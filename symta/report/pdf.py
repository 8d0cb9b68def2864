"""Running TeX: without shell escape, in a folder of its own, and for a limited time."""

import os
import re
import shutil
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen, TimeoutExpired
from tempfile import TemporaryDirectory
from typing import NamedTuple

from symta.errors import SymtaError
from symta.ownership import write_atomically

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


class TexError(SymtaError):
    """TeX failed, or did not finish in time."""


class Typeset(NamedTuple):
    pdf: bytes
    log: str

    @property
    def blemishes(self) -> list[str]:
        """The log's lines about lost glyphs, overfull boxes and undefined or repeated labels."""
        warning = "LaTeX Warning: (?:Float too|.* undefined|.* multiply defined)"
        return re.findall(f"^(?:Missing character|Overfull|{warning}).*", self.log, re.MULTILINE)


def find_engine() -> str | None:
    return next(filter(shutil.which, ENGINES), None)


def typeset(
    source: str, engine: str, inputs: Mapping[str, str] = {}, *, timeout: float = TIMEOUT
) -> Typeset:
    """Run `engine` on a document that may \\input `inputs`; twice if it has references."""
    with TemporaryDirectory(prefix="symta-") as folder:
        for file, text in {**inputs, "document.tex": source}.items():
            write_atomically(Path(folder, file), text)
        result = _one_pass(engine, Path(folder), timeout)
        again = "There were undefined references" in result.log
        return _one_pass(engine, Path(folder), timeout) if again else result


def _one_pass(engine: str, folder: Path, timeout: float) -> Typeset:
    command, pdf = [engine, *_OPTIONS, "document.tex"], folder / "document.pdf"
    start = partial(Popen, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, start_new_session=True)
    with start(command, cwd=folder, env=os.environ | _SETTINGS, errors="replace") as tex:
        try:
            log = tex.communicate(timeout=timeout)[0]
        except TimeoutExpired:
            raise TexError(f"{engine} did not finish in {timeout:g} s and was stopped") from None
        finally:
            if tex.returncode is None and sys.platform != "win32":
                with suppress(ProcessLookupError):  # With any font builders that it has started.
                    os.killpg(tex.pid, signal.SIGKILL)
            tex.kill()
    if tex.returncode or not pdf.exists():
        raise TexError(f"{engine} failed: {_cause(log, tex.returncode)}")
    return Typeset(pdf.read_bytes(), log)


def _cause(log: str, status: int) -> str:
    error = re.search(r"^(?:! *|(?=Missing character))(.+)", log, re.MULTILINE)
    if error is None:
        last = log.strip().rpartition("\n")[2]
        return f"exit status {status}" + (f" ({last[:200]})" if last else "")
    if "not found" in error[1]:
        return f"{error[1].rstrip('.')}; {HOW_TO_GET_TEX}"
    line = re.search(r"^l\.(\d+) ", log[error.end() :], re.MULTILINE)
    return error[1].rstrip(".") + (f" (line {line[1]})" if line else "")
