"""Run an automaton through the fold that runs its networks."""

from functools import cache

import numpy as np

from symta.arrays import Indices, all_tuples
from symta.automata.machine import Automaton
from symta.structures.dag import Dag
from symta.structures.fold import fold, tabulated
from symta.structures.schedule import levels, schedule

_SMALL_TABLE = 2**12
_NARROW = 16  # With fewer nodes in an average level, batches cost more than they save.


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

    keep, level = np.arange(len(dag)) if every_node else dag.roots, levels(dag)
    if len(dag) > _NARROW * level.max(initial=0):
        states, outputs = fold(schedule(dag, keep, level=level), cell, _Integers(), 2).T
        return states, outputs
    pairs: dict[tuple[int, int], int] = {}
    rows: list[Indices] = []

    def move(symbol: int, *below: int) -> int:
        row = cell(symbol, keep, [rows[k] for k in below]).reshape(1, 2)
        if (found := pairs.setdefault((row[0, 0], row[0, 1]), len(rows))) == len(rows):
            rows.append(row)
        return found

    numbers = tabulated(dag, move)[keep]
    states, outputs = np.array(rows, dtype=np.int64).reshape(-1, 2)[numbers].T
    return states, outputs
