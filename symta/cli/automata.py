"""`symta info` and `symta convert`, which show an automaton as it was read."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import click

import symta
from symta.cli.arguments import Reading, command, option, read_automaton, reading_options
from symta.cli.console import answer, emit, note, printable
from symta.errors import InputError
from symta.formats import WRITABLE
from symta.text import counted, listed, shortened

MOST_NAMES, LONGEST_NAME = 8, 40
_TARGET = click.Path(dir_okay=False, allow_dash=True)


@command
@click.argument("source", metavar="AUTOMATON")
@reading_options
def info(source: str, reading: Reading, as_json: bool) -> None:
    """Say what was read, and what each encoding would cost.

    AUTOMATON is a file, - for standard input, example:NAME or regex:PATTERN.
    """
    from dataclasses import asdict

    automaton = read_automaton(source, reading, quiet=True)
    found = symta.info(automaton)
    facts = [f"{heading:<10}{text}" for heading, text in _facts(automaton, found)]
    answer(as_json, asdict(found), *facts, "", *_costs(found.encodings))


def _facts(automaton: Any, found: Any) -> Iterator[tuple[str, str]]:
    yield "name", _name(found.name) + (f" (read as {found.format})" if found.format else "")
    yield "kind", automaton.description.partition(",")[0]
    yield "states", _names(automaton.states)
    if found.words:
        yield "start", _name(automaton.start)
        yield "letters", _names([name for name, rank in automaton.symbols if rank])
    else:
        yield "symbols", _names([f"{name}:{rank}" for name, rank in automaton.symbols])
        ranks = (f"{counted(count, 'symbol')} of rank {m}" for m, count in found.ranks.items())
        yield "ranks", ", ".join(ranks) or "none"
    if found.kind == "acceptor":
        yield "accepting", _names(automaton.accepting)
    else:
        yield "outputs", _names(found.outputs)
    coverage = "complete" if found.complete else "partial"
    if automaton.sink >= 0:
        coverage = f"the rest lead to {_name(automaton.states[automaton.sink])}"
    yield "rules", f"{found.rules:,} ({coverage})"
    yield from (("note", text) for text in found.notes)


def _name(text: str) -> str:
    """Quoted wherever its ends would be in doubt."""
    text = shortened(text, LONGEST_NAME)
    return text if text and printable(text).split() == [text] and text[-1] != "," else repr(text)


def _names(names: Sequence[str]) -> str:
    return f"{len(names):,}: {listed(names, MOST_NAMES, _name)}" if names else "none"


def _costs(encodings: dict[str, Any]) -> Iterator[str]:
    from decimal import Decimal

    from symta.theory.strategies import SCALINGS

    layout = "{:<12}{:>10}{:>16}{:>15}{:>9}{:>11}{:>9}".format
    yield f"{'gain H must exceed':>82}"
    yield layout("encoding", "units", "stored weights", "dense weights", *SCALINGS)
    for encoding, cost in encodings.items():
        counts = cost.units, cost.stored_weights, cost.dense_weights
        sizes = (f"{n:,}" if n < 10**10 else f"{Decimal(n):.2e}" for n in counts)
        gains = (f"{cost.gains[bound]:.2f}" if cost.gains else "-" for bound in SCALINGS)
        yield layout(encoding, *sizes, *gains) + "  (past the limits)" * (not cost.within_limits)


@command
@click.argument("source", metavar="AUTOMATON")
@option("-o --output FILE", "The file to write, or - for standard output.", _TARGET, required=True)
@option("--to", "The format, if not that of the suffix.", WRITABLE)
@reading_options
def convert(source: str, output: str, to: str | None, reading: Reading, as_json: bool) -> None:
    """Write an automaton as Timbuk, DOT or symta's own format.

    AUTOMATON is a file, - for standard input, example:NAME or regex:PATTERN. A nondeterministic
    one is written determinised.
    """
    from dataclasses import replace

    from symta.formats.load import dumps, format_to_write
    from symta.ownership import require_writable, write_output

    if output == "-" and (as_json or not to):
        raise click.UsageError("-o - needs --to, and leaves no room for --json")
    if os.path.exists(source) and os.path.exists(output) and os.path.samefile(source, output):
        raise click.UsageError("the output would replace the file that is being read")
    to = to or format_to_write(output)
    if output != "-":
        require_writable(output)
    automaton = read_automaton(source, reading)
    states, rules = len(automaton.states), automaton.rule_count
    try:
        text = dumps(automaton, to)
    except InputError:  # If the states' names are the only obstacle, numbers will do.
        text = dumps(replace(automaton, states=tuple(f"q{k}" for k in range(states))), to)
        note(f"note: {to} cannot hold the states' names, so they are written as q0, q1, ...")
    if output == "-":
        emit(text.encode())
        return
    write_output(output, text, to)
    sizes = {"kind": automaton.kind, "states": states, "rules": rules}
    fields = {"output": output, "format": to, **sizes, "notes": automaton.source.notes}
    answer(as_json, fields, f"wrote {output}: {counted(states, 'state')}, {counted(rules, 'rule')}")
