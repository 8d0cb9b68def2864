"""Whether two automata are the same, up to the order of their parts."""

from collections.abc import Hashable, Sequence

import numpy as np

from symta.arrays import Indices
from symta.automata.machine import UNDEFINED, Automaton

_ABSENT = -2


def identical(a: Automaton, b: Automaton) -> bool:
    """What `a == b` means: they differ at most in order, `name` and `source`."""
    return (
        (a.kind, a.words) == (b.kind, b.words)
        and (set(a.states), set(a.symbols)) == (set(b.states), set(b.symbols))
        and set(a.outputs) == set(b.outputs)
        and same_rules(a, b, positions(a.states, b.states))
    )


def positions(names: Sequence[Hashable], among: Sequence[Hashable]) -> Indices:
    """Where each name is among the others; a last entry takes UNDEFINED to itself."""
    index = {name: k for k, name in enumerate(among)}
    return np.array([*(index.get(name, _ABSENT) for name in names), UNDEFINED])


def same_rules(a: Automaton, b: Automaton, state: Indices) -> bool:
    """Does the bijection `state` turn a into b? They have the same symbols, in any order."""
    output = positions(a.outputs, b.outputs)
    if state[a.sink] != b.sink or (output[a.state_outputs] != b.state_outputs[state[:-1]]).any():
        return False
    for rules, f in zip(a.rules, positions(a.symbols, b.symbols)[:-1].tolist(), strict=True):
        targets, outputs = b.step(f, state[rules.children])
        if len(rules) != len(b.rules[f]) or (targets != state[rules.targets]).any():
            return False
        if (outputs != output[rules.outputs]).any():
            return False
    return True
