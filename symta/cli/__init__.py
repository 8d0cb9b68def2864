"""The command line: a thin layer over the Python API.

Each command is the attribute `command` of the module that bears its name. Those modules import
the library inside the command, so that `symta --help` loads none of it.
"""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

import click
from click.exceptions import Exit

from symta.cli.console import BAD_INPUT, INTERRUPTED, REFUTED, note, ticking
from symta.errors import DoesNotCheck, SymtaError, crashed

COMMANDS = (
    "certify",
    "extract",
    "check",
    "run",
    "sample",
    "report",
    "export",
    "info",
    "convert",
    "tables",
    "derive",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"symta.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["typing"] = "-" in args and os.isatty(0)
        with _failures():  # Here --help prints, and imports every command.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with _failures(), ticking(not ctx.meta["typing"]), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
            return super().invoke(ctx)


@contextmanager
def _failures() -> Iterator[None]:
    """Left to click or Python, most failures would exit with 1, which means "refuted"."""
    try:
        yield
    except (Exit, SystemExit):
        raise
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        raise Exit(BAD_INPUT) from None
    except (KeyboardInterrupt, click.Abort):
        _fail("interrupted", INTERRUPTED)
    except DoesNotCheck as error:
        _fail(f"error: {error}", REFUTED)
    except SymtaError as error:
        _fail(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"error: {place}{error.strerror or error}")
    except MemoryError:
        _fail("error: out of memory")
    except BaseException:
        raise Exit(crashed()) from None


def _fail(message: str, status: int = BAD_INPUT) -> NoReturn:
    with suppress(OSError):
        note(message)
    raise Exit(status)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="symta")
def main() -> None:
    """Turn a finite automaton into a sigmoid network, and prove that the network computes it.

    Exit status: 0 proved or done, 1 refuted or not checked, 2 bad input, 3 undecided,
    70 a crash.
    """
    if isinstance(sys.stdout, TextIOWrapper):  # Its encoding may lack a user's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    # The products are small: threads gain little on an idle machine, and stall on a busy one.
    if "numpy" not in sys.modules:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
