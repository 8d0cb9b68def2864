"""An input as a word or a term, abridged when it is long."""

from collections.abc import Callable
from typing import NamedTuple

from symta.checker.schema import Nodes
from symta.text import shortened

MOST_SYMBOLS = 60
MOST_DEFINITIONS = 16
HEAD, TAIL = 24, 12  # Pieces of a long word.
LONGEST_PERIOD = 8
LONGEST_NAME = 24


class Notation(NamedTuple):
    name: Callable[[str], str]
    exponent: Callable[[int], str]
    subtree: Callable[[int], str]
    equals: str
    dots: str
    gap: str  # A place at which the line may break.


PLAIN = Notation(
    lambda text: shortened(text, LONGEST_NAME), "^{}".format, "t{}".format, " = ", "…", ""
)


class Shown(NamedTuple):
    text: str
    size: int  # Letters, or stored nodes.
    depth: int
    abridged: bool
    shared: bool = False  # The text defines subtrees one by one; the last is the input.


def show(nodes: Nodes, words: bool, notation: Notation) -> Shown:
    return (_word if words else _tree)(nodes, notation)


def _word(nodes: Nodes, notation: Notation) -> Shown:
    def power(block: list[str], times: int) -> str:
        text = " ".join(map(notation.name, block))
        base = text if len("".join(block)) == 1 else f"({text})"
        return text if times == 1 else base + notation.exponent(times)

    letters, (letter, below) = [], nodes[-1]
    while below:
        letters.append(letter)
        letter, below = nodes[below[0]]
    pieces = _powers(letters[::-1])
    long = len(pieces) > HEAD + TAIL
    kept = [*pieces[:HEAD], None, *pieces[-TAIL:]] if long else pieces
    text = " ".join(power(*piece) if piece else notation.dots for piece in kept)
    return Shown(text or "the empty word", len(letters), len(letters), long)


def _powers(letters: list[str]) -> list[tuple[list[str], int]]:
    """Greedily, the blocks that repeat and how often."""
    pieces, start = [], 0
    while start < len(letters):
        best = (1, 1)
        for period in range(1, LONGEST_PERIOD + 1):
            end = start + period
            while end < len(letters) and letters[end] == letters[end - period]:
                end += 1
            times = (end - start) // period
            if times > 2 and period * times > max(3, best[0] * best[1]):
                best = (period, times)
        pieces.append((letters[start : start + best[0]], best[1]))
        start += best[0] * best[1]
    return pieces


def heights(nodes: Nodes) -> list[int]:
    found: list[int] = []
    for _, below in nodes:
        found.append(max((found[v] + 1 for v in below), default=0))
    return found


def _tree(nodes: Nodes, notation: Notation) -> Shown:
    """One term if that is short, else a few definitions, else as many levels of it as fit."""

    def top(v: int, levels: int) -> str:
        symbol, below = nodes[v]
        cut = [notation.dots] * bool(below)
        return _term(symbol, [top(u, levels - 1) for u in below] if levels else cut, notation)

    level, room, levels, depth = [-1], MOST_SYMBOLS - 1, 0, heights(nodes)[-1]
    while (level := [u for v in level for u in nodes[v][1]]) and len(level) <= room:
        room, levels = room - len(level), levels + 1
    few = len(nodes) <= MOST_DEFINITIONS and sum(len(below) for _, below in nodes) <= MOST_SYMBOLS
    if not (level and few):
        return Shown(top(-1, levels), len(nodes), depth, abridged=bool(level))
    names = [notation.subtree(v + 1) for v in range(len(nodes))]
    terms = (_term(symbol, [names[u] for u in below], notation) for symbol, below in nodes)
    text = "; ".join(map(notation.equals.join, zip(names, terms, strict=True)))
    return Shown(text, len(nodes), depth, abridged=False, shared=True)


def _term(symbol: str, children: list[str], notation: Notation) -> str:
    head, gap = notation.name(symbol), notation.gap
    return f"{head}({gap}{(',' + gap).join(children)}{gap})" if children else head
