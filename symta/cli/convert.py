"""`symta convert`: write an automaton in another format."""

import os

import click

from symta.cli.arguments import Reading, read_automaton, reading_options
from symta.cli.console import emit, json_option, note, say, say_json
from symta.errors import InputError
from symta.formats.catalogue import WRITABLE


@click.command("convert")
@click.argument("source", metavar="AUTOMATON")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, allow_dash=True),
    help="The file to write, or - for standard output.",
)
@click.option("--to", type=click.Choice(WRITABLE), help="The format, if not that of the suffix.")
@reading_options
@json_option
def command(source: str, output: str, to: str | None, reading: Reading, as_json: bool) -> None:
    """Write an automaton as Timbuk, DOT or symta's own format.

    AUTOMATON is a file, - for standard input, example:NAME or regex:PATTERN. A nondeterministic
    one is written determinised.
    """
    from dataclasses import replace

    from symta.automata.names import counted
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
    try:
        text = dumps(automaton, to)
    except InputError:  # If the states' names are the only obstacle, numbers will do.
        numbers = tuple(f"q{k}" for k in range(len(automaton.states)))
        text = dumps(replace(automaton, states=numbers), to)
        note(f"note: {to} cannot hold the states' names, so they are written as q0, q1, ...")
    if output == "-":
        emit(text.encode())
        return
    write_output(output, text, to)
    states, rules = len(automaton.states), automaton.rule_count
    if as_json:
        facts = {"kind": automaton.kind, "states": states, "rules": rules}
        say_json({"output": output, "format": to, **facts, "notes": automaton.source.notes})
    else:
        say(f"wrote {output}: {counted(states, 'state')}, {counted(rules, 'rule')}")
