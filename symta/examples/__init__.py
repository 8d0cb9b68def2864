"""Automata that ship with symta, by name."""

from typing import TYPE_CHECKING

from symta.errors import InputError

if TYPE_CHECKING:
    from symta.automata.machine import Automaton

EXAMPLES = {
    "boolean": "Boolean formulas that are true (acceptor)",
    "arithmetic": "The value of an expression modulo 3 (Mealy)",
    "type_checker": "The type of an expression: int, bool or error (Moore)",
    "signs": "The sign of an expression, where the rule of signs gives one (partial Moore)",
    "turnstile": "A coin-operated turnstile (Mealy, over words)",
    "red_black": "Red-black trees of black height at most 3 (partial acceptor)",
    "listops": "ListOps: MIN, MAX, MED and SM of two to five digits (Moore)",
    "tomita1": "Words of 1s alone",
    "tomita2": "Repetitions of 1 0",
    "tomita3": "Words in which no odd run of 1s is later followed by an odd run of 0s",
    "tomita4": "Words without 0 0 0",
    "tomita5": "Words with an even number of 0s and an even number of 1s",
    "tomita6": "Words whose numbers of 0s and 1s are equal modulo 3",
    "tomita7": "Words of the form 0* 1* 0* 1*",
}


def example(name: str) -> "Automaton":
    """The bundled automaton called `name`, one of the keys of EXAMPLES."""
    from importlib.resources import files

    from symta.automata.nondeterministic import resolve
    from symta.examples import functions
    from symta.formats import native, timbuk

    if name not in EXAMPLES:
        raise InputError(f"there is no example {name!r}; the examples are {', '.join(EXAMPLES)}")
    for suffix, reader in (".timbuk", timbuk), (".symta", native):
        if (file := files(__name__) / (name + suffix)).is_file():
            return resolve(reader.read(file.read_text("utf-8"), file.name))
    if name.startswith("tomita"):
        return functions.tomita(int(name.removeprefix("tomita")))
    return getattr(functions, name)()
