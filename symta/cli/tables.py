"""`symta tables`: Tables 1-5, at any precision and on any grid."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import click

from symta.cli.console import progress
from symta.cli.styles import deliver, format_options, settle_format

FORMATS = ("text", "json", "csv", "latex")
_NUMBER = r"-?[0-9]{1,18}(?:e[0-9]{1,2})?"


class Numbers(click.ParamType):
    """Whole numbers and ranges, such as 2-5,10,1e6."""

    name = "list"

    def convert(self, value: Any, param: Any, ctx: Any) -> list[range]:
        if re.search(r"(?<![0-9])0[0-9]", value):
            self.fail(f"{value!r} has a leading zero; commas separate numbers, so 1,000 is 1000")
        ranges = []
        for part in value.replace(",", " ").split() or [value]:
            match = re.fullmatch(rf"({_NUMBER})(?:(?:-|\.\.)({_NUMBER}))?", part.lower())
            if not match:
                self.fail(f"{part!r} is neither a whole number nor a range such as 2-5")
            first, last = (_whole(text) for text in (match[1], match[2] or match[1]))
            if last < first:
                self.fail(f"the range {part} is empty")
            ranges.append(range(first, last + 1))
        return ranges


def _whole(text: str) -> int:
    mantissa, _, exponent = text.partition("e")
    return int(mantissa) * 10 ** int(exponent or 0)


def _each(lists: Sequence[list[range]]) -> Iterator[int]:
    return chain.from_iterable(chain.from_iterable(lists))


def _list_option(*names: str, default: str, help: str) -> Any:
    return click.option(
        *names, type=Numbers(), multiple=True, default=[default], show_default=True, help=help
    )


def _progress(cells: list[Any]) -> Iterable[Any]:
    for done, cell in enumerate(cells):
        progress(f"{done:,} of {len(cells):,} cells")
        yield cell


@click.command("tables")
@click.option("--digits", default=6, show_default=True, help="Correct significant digits.")
@_list_option("--table", "-t", "numbers", default="1-5", help="Which of the paper's tables.")
@_list_option("--states", "-n", default="2-5", help="Values of n_X, such as 2-5,10,1e6.")
@_list_option("--ranks", "--rank", "-m", default="1-5", help="Values of the largest rank M.")
@click.option(
    "--activation",
    default="logistic",
    show_default=True,
    help="logistic, tanh, arctan, softsign or hard-sigmoid, rescaled to (0, 1).",
)
@click.option("--sharp", is_flag=True, help="Add the sharper bound for each table's encoding.")
@format_options(*FORMATS)
def command(
    digits: int,
    numbers: Sequence[list[range]],
    states: Sequence[list[range]],
    ranks: Sequence[list[range]],
    activation: str,
    sharp: bool,
    style: str | None,
    fragment: bool,
    output: str | None,
    as_json: bool,
) -> None:
    """Tables 1-5, at any precision and on any grid.

    Each cell is the infimum of the gain H that a condition allows, with the tolerance eps that
    gives it. Both are rigorously enclosed, so every digit is right.
    """
    from symta.theory.tables import tables

    style = settle_format(style, fragment, output, as_json, FORMATS)
    found = tables(
        digits,
        numbers=_each(numbers),
        states=_each(states),
        ranks=_each(ranks),
        activation=activation,
        sharp=sharp,
        progress=_progress,
    )
    if style == "latex":
        from symta.report.theory_tables import tables_latex

        deliver(tables_latex(found, fragment=fragment), style, output, as_json)
    else:
        render = {"json": found.as_json, "csv": found.as_csv, "text": found.__str__}[style]
        deliver(render(), style, output, as_json)
