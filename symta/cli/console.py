"""What every command prints with, and the exit statuses."""

import json

import click

from symta.text import spelled_out

DONE, REFUTED, BAD_INPUT, UNDECIDED, INTERRUPTED = 0, 1, 2, 3, 130
# By verdict, in the order in which they decide a batch's status.
STATUS = {"error": BAD_INPUT, "refuted": REFUTED, "undecided": UNDECIDED, "proved": DONE}

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object on standard output."
)


def printable(text: str) -> str:
    """Its line breaks are kept, and every other control character is spelled out."""
    return "\n".join(map(spelled_out, text.split("\n")))


def say(text: str) -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def say_json(value: object) -> None:
    click.echo(json.dumps(value, allow_nan=False))
