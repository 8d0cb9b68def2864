"""Automata that ship with symta, by name."""

from symta.automata.machine import Automaton
from symta.errors import InputError
from symta.examples.functions import BUILDERS, LOCAL_RULES

EXAMPLES = (*BUILDERS, *LOCAL_RULES)


def example(name: str) -> Automaton:
    """The bundled automaton called `name`, one of EXAMPLES."""
    if name not in EXAMPLES:
        raise InputError(f"there is no example {name!r}; the examples are {', '.join(EXAMPLES)}")
    return BUILDERS[name]() if name in BUILDERS else LOCAL_RULES[name](name=name).automaton
