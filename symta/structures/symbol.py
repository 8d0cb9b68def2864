"""The letters of a ranked alphabet."""

from collections.abc import Iterable
from typing import NamedTuple

from symta.text import shortened


class Symbol(NamedTuple):
    """A name at one rank. The same name at another rank is another symbol."""

    name: str
    rank: int


START = Symbol("<start>", 0)  # A word is a unary tree above this leaf.
BOUNDARY = "<boundary>"  # The leaf that stands for whatever lies outside an unfolded structure.


def word_symbols(letters: Iterable[str]) -> list[Symbol]:
    return [START, *(Symbol(str(letter), 1) for letter in letters)]


def is_word_alphabet(symbols: Iterable[Symbol]) -> bool:
    return [symbol for symbol in symbols if symbol.rank != 1] == [START]


def why_unknown(symbol: Symbol, symbols: tuple[Symbol, ...]) -> str:
    """Why `symbol` is none of `symbols`, with the nearest that is."""
    from difflib import SequenceMatcher

    if ranks := sorted(known.rank for known in symbols if known.name == symbol.name):
        wanted = " or ".join(map(str, ranks)) + (" child" if ranks == [1] else " children")
        return f"{symbol.name!r} takes {wanted}, not {symbol.rank}"
    if not symbol.name:
        return f'a node with no label is the symbol "" of rank {symbol.rank}, which is unknown'
    name = shortened(symbol.name)

    def likeness(known: Symbol) -> tuple[float, bool]:
        ratio = SequenceMatcher(None, name.casefold(), known.name.casefold()).ratio()
        return ratio, known.rank == symbol.rank

    nearest = max((known for known in symbols if known != START), key=likeness, default=None)
    hint = f"; the nearest valid symbol is {nearest.name!r}" if nearest else ""
    return f"unknown symbol {name!r}{hint}"
