"""The letters of a ranked alphabet."""

from typing import NamedTuple


class Symbol(NamedTuple):
    """A name at one rank. The same name at another rank is another symbol."""

    name: str
    rank: int


START = Symbol("<start>", 0)  # A word is a unary tree above this leaf.
