"""Automata that ship with symta, by name."""

from symta.automata.machine import Automaton
from symta.errors import InputError
from symta.examples import functions

EXAMPLES = (
    *("boolean", "arithmetic", "type_checker", "signs", "turnstile", "red_black", "listops"),
    *(f"tomita{number}" for number in range(1, 8)),
    *functions.LOCAL_RULES,
)


def example(name: str) -> Automaton:
    """The bundled automaton called `name`, one of EXAMPLES."""
    if name not in EXAMPLES:
        raise InputError(f"there is no example {name!r}; the examples are {', '.join(EXAMPLES)}")
    if name in functions.LOCAL_RULES:
        return functions.LOCAL_RULES[name](name=name).automaton
    if name.startswith("tomita"):
        return functions.tomita(int(name.removeprefix("tomita")))
    return getattr(functions, name)()
