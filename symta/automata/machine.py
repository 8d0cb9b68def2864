"""Deterministic bottom-up tree automata (Carrasco and Forcada, section 2.1)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from symta.arrays import Flags, Indices, find_rows
from symta.structures.symbol import Symbol

Kind = Literal["acceptor", "mealy", "moore"]

ACCEPTOR_OUTPUTS = ("accept", "reject")
ACCEPT, REJECT = 0, 1
UNDEFINED = -1  # As a state: no rule applied, here or below. As an output: there is none.


@dataclass(frozen=True, eq=False)
class Rules:
    """One symbol's transitions: row r takes `children[r]` to `targets[r]` and emits `outputs[r]`.

    In an acceptor or a Moore machine, a rule emits the output of its target.
    """

    children: Indices  # Shape (rules, rank); no row occurs twice.
    targets: Indices
    outputs: Indices

    def __len__(self) -> int:
        return len(self.targets)

    def select(self, rows: Flags | Indices) -> "Rules":
        return Rules(self.children[rows], self.targets[rows], self.outputs[rows])


@dataclass(frozen=True)
class Source:
    """Where an automaton came from, and what was done to it on the way."""

    file: str = ""  # The last component of the path.
    format: str = ""
    sha256: str = ""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Automaton:
    """A deterministic automaton, partial unless it has a sink or a rule for every tuple.

    A tuple with no rule goes to `sink`, so completion adds one state and no rules. With no sink,
    that node and all above it are UNDEFINED and have no output; an acceptor then rejects.
    """

    name: str
    kind: Kind
    states: tuple[str, ...]
    symbols: tuple[Symbol, ...]
    outputs: tuple[str, ...]
    rules: tuple[Rules, ...]  # One for each symbol.
    state_outputs: Indices  # All UNDEFINED in a Mealy machine.
    sink: int = UNDEFINED  # No rule has the sink as a child or as its target.
    words: bool = False  # Then the symbols are START and letters of rank 1.
    source: Source = Source()

    @cached_property
    def max_rank(self) -> int:
        return max((symbol.rank for symbol in self.symbols), default=0)

    @cached_property
    def rule_count(self) -> int:
        return sum(map(len, self.rules))

    @cached_property
    def is_complete(self) -> bool:
        return self.sink != UNDEFINED or all(
            len(rules) == len(self.states) ** symbol.rank
            for symbol, rules in zip(self.symbols, self.rules, strict=True)
        )

    @property
    def sink_output(self) -> int:
        """The output at a node to which no rule applies."""
        return UNDEFINED if self.sink == UNDEFINED else int(self.state_outputs[self.sink])

    def rule_for(self, symbol: int, children: Indices) -> Indices:
        """The rule that applies to each row of child states, or -1."""
        return find_rows(self.rules[symbol].children + 1, children + 1)

    def step(self, symbol: int, children: Indices) -> tuple[Indices, Indices]:
        """The state and the output for each row of child states."""
        rules, row = self.rules[symbol], self.rule_for(symbol, children)
        return (
            np.append(rules.targets, self.sink)[row],
            np.append(rules.outputs, self.sink_output)[row],
        )
