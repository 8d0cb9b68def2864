"""What every command prints with, the line that shows its progress, and the exit statuses."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread
from time import monotonic
from types import SimpleNamespace

import click

from symta.text import shortened, spelled_out

DONE, REFUTED, BAD_INPUT, UNDECIDED, INTERRUPTED = 0, 1, 2, 3, 130
# By verdict, in the order in which they decide a batch's status.
STATUS = {"error": BAD_INPUT, "refuted": REFUTED, "undecided": UNDECIDED, "proved": DONE}
QUIET_SECONDS = 1.5

_clock = SimpleNamespace(step="", start=0.0, last_output=0.0, width_drawn=0)
_printing = Lock()
if sys.platform != "win32":  # A worker that warns must not inherit the lock from the clock.
    _free = _printing.release
    os.register_at_fork(before=_printing.acquire, after_in_parent=_free, after_in_child=_free)


def printable(text: str) -> str:
    """Its line breaks are kept, and every other control character is spelled out."""
    return "\n".join(map(spelled_out, text.split("\n")))


def emit(text: str | bytes, err: bool = False) -> None:
    """Print whole lines that are already safe, in place of the line of progress."""
    with _printing:
        _draw("")
        click.echo(text, nl=False, err=err)
        if err or sys.stdout.isatty():
            _clock.last_output = monotonic()


def note(text: str) -> None:
    emit(printable(text) + "\n", err=True)


def say(*lines: str) -> None:
    emit("".join(printable(line) + "\n" for line in lines))


def answer(as_json: bool, fields: object, *lines: str) -> None:
    """Print a command's result: its fields if --json was given, and otherwise its lines."""
    if as_json:
        emit(json.dumps(fields, allow_nan=False, default=os.fspath) + "\n")
    else:
        say(*lines)


def progress(step: str) -> None:
    """Say what is being done. A terminal shows it with the clock; a log gets it now and then."""
    _clock.step = step
    if not sys.stderr.isatty() and (line := _due()):
        note(line)


@contextmanager
def ticking(shown: bool) -> Iterator[None]:
    """Keep a clock running on the terminal, whether or not the work reports its progress."""
    _clock.step, stopped = "working", Event()
    _clock.start = _clock.last_output = monotonic()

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
    if (now := monotonic()) < _clock.last_output + QUIET_SECONDS:
        return ""
    return f"[{now - _clock.start:.0f} s] {spelled_out(_clock.step)}"


def _draw(line: str) -> None:
    """Unbuffered, since a worker that is forked meanwhile would inherit the buffer's lock."""
    if line or _clock.width_drawn:
        line = shortened(line, (os.get_terminal_size(2).columns or 80) - 1)
        os.write(2, f"\r{'':{_clock.width_drawn}}\r{line}".encode())
        _clock.width_drawn = len(line)
