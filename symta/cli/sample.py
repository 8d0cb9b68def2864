"""`symta sample`: random inputs, with the automaton's labels."""

from typing import Any

import click

from symta.cli.arguments import Reading, read_automaton, reading_options
from symta.cli.console import emit, json_option, say_json


@click.command("sample")
@click.argument("source", metavar="AUTOMATON")
@click.option("-n", "--count", type=int, default=100, show_default=True, help="How many inputs.")
@click.option("--min-size", type=int, default=0, help="The fewest letters or nodes.")
@click.option("--max-size", type=int, help="The most; by default 20 more than any state needs.")
@click.option(
    "--balance",
    type=click.Choice(["outputs", "states", "none"]),
    default="outputs",
    show_default=True,
    help="What the inputs reach equally often.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="Fixes the inputs.")
@reading_options
@json_option
def command(source: str, reading: Reading, as_json: bool, **options: Any) -> None:
    """Print random inputs, each with a tab and its label, as `symta run` reads them.

    AUTOMATON is a file, - for standard input, example:NAME or regex:PATTERN.
    """
    from symta.running.runner import run
    from symta.running.sampling import sample
    from symta.structures.vocabulary import quoted

    automaton = read_automaton(source, reading)
    inputs = sample(automaton, **options)
    labels = run(automaton, inputs)
    if as_json:
        say_json({"inputs": inputs, "labels": labels})
    else:
        rows = (f"{x}\t{quoted(str(y))}\n" for x, y in zip(inputs, labels, strict=True))
        emit("".join(["input\tlabel\n", *rows]))
