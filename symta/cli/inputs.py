"""`symta run` and `symta sample`, which read and write inputs, one on each line."""

import sys
from functools import cache, partial
from typing import Any

import click

import symta
from symta.cli.arguments import FILE, Reading, command, option, read_automaton, reading_options
from symta.cli.console import DONE, UNDECIDED, answer, emit, note, printable, say
from symta.errors import InputError

_ARITHMETICS, _COLUMNS = ("float", "float32", "interval"), ("first", "last", "none")
_BALANCES = ("outputs", "states", "none")


@command
@click.argument("model", metavar="CERTIFICATE|AUTOMATON")
@click.argument("inputs", type=click.Path(allow_dash=True))
@option("--arithmetic", "float (binary64, the default), float32, or intervals.", _ARITHMETICS)
@option("--bits N", "Use rigorous intervals of this precision.", int)
@option("--trace", "Show every node's activations.")
@option("--draw FILE", "Draw one input with its activations, as .svg or .dot.", FILE)
@option("--labels", "Which column of a data set holds its labels, if that is in doubt.", _COLUMNS)
@option("--no-check", "Run a certificate without checking it first.")
@reading_options
def run(model: str, inputs: str, trace: bool, draw: str | None, as_json: bool, **given: Any) -> int:
    """Run a certified network, or an automaton, on INPUTS: a file or - with one on each line.

    A tree is a term such as f(a,g(b)), an s-expression or a ListOps line. A word is symbols
    separated by spaces. A DAG is a JSON list of [symbol, [child indices]], children first.
    A tab sets off a label, and the results that agree with their labels are counted.

    Prints one result a line. The exit status is 3 if any is unsettled.
    """
    from pathlib import Path

    from symta.ownership import require_replaceable, write_output
    from symta.running.results import Results, Unsettled, json_result, shown
    from symta.running.runner import Runner, runner_for

    if draw:
        if (suffix := Path(draw).suffix.lower()) not in (".svg", ".dot"):
            raise InputError("a drawing's name must end in .svg or .dot", draw)
        require_replaceable(draw)
    if model == inputs == "-":
        raise click.UsageError("standard input can hold the automaton or the inputs, not both")
    read = partial(read_automaton, reading=given.pop("reading"))
    runner: Any = runner_for(model, read, check=not given.pop("no_check"), **given)
    if (trace or draw) and not isinstance(runner, Runner):
        raise click.UsageError("--trace and --draw show a network, so they need a certificate")
    if runner.caveat:
        note(f"warning: {runner.caveat}")
    dags = runner.read(sys.stdin.buffer if inputs == "-" else Path(inputs), "standard input")
    if draw:
        dags = list(dags)
        if (count := sum(len(dag.roots) for dag in dags)) != 1:
            raise InputError(f"--draw takes one input, not {count}")
        drawn = next(runner.traces(dags[0]))
        write_output(draw, drawn.svg() if suffix == ".svg" else drawn.dot())

    line = cache(lambda result: printable(shown(result)).replace("\n", "\\n") + "\n")
    traces, unsettled, results = [], 0, Results()
    for dag in dags:
        batch = [] if trace else runner.results(dag)
        for one in runner.traces(dag) if trace else ():
            batch.append(one.result)
            if as_json:
                traces.append(one.as_json())
            else:
                say(str(one), line(one.result))
        results.score(batch, dag)
        unsettled += sum(map(batch.count, Unsettled))
        if as_json:  # Held back, so that a bad line leaves no half-written object.
            results += batch
        elif not trace:
            emit("".join(map(line, batch)))
    fields = {"arithmetic": runner.arithmetic, "results": list(map(json_result, results))}
    fields |= {"unsettled": unsettled, "by_theorem": runner.by_theorem}
    fields |= {"labelled": results.labelled, "agree": results.agree}
    if trace:
        network = runner.network
        fields |= {"states": network.states, "outputs": network.outputs, "traces": traces}
    answer(as_json, fields)
    if results.labelled:
        note(f"{results.agree:,} of {results.labelled:,} labelled inputs agree with their labels")
    if runner.by_theorem:
        note(
            f"note: intervals grew too wide on {runner.by_theorem} of the inputs; the certificate "
            "was checked, and its theorem gives those results"
        )
    if unsettled:
        note(f"{unsettled} unsettled; --trace shows why, and a higher --bits narrows intervals")
    return UNDECIDED if unsettled else DONE


@command
@click.argument("source", metavar="AUTOMATON")
@option("-n --count N", "How many inputs.", int, default=100)
@option("--min-size N", "The fewest letters or nodes.", int, default=0)
@option("--max-size N", "The most; by default 20 more than any state needs.", int)
@option("--balance", "What the inputs reach equally often.", _BALANCES, default="outputs")
@option("--seed N", "Fixes the inputs.", int, default=0)
@reading_options
def sample(source: str, reading: Reading, as_json: bool, **options: Any) -> None:
    """Print random inputs, each with a tab and its label, as `symta run` reads them.

    AUTOMATON is a file, - for standard input, example:NAME or regex:PATTERN.
    """
    from symta.structures.vocabulary import quoted

    automaton = read_automaton(source, reading)
    inputs = symta.sample(automaton, **options)
    labels = symta.run(automaton, inputs)
    if as_json:
        answer(as_json, {"inputs": inputs, "labels": labels})
    else:
        rows = (f"{x}\t{quoted(str(y))}\n" for x, y in zip(inputs, labels, strict=True))
        emit("".join(["input\tlabel\n", *rows]))
