"""The output options that `tables` and `derive` share."""

import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import click

from symta.cli.console import json_option, say, together
from symta.ownership import require_replaceable, write_output

SUFFIXES = {".json": "json", ".csv": "csv", ".tex": "latex"}
KINDS = {"json": "json", "csv": "csv", "latex": "tex", "text": "txt"}


def format_options(*styles: str) -> Callable[[Any], Any]:
    return together(
        click.option(
            "--format",
            "style",
            type=click.Choice(styles),
            help="By default text, or what the suffix of --output names.",
        ),
        click.option("--fragment", is_flag=True, help="LaTeX for \\input, not a whole document."),
        click.option("--output", "-o", type=click.Path(dir_okay=False), help="Write to this file."),
        json_option,
    )


def settle_format(
    style: str | None, fragment: bool, output: str | None, as_json: bool, offered: Collection[str]
) -> str:
    """The one format that the options ask for, once the file is known to be free."""
    asked = {x for x in (style, as_json and "json", fragment and "latex") if isinstance(x, str)}
    if len(asked) > 1:
        raise click.UsageError("--json, --fragment and --format ask for different formats")
    suffix = Path(output or "").suffix.lower()
    if not asked and suffix in (".pdf", *SUFFIXES) and SUFFIXES.get(suffix) not in offered:
        raise click.UsageError(f"this command writes no {suffix} file; for LaTeX, use .tex")
    style = asked.pop() if asked else SUFFIXES.get(suffix, "text")
    if output:
        require_replaceable(output, KINDS[style])
    return style


def deliver(result: object, style: str, output: str | None, as_json: bool) -> None:
    """Print or write text, or else a value as JSON. `--json` always prints."""
    text = (result if isinstance(result, str) else json.dumps(result)).rstrip("\n")
    if output:
        write_output(output, text + "\n", KINDS[style])
    if as_json or not output:
        say(text)
