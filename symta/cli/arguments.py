"""How commands and options are declared, and the options that say how to read an AUTOMATON."""

import re
import sys
from collections.abc import Callable
from functools import reduce, wraps
from typing import Any

import click

import symta
from symta.cli.console import note, progress
from symta.formats import READABLE
from symta.limits import DETERMINISATION_BUDGET, MAX_AUTOMATON_BYTES

Reading = dict[str, Any]  # The keywords of `load`, as the command line gave them.

FILE, FOLDER = click.Path(dir_okay=False), click.Path(file_okay=False)


def option(usage: str, help: str, type: Any = str, into: str = "", **more: Any) -> Any:
    """`usage` is as the help shows it, such as "-j --jobs N". A tuple of words is a choice.

    An option with no value is a flag. `into` names the parameter, where the option's name does not.
    """
    names = usage.split()
    if not names[-1].startswith("-"):
        more |= {"type": type, "show_default": True, "metavar": names.pop()}
    elif isinstance(type, tuple):
        more |= {"type": click.Choice(type), "show_default": True}
    else:
        more["is_flag"] = True
    return click.option(*names, *into.split(), help=help, **more)


def together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Several options as one decorator."""
    return lambda function: reduce(lambda inner, outer: outer(inner), reversed(options), function)


def command(function: Callable[..., Any]) -> Any:
    """Every command takes --json."""
    json_option = option("--json", "Print one JSON object on standard output.", into="as_json")
    return json_option(click.command()(function))


pdf_option = option(
    "--no-pdf",
    "Write the LaTeX but do not build it.",
    into="pdf",
    callback=lambda _context, _option, given: not given,
)


def _letters(text: str) -> tuple[str, ...]:
    """abc, a,b,c and "a b c" are the same three letters."""
    return tuple(re.split("[, ] ?", text) if re.fullmatch("[^, ]([, ] ?[^, ])+", text) else text)


_KINDS, _TABLE = ("acceptor", "mealy", "moore"), click.Path(exists=True, dir_okay=False)
_KEYWORDS = "format budget kind lists slash epsilon start symbols output_symbols alphabet"
_READING = together(
    option("--format", "Skip detecting the format.", READABLE),
    option(
        "--budget STEPS",
        "The most work to spend on determinising.",
        click.IntRange(min=1),
        default=DETERMINISATION_BUDGET,
    ),
    option("--kind", "What a DOT or AT&T file holds, where it could be either.", _KINDS),
    option("--lists/--no-lists", 'Whether "a,b" or "a-z" is a list.', default=None),
    option("--slash", 'Which slash of a label "a/b/c" ends the input.', ("first", "last")),
    option("--epsilon LABEL", 'The label that reads nothing, or "none".'),
    option("--start STATE", "The start state of a DOT or AT&T file."),
    option("--symbols FILE", "The symbol table of an AT&T file.", _TABLE),
    option("--output-symbols FILE", "Its table of outputs, if that differs.", _TABLE),
    option("--alphabet LETTERS", "The letters of a regular expression: abc or a,b,c.", _letters),
)


def reading_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command's function, which receives them as one argument, `reading`."""

    @wraps(function)
    def gathered(**options: Any) -> Any:
        return function(reading={name: options.pop(name) for name in _KEYWORDS.split()}, **options)

    return _READING(gathered)


def read_automaton(argument: str, reading: Reading, *, quiet: bool = False) -> Any:
    """The automaton that a path, `-`, `example:NAME` or `regex:PATTERN` stands for.

    A file of that name comes first. Unless `quiet`, the reader's notes go to standard error.
    """
    options = {"progress": lambda n, _: progress(f"determinising: {n:,} subsets so far"), **reading}
    if argument == "-":
        automaton = symta.loads(sys.stdin.buffer.read(MAX_AUTOMATON_BYTES + 1), "stdin", **options)
    else:
        automaton = symta.load(argument, **options)
    for text in () if quiet else automaton.source.notes:
        note(f"note: {argument}: {text}")
    return automaton
