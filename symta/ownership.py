"""Writing results: only over symta's own files, and by one run at a time in a folder."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from symta.errors import InputError
from symta.files import StrPath
from symta.limits import MAX_CERTIFICATE_BYTES
from symta.seals import has_form, seal_holds, sealed

CERTIFICATE, TEX, PDF, RECEIPT = "certificate.json", "report.tex", "report.pdf", "result.json"
AUTOMATON, EARLIER, LOCK = "automaton.symta", ".previous", ".symta-lock"
# Unsealed files whose hash a batch records, and where.
_WITNESSES = {TEX: RECEIPT, "summary.csv": "summary.tex"}


def write_output(path: StrPath, content: str | bytes, kind: str | None = None) -> None:
    """Write a sealed file. `kind` names its format, where the file's name does not."""
    target, data = Path(path), content.encode() if isinstance(content, str) else content
    if not (
        target.is_file() and target.stat().st_size == len(data) and target.read_bytes() == data
    ):
        require_replaceable(target, kind)
        write_atomically(target, sealed(data, kind or _kind(target)))


def write_atomically(path: StrPath, content: str | bytes) -> None:
    """Replace whatever is at `path`, whoever wrote it. A reader sees all of the file or none."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{os.urandom(16).hex()}{target.suffix}")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(target)
    except OSError as error:  # Name the file that was asked for, not its draft.
        raise OSError(error.errno, error.strerror or str(error), str(target)) from None
    finally:
        draft.unlink(missing_ok=True)


def require_replaceable(path: StrPath, kind: str | None = None) -> None:
    require_writable(path)
    if os.path.lexists(path) and not is_own(Path(path), kind):
        raise InputError(
            "would be replaced, but symta did not write it, or it has been edited; "
            "move it away, or write somewhere else",
            path,
        )


def require_writable(path: StrPath) -> None:
    folder = next(filter(os.path.lexists, Path(path).parents), Path())
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise InputError("is not a folder that can be written to", folder)


def is_own(path: Path, kind: str | None = None) -> bool:
    """Whether the file is empty, or is symta's and shows no sign of an edit."""
    if path.is_symlink() or not path.is_file() or path.stat().st_size > 2 * MAX_CERTIFICATE_BYTES:
        return False
    data, kind = path.read_bytes(), kind or _kind(path)
    if (holds := seal_holds(data)) is not None or not data:
        return holds or not data
    if path.name in _WITNESSES and is_own(witness := path.with_name(_WITNESSES[path.name])):
        recorded = re.search(rb'"%b": "(\w{64})"' % path.name.encode(), witness.read_bytes())
        if recorded:
            return recorded[1].decode() == sha256(data).hexdigest()
    # An unsealed PDF says too little about itself, so the source beside it must be symta's too.
    source = path.with_name(path.name.replace(".pdf", ".tex"))
    return has_form(data, kind) and (kind != "pdf" or is_own(source, "tex"))


def _kind(path: Path) -> str:
    name = path.name.removesuffix(EARLIER)
    return {CERTIFICATE: "certificate", RECEIPT: "receipt"}.get(name, Path(name).suffix[1:].lower())


@contextmanager
def claimed(folder: Path, names: Iterable[str]) -> Iterator[None]:
    """Keep other runs out of a folder in which `names` may be replaced.

    A folder that is made here and stays empty is removed again.
    """
    require_writable(folder / LOCK)
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with _locked(folder / LOCK):
            for name in names:
                require_replaceable(folder / name)
            yield
    finally:
        for path in made:
            with suppress(OSError):
                path.rmdir()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system releases the lock when its process ends, however that happens."""
    busy = InputError("another run of symta is writing to this folder", path.parent)
    if sys.platform == "win32":
        try:
            descriptor = os.open(path, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except FileExistsError:
            raise busy from None
        with open(descriptor):
            yield
    else:
        import fcntl

        with path.open("ab") as file:  # NFS locks only a file that is open for writing.
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if not os.path.samestat(path.stat(), os.fstat(file.fileno())):
                    raise busy  # Its holder removed this file, and a third run made another.
            except (BlockingIOError, FileNotFoundError):
                raise busy from None
            try:
                yield
            finally:
                path.unlink(missing_ok=True)
