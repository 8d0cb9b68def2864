"""Labels that may stand for no letter, one or several, and what a user can say to settle them."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from symta.automata.machine import Kind
from symta.errors import InputError, LimitError
from symta.files import StrPath

Slash = Literal["first", "last"]

MAX_LETTERS = 10_000
# Mata prints its empty move as the largest symbol, which has had 64 bits and now has 32.
EPSILON = rf"<?eps(ilon)?>?|\\eps(ilon)?|ε|a?({2**32 - 1}|{2**64 - 1})"

_ESCAPE = r"\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}"
_CHARACTER = rf"(?>{_ESCAPE}|.)"
_SET = re.compile(rf"\[(?!\^)(?=.+?-..)(.+)\]|((?:{_CHARACTER}-{_CHARACTER})+|{_ESCAPE})")
_SPAN = re.compile(rf"({_CHARACTER})(?:-({_CHARACTER}))?")


@dataclass(frozen=True)
class Hints:
    """Each field is the command-line option of that name. None leaves the choice to the file."""

    kind: Kind | None = None
    lists: bool | None = None  # Whether "a,b", "a|b" and "a-z" are several letters.
    slash: Slash | None = None  # Which slash of "a/b/c" ends the input.
    epsilon: str | None = None  # The label of a move that reads nothing, or "none".
    start: str | None = None  # The start state of a DOT or AT&T file.
    alphabet: Iterable[str] | None = None  # The letters of a regular expression.
    symbols: StrPath | None = None  # An OpenFst symbol table.
    output_symbols: StrPath | None = None

    def __post_init__(self) -> None:
        for name, choices in ("kind", get_args(Kind)), ("slash", get_args(Slash)):
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} is {value!r}; it must be one of {', '.join(choices)}")


def two_ways(what: str, choices: str, line: int | None) -> InputError:
    """The refusal to guess, with the options that settle it."""
    return InputError(f"{what} can be read two ways: give {choices}", line=line)


def wildcard(line: int | None) -> InputError:
    cause = '"." may be pyfoma\'s wildcard for every other letter, which is not supported'
    return InputError(f"{cause}; list them, or give --no-lists if it is a letter", line=line)


def is_complete(steps: Iterable[tuple[Hashable, object, object]], states: int) -> bool:
    """Whether the triples (state, letter, result) give one result for each state and letter."""
    distinct = set(steps)
    letters = {letter for _, letter, _ in distinct}
    return len(distinct) == states * len(letters) == len({step[:2] for step in distinct})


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
