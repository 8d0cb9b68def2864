"""What every command prints with, and the exit statuses."""

import json

import click

DONE, REFUTED, BAD_INPUT, UNDECIDED, INTERRUPTED = 0, 1, 2, 3, 130

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object on standard output."
)


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that a terminal obeys none."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def say(text: str) -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def say_json(value: object) -> None:
    click.echo(json.dumps(value, allow_nan=False))
