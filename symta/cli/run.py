"""symta run"""

import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

import click

from symta.cli.arguments import Reading, read_automaton, reading_options
from symta.cli.console import UNDECIDED, emit, json_option, note, printable, say, say_json
from symta.errors import InputError


@click.command("run")
@click.argument("model", metavar="CERTIFICATE|AUTOMATON")
@click.argument("inputs", type=click.Path(allow_dash=True))
@click.option(
    "--arithmetic",
    type=click.Choice(["float", "float32", "interval"]),
    help="float (binary64, the default), float32, or rigorous intervals.",
)
@click.option("--bits", type=int, metavar="N", help="Use intervals of this precision.")
@click.option("--trace", is_flag=True, help="Show every node's activations.")
@click.option(
    "--draw",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Draw one input with its activations, as .svg or .dot.",
)
@click.option(
    "--labels",
    type=click.Choice(["first", "last", "none"]),
    help="Which column of a data set holds its labels, where that is in doubt.",
)
@click.option("--no-check", is_flag=True, help="Run a certificate without checking it first.")
@reading_options
@json_option
def command(
    model: str,
    inputs: str,
    trace: bool,
    draw: Path | None,
    no_check: bool,
    reading: Reading,
    as_json: bool,
    **options: Any,
) -> None:
    """Run a certified network, or an automaton, on INPUTS: a file or - with one on each line.

    A tree is a term such as f(a,g(b)), an s-expression or a ListOps line. A word is symbols
    separated by spaces. A DAG is a JSON list of [symbol, [child indices]], children first.
    A tab sets off a label, and the results that agree with their labels are counted.

    Prints one result a line. The exit status is 3 if any is unsettled.
    """
    from symta.ownership import require_replaceable, write_output
    from symta.running.results import Results, Unsettled, json_result, shown
    from symta.running.runner import Runner, runner_for

    if draw and draw.suffix.lower() not in (".svg", ".dot"):
        raise InputError("a drawing's name must end in .svg or .dot", draw)
    if draw:
        require_replaceable(draw)
    if model == inputs == "-":
        raise click.UsageError("standard input can hold the automaton or the inputs, not both")
    read = partial(read_automaton, reading=reading)
    runner: Any = runner_for(model, read, check=not no_check, **options)
    if (trace or draw) and not isinstance(runner, Runner):
        raise click.UsageError("--trace and --draw show a network, so they need a certificate")
    if runner.caveat:
        note(f"warning: {runner.caveat}")
    dags = runner.read(sys.stdin.buffer if inputs == "-" else Path(inputs), "standard input")
    if draw:
        held = list(dags)
        if (count := sum(len(dag.roots) for dag in held)) != 1:
            raise InputError(f"--draw takes one input, not {count}")
        drawn, dags = next(runner.traces(held[0])), iter(held)
        write_output(draw, drawn.svg() if draw.suffix.lower() == ".svg" else drawn.dot())

    line = cache(lambda result: printable(shown(result)).replace("\n", "\\n") + "\n")
    results: list[object] = []
    traces, unsettled, tally = [], 0, Results()
    for dag in dags:
        batch = [] if trace else runner.results(dag)
        for one in runner.traces(dag) if trace else ():
            batch.append(one.result)
            if as_json:
                traces.append(one.as_json())
            else:
                say(f"{one}\n{line(one.result)}")
        tally.score(batch, dag)
        unsettled += sum(map(batch.count, Unsettled))
        if as_json:  # Held back, so that a bad line leaves no half-written object.
            results += map(json_result, batch)
        elif not trace:
            emit("".join(map(line, batch)))
    if as_json:
        fields = {"arithmetic": runner.arithmetic, "results": results, "unsettled": unsettled}
        fields["by_theorem"] = runner.by_theorem
        fields |= {"labelled": tally.labelled, "agree": tally.agree}
        if trace:
            network = runner.network
            fields |= {"states": network.states, "outputs": network.outputs, "traces": traces}
        say_json(fields)
    if tally.labelled:
        note(f"{tally.agree:,} of {tally.labelled:,} labelled inputs agree with their labels")
    if runner.by_theorem:
        note(
            f"note: intervals grew too wide on {runner.by_theorem} of the inputs; the certificate "
            "was checked, and its theorem gives those results"
        )
    if unsettled:
        note(f"{unsettled} unsettled; --trace shows why, and a higher --bits narrows intervals")
        sys.exit(UNDECIDED)
