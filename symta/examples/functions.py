"""The bundled automata, as Python functions."""

from collections.abc import Callable
from functools import partial
from operator import add, mul, neg, sub
from typing import Any

from symta.automata.build import from_function, from_table, from_word_table
from symta.automata.machine import Automaton
from symta.examples import local_rules as local


def boolean() -> Automaton:
    """The Boolean formulas that are true."""
    rules: dict[object, str] = {"true": "T", "false": "F", ("not", "F"): "T", ("not", "T"): "F"}
    for name, value in ("and", min), ("or", max):
        rules |= {(name, p, q): value(p, q) for p in "FT" for q in "FT"}
    return from_table(rules, accepting=["T"], states="FT", name="boolean")


def signs() -> Automaton:
    """The rule of signs. A sum of opposite signs has no rule, and so no output."""
    rules: dict[object, str] = {"one": "P", ("neg", "P"): "N", ("neg", "N"): "P"}
    rules |= {("add", p, p): p for p in "PN"}
    rules |= {("mul", p, q): "P" if p == q else "N" for p in "PN" for q in "PN"}
    return from_table(rules, state_outputs={"P": "positive", "N": "negative"}, name="signs")


def turnstile() -> Automaton:
    """A coin unlocks the turnstile, and a push lets one person through."""
    moves = {
        ("locked", "coin"): ("open", "unlock"),
        ("locked", "push"): ("locked", "alarm"),
        ("open", "coin"): ("open", "refund"),
        ("open", "push"): ("locked", "lock"),
    }
    return from_word_table("locked", moves, name="turnstile")


def arithmetic(modulus: int = 3) -> Automaton:
    """A Mealy machine that emits the value of each subexpression modulo `modulus`."""

    def step(symbol: str, *values: int) -> tuple[int, int]:
        operator = {"+": add, "*": mul, "-": sub if len(values) == 2 else neg}.get(symbol)
        value = (operator(*values) if operator else int(symbol)) % modulus
        return value, value

    symbols = [*((str(k), 0) for k in range(modulus)), ("-", 1), ("-", 2), ("+", 2), ("*", 2)]
    return from_function(symbols, step, name="arithmetic")


def red_black(height: int = 3) -> Automaton:
    """Red-black trees with at most `height` black nodes on a path, the `nil` leaves aside.

    Equal black heights are not a regular property, hence the bound.
    """

    def step(colour: str, *children: tuple[str, int]) -> tuple[str, int] | None:
        if colour == "nil":
            return "black", 0
        (left, below), (right, other) = children
        above = below + (colour == "black")
        if below != other or above > height or colour == "red" in (left, right):
            return None
        return colour, above

    symbols = {"nil": 0, "red": 2, "black": 2}
    return from_function(symbols, step, accepting=lambda q: q[0] == "black", name="red_black")


def listops() -> Automaton:
    """ListOps (Nangia and Bowman, 2018) as a Moore machine whose state is the digit."""

    def median(digits: tuple[int, ...]) -> int:
        ordered, middle = sorted(digits), len(digits) // 2
        return (ordered[middle] + ordered[~middle]) // 2

    def step(symbol: str, *digits: int) -> int:
        return operators[symbol](digits) if digits else int(symbol)

    operators: dict[str, Any] = {"MIN": min, "MAX": max, "MED": median, "SM": lambda x: sum(x) % 10}
    symbols = [(str(digit), 0) for digit in range(10)]
    symbols += [(name, rank) for name in operators for rank in range(2, 6)]
    return from_function(symbols, step, state_outputs=str, name="listops")


# For each language: every state's successors on 0 and on 1, and the accepting states.
_TOMITA = {
    1: ([(1, 0), (1, 1)], [0]),
    2: ([(2, 1), (0, 2), (2, 2)], [0]),
    3: ([(0, 1), (2, 0), (3, 4), (2, 3), (4, 4)], [0, 1, 3]),
    4: ([(1, 0), (2, 0), (3, 0), (3, 3)], [0, 1, 2]),
    5: ([(1, 2), (0, 3), (3, 0), (2, 1)], [0]),
    6: ([(1, 2), (2, 0), (0, 1)], [0]),
    7: ([(0, 1), (2, 1), (2, 3), (4, 3), (4, 4)], [0, 1, 2, 3]),
}


def tomita(number: int) -> Automaton:
    """The minimal complete automaton of one of Tomita's (1982) seven languages."""
    successors, accepting = _TOMITA[number]
    states = [f"q{q}" for q in range(len(successors))]
    moves = {(f"q{p}", str(a)): f"q{row[a]}" for p, row in enumerate(successors) for a in (0, 1)}
    final = [states[q] for q in accepting]
    return from_word_table("q0", moves, accepting=final, states=states, name=f"tomita{number}")


def type_checker() -> Automaton:
    """A Moore machine that gives each expression its type, or `error` if it has none."""

    def step(symbol: str, *types: str) -> str:
        match symbol, *types:
            case ["zero"] | ["succ", "int"] | ["plus", "int", "int"]:
                return "int"
            case ["true" | "false"] | ["not", "bool"] | ["less", "int", "int"]:
                return "bool"
            case ["if", "bool", then, otherwise] if then == otherwise:
                return then
        return "error"

    symbols = {"zero": 0, "true": 0, "false": 0, "succ": 1, "not": 1, "plus": 2, "less": 2, "if": 3}
    return from_function(symbols, step, state_outputs=str, name="type_checker")


def _rule110(left: int, centre: int, right: int) -> int:
    return 110 >> (4 * left + 2 * centre + right) & 1


def _life(*window: int) -> int:
    return int(sum(window) == 3 or (sum(window) == 4 and window[4]))


def _seen(letter: str, seen: bool) -> bool:
    return seen or letter == "|"


def _between(letter: str, left: bool, right: bool) -> str:
    return letter.upper() if left and right else letter


def _monotone_path(letter: str, above: bool, left: bool) -> bool:
    return letter == "S" or (letter == "." and (above or left))


_PLAIN = boolean, arithmetic, type_checker, signs, turnstile, red_black, listops
BUILDERS: dict[str, Callable[[], Automaton]] = {function.__name__: function for function in _PLAIN}
BUILDERS |= {f"tomita{number}": partial(tomita, number) for number in _TOMITA}
LOCAL_RULES: dict[str, Callable[..., local.Reduction]] = {
    "rule110": partial(local.cellular, (0, 1), _rule110, outside=0),
    "life": partial(local.cellular, (0, 1), _life, outside=0, axes=2),
    "between": partial(local.bimachine, "ab|", _seen, _seen, _between, (False, False)),
    "monotone_path": partial(local.tessellation, "S.#", _monotone_path, border=False),
    "reachability": partial(local.graph_rule, (0, 1), lambda own, near: max((own, *near)), 6),
    "sum_to_ten": partial(local.pair_property, range(10), lambda a, b: a + b == 10),
}
