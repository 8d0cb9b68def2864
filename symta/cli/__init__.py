"""The command line: a thin layer over the Python API.

Each command is the attribute `command` of the module that bears its name. Those modules import
the library inside the command, so that `symta --help` loads none of it.
"""

import os
import sys
from importlib import import_module

import click
from click.exceptions import Exit

from symta.cli.console import BAD_INPUT, INTERRUPTED, note
from symta.errors import SymtaError

COMMANDS = ("certify", "check", "run", "report", "export", "info", "convert", "tables", "derive")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"symta.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SymtaError as error:
            note(f"error: {error}")
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            note(f"error: {place}{error.strerror or error}")
        except MemoryError:
            note("error: out of memory")
        except KeyboardInterrupt:
            note("interrupted")
            raise Exit(INTERRUPTED) from None
        raise Exit(BAD_INPUT)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="symta")
def main() -> None:
    """Turn a finite automaton into a sigmoid network, and prove that the network computes it.

    Exit status: 0 proved or done, 1 refuted or not checked, 2 bad input, 3 undecided.
    """
    # The products are small: threads gain little on an idle machine, and stall on a busy one.
    if "numpy" not in sys.modules:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
