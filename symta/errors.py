"""The errors that users see. The command line prints them and exits with status 2."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike

File = str | PathLike[str] | None

CRASHED = 70  # EX_SOFTWARE of sysexits.h.


class SymtaError(Exception):
    """A fault that is reported by its message alone."""


class InputError(SymtaError, ValueError):
    """Input that is malformed or ambiguous, with its place where that is known."""

    def __init__(self, cause: str, file: File = None, line: int | None = None) -> None:
        super().__init__(cause, file, line)
        self.cause, self.file, self.line = cause, file, line

    def __str__(self) -> str:
        place = [str(self.file)] if self.file is not None else []
        if self.line is not None:
            place.append(f"line {self.line}")
        return f"{', '.join(place)}: {self.cause}" if place else self.cause


class LimitError(InputError):
    """Input past a stated limit or budget."""


@contextmanager
def located(file: File = None, line: int | None = None, after: int = 0) -> Iterator[None]:
    """Give an InputError the file or line that it lacks. Its own line counts from `after`."""
    try:
        yield
    except InputError as error:
        own = error.line or line
        raise type(error)(error.cause, error.file or file, own and own + after) from None


class DoesNotCheck(SymtaError):
    """Why the checker does not confirm a certificate's verdict. The command line exits with 1."""

    def __str__(self) -> str:
        return f"the certificate does not check, so it shows nothing: {self.args[0]}"


class MissingExtraError(SymtaError, ImportError):
    """The optional dependency that is named is needed, and is not installed."""

    def __str__(self) -> str:
        return 'this needs the "{0}" extra: in a clone, run pip install ".[{0}]"'.format(*self.args)


def crashed() -> int:
    """Print the exception that is being handled, and return a status that is no verdict's."""
    with suppress(OSError):
        sys.excepthook(*sys.exc_info())  # It needs no import, which might fail too.
        print("error: symta has crashed, so there is no verdict", file=sys.stderr)
    return CRASHED
