"""Numbering and naming the states and outputs that users supply."""

from collections.abc import Container, Hashable, Iterable, Sequence
from typing import Any

from symta.errors import InputError


class Numbering(dict[Any, int]):
    """Numbers values in the order in which they are first looked up.

    Given a `refusal`, a template for the value, it takes no others than `values`.
    """

    def __init__(self, values: Iterable[Hashable] = (), refusal: str = "") -> None:
        super().__init__((value, k) for k, value in enumerate(dict.fromkeys(values)))
        self.refusal = refusal

    def __missing__(self, value: Hashable) -> int:
        if self.refusal:
            raise InputError(self.refusal.format(value))
        self[value] = number = len(self)
        return number

    def extend(self, values: Iterable[Hashable]) -> list[int]:
        return [self[value] for value in values]


def fresh_name(name: str, taken: Container[str]) -> str:
    """`name`, with primes added until it is free."""
    while name in taken:
        name += "'"
    return name


def distinct_names(values: Iterable[Hashable]) -> tuple[str, ...]:
    """The values as text; the second and later ones that print alike get _2, _3 and so on."""
    names = [_text(value) for value in values]
    taken = set(names)
    copies: dict[str, int] = {}
    for k, name in enumerate(names):
        copies[name] = copies.get(name, 0) + 1
        if copies[name] > 1:
            names[k] = fresh_name(f"{name}_{copies[name]}", taken)
            taken.add(names[k])
    return tuple(names)


def _text(value: Hashable) -> str:
    if isinstance(value, frozenset):  # Its own order changes from one process to the next.
        return "{" + ",".join(sorted(map(_text, value))) + "}"
    if type(value) is tuple:
        return "(" + ",".join(map(_text, value)) + ")"
    return str(value)


def term(symbol: object, children: Sequence[object]) -> str:
    """The left side of a rule, as `a` or `f(p,q)`."""
    return f"{symbol}({','.join(map(str, children))})" if len(children) else str(symbol)
