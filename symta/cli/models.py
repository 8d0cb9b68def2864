"""The options that say what a file of weights does not record."""

import csv
from typing import Any

import click

from symta.cli.console import together
from symta.prover.choices import DTYPES, NONLINEARITIES


def _names(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    """As a row of CSV, so that quotes protect a comma."""
    try:
        return None if text is None else next(csv.reader([text], skipinitialspace=True), [])
    except csv.Error:
        raise click.BadParameter("must be one line of names, separated by commas") from None


def ranked_names(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    pairs = [entry.rpartition(":")[::2] for entry in _names(context, option, text) or ()]
    if not all(name and rank.isdecimal() and len(rank) < 4 for name, rank in pairs):
        raise click.BadParameter("must list each symbol with its rank, as in and:2,true:0")
    return [(name, int(rank)) for name, rank in pairs]


model_options = together(
    click.option(
        "--symbol-order",
        metavar="A,B,...",
        callback=_names,
        help="The letters, by the model's input number.",
    ),
    click.option(
        "--output-order",
        metavar="X,Y,...",
        callback=_names,
        help="The outputs, by the model's class number.",
    ),
    click.option(
        "--nonlinearity",
        type=click.Choice(NONLINEARITIES),
        help="A plain RNN's units, which its state dict does not record.",
    ),
    click.option("--empty-word", is_flag=True, help="Claim a stock model's empty word too."),
    click.option(
        "--dtype",
        type=click.Choice(DTYPES),
        help="The arithmetic to cover besides the reals; each covers the finer ones too.  "
        "[default: the weights' own type, or float32]",
    ),
    click.option(
        "--effort", type=float, default=1.0, metavar="N", help="Multiply the searches' budgets."
    ),
)


def as_keywords(options: dict[str, Any]) -> dict[str, Any]:
    """With the names that the Python API has for them."""
    names = {"symbol_order": "symbols", "output_order": "outputs"}
    keywords = {names.get(name, name): value for name, value in options.items()}
    if (ranks := keywords.pop("ranks", None)) and keywords["symbols"]:
        raise click.UsageError("give --symbol-order for words, or --ranks for trees")
    return keywords | {"symbols": ranks or keywords["symbols"]}
