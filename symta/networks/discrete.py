"""Run an automaton through the fold that runs its networks."""

from functools import cache

import numpy as np

from symta.arrays import Indices, all_tuples
from symta.automata.machine import Automaton
from symta.structures.dag import Dag
from symta.structures.fold import fold
from symta.structures.schedule import schedule

_SMALL_TABLE = 2**12


class _Integers:
    def empty(self, rows: int, width: int) -> Indices:
        return np.empty((rows, width), dtype=np.int64)


def run_automaton(
    automaton: Automaton, dag: Dag, *, every_node: bool = False
) -> tuple[Indices, Indices]:
    """The state and the output at the roots, or at every node. Either may be UNDEFINED."""
    dag = dag.over(automaton.symbols)
    base = len(automaton.states) + 1

    @cache
    def table(symbol: int) -> Indices | None:
        """Indexed by the children's states, where UNDEFINED, being -1, finds the last entry."""
        rank = automaton.symbols[symbol].rank
        if base**rank > max(_SMALL_TABLE, 4 * len(automaton.rules[symbol])):
            return None
        children = (all_tuples(base, rank) + 1) % base - 1
        return np.column_stack(automaton.step(symbol, children)).reshape(*[base] * rank, 2)

    def cell(symbol: int, nodes: Indices, children: list[Indices]) -> Indices:
        states = tuple(child[:, 0] for child in children)
        if (known := table(symbol)) is not None:
            return known[states]
        return np.column_stack(automaton.step(symbol, np.column_stack(states)))

    plan = schedule(dag, np.arange(len(dag)) if every_node else dag.roots)
    states, outputs = fold(plan, cell, _Integers(), 2).T
    return states, outputs
