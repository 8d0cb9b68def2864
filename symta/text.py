"""Users' names and text, made distinct, safe and short enough to show."""

import re
from collections.abc import Callable, Collection, Container, Hashable, Iterable, Sequence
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


def fresh_name(name: str, taken: Container[str]) -> str:
    """`name`, with primes added until it is free."""
    while name in taken:
        name += "'"
    return name


def distinct_names(values: Iterable[Hashable]) -> tuple[str, ...]:
    """The values as text; the second and later ones that print alike get _2, _3 and so on."""
    names = list(map(_printed, values))
    taken, copies = set(names), dict[str, int]()
    for k, name in enumerate(names):
        copies[name] = copies.get(name, 0) + 1
        if copies[name] > 1:
            names[k] = fresh_name(f"{name}_{copies[name]}", taken)
            taken.add(names[k])
    return tuple(names)


def _printed(value: Hashable) -> str:
    if isinstance(value, frozenset):  # Its own order changes from one process to the next.
        return "{" + ",".join(sorted(map(_printed, value))) + "}"
    if type(value) is tuple:
        return "(" + ",".join(map(_printed, value)) + ")"
    return str(value)


def term(symbol: object, children: Sequence[object]) -> str:
    """The left side of a rule, as `a` or `f(p,q)`."""
    return f"{symbol}({','.join(map(str, children))})" if len(children) else str(symbol)
