"""Why a model cannot be read."""

import inspect
from pathlib import Path
from traceback import walk_stack

from symta.errors import InputError


class Unreadable(InputError):
    """The model, called in this way, does something that no graph describes."""

    # Of the refusals of the several ways, the greatest is shown. The model is refused even if
    # another way reads; it is meant to be called in this way; and it got this far.
    gravity: tuple[bool, bool, int]


class Misfit(Unreadable):
    """The model is not meant to be called in this way."""


class DependsOnLength(Unreadable):
    """Another way of calling the model might only hide the length, or such a fault, from it."""


def located(refusal: Unreadable) -> Unreadable:
    """With the line of the user's code that is running."""
    for frame, line in walk_stack(inspect.currentframe()):
        if frame.f_code.co_name == "reading":
            break
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in ("torch", "symta"):
            place = f"{Path(frame.f_code.co_filename).name}, line {line}"
            return type(refusal)(f"{refusal.cause} ({place})")
    return refusal
