"""Finite-state networks that ship with symta, by name."""

from symta.errors import InputError
from symta.examples.functions import LOCAL_RULES as EXAMPLES
from symta.unfold.finite import FiniteNetwork


def example(name: str) -> FiniteNetwork:
    """The bundled network called `name`, one of the keys of EXAMPLES. Certify its `automaton`."""
    if name not in EXAMPLES:
        raise InputError(f"there is no example {name!r}; the examples are {', '.join(EXAMPLES)}")
    return FiniteNetwork(**vars(EXAMPLES[name](name=name)))
