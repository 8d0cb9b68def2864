"""Finite-state networks that ship with symta, by name."""

from symta.errors import InputError
from symta.unfold import finite
from symta.unfold.finite import FiniteNetwork

EXAMPLES = {
    "rule110": "Rule 110 on lattices of any length (outer network)",
    "life": "The Game of Life on boards of any size (outer network)",
    "between": "The letters that have a marker on each side (bimachine)",
    "monotone_path": "The open cells reached by steps down and right (tessellation automaton)",
    "reachability": "The vertices reached from the sources, up to degree 6 (graph rule)",
    "sum_to_ten": "Whether two digits of a set add up to ten (pair property)",
}


def example(name: str) -> FiniteNetwork:
    """The bundled network called `name`, one of the keys of EXAMPLES. Certify its `automaton`."""
    match name:
        case "rule110":
            return finite.cellular((0, 1), _rule110, outside=0, name=name)
        case "life":
            return finite.cellular((0, 1), _life, outside=0, axes=2, name=name)
        case "between":
            return finite.bimachine("ab|", _seen, _seen, _between, (False, False), name)
        case "monotone_path":
            return finite.tessellation("S.#", _monotone_path, border=False, name=name)
        case "reachability":
            return finite.graph_rule((0, 1), lambda own, near: max((own, *near)), 6, name)
        case "sum_to_ten":
            return finite.pair_property(range(10), lambda a, b: a + b == 10, name=name)
    raise InputError(f"there is no example {name!r}; the examples are {', '.join(EXAMPLES)}")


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
