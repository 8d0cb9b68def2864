"""Progress on standard error, for a step of unknown length that outlasts a moment."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

import click

from symta.cli.console import note, printable

QUIET_SECONDS = 1.5
ERASE_LINE = "\r\x1b[K"


@contextmanager
def waiting() -> Iterator[Callable[[str], None]]:
    """A terminal gets one line, rewritten; a log gets a new line now and then."""
    start, terminal = monotonic(), sys.stderr.isatty()
    due = start + QUIET_SECONDS

    def progress(step: str) -> None:
        nonlocal due
        if (now := monotonic()) < due:
            return
        line = f"[{now - start:.0f} s] {step}"
        if terminal:
            click.echo(ERASE_LINE + printable(line), err=True, nl=False)
        else:
            note(line)
            due = now + QUIET_SECONDS

    try:
        yield progress
    finally:
        if terminal:
            click.echo(ERASE_LINE, err=True, nl=False)
