"""`symta certify` and `symta extract`, which judge a network and write a folder of results."""

import csv
import os
from typing import Any

import click

from symta.cli.arguments import FOLDER, command, option, pdf_option, reading_options, together
from symta.prover.choices import CELLS, DTYPES, ENCODINGS, NONLINEARITIES, SCALINGS, SIGMOIDS


def _names(text: str) -> list[str]:
    """As a row of CSV, so that quotes protect a comma."""
    try:
        return next(csv.reader([text], skipinitialspace=True), [])
    except csv.Error:
        raise click.BadParameter("must be one line of names, separated by commas") from None


def _ranked_names(text: str) -> list[tuple[str, int]]:
    pairs = [entry.rpartition(":")[::2] for entry in _names(text)]
    if not all(name and rank.isdecimal() and len(rank) < 4 for name, rank in pairs):
        raise click.BadParameter("must list each symbol with its rank, as in and:2,true:0")
    return [(name, int(rank)) for name, rank in pairs]


_JOBS = click.IntRange(1, 1024)
_folder_option = option("-o --output DIR", "The folder for the results.", FOLDER, default="out")
_model_options = together(  # They say what a file of weights does not record.
    option("--symbol-order A,B,...", "The letters, by the model's input number.", _names),
    option("--output-order X,Y,...", "The outputs, by the model's class number.", _names),
    option("--nonlinearity", "A plain RNN's units, which its state dict omits.", NONLINEARITIES),
    option("--empty-word", "Claim a stock model's empty word too."),
    option(
        "--dtype",
        "The arithmetic to cover besides the reals; each covers the finer ones too.  "
        "[default: the weights' own type, or float32]",
        DTYPES,
    ),
    option("--effort N", "Multiply the searches' budgets.", float, default=1.0),
)


@command
@click.argument("automata", nargs=-1, required=True, metavar="AUTOMATON...")
@_folder_option
@option("--encoding", "The network's form.", ENCODINGS, default="biasless")
@option(
    "--scaling",
    "The paper's two bounds, the least provable gain, or freely chosen weights.",
    SCALINGS,
    default="tight",
)
@option("--activation", "[default: logistic]", SIGMOIDS)
@option("--gain H", "Judge the network at this gain.", float)
@option("--eps E", "The tolerance to prove, below 1/2.", float)
@option("--weights FILE", "Judge your own network.")
@option(
    "--claim",
    "With --weights: the units to prove.  [default: all, if they are one-hot]",
    ("all-units", "outputs"),
)
@_model_options
@option("--cell", "Build a stock PyTorch layer.", CELLS)
@option("--spare N", "With --cell: units to spare.", int, default=0)
@option("--radius R", "Set both radii below.", float, default=0.0)
@option("--weight-radius R", "Let each weight move by R.", float)
@option("--activation-radius R", "Let each activation move by R.", float)
@option("--bracket", "Also find the largest gain that is refuted.")
@pdf_option
@option("-j --jobs N", "Processes for several automata.  [default: one for each core]", _JOBS)
@reading_options
def certify(automata: tuple[str, ...], radius: float, jobs: int | None, **options: Any) -> int:
    """Build a network, prove it, and write a certificate and a report.

    AUTOMATON is a file, - for standard input, example:NAME or regex:PATTERN. Several automata,
    or a folder of them, get a folder each and a summary.
    """
    from symta.cli import delivery

    options["symbols"], options["outputs"] = map(options.pop, ("symbol_order", "output_order"))
    for name in ("weight_radius", "activation_radius"):
        options[name] = radius if options[name] is None else options[name]
    if len(automata) == 1 and not os.path.isdir(automata[0]):
        return delivery.certify_one(automata[0], **options)
    return delivery.certify_many(automata, jobs, **options)


@command
@click.argument("weights")
@_folder_option
@_model_options
@option("--ranks F:2,A:0,...", "A tree's symbols.", _ranked_names)
@option("--activation", "Of arrays that do not record it.", SIGMOIDS)
@option("--max-states N", "Refine the automaton up to N states.", int)
@pdf_option
def extract(weights: str, symbol_order: Any, output_order: Any, ranks: Any, **options: Any) -> int:
    """Find the automaton that a trained network computes, with a certificate and a report."""
    from symta.cli import delivery

    if symbol_order and ranks:
        raise click.UsageError("give --symbol-order for words, or --ranks for trees")
    return delivery.extract(weights, symbols=ranks or symbol_order, outputs=output_order, **options)
