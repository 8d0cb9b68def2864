import signal
import subprocess
import sys
from functools import partial

from click.testing import CliRunner

from symta.cli import main

SYMTA = [sys.executable, "-m", "symta"]
PARITY = """Ops one:0 plus:2
Automaton parity
States even odd
Final States odd
Transitions
one -> odd
plus(even,even) -> even
plus(even,odd) -> odd
plus(odd,even) -> odd
plus(odd,odd) -> even
"""


def invoke(*arguments, **keywords):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **keywords)


def start(*arguments, **keywords):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job ignores Ctrl-C, and so would its children.
    heeding = {"preexec_fn": partial(signal.signal, signal.SIGINT, signal.SIG_DFL)}
    return subprocess.Popen([*SYMTA, *map(str, arguments)], **pipes | heeding | keywords)


def parity_files(folder, count):
    paths = [folder / f"parity{number}.timbuk" for number in range(count)]
    for path in paths:
        path.write_text(PARITY)
    return paths
