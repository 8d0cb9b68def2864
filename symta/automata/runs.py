"""An automaton's run: the state, the label and the output at each node.

A node's label is the unit that stands for it in a one-hot network: its state or, under the
labelling "rules", the number of the rule that was applied. Each of the three may be UNDEFINED.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from symta.arithmetic.floats import FloatArithmetic
from symta.arrays import Indices, all_tuples
from symta.automata.machine import UNDEFINED, Automaton
from symta.structures.dag import Dag
from symta.structures.fold import fold, tabulated
from symta.structures.schedule import levels, schedule

_SMALL_TABLE = 2**16
_NARROW = 16  # With fewer nodes in an average level, batches cost more than they save.


class Run(NamedTuple):
    states: Indices
    labels: Indices
    outputs: Indices


class Moves:
    """An automaton prepared for many steps."""

    def __init__(self, automaton: Automaton, labelling: str = "states") -> None:
        self.automaton, self._first = automaton, automaton.first_rules
        targets, outputs = automaton.rule_targets, automaton.rule_outputs
        states = np.append(targets, automaton.sink)
        labels = states if labelling == "states" else np.append(np.arange(len(targets)), UNDEFINED)
        # A column for each rule, and a last one for a node to which none applies.
        self.effects = np.array([states, labels, np.append(outputs, automaton.sink_output)])
        self._tables: dict[int, Indices] = {}

    def __call__(self, symbol: int, children: Indices) -> Indices:
        """Three rows: the state, the label and the output above each row of child states."""
        return self.effects.take(self.rules(symbol, children), axis=1)

    def rules(self, symbol: int, children: Indices) -> Indices:
        """The number of the rule that applies to each row of child states, or UNDEFINED."""
        base, rank = len(self.automaton.states) + 1, children.shape[1]
        if base**rank > max(_SMALL_TABLE, 4 * len(self.automaton.rules[symbol])):
            return self._searched(symbol, children)
        if symbol not in self._tables:
            self._tables[symbol] = self._searched(symbol, all_tuples(base, rank) - 1)
        return self._tables[symbol][(children + 1) @ base ** np.arange(rank)[::-1]]

    def _searched(self, symbol: int, children: Indices) -> Indices:
        row = self.automaton.rule_for(symbol, children)
        return np.where(row < 0, UNDEFINED, self._first[symbol] + row)

    def run(self, dag: Dag, *, every_node: bool = False) -> Run:
        """At the roots, or at every node."""
        dag, targets = dag.over(self.automaton.symbols), self.effects[0]
        keep, level = np.arange(len(dag)) if every_node else dag.roots, levels(dag)

        def cell(symbol: int, nodes: Indices, below: list[Indices]) -> Indices:
            children = targets[np.hstack(below)] if below else np.empty((1, 0), np.int64)
            return self.rules(symbol, children)[:, None]

        @cache
        def rule(symbol: int, *states: int) -> int:
            return int(self.rules(symbol, np.array([states], np.int64))[0])

        if len(dag) > _NARROW * level.max(initial=0):
            rules = fold(schedule(dag, keep, level=level), cell, FloatArithmetic("int64"), 1)[:, 0]
        else:
            rules = tabulated(dag, lambda f, *below: rule(f, *map(targets.item, below)))[keep]
        return Run(*self.effects.take(rules, axis=1))

    def answers(self, dag: Dag, *, every_node: bool = False) -> list[str | None]:
        """By name. Where no rule applies, an acceptor rejects and a transducer has no output."""
        names = [*self.automaton.outputs, "reject" if self.automaton.kind == "acceptor" else None]
        return [names[k] for k in self.run(dag, every_node=every_node).outputs.tolist()]
