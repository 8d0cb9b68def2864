"""`symta tables` and `symta derive`, which print the theory as text, data or LaTeX."""

import json
import os
import re
from collections.abc import Callable, Iterator
from functools import wraps
from itertools import chain
from typing import Any

import click

import symta
from symta.cli.arguments import FILE, command, option
from symta.cli.console import REFUTED, note, progress, say

_SUFFIXES = {"text": "txt", "json": "json", "csv": "csv", "latex": "tex"}
_NUMBER = r"(-?[0-9]{1,18})(?:e([0-9]{1,2}))?"


def _printed(*styles: str) -> Callable[[Callable[..., Any]], Any]:
    """Add the options that choose a style and a file. The function returns text or data."""

    def decorate(function: Callable[..., Any]) -> Any:
        @option("--format", "By default text, or what the suffix of --output names.", styles)
        @option("--fragment", "LaTeX for \\input, not a whole document.")
        @option("-o --output FILE", "Write to this file.", FILE)
        @wraps(function)
        def printed(format: str | None, output: str | None, as_json: bool, **options: Any) -> None:
            from symta.ownership import require_replaceable, write_output

            asked = set(filter(None, (format, "json" * as_json, "latex" * options["fragment"])))
            style = _style(asked, os.path.splitext(output or "")[1][1:].lower(), styles)
            if output:
                require_replaceable(output, _SUFFIXES[style])
            result = function(style=style, **options)
            text = (result if isinstance(result, str) else json.dumps(result)).rstrip("\n")
            if output:
                write_output(output, text + "\n", _SUFFIXES[style])
            if as_json or not output:
                say(text)

        return printed

    return decorate


def _style(asked: set[str], suffix: str, offered: tuple[str, ...]) -> str:
    if len(asked) > 1:
        raise click.UsageError("--json, --fragment and --format ask for different formats")
    fitting = [style for style in offered if _SUFFIXES[style] == suffix]
    if not (asked or fitting) and suffix in ("pdf", "csv"):
        raise click.UsageError(f"this command writes no .{suffix} file; for LaTeX, use .tex")
    return [*asked, *fitting, "text"][0]


def _ranges(text: str) -> list[range]:
    """Whole numbers and ranges, such as 2-5,10,1e6."""
    if re.search(r"(?<![0-9])0[0-9]", text):
        cause = "has a leading zero; commas separate numbers, so 1,000 is 1000"
        raise click.BadParameter(f"{text!r} {cause}")
    ranges = []
    for part in text.replace(",", " ").split() or [text]:
        if not (match := re.fullmatch(rf"{_NUMBER}(?:(?:-|\.\.){_NUMBER})?", part.lower())):
            raise click.BadParameter(f"{part!r} is neither a whole number nor a range such as 2-5")
        ends = [int(match[k]) * 10 ** int(match[k + 1] or 0) for k in (1, 3) if match[k]]
        if ends[-1] < ends[0]:
            raise click.BadParameter(f"the range {part} is empty")
        ranges.append(range(ends[0], ends[-1] + 1))
    return ranges


def _numbers(usage: str, help: str, default: str, into: str = "") -> Any:
    def each(_context: object, _option: object, lists: list[list[range]]) -> Iterator[int]:
        return chain.from_iterable(chain.from_iterable(lists))

    return option(usage, help, _ranges, into, multiple=True, default=[default], callback=each)


def _with_progress(cells: list[Any]) -> Iterator[Any]:
    for done, cell in enumerate(cells):
        progress(f"{done:,} of {len(cells):,} cells")
        yield cell


@command
@option("--digits N", "Correct significant digits.", int, default=6)
@_numbers("-t --table LIST", "Which of the paper's tables.", "1-5", into="numbers")
@_numbers("-n --states LIST", "Values of n_X, such as 2-5,10,1e6.", "2-5")
@_numbers("-m --ranks --rank LIST", "Values of the largest rank M.", "1-5")
@option(
    "--activation NAME",
    "logistic, tanh, arctan, softsign or hard-sigmoid, rescaled to (0, 1).",
    default="logistic",
)
@option("--sharp", "Add the sharper bound for each table's encoding.")
@_printed("text", "json", "csv", "latex")
def tables(digits: int, style: str, fragment: bool, **options: Any) -> object:
    """Tables 1-5, at any precision and on any grid.

    Each cell is the infimum of the gain H that a condition allows, with the tolerance eps that
    gives it. Both are rigorously enclosed, so every digit is right.
    """
    found = symta.tables(digits, progress=_with_progress, **options)
    if style == "latex":
        from symta.report.theory_tables import tables_latex

        return tables_latex(found, fragment=fragment)
    return {"json": found.as_json, "csv": found.as_csv, "text": found.__str__}[style]()


@command
@click.argument("topics", nargs=-1, metavar="[NAME | EQUATION]...")
@option("--list", "List the lemmas, without checking them.", into="listing")
@option("--equations", "Show only the equations and side conditions.")
@option("--errata", "Run and show the counterexamples to the paper.")
@_printed("text", "json", "latex")
def derive(topics: tuple[str, ...], style: str, fragment: bool, **flags: bool) -> object:
    """The conditions and their checked derivations.

    Shows the lemmas with the given names, or those that derive the given equations (19 to 45), or
    else all. Each step is checked as the command runs, and says how.
    """
    from symta.theory.algebra import ProofError

    subject, *others = [name for name, given in flags.items() if given] or ["lemmas"]
    if others:
        raise click.UsageError("give only one of --list, --equations and --errata")
    if topics and subject in ("listing", "errata"):
        raise click.UsageError("--list and --errata take no names")
    if subject == "listing" and style == "latex":
        raise click.UsageError("--list prints text or JSON")
    try:
        return _derived(subject, topics, style, fragment)
    except ProofError as error:
        note(f"not checked: {error}")
        raise click.exceptions.Exit(REFUTED) from None


def _derived(subject: str, topics: tuple[str, ...], style: str, fragment: bool) -> object:
    if style == "latex":
        from symta.report import theory as latex
    if subject == "errata":
        from symta.theory import errata

        if style == "latex":
            return latex.errata_latex(fragment=fragment)
        return errata.as_json() if style == "json" else errata.as_text()
    if subject == "equations":
        from symta.theory.equations import equation, equations

        chosen = [equation(topic) for topic in topics] or list(equations())
        if style == "latex":
            return latex.equations_latex(chosen, fragment=fragment)
        if style == "json":
            return {"equations": [found.as_json() for found in chosen]}
        return "\n".join(map(str, chosen))
    from symta.theory import derivation

    if subject == "listing":
        rows = [{"name": name, "title": lemma.title} for name, lemma in derivation.LEMMAS.items()]
        text = "\n".join(map("{name:23}{title}".format_map, rows))
        return {"lemmas": rows} if style == "json" else text
    shown = derivation.derive(*topics), derivation.stated(*topics)
    if style == "latex":
        return latex.derivation_latex(*shown, fragment=fragment)
    return derivation.as_json(*shown) if style == "json" else derivation.as_text(*shown)
