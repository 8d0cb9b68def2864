"""What a user can say about a file that could be read in two ways."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from symta.automata.machine import Kind
from symta.errors import InputError
from symta.files import StrPath

Slash = Literal["first", "last"]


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


def is_complete(steps: Iterable[tuple[Hashable, object, object]], states: int) -> bool:
    """Whether the triples (state, letter, result) give one result for each state and letter."""
    distinct = set(steps)
    letters = {letter for _, letter, _ in distinct}
    return len(distinct) == states * len(letters) == len({step[:2] for step in distinct})
