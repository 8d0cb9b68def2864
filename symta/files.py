"""Reading text, and writing files so that a reader sees all of one or none of it."""

import os
from pathlib import Path

from symta.errors import InputError, LimitError
from symta.text import CONTROL

StrPath = str | os.PathLike[str]


def read_bytes(path: StrPath, limit: int) -> bytes:
    """The file's contents; more than `limit` bytes are refused."""
    try:
        with open(path, "rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            data = b"" if too_large else file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None
    if too_large or len(data) > limit:
        raise LimitError(f"is larger than the limit of {limit >> 20} MiB", path)
    return data


def decode(data: bytes, path: StrPath | None = None) -> str:
    """UTF-8 text, without its byte-order mark."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("is not UTF-8 text; save it as UTF-8", path, line) from None


def text_of(data: bytes, path: StrPath | None) -> str:
    """Control characters are refused: unseen in a name, one would make it another name."""
    text = decode(data, path).replace("\r\n", "\n").replace("\r", "\n")
    if found := CONTROL.search(text):
        mend = "save it as UTF-8, not UTF-16" if found[0] == "\0" else "remove it"
        cause = f"holds the control character U+{ord(found[0]):04X}; {mend}"
        raise InputError(cause, path, text.count("\n", 0, found.start()) + 1)
    return text


def write_atomically(path: StrPath, content: str | bytes) -> None:
    """Replace whatever is at `path`. In users' folders, `ownership.write_output` does this."""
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
