"""The lines of a text format, numbered for messages."""

import re
from collections.abc import Iterator

from symta.errors import InputError
from symta.files import StrPath

CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


def numbered_lines(text: str, path: StrPath | None) -> Iterator[tuple[int, str]]:
    """Control characters are refused: unseen in a name, one would make it another name."""
    if found := CONTROL.search(text):
        cause = f"holds the control character U+{ord(found[0]):04X}; remove it"
        raise InputError(cause, path, text.count("\n", 0, found.start()) + 1)
    return enumerate(text.split("\n"), 1)
