"""No failure exits with a verdict's status, and a terminal is never left without a sign of life."""

import multiprocessing
import os
import pty
import subprocess
import sys
import threading
import warnings

import click
import pytest

import symta
from symta.cli import console
from symta.formats.load import dumps
from tests.pipeline.commands import SYMTA, invoke


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (ZeroDivisionError(), 70),
        (ImportError(), 70),
        (EOFError(), 70),
        (GeneratorExit(), 70),
        (click.Abort(), 130),
        (click.FileError("x"), 2),
        (BrokenPipeError(), 2),
        (MemoryError(), 2),
    ],
)
def test_a_failure_is_no_verdict(error, status, monkeypatch):
    def fail(automaton):
        raise error

    monkeypatch.setattr("symta.encodings.costs.info", fail)
    result = invoke("info", "boolean")
    assert (result.exit_code, "Traceback" in result.stderr) == (status, status == 70)


def test_a_worker_that_is_forked_while_the_clock_is_drawn_can_still_warn():
    console._printing.acquire()
    threading.Timer(0.2, console._printing.release).start()
    context = multiprocessing.get_context("fork")
    (worker := context.Process(target=console.note, args=["warning"], daemon=True)).start()
    worker.join(60)
    assert worker.exitcode == 0


@pytest.mark.parametrize("module", ["click", "numpy", "symta.cli.automata"])
def test_a_broken_installation_is_no_verdict(module):
    code = f"import sys; sys.modules[{module!r}] = None; from symta.__main__ import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "info", "boolean"], capture_output=True)
    assert done.returncode == 70


@pytest.mark.parametrize("arguments", [["--help"], ["nonsense"], ["info", "absent"]])
def test_closed_pipes_are_no_verdict(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    status = subprocess.call([*SYMTA, *arguments], stdout=writer, stderr=writer)
    os.close(writer)
    assert status in (2, 120)  # 120 is Python's, for a buffer that it cannot flush.


def test_a_crash_in_a_batch_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr("symta.pipeline.jobs.certify", lambda *_, **__: 1 / 0)
    assert invoke("certify", "tomita1", "tomita2", "-j", 1, "-o", tmp_path).exit_code == 2


def test_a_warning_is_one_line(monkeypatch):
    found = symta.info(symta.example("boolean"))
    warn = lambda _: warnings.warn("use float64", stacklevel=1) or found  # noqa: E731
    monkeypatch.setattr("symta.encodings.costs.info", warn)
    assert invoke("info", "boolean").stderr == "warning: use float64\n"


def test_a_console_that_lacks_a_letter_spells_it_out():
    latin = os.environ | {"PYTHONIOENCODING": "latin-1"}
    done = subprocess.run([*SYMTA, "info", "regex:ж*"], env=latin, capture_output=True)
    assert (done.returncode, rb"\u0436" in done.stdout) == (0, True)


def test_a_terminal_shows_a_clock_while_silent_work_goes_on():
    screen, terminal = pty.openpty()
    arguments = [*SYMTA, "convert", "-", "-o", "-", "--to", "symta"]
    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stdout=terminal, stderr=terminal
    ) as job:
        os.close(terminal)
        shown = b""
        while b" s] working" not in shown:
            shown += os.read(screen, 4096)
        job.communicate(dumps(symta.example("tomita1")).encode())
        while b"symta acceptor" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert b"    \rsymta acceptor" in shown  # The clock is erased first.
