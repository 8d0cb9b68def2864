"""Reading files, and their bytes as text."""

import os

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
