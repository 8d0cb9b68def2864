"""Families of finite-state cells, reduced to tree automata. `symta.unfold.finite` runs them.

Each cell is a symbol, and each letter a leaf, of one Moore tree automaton. An unfolding is then a
DAG over its alphabet, so one ordinary certificate covers every node of every unfolding.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from symta.automata.build import from_function
from symta.automata.machine import Automaton, Source
from symta.errors import InputError
from symta.limits import MAX_RANK
from symta.structures.symbol import BOUNDARY
from symta.text import distinct_names, fresh_name

Rule = Callable[..., Any]
Cell = tuple[int | range, Rule]  # The rank or ranks of a symbol, and its rule.

_EVER = "after any number of layers"


@dataclass(frozen=True, eq=False)
class Reduction:
    automaton: Automaton
    letters: tuple[Hashable, ...]  # In the order of the automaton's first symbols.
    outputs: tuple[Hashable, ...]
    family: str  # The function that made it.
    axes: int
    reach: int  # A window's radius, or the greatest degree.


def bimachine(
    letters: Iterable[Hashable],
    forward: Rule,
    backward: Rule,
    output: Rule,
    starts: tuple[Hashable, Hashable],
    name: str = "bimachine",
) -> Reduction:
    """`inner.bidirectional` with forward(letter, p), backward(letter, q), output(letter, p, q).

    p has read the word up to the letter, and q from it on, both including the letter.
    """

    def sweep(sort: str, rule: Rule, start: Hashable) -> Cell:  # The boundary has no value.
        return _cell(sort, lambda a, state=start: rule(a, state), "letter", f"{sort} boundary")

    cells = {
        BOUNDARY: (0, lambda: ("boundary",)),
        "forward": sweep("forward", forward, starts[0]),
        "backward": sweep("backward", backward, starts[1]),
        "output": _cell("output", output, "letter", "forward", "backward"),
    }
    meaning = "a bimachine, at every position of every sequence"
    return _reduce(name, meaning, letters, cells, "bimachine", output_sort="output")


def tessellation(
    letters: Iterable[Hashable],
    rule: Rule,
    border: Hashable,
    axes: int = 2,
    name: str = "tessellation",
) -> Reduction:
    """`inner.sweep` from the first corner: a cell's state is rule(letter, above, left, ...)."""
    sweep = _cell("state", rule, "letter", *["state"] * axes)
    cells = {BOUNDARY: (0, lambda: ("state", border)), "sweep": sweep}
    meaning = f"a tessellation automaton, at every cell of every {axes}-dimensional grid"
    return _reduce(name, meaning, letters, cells, "tessellation", axes, output_sort="state")


def cellular(
    states: Iterable[Hashable],
    rule: Rule,
    outside: Hashable,
    axes: int = 1,
    radius: int = 1,
    name: str = "cellular",
) -> Reduction:
    """`outer.lattice` with rule(*window), row by row. Takes (data, steps, periodic=False).

    Cells beyond the edge stay in the state `outside`, unless the lattice is periodic.
    """
    cells = {BOUNDARY: (0, lambda: outside), "layer": ((2 * radius + 1) ** axes, rule)}
    meaning = f"a cellular automaton, at every cell of every {axes}-dimensional lattice, {_EVER}"
    return _reduce(name, meaning, states, cells, "cellular", axes, radius)


def graph_rule(
    states: Iterable[Hashable], rule: Rule, degree: int, name: str = "graph_rule"
) -> Reduction:
    """`outer.layers` with rule(own, neighbours). Takes (data, graph, steps).

    `neighbours` is a tuple in the order of `states`, so the order of edges cannot matter.
    """
    states = tuple(states)

    def step(own: Hashable, *neighbours: Hashable) -> Any:
        return rule(own, tuple(sorted(neighbours, key=states.index)))

    if not 0 <= degree < MAX_RANK:
        raise InputError(f"the degree is {degree}, not one of 0 to {MAX_RANK - 1}")
    meaning = f"a local rule, at every vertex of every graph of degree at most {degree}, {_EVER}"
    cells = {"layer": (range(1, degree + 2), step)}
    return _reduce(name, meaning, states, cells, "graph_rule", 1, degree)


def pair_property(
    letters: Iterable[Hashable],
    holds: Rule,
    quantifier: Callable[[Iterable[bool]], bool] = any,
    name: str = "pair_property",
) -> Reduction:
    """Whether holds(a, b) for `any`, or for `all`, ordered pairs of two members of a set.

    The pairs are folded by `readouts.taper`, so the size of the set does not enter the rank.
    """
    if quantifier not in (any, all):
        raise InputError("the quantifier must be the function any or the function all")
    pair = _cell("truth", lambda a, b: quantifier([holds(a, b), holds(b, a)]), "letter", "letter")
    taper = _cell("truth", lambda *both: quantifier(both), "truth", "truth")
    cells = {BOUNDARY: _cell("truth", lambda: quantifier([])), "pair": pair, "taper": taper}
    meaning = f"a property of {quantifier.__name__} pairs, on sets of every size"
    return _reduce(name, meaning, letters, cells, "pair_property", output_sort="truth")


def _cell(sort: str, rule: Rule, *below: str) -> Cell:
    """A symbol that has a rule only where each child has one of the sorts listed for its place."""

    def step(*children: Any) -> Any:
        fits = all(child[0] in sorts.split() for child, sorts in zip(children, below, strict=True))
        value = rule(*(x for child in children for x in child[1:])) if fits else None
        return None if value is None else (sort, value)

    return len(below), step


def _reduce(
    name: str,
    meaning: str,
    letters: Iterable[Hashable],
    cells: Mapping[str, Cell],
    family: str,
    axes: int = 1,
    reach: int = 0,
    output_sort: str | None = None,
) -> Reduction:
    """With `output_sort`, states are pairs (sort, value). Without, they are the letters."""
    letters = tuple(dict.fromkeys(letters))
    if not letters:
        raise InputError(f"{name} needs at least one letter")
    leaves: dict[str, Hashable] = {}
    for text, letter in zip(distinct_names(letters), letters, strict=True):
        leaves[fresh_name(text, {*cells, *leaves})] = letter
    outputs: dict[Hashable, None] = {}

    def step(symbol: str, *children: Any) -> Any:
        if symbol in leaves:
            return ("letter", leaves[symbol]) if output_sort else leaves[symbol]
        state = cells[symbol][1](*children)
        if not output_sort and state not in letters:
            raise InputError(f"{symbol}{children} gives {state!r}, not one of {list(letters)}")
        return state

    def state_output(state: Any) -> Any:
        if output_sort and state[0] != output_sort:
            return None
        value = state[1] if output_sort else state
        outputs[value] = None  # In the order in which the automaton numbers them.
        return value

    symbols = dict.fromkeys(leaves, 0) | {cell: ranks for cell, (ranks, _) in cells.items()}
    automaton = from_function(symbols, step, state_outputs=state_output, name=name)
    note = f"The symbols are the cells of an unfolded network: a proof covers {meaning}."
    automaton = replace(automaton, source=Source(notes=(note,)))
    return Reduction(automaton, letters, tuple(outputs), family, axes, reach)
