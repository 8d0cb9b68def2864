"""Section 1 of proofs/soundness.md: what the automaton dictates, and the weights as arrays."""

from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, repeat

import numpy as np

from symta.checker import schema
from symta.checker.exact import Array
from symta.checker.records import largest

WORK_LIMIT = 2**37  # In steps, each about one multiplication of machine integers.
LONG_STEP = 64  # The steps in one operation on long integers.

Numbered = list[tuple[int, list[int]]]  # An input, with each symbol's number for its name.


class Rejected(Exception):
    """A rule of the checker is not met."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Rejected(fault)


class Setting:
    """A well-formed certificate. Arrays by label end in an entry for the label -1."""

    def __init__(self, certificate: schema.Certificate) -> None:
        self.automaton = automaton = certificate.automaton
        self.network = certificate.network
        self.all_units = certificate.scope == "all-units"
        self.empty_word = certificate.empty_word
        self.by_rule = certificate.labelling == "rules"
        self.n, self.outputs = len(self.network.states), len(automaton.outputs)
        self.ranks = [rank for _, rank in automaton.symbols]
        counts = [len(rules.targets) for rules in automaton.rules]
        self.first_rule = list(accumulate(counts, initial=0))
        states = len(automaton.states)
        self.unruled = [states**m - count for m, count in zip(self.ranks, counts, strict=True)]
        self.partial = automaton.sink < 0 and any(self.unruled)
        self.sink_output = [*automaton.state_outputs.tolist(), -1][automaton.sink]
        state_of, output_of = list(range(states)), automaton.state_outputs.tolist()
        if self.by_rule:
            state_of = [q for rules in automaton.rules for q in rules.targets.tolist()]
            output_of = [y for rules in automaton.rules for y in rules.outputs.tolist()]
        self.state_of, self.output_of = np.array([*state_of, -1]), np.array([*output_of, -1])
        self._tables: dict[int, tuple[dict[tuple[int, ...], int], Array]] = {}
        self._work = 0

    def spend(self, steps: int) -> None:
        self._work += steps
        require(self._work <= WORK_LIMIT, "checking would take more than the limit of 2^37 steps")

    def step(self, symbol: int, children: Array) -> Array:
        """The labels and the outputs, for each row of children's states."""
        if symbol not in self._tables:
            rules, rows = self.automaton.rules[symbol], _rows(self.automaton.rules[symbol].children)
            labels = range(*self.first_rule[symbol : symbol + 2]) if self.by_rule else rules.targets
            results = np.empty((2, len(labels) + 1), int)
            results[:, :-1] = labels, rules.outputs
            results[:, -1] = self.automaton.sink, self.sink_output
            self._tables[symbol] = {row: rule for rule, row in enumerate(rows)}, results
        rule_of, results = self._tables[symbol]
        return results[:, np.fromiter(map(rule_of.get, _rows(children), repeat(-1)), int)]

    @cached_property
    def largest_weight(self) -> float:
        """The largest absolute weight that is not a bias."""
        return largest(self.network.links())

    def unit(self, number: int) -> str:
        """The name of a state unit, or from n on of an output unit."""
        if number < self.n:
            return f"state unit {self.network.states[number]!r}"
        return f"output unit {self.automaton.outputs[number - self.n]!r}"

    def node(self, symbol: int, children: str) -> str:
        return f"symbol {self.automaton.symbols[symbol][0]!r} with children {children}"


def _rows(matrix: Array) -> Iterable[tuple[int, ...]]:
    return zip(*matrix.T.tolist(), strict=True) if matrix.shape[1] else [()] * len(matrix)
