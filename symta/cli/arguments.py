"""The AUTOMATON argument, and the options that say how to read it."""

import functools
import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from symta.cli.console import note, progress, together
from symta.formats.catalogue import READABLE
from symta.limits import DETERMINISATION_BUDGET, MAX_AUTOMATON_BYTES

if TYPE_CHECKING:
    from symta.automata.machine import Automaton

Reading = dict[str, Any]  # The keywords of `load`, as the command line gave them.


def _letters(_context: object, _option: object, value: str | None) -> tuple[str, ...] | None:
    """abc, a,b,c and "a b c" are the same three letters."""
    if value is None:
        return None
    return tuple(re.split("[, ] ?", value) if re.fullmatch("[^, ]([, ] ?[^, ])+", value) else value)


_KEYWORDS = "format budget kind lists slash epsilon start symbols output_symbols alphabet"
_TABLE = click.Path(exists=True, dir_okay=False)
_OPTIONS = together(
    click.option("--format", type=click.Choice(READABLE), help="Skip detecting the format."),
    click.option(
        "--budget",
        type=click.IntRange(min=1),
        metavar="STEPS",
        default=DETERMINISATION_BUDGET,
        show_default=True,
        help="The most work to spend on determinising.",
    ),
    click.option(
        "--kind",
        type=click.Choice(["acceptor", "mealy", "moore"]),
        help="What a DOT or AT&T file holds, where it could be either.",
    ),
    click.option("--lists/--no-lists", default=None, help='Whether "a,b" or "a-z" is a list.'),
    click.option(
        "--slash",
        type=click.Choice(["first", "last"]),
        help='Which slash of a label "a/b/c" ends the input.',
    ),
    click.option("--epsilon", metavar="LABEL", help='The label that reads nothing, or "none".'),
    click.option("--start", metavar="STATE", help="The start state of a DOT or AT&T file."),
    click.option("--symbols", type=_TABLE, help="The symbol table of an AT&T file."),
    click.option("--output-symbols", type=_TABLE, help="Its table of outputs, if that differs."),
    click.option(
        "--alphabet",
        metavar="LETTERS",
        callback=_letters,
        help="The letters of a regular expression: abc or a,b,c.",
    ),
)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command's function, which receives them as one argument, `reading`."""

    @functools.wraps(command)
    def gathered(*args: Any, **options: Any) -> Any:
        reading = {name: options.pop(name) for name in _KEYWORDS.split()}
        return command(*args, reading=reading, **options)

    return _OPTIONS(gathered)


def read_automaton(argument: str, reading: Reading, *, quiet: bool = False) -> "Automaton":
    """The automaton that a path, `-`, `example:NAME` or `regex:PATTERN` stands for.

    A file of that name comes first. Unless `quiet`, the reader's notes go to standard error.
    """
    from symta.formats.load import load, loads

    if argument == "-":
        data = sys.stdin.buffer.read(MAX_AUTOMATON_BYTES + 1)
        automaton = loads(data, "stdin", progress=_determinising, **reading)
    else:
        automaton = load(argument, progress=_determinising, **reading)
    if not quiet:
        for text in automaton.source.notes:
            note(f"note: {argument}: {text}")
    return automaton


def _determinising(subsets: int, _steps: int) -> None:
    progress(f"determinising: {subsets:,} subsets so far")
