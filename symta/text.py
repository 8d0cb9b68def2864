"""Users' text, made safe and short enough to show."""

import re
from collections.abc import Callable, Collection
from itertools import islice
from typing import Any

CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")  # Those that are no kind of space.


def spelled_out(text: str) -> str:
    """With each control character as its escape, so that no terminal or viewer obeys it."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def shortened(text: str, room: int = 60) -> str:
    """At most `room` characters, of which the last three are dots if any were cut."""
    return text if len(text) <= room else text[: room - 3] + "..."


def listed(names: Collection[Any], most: int = 5, show: Callable[[Any], str] = str) -> str:
    """The first `most` names, each shortened, and how many more there are."""
    shown = ", ".join(shortened(show(name), 80) for name in islice(names, most))
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)
