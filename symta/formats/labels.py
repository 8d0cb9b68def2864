"""The text of an automaton's file, and the labels in it that stand for sets of characters."""

import re
from collections.abc import Iterable

from symta.errors import InputError, LimitError
from symta.files import StrPath, decode
from symta.text import CONTROL

MAX_LETTERS = 10_000
# Mata prints its empty move as the largest symbol, which has had 64 bits and now has 32.
EPSILON = rf"<?eps(ilon)?>?|\\eps(ilon)?|ε|a?({2**32 - 1}|{2**64 - 1})"

_ESCAPE = r"\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}"
_CHARACTER = rf"(?>{_ESCAPE}|.)"
_SET = re.compile(rf"\[(?!\^)(?=.+?-..)(.+)\]|((?:{_CHARACTER}-{_CHARACTER})+|{_ESCAPE})")
_SPAN = re.compile(rf"({_CHARACTER})(?:-({_CHARACTER}))?")


def text_of(data: bytes, path: StrPath | None) -> str:
    """Control characters are refused: unseen in a name, one would make it another name."""
    text = decode(data, path).replace("\r\n", "\n").replace("\r", "\n")
    if found := CONTROL.search(text):
        mend = "save it as UTF-8, not UTF-16" if found[0] == "\0" else "remove it"
        cause = f"holds the control character U+{ord(found[0]):04X}; {mend}"
        raise InputError(cause, path, text.count("\n", 0, found.start()) + 1)
    return text


def ranges(label: str) -> list[range]:
    r"""The code points of `a-z`, `[a-z_]` or `\u0020`. Any other label has none."""
    spans = _SPAN.findall(found[1] or found[2]) if (found := _SET.fullmatch(label)) else []
    codes = [range(_code(first), _code(last or first) + 1) for first, last in spans]
    return codes if all(codes) else []


def characters(spans: Iterable[range], line: int | None = None) -> list[str]:
    """The characters with these code points, in order."""
    codes: set[int] = set()
    for span in spans:
        codes.update(span[: MAX_LETTERS + 1])
        if len(codes) > MAX_LETTERS:
            cause = f"a set of characters names over {MAX_LETTERS:,} letters; narrow the alphabet"
            raise LimitError(cause, line=line)
    return [chr(code) for code in sorted(codes) if not 0xD800 <= code <= 0xDFFF and code < 0x110000]


def _code(character: str) -> int:
    return ord(character) if len(character) == 1 else int(character[2:], 16)
