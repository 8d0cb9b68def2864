"""The command line: a thin layer over the Python API.

A command returns its exit status, or None for 0. It loads the library only when it runs, so that
`symta --help` loads none of it.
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

from symta.cli.console import BAD_INPUT, DONE, INTERRUPTED, REFUTED, note, ticking
from symta.errors import DoesNotCheck, SymtaError, crashed

# Each command is a function of its name, in one of these modules.
_MODULES = {
    "certify": ("certify", "extract"),
    "certificates": ("check", "report", "export"),
    "inputs": ("run", "sample"),
    "automata": ("info", "convert"),
    "theory": ("tables", "derive"),
}
COMMANDS = {name: f"symta.cli.{module}" for module, names in _MODULES.items() for name in names}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(import_module(COMMANDS[name]), name) if name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["typing"] = "-" in args and os.isatty(0)
        with _failures():  # Here --help prints, and imports every command.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> NoReturn:
        with _failures(), ticking(not ctx.meta["typing"]), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
            raise Exit(super().invoke(ctx) or DONE)


@contextmanager
def _failures() -> Iterator[None]:
    """Left to click or Python, most failures would exit with 1, which means "refuted"."""
    try:
        yield
    except Exit:
        raise
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        raise Exit(BAD_INPUT) from None
    except (KeyboardInterrupt, click.Abort):
        _fail("interrupted", INTERRUPTED)
    except SymtaError as error:
        _fail(f"error: {error}", REFUTED if isinstance(error, DoesNotCheck) else BAD_INPUT)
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
