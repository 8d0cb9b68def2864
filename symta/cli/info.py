"""`symta info`: what was read, and what each encoding would cost."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from decimal import Decimal
from typing import TYPE_CHECKING

import click

from symta.cli.arguments import Reading, read_automaton, reading_options
from symta.cli.console import json_option, printable, say, say_json
from symta.text import listed, shortened

if TYPE_CHECKING:
    from symta.automata.machine import Automaton
    from symta.encodings.costs import Info

MOST_NAMES, LONGEST_NAME = 8, 40


@click.command("info")
@click.argument("source", metavar="AUTOMATON")
@reading_options
@json_option
def command(source: str, reading: Reading, as_json: bool) -> None:
    """Say what was read, and what each encoding would cost.

    AUTOMATON is a file, - for standard input, example:NAME or regex:PATTERN.
    """
    from symta.encodings.costs import info

    automaton = read_automaton(source, reading, quiet=True)
    found = info(automaton)
    if as_json:
        say_json(asdict(found))
        return
    for heading, text in _facts(automaton, found):
        say(f"{heading:<10}{text}")
    say("\n" + "\n".join(_costs(found)))


def _facts(automaton: "Automaton", found: "Info") -> Iterator[tuple[str, str]]:
    from symta.automata.machine import KIND_NAMES, UNDEFINED
    from symta.automata.names import counted

    yield "name", _name(found.name) + (f" (read as {found.format})" if found.format else "")
    yield "kind", f"{'word' if found.words else 'tree'} {KIND_NAMES[found.kind]}"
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
    if automaton.sink != UNDEFINED:
        coverage = f"the rest lead to {_name(automaton.states[automaton.sink])}"
    yield "rules", f"{found.rules:,} ({coverage})"
    for text in found.notes:
        yield "note", text


def _name(text: str) -> str:
    """Quoted wherever its ends would be in doubt."""
    text = shortened(text, LONGEST_NAME)
    return text if text and printable(text).split() == [text] and text[-1] != "," else repr(text)


def _names(names: Sequence[str]) -> str:
    return f"{len(names):,}: {listed(names, MOST_NAMES, _name)}" if names else "none"


def _costs(found: "Info") -> Iterator[str]:
    from symta.theory.strategies import SCALINGS

    def count(value: int) -> str:
        return f"{value:,}" if value < 10**10 else f"{Decimal(value):.2e}"

    layout = "{:<12}{:>10}{:>16}{:>15}{:>9}{:>11}{:>9}".format
    yield f"{'gain H must exceed':>82}"
    yield layout("encoding", "units", "stored weights", "dense weights", *SCALINGS)
    for encoding, cost in found.encodings.items():
        sizes = map(count, (cost.units, cost.stored_weights, cost.dense_weights))
        gains = (f"{cost.gains[bound]:.2f}" if cost.gains else "-" for bound in SCALINGS)
        yield layout(encoding, *sizes, *gains) + "  (past the limits)" * (not cost.within_limits)
