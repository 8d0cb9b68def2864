"""What every command prints with, the line that shows its progress, and the exit statuses."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import reduce
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any

import click

from symta.text import shortened, spelled_out

DONE, REFUTED, BAD_INPUT, UNDECIDED, INTERRUPTED = 0, 1, 2, 3, 130
# By verdict, in the order in which they decide a batch's status.
STATUS = {"error": BAD_INPUT, "refuted": REFUTED, "undecided": UNDECIDED, "proved": DONE}
QUIET_SECONDS = 1.5

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object on standard output."
)


@dataclass
class _Progress:
    step: str = ""
    start: float = 0.0
    last_output: float = 0.0
    drawn: int = 0  # The width of the line on the terminal.


_progress, _printing = _Progress(), Lock()


def together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Several options as one decorator."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def printable(text: str) -> str:
    """Its line breaks are kept, and every other control character is spelled out."""
    return "\n".join(map(spelled_out, text.split("\n")))


def emit(text: str | bytes, err: bool = False) -> None:
    """Print whole lines that are already safe, in place of the line of progress."""
    with _printing:
        _draw("")
        click.echo(text, nl=False, err=err)
        if err or sys.stdout.isatty():
            _progress.last_output = monotonic()


def say(text: str) -> None:
    emit(printable(text) + "\n")


def note(text: str) -> None:
    emit(printable(text) + "\n", err=True)


def say_json(value: object) -> None:
    emit(json.dumps(value, allow_nan=False) + "\n")


def progress(step: str) -> None:
    """Say what is being done. A terminal shows it with the clock; a log gets it now and then."""
    _progress.step = step
    if not sys.stderr.isatty() and (line := _due()):
        note(line)


@contextmanager
def ticking(shown: bool) -> Iterator[None]:
    """Keep a clock running on the terminal, whether or not the work reports its progress."""
    _progress.step, stopped = "working", Event()
    _progress.start = _progress.last_output = monotonic()

    def tick() -> None:
        while not stopped.wait(0.5):
            with _printing, suppress(OSError):  # The terminal may have gone.
                _draw(_due())

    if shown and sys.stderr.isatty():
        Thread(target=tick, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
        emit("", err=True)


def _due() -> str:
    if (now := monotonic()) < _progress.last_output + QUIET_SECONDS:
        return ""
    return f"[{now - _progress.start:.0f} s] {spelled_out(_progress.step)}"


def _draw(line: str) -> None:
    """Unbuffered, since a worker that is forked meanwhile would inherit the buffer's lock."""
    if line or _progress.drawn:
        line = shortened(line, (os.get_terminal_size(2).columns or 80) - 1)
        os.write(2, f"\r{'':{_progress.drawn}}\r{line}".encode())
        _progress.drawn = len(line)
