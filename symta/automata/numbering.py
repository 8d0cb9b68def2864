"""Rules numbered through the symbols in order, as the units of a first-order network are."""

from typing import NamedTuple

import numpy as np

from symta.arrays import Indices
from symta.automata.graphs import joined
from symta.automata.machine import Automaton


class NumberedRules(NamedTuple):
    symbols: Indices
    targets: Indices
    outputs: Indices


def first_rule_numbers(automaton: Automaton) -> Indices:
    """The number of each symbol's first rule, and then the number of rules."""
    return np.cumsum([0, *map(len, automaton.rules)])


def numbered_rules(automaton: Automaton) -> NumberedRules:
    return NumberedRules(
        np.repeat(np.arange(len(automaton.rules)), np.diff(first_rule_numbers(automaton))),
        joined(rules.targets for rules in automaton.rules),
        joined(rules.outputs for rules in automaton.rules),
    )
