"""Running coqc against the library in theories/, which is compiled once into a cache."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from symta.errors import LimitError, SymtaError
from symta.limits import MAX_COQ_SECONDS

THEORIES = Path(__file__).with_name("theories")
HOW_TO_GET_COQ = (
    "this needs Coq 8.16 and its Interval library; on Debian 12: apt install coq libcoq-interval, "
    "and elsewhere: opam install coq.8.16.1 coq-interval.4.6.1"
)


class CoqError(SymtaError):
    """Coq is missing, or stopped with an error."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


def sources() -> dict[str, str]:
    """The text of each module, after those that it needs."""
    names = re.findall(r"(\w+)\.v", (THEORIES / "_CoqProject").read_text("utf-8"))
    return {name: (THEORIES / f"{name}.v").read_text("utf-8") for name in names}


def compiled() -> Path:
    """The folder of the compiled library. It appears whole, so runs may race to build it."""
    modules = sources()
    key = sha256(repr((_coqc("--version"), _coqc("-where"), modules)).encode()).hexdigest()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "symta"
    if not (folder := cache / f"coq-{key[:16]}").is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix="building-", dir=cache) as temporary:
            (work := Path(temporary, "library")).mkdir()
            for name, text in modules.items():
                _compile(name, text, work, work)
            with suppress(OSError):  # Another run was first.
                work.rename(folder)
    return folder


def run(text: str) -> str:
    """Compile one file that may use the library, and return what it prints."""
    library = compiled()
    with TemporaryDirectory(prefix="symta-") as folder:
        return _compile("Certificate", text, Path(folder), library)


def standalone(text: str) -> str:
    """The same file with the checker's modules written out before it, so that it needs no other."""
    parts = ['Set Warnings "-require-in-module,-undeclared-scope".\n']
    for name, source in sources().items():
        parts.append(f"Module {name}.\n{source}End {name}.\n")
        if name == "Checker":
            break
    return re.sub("^From Symta Require ", "", "\n".join([*parts, text]), flags=re.MULTILINE)


def _compile(name: str, text: str, folder: Path, library: Path) -> str:
    (folder / f"{name}.v").write_text(text, "utf-8")
    return _coqc("-q", "-noglob", "-Q", str(library.resolve()), "Symta", f"{name}.v", folder=folder)


def _coqc(*arguments: str, folder: Path | None = None) -> str:
    if (program := shutil.which("coqc")) is None:
        raise CoqError(f"coqc was not found: {HOW_TO_GET_COQ}")
    try:
        done = subprocess.run(
            [os.path.abspath(program), *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=MAX_COQ_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise LimitError(f"Coq did not finish within the limit of {MAX_COQ_SECONDS:,} s") from None
    if done.returncode:
        output = " ".join(done.stderr.split())
        advice = f"{HOW_TO_GET_COQ}. If Coq has changed, delete symta's cache (~/.cache/symta)"
        cause = output[:300].rstrip(".") or f"exit status {done.returncode}"
        raise CoqError(f"coqc failed ({cause}); {advice}", output)
    return done.stdout
